import type { KnownBlock } from "@slack/types";
import { z } from "zod";
import { type Action, argsOf } from "../../actions/action.js";
import { cut } from "../../base/text.js";
import { bold, type Line, line, paragraph, quote, someLines } from "../cards/blocks.js";
import { type Board, nameOf } from "../cards/card.js";
import { briefOf, changesOf } from "./payload.js";

const click = z.object({
  role: z.string(),
  text: z.string(),
  url: z.string(),
  around: z.string().optional(),
  warning: z.string().optional(),
});

/** A browser's click. Its arguments were read from the page, so they are not the model's word. */
function clickOf(action: Action): z.infer<typeof click> | undefined {
  return action.editable ? undefined : click.safeParse(argsOf(action)).data;
}

/** In a sentence, for a call whose arguments take long to read. */
function gistOf(action: Action): string | null {
  const found = clickOf(action);
  return found ? `Clicks the ${line(found.role, 20)} “${line(found.text, 80)}” on ${line(found.url, 120)}` : null;
}

/** The click, and the page's words beside it, which is where an amount usually is. */
export function clickLines(action: Action): Line[] {
  const [gist, around] = [gistOf(action), clickOf(action)?.around];
  return gist ? [[bold(gist)], ...(around ? [[bold("The page says: "), line(around, 200)]] : [])] : [];
}

/** Enough to recognise a call by. Never for approving. */
export function summaryOf(action: Action, most: number): string {
  const gist = gistOf(action);
  return gist ? cut(gist, most) : briefOf(action, most);
}

export function warningsOf(action: Action): string[] {
  const warning = clickOf(action)?.warning;
  return [...(warning ? [warning] : []), ...action.requirement.notes].map((note) => `⚠️ ${line(note, 300)}`);
}

/** A JSON record as `name: value` pairs, and anything else as it is. */
function readable(result: string): string {
  try {
    const record = z.record(z.string(), z.json()).parse(JSON.parse(result));
    // Past this a number has been rounded by reading it.
    if (/\d{16}/.test(result)) return result;
    const pairs = Object.entries(record).map(([name, value]) => {
      const shown = typeof value === "string" ? value : JSON.stringify(value);
      return `${name}: ${shown === "[]" ? "none" : shown}`;
    });
    return pairs.join(" · ") || result;
  } catch {
    return result;
  }
}

export function previewText({ preview, requirement }: Action): string | null {
  if (!requirement.preview) return null;
  const tool = line(requirement.preview.tool, 64);
  if (!preview) return `Looking it up with ${tool}…`;
  return preview.ok
    ? `${tool} says: ${line(readable(preview.text), 700)}`
    : `⚠️ The lookup with ${tool} failed: ${line(preview.text, 300)}`;
}

/** Before and after, if an edit made this action. */
export function editOf(board: Board, action: Action): KnownBlock[] {
  const before = action.replaces && board.actions.find(({ id }) => id === action.replaces);
  const changes = before ? changesOf(before, action).map((change) => [change]) : [];
  const editor = ["✏️ ", bold(`Edited by ${nameOf(board, action.editedBy ?? "")}`)];
  return changes.length > 0 ? [paragraph(editor, ...someLines(changes, 900))] : [];
}

/** What helps to judge the payload: the edit that made it, the rule's lookup, the screenshot. */
export function evidence(board: Board, action: Action): KnownBlock[] {
  const preview = previewText(action);
  const picture = board.pictures.get(action.id);
  return [
    ...editOf(board, action),
    ...(preview ? [quote([`🔎 ${preview}`])] : []),
    ...(picture
      ? [{ type: "image" as const, slack_file: { id: picture }, alt_text: "The page, with the target marked" }]
      : []),
  ];
}
