/** Text without the backticks that people put around code. */
export function withoutFence(text: string): string {
  const trimmed = text.trim();
  const fence = ["```", "`"].find(
    (mark) => trimmed.length > 2 * mark.length && trimmed.startsWith(mark) && trimmed.endsWith(mark),
  );
  return fence
    ? trimmed
        .slice(fence.length, -fence.length)
        .replace(/^json\b/i, "")
        .trim()
    : trimmed;
}

/** Reads JSON as people type it in Slack. Curly quotes are straightened only if it cannot be read with them. */
export function parseTypedJson(text: string): { ok: true; value: unknown } | { ok: false; problem: string } {
  const bare = withoutFence(text);
  let problem = "";
  for (const candidate of [bare, bare.replace(/[“”„‟]/g, '"')]) {
    try {
      return { ok: true, value: JSON.parse(candidate) };
    } catch (error) {
      problem = `That is not valid JSON: ${error instanceof Error ? error.message : String(error)}.`;
    }
  }
  return { ok: false, problem };
}
