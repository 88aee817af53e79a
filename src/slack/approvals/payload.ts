import { type Action, argsOf } from "../../actions/action.js";
import { cut } from "../../base/text.js";
import type { Json } from "../../tools/tool.js";
import { codePoint } from "../cards/blocks.js";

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

/** JSON over several lines. A list of short items takes a line for each. */
function spread(value: Json): string {
  const items = Array.isArray(value) ? value.map((item) => JSON.stringify(item)) : [];
  const isList = items.length > 0 && items.every((item) => item.length <= 80);
  return isList ? `[\n  ${items.join(",\n  ")}\n]` : JSON.stringify(value, null, 2);
}

function valueOf(value: Json): string {
  if (typeof value === "string" && value.includes("\n")) {
    // Each line gets a gutter, so that text cannot pass for a further argument.
    const rows = visible(value).split("\n");
    return rows.map((row) => `\n  │ ${row.replace(/ $/, codePoint)}`).join("");
  }
  const compact = JSON.stringify(value);
  const indented = compact.length <= 60 ? compact : spread(value);
  return ` ${visible(indented.length < 2 * compact.length + 200 ? indented : compact)}`;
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

/** The first few lines of a payload. Never for approving. */
export function excerptOf(action: Call): string {
  const whole = payloadOf(action);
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

/** What the calls' sums of money or goods come to, where each has one in the same currency. A negative one could hide the rest. */
export function sumsOf(actions: Call[]): string[] {
  const calls = actions.map(argsOf);
  if (calls.length < 2 || new Set(calls.map(({ currency }) => JSON.stringify(currency))).size > 1) return [];
  const names = Object.keys(calls[0] ?? {}).filter((name) => /^(amount|total|quantity)(_[a-z]{1,12})?$/.test(name));
  return names.slice(0, 3).flatMap((name) => {
    const sum = calls.reduce(
      (all, { [name]: value }) => all + (typeof value === "number" && value >= 0 ? value : NaN),
      0,
    );
    return sum < 1e15 ? [`${name} adds up to ${sum.toLocaleString("en-US", { maximumSignificantDigits: 12 })}`] : [];
  });
}
