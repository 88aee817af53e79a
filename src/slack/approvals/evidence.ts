import type { KnownBlock } from "@slack/types";
import { z } from "zod";
import { argsOf, type Action, type EarlierCall } from "../../actions/action.js";
import { inGroupsOf } from "../../base/lists.js";
import { cut } from "../../base/text.js";
import type { ActionStatus } from "../../db/schema.js";
import type { Json } from "../../tools/tool.js";
import { bold, line, paragraph, preformatted, quote, someLines, type Line } from "../cards/blocks.js";
import { nameOf } from "../cards/card.js";
import type { Board } from "./board.js";
import { briefOf, changesOf, inWords, payloadOf, visible } from "./payload.js";

// What a card shows about one call: its payload, and all that helps to judge it.

const click = z.object({
  role: z.string(),
  text: z.string(),
  url: z.string(),
  frame: z.string().optional(),
  target: z.string().optional(),
  around: z.string().optional(),
  values: z.record(z.string(), z.json()).default({}),
  hidden: z.record(z.string(), z.json()).default({}),
  fill: z.array(z.object({ field: z.string(), value: z.json() })).default([]),
  confirm: z.string().optional(),
  warning: z.string().optional(),
});
type Click = z.infer<typeof click>;

/** A browser's click. Its arguments were read from the page, so they are not the model's word. */
function clickOf(action: Action): Click | undefined {
  return action.editable ? undefined : click.safeParse(argsOf(action)).data;
}

/** In a sentence, for a call whose arguments take long to read. */
function gistOf(action: Action): string | null {
  const found = clickOf(action);
  const site = found && (URL.canParse(found.url) ? new URL(found.url).host : found.url);
  return found ? `Clicks the ${line(found.role, 20)} “${line(found.text, 80)}” on ${line(site ?? "", 120)}` : null;
}

/** The click, and the page's words beside it, which is where an amount usually is. */
export function clickLines(action: Action, most = 200): Line[] {
  const [gist, around] = [gistOf(action), clickOf(action)?.around];
  return gist ? [[bold(gist)], ...(around ? [[bold("The page says: "), line(around, most)]] : [])] : [];
}

/** All that the click sends, with the fields that we fill in first. How the element is found again is left out. */
function formOf({ url, frame, target, values, hidden, fill, confirm }: Click): string {
  const row = (label: string, name: string, value: Json): string =>
    `${label} ${visible(`${JSON.stringify(name)}: ${JSON.stringify(value)}`)}`;
  const isFilled = ([name, value]: [string, Json]): boolean =>
    fill.some((each) => each.field === name && each.value === value);
  const places = Object.entries({ Page: url, Frame: frame, "Sent by": target, "Answers yes to": confirm });
  return [
    ...fill.map(({ field, value }) => row("Fills in", field, value)),
    ...Object.entries(values)
      .filter((entry) => !isFilled(entry))
      .map(([name, value]) => row("Field", name, value)),
    ...Object.entries(hidden).map(([name, value]) => row("Hidden", name, value)),
    ...places.flatMap(([label, value]) => (value === undefined ? [] : [`${label}: ${visible(JSON.stringify(value))}`])),
  ].join("\n");
}

/** What a signer must have in front of them. */
export function signedTextOf(action: Action, asText = payloadOf): string {
  const found = clickOf(action);
  return found ? formOf(found) : asText(action);
}

/** Enough to recognise a call by. Never for approving. */
export function summaryOf(action: Action, most: number): string {
  const gist = gistOf(action);
  return gist ? cut(gist, most) : briefOf(action, most);
}

function earlierInWords(board: Board, { requester, status, endedBy, reason, at }: EarlierCall): string {
  const day = new Date(at).toISOString().slice(0, 10);
  const endings: Partial<Record<ActionStatus, string>> = {
    succeeded: `It ran on ${day}.`,
    released: `It was handed to its client to run on ${day}.`,
    unknown: `It was sent on ${day}, and may have taken effect.`,
    rejected: `${endedBy ? nameOf(board, endedBy) : "Someone"} rejected it on ${day}${reason ? `: ${reason}` : "."}`,
  };
  return `${nameOf(board, requester)} asked for this very call before. ${endings[status] ?? "It had not ended when this was asked."}`;
}

export function warningsOf(board: Board, action: Action): string[] {
  const warning = clickOf(action)?.warning;
  const editor =
    action.slowEdit &&
    action.status === "pending" &&
    `${nameOf(board, action.slowEdit.editor)} has edited this. The edit shows once its facts have been looked up.`;
  const earlier = (action.earlier ?? []).map((call) => earlierInWords(board, call));
  return [warning, editor, ...earlier, ...action.requirement.notes].flatMap((note) =>
    note ? [`⚠️ ${line(note, 300)}`] : [],
  );
}

function readable(result: string): string {
  try {
    // Past fifteen digits a number has been rounded by reading it.
    return /\d{16}/.test(result) ? result : inWords(JSON.parse(result));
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

function predecessorOf(board: Board, { replaces }: Action): Action | undefined {
  return replaces ? board.actions.find(({ id }) => id === replaces) : undefined;
}

/** Each shown fact with its label, and what it was on the card that this one replaced if that differs. */
export function factsOf(board: Board, action: Action): [label: string, value: string][] {
  const before = predecessorOf(board, action)?.facts?.shown;
  return (action.facts?.shown ?? []).map(({ label, path, value }) => {
    const earlier = before?.find((field) => field.path === path);
    const [was, is] = [inWords(earlier?.value), inWords(value)];
    return [line(label, 100), earlier && was !== is ? `${cut(was, 200)} → ${is} (changed)` : is];
  });
}

function factBlocks(facts: [string, string][], isWhole: boolean): KnownBlock[] {
  const isLong = ([, value]: [string, string]): boolean => isWhole && value.length > 300;
  const lines = facts
    .filter((fact) => !isLong(fact))
    .map(([label, value]): Line => [bold(`${label}: `), cut(value, 300)]);
  const groups = isWhole ? inGroupsOf(20, lines) : lines.length > 0 ? [someLines(lines, 1000)] : [];
  return [
    ...groups.map((group) => quote(...group)),
    ...facts.filter(isLong).flatMap(([label, value]) => preformatted(`${label}: ${value}`)),
  ];
}

/** Before and after, if an edit made this action. */
export function editOf(board: Board, action: Action): KnownBlock[] {
  const before = predecessorOf(board, action);
  const changes = before ? changesOf(before, action).map((change) => [change]) : [];
  const editor = ["✏️ ", bold(`Edited by ${nameOf(board, action.editedBy ?? "")}`)];
  return changes.length > 0 ? [paragraph(editor, ...someLines(changes, 900))] : [];
}

/** What helps to judge the payload: the facts, the edit that made it, the rule's lookup, the screenshot. */
export function evidence(board: Board, action: Action, isWhole: boolean): KnownBlock[] {
  const preview = previewText(action);
  const picture = board.pictures.get(action.id);
  return [
    ...factBlocks(factsOf(board, action), isWhole),
    ...editOf(board, action),
    ...(preview ? [quote([`🔎 ${preview}`])] : []),
    ...(picture
      ? [{ type: "image" as const, slack_file: { id: picture }, alt_text: "The page, with the target marked" }]
      : []),
  ];
}
