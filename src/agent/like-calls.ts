// How the reply reader is shown the calls on one card. It only has to tell which of them a reply means.
import { argsOf, type Action } from "../actions/action.js";
import { cut } from "../base/text.js";
import type { Json } from "../tools/tool.js";

/** The calls that are listed in short share about this many characters. */
const ROOM = 1200;
const SHORTEST_VALUE = 12;

/** Only a plain word goes without quotes, so that no value can pass for another argument or another line. */
function inShort(value: Json | undefined, most: number): string {
  if (value === undefined) return "(not set)";
  const text = cut(typeof value === "string" ? value : JSON.stringify(value), most);
  return /^[\w.@…-]+$/.test(text) ? text : JSON.stringify(text);
}

/** The arguments in which a call differs from the one listed above it, as one of `among` such lines. */
export function differences(action: Action, above: Action, among: number): string {
  const [own, others] = [argsOf(action), argsOf(above)];
  const names = Object.keys({ ...own, ...others }).filter(
    (name) => JSON.stringify(own[name]) !== JSON.stringify(others[name]),
  );
  const most = Math.max(SHORTEST_VALUE, Math.floor(ROOM / among / (names.length || 1)));
  return names.map((name) => `${inShort(name, 40)}=${inShort(own[name], most)}`).join(" ") || "the same again";
}
