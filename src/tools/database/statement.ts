// Postgres lets comments nest. One that does is not skipped here, so its statement has no first word and is refused.
const FIRST_WORD = /^(?:[\s(]|--[^\r\n]*[\r\n]|\/\*(?:(?!\/\*|\*\/)[^])*\*\/)*([a-z]+)\b/i;

/** In lower case, after any comments and opening brackets. It is empty if there is none. */
export function firstWord(sql: string): string {
  return FIRST_WORD.exec(sql)?.[1]?.toLowerCase() ?? "";
}
