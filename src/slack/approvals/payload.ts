import { type Action, argsOf } from "../../actions/action.js";
import { cut } from "../../base/text.js";
import type { Json } from "../../tools/tool.js";
import { codePoint } from "../cards/blocks.js";
import { stringify } from "yaml";

type Call = Pick<Action, "args">;

/** All that a reader could not see. The bracket is here so that a mark cannot be faked. */
const INVISIBLE = String.raw`[^\P{Cc}\n]|[^\P{Z} ]|[\p{Cf}\p{Co}\p{Cn}\p{Surrogate}\p{Default_Ignorable_Code_Point}\u2800⟨]`;
const FOREIGN = String.raw`[\p{Script=Cyrillic}\u0391\u0392\u0395-\u0397\u0399\u039A\u039C\u039D\u039F\u03A1\u03A4\u03A5\u03A7\u03B9\u03BD\u03BF]`;
/** A Cyrillic or Greek letter that passes for part of a Latin word. */
const DISGUISED = String.raw`(?<=\p{Script=Latin})${FOREIGN}|${FOREIGN}(?=\p{Script=Latin})`;
const MISLEADING = new RegExp(`${INVISIBLE}|${DISGUISED}`, "gu");
/** Parts of letters, and letters that Unicode has twice. */
const COMBINING = /[\p{M}\u1160-\u11FF]/u;

/** Marks what a reader could not see, or could take for something else. */
export function visible(text: string, mark = codePoint): string {
  const marked = text.replace(MISLEADING, mark);
  if (marked === marked.normalize()) return marked;
  return marked.replace(/[^\n -~]/gu, (each) =>
    COMBINING.test(each) || each !== each.normalize() ? mark(each) : each,
  );
}

function nameOf(key: string): string {
  return /^[\w.-]+$/.test(key) ? key : visible(JSON.stringify(key));
}

/** YAML in which all text is quoted as in JSON, so that it cannot pass for a number or a further field. */
const AS_FIELDS = {
  defaultStringType: "QUOTE_DOUBLE",
  doubleQuotedAsJSON: true,
  lineWidth: 0,
  aliasDuplicateObjects: false,
} as const;

function hasPlainNames(value: Json): boolean {
  if (typeof value !== "object" || value === null) return true;
  return Object.entries(value).every(([name, each]) => /^[\w.-]+$/.test(name) && hasPlainNames(each));
}

function valueOf(value: Json): string {
  if (typeof value === "string" && value.includes("\n")) {
    // Each line gets a gutter, so that text cannot pass for a further argument.
    const rows = visible(value).split("\n");
    return rows.map((row) => `\n  │ ${row.replace(/ $/, codePoint)}`).join("");
  }
  const compact = JSON.stringify(value);
  if (typeof value !== "object" || value === null || (compact.length <= 60 && !compact.includes("{")))
    return ` ${visible(compact)}`;
  // Nested values are labelled too, unless indenting them would multiply their length.
  const fields = stringify(value, { ...AS_FIELDS, defaultKeyType: hasPlainNames(value) ? "PLAIN" : "QUOTE_DOUBLE" })
    .trimEnd()
    .replace(/^|\n/g, "$&  ");
  return fields.length < 2 * compact.length + 200 ? `\n${visible(fields)}` : ` ${visible(compact)}`;
}

/** Short arguments come first, so that a recipient or an amount is not buried under a long text. */
function entriesOf(action: Call): [string, Json][] {
  const isLong = ([, value]: [string, Json]): boolean => JSON.stringify(value).length > 120;
  const entries = Object.entries(argsOf(action));
  return [...entries.filter((entry) => !isLong(entry)), ...entries.filter(isLong)];
}

/** Every argument, whole. */
export function payloadOf(action: Call): string {
  const lines = entriesOf(action).map(([key, value]) => `${nameOf(key)}:${valueOf(value)}`);
  return lines.join("\n") || "(no arguments)";
}

/** Slack folds a block of more than about twenty lines behind "Show more". A long line wraps, and counts as several. */
export function mayBeFolded(text: string): boolean {
  return text.split("\n").reduce((lines, row) => lines + Math.ceil((row.length || 1) / 100), 0) > 20;
}

/** The first few lines of a payload. Never for approving. */
export function excerptOf(whole: string): string {
  const lines = cut(whole, 400).split("\n");
  return lines.length > 8 ? `${lines.slice(0, 8).join("\n")}…` : lines.join("\n");
}

/** Every argument on one line, if they are few and short; else as `payloadOf` has them. */
export function compactPayloadOf(action: Call): string {
  return action.args.length <= 100 ? briefOf(action, Infinity) : payloadOf(action);
}

/** Enough to recognise a call by. Never for approving. */
export function briefOf(action: Call, most: number): string {
  const brief = (text: string): string => visible(cut(text, most + 1));
  const entries = entriesOf(action)
    .slice(0, most)
    .map(([key, value]) => `${nameOf(key)}: ${brief(JSON.stringify(value))}`);
  return cut(entries.join(", "), most) || "(no arguments)";
}

/** A value that tools have looked up, for reading and not for signing: no quotes or braces. */
export function inWords(value: unknown, isNested = false): string {
  if (value === undefined) return "not set";
  if (typeof value === "string") return value === "" ? "(empty)" : visible(value.replaceAll("\n", " ⏎ "));
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const parts = Array.isArray(value)
    ? value.map((item) => inWords(item, true))
    : Object.entries(value).map(([name, each]) => `${inWords(name)}: ${inWords(each, true)}`);
  if (parts.length === 0) return "none";
  const text = parts.join(Array.isArray(value) || isNested ? ", " : " · ");
  return isNested && parts.length > 1 ? `(${text})` : text;
}

/** What an edit changed, an argument a line. */
export function changesOf(before: Call, after: Call): string[] {
  const [old, now] = [new Map(Object.entries(argsOf(before))), new Map(Object.entries(argsOf(after)))];
  return [...new Set([...old.keys(), ...now.keys()])].flatMap((key) => {
    const [was, is] = [old.get(key), now.get(key)].map((value) => JSON.stringify(value) ?? "(not set)") as [
      string,
      string,
    ];
    if (was === is) return [];
    // In a long value, the place where the two part is what matters.
    let same = 0;
    while (was[same] === is[same]) same++;
    const show = (text: string): string => {
      const rest = same > 60 ? `…${text.slice(same - 30).replace(/^\p{Surrogate}/u, "")}` : text;
      return cut(visible(cut(rest, 121)), 120);
    };
    return [`${cut(nameOf(key), 60)}: ${show(was)} → ${show(is)}`];
  });
}
