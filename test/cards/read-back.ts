// Reads arguments back from what a card shows, sharing no code with what drew them.
import type { KnownBlock } from "@slack/types";
import { parse } from "yaml";

/** Every object within the blocks. */
export function partsOf(value: unknown): Record<string, any>[] {
  if (typeof value !== "object" || value === null) return [];
  return [value, ...Object.values(value).flatMap(partsOf)];
}

export function unmarked(text: string): string {
  return text.replace(/⟨U\+([\dA-F]{4,6})⟩/g, (_, hex: string) => String.fromCodePoint(parseInt(hex, 16)));
}

/** Nested values are YAML, in which a mark becomes an escape. */
function unmarkedInQuotes(text: string): string {
  return text.replace(/⟨U\+([\dA-F]{4,6})⟩/g, (_, hex: string) => `\\U${hex.padStart(8, "0")}`);
}

export function codeOn(blocks: KnownBlock[]): string {
  const boxes = partsOf(blocks).filter(({ type }) => type === "rich_text_preformatted");
  return boxes.map(({ elements }) => elements[0].text).join("");
}

const NAME = String.raw`("(?:[^"\\]|\\.)*"|[\w.-]+):`;
const nameIn = (shown: string): string => (shown.startsWith('"') ? JSON.parse(unmarked(shown)) : shown);

export function readPayload(shown: string): unknown {
  if (shown === "(no arguments)") return {};
  // An argument starts at the margin, and may go on over indented lines and closing brackets.
  const entries = shown.split(/\n(?![ \]}])/).flatMap((entry): [string, unknown][] => {
    const [start, name] = new RegExp(`^${NAME}`).exec(entry)!;
    const rest = entry.slice(start.length);
    if (/^\n  (?!│ )/.test(rest)) return [[nameIn(name!), parse(unmarkedInQuotes(rest))]];
    if (rest.startsWith("\n")) return [[nameIn(name!), unmarked(rest.split("\n  │ ").slice(1).join("\n"))]];
    // On one line, further arguments follow a comma. Strings are passed over whole.
    const json = rest.replace(/"(?:[^"\\]|\\.)*"|, ([\w.-]+):/g, (all, bare) => (bare ? `, "${bare}":` : all));
    return Object.entries(JSON.parse(unmarked(`{${name!.startsWith('"') ? name : `"${name}"`}:${json}}`)));
  });
  return Object.fromEntries(entries);
}

/** The payload of each numbered call on a card for several, or in its modal. */
export function readEntries(blocks: KnownBlock[]): Map<number, { tool?: string; args: unknown }> {
  const lists: string[] = [];
  let boxes: KnownBlock[] = [];
  for (const block of blocks) {
    if (block.block_id === "words") continue;
    if (block.type !== "input") boxes.push(block);
    else {
      const labels = partsOf(block)
        .find(({ options }) => options)!
        .options.map(({ text }: any) => text.text);
      lists.push(codeOn(boxes) || labels.join("\n"));
      boxes = [];
    }
  }
  const entries = [...lists, codeOn(boxes)].filter(Boolean).flatMap((list) => list.split(/\n(?! {4})/));
  return new Map(
    entries.map((entry) => {
      const [, place, tool, body] = /^(\d+)\. (?:(\w+) )?([^]*)$/.exec(entry)!;
      const rows = body!.split("\n    ").filter((row) => !/^(⚠️|🔎|📌|💬) /.test(row));
      return [Number(place), { tool, args: readPayload(rows.join("\n")) }];
    }),
  );
}
