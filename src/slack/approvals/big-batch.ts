// A card for over fifty calls. Nobody can read so many in Slack, so code sums them up, and a CSV file holds them all.
import type { KnownBlock, ModalView } from "@slack/types";
import { argsOf, type Action } from "../../actions/action.js";
import { summedArguments } from "../../actions/sums.js";
import type { Bundle } from "../../actions/view.js";
import { distinctNames, groupBy } from "../../base/lists.js";
import { cut, plural, sha256 } from "../../base/text.js";
import { toCsv, type Cell } from "../../files/csv.js";
import { amountOf } from "../../policy/amounts.js";
import { bold, code, line, link, paragraph, plain, preformatted, someLines, type Line } from "../cards/blocks.js";
import { modal, wordsInput } from "../cards/modal.js";
import { argumentColumns } from "./argument-columns.js";
import type { Board } from "./board.js";
import { factsOf, previewText, warningsOf } from "./evidence.js";
import { describeRows, isBig, Rows, sharedLookupWarning, totalLine } from "./rows.js";
import { describeCalls, inquiryBlocks, terms, type Place } from "./wording.js";

/** With every character escaped, this much still fits a spreadsheet's cell. */
const LONGEST_IN_A_CELL = 5000;
const LARGEST_SHOWN = 3;
const LEFT_OUT_SHOWN = 30;

/** The id of the input for the rows to leave out, and of its block. */
export const LEAVE_OUT = "leave_out";

/** Where a bundle's file is shared: "team", "thread", or a person's id for their direct messages. */
export function listKey({ id }: Pick<Bundle, "id">, place: string): string {
  return `${id} ${place}`;
}

export function listName({ id, actions }: Bundle): string {
  return `${actions.length}-calls-${id.slice(0, 4)}.csv`;
}

/** Whether a file can hold all of every call. If not, they are signed page by page. */
export function fitsAList({ actions }: Bundle): boolean {
  const fits = ({ args, facts, editable }: Action): boolean =>
    editable && Math.max(args.length, JSON.stringify(facts?.shown ?? []).length) <= LONGEST_IN_A_CELL;
  return actions.every(fits);
}

/** Every call on the card, whole, with its facts and its why. */
export function listOf(board: Board, bundle: Bundle): Buffer {
  const { actions } = bundle;
  const rows = new Rows(board, bundle);
  const args = argumentColumns(actions);
  const facts = new Map(actions.map((action) => [action, new Map(factsOf(board, action))]));
  const labels = [...new Set([...facts.values()].flatMap((each) => [...each.keys()]))];
  const hasPreviews = actions.some(({ requirement }) => requirement.preview);
  const header = ["row", "tool", ...args.names, ...labels, ...(hasPreviews ? ["preview"] : []), "why", "warnings"];
  const rowOf = (action: Action): Cell[] => [
    rows.placeOf(action),
    action.tool,
    ...args.cellsOf(action),
    ...labels.map((label) => facts.get(action)?.get(label) ?? null),
    ...(hasPreviews ? [previewText(action)] : []),
    action.why,
    warningsOf(board, action).join(" "),
  ];
  return toCsv([distinctNames(header), ...actions.map(rowOf)]);
}

/** The calls with the largest amounts or, where there are none, the first. */
function standingOut({ policy }: Board, shown: Action[]): [heading: string, calls: Action[]] {
  const [first] = shown;
  const [name] = first ? summedArguments(first.tool, argsOf(first), policy) : [];
  if (name === undefined) return ["The first:", shown.slice(0, LARGEST_SHOWN)];
  const sized = shown.map((action) => ({ action, size: Math.abs(amountOf(argsOf(action)[name]) ?? 0) }));
  const largest = sized.sort((a, b) => b.size - a.size).slice(0, LARGEST_SHOWN);
  return [`The largest by ${line(name, 40)}:`, largest.map(({ action }) => action)];
}

/** Repeats, calls that were asked for before, and whatever else a single call's card would warn of. */
function warningLines(board: Board, rows: Rows, shown: Action[]): Line[] {
  const warned = shown.flatMap((action) => warningsOf(board, action).map((warning) => ({ action, warning })));
  const lines = [...groupBy(warned, ({ warning }) => warning)].map(([warning, alike]): Line => {
    const which = alike.length === shown.length ? "all rows" : rows.named(alike.map(({ action }) => action));
    return [bold(warning), ` (${which})`];
  });
  // Nobody keeps track of reads that repeat.
  const mayRepeat = shown.some(({ repeat, earlier, readOnly }) => repeat || earlier || readOnly);
  return [...(mayRepeat ? [] : [["No call repeats another."]]), ...someLines(lines, 1500)];
}

/** What stands for the list of calls. `url` is that of the file, if the reader has it. */
export function summaryBlocks(board: Board, bundle: Bundle, shown: Action[], url?: string | null): KnownBlock[] {
  const rows = new Rows(board, bundle);
  const [heading, calls] = standingOut(board, shown);
  const inShown = new Set(shown);
  const others = bundle.actions.filter((action) => !inShown.has(action));
  const where: Line = url
    ? ["Every call is in ", link(url, listName(bundle)), ", with its facts and its reason."]
    : ["They are too many to list here. Review leads to every one."];
  return [
    paragraph(
      totalLine(board, shown),
      where,
      ...(others.length > 0 ? [[`Not among these any more: ${rows.named(others)}.`]] : []),
      ...warningLines(board, rows, shown),
      ...sharedLookupWarning(shown),
      [heading],
    ),
    ...preformatted(calls.map((action) => rows.brief(action)).join("\n")),
  ];
}

/** Names a choice of rows, so that a form can tell whether the signer has been shown it. */
export function choiceOf(leftOut: Action[]): string {
  return sha256(leftOut.map(({ id }) => id).join()).slice(0, 16);
}

/**
 * Approves all but the rows that the signer names. A number from the wrong file would pay one call and reject another,
 * so the form comes back with those calls spelled out before it counts.
 */
export function bigBatchModal(
  board: Board,
  bundle: Bundle,
  { shown, leftOut, place, url }: { shown: Action[]; leftOut: Action[]; place: Place; url: string },
): ModalView {
  const rows = new Rows(board, bundle);
  const first = shown[0] ?? bundle.actions[0];
  const [out, listed] = [new Set(leftOut), leftOut.slice(0, LEFT_OUT_SHOWN).map((action) => rows.brief(action))];
  const kept = shown.filter((action) => !out.has(action));
  const checking = [
    paragraph([
      bold(
        `Nothing is signed yet. Approve again to reject ${plural(leftOut.length, "call")}, and sign the other ${kept.length.toLocaleString("en-US")}.`,
      ),
    ]),
    ...preformatted(
      [...listed, ...(leftOut.length > listed.length ? [`and ${leftOut.length - listed.length} more`] : [])].join("\n"),
    ),
  ];
  const blocks: KnownBlock[] = [
    ...(leftOut.length > 0 ? checking : []),
    paragraph(["✋ ", bold("Approval needed: "), code(describeCalls(kept))], ...rows.background(place)),
    ...(kept.length > 0 ? summaryBlocks(board, bundle, kept, url) : []),
    ...inquiryBlocks(board, bundle.actions, true),
    {
      type: "input",
      block_id: LEAVE_OUT,
      optional: true,
      label: plain("Rows to leave out"),
      hint: plain(`By their numbers in ${listName(bundle)}. They are rejected, and you sign the rest.`),
      element: {
        type: "plain_text_input",
        action_id: LEAVE_OUT,
        max_length: 3000,
        placeholder: plain("For example: 3, 17-20"),
        ...(leftOut.length > 0 && {
          initial_value: cut(describeRows(leftOut.map((each) => rows.placeOf(each))), 3000),
        }),
      },
    },
    wordsInput("Reason, if you leave any out", "The requester and the agent will read this", {
      optional: true,
      hasFocus: false,
    }),
    terms(first),
  ];
  return modal("Review", blocks, { form: "approve_rest", label: "Approve", value: `${first.id} ${choiceOf(leftOut)}` });
}

/**
 * While a big batch runs, its cards say only that it was approved. The progress card does the counting, as an update
 * of every signer's message for each count would use up what Slack allows. A client has no progress card, so
 * this is not for its batches.
 */
export function steady(bundle: Bundle): Bundle {
  const isRunning = isBig(bundle) && bundle.actions.some(({ status }) => status === "approved" || status === "running");
  if (!isRunning) return bundle;
  const asApproved = (action: Action): Action =>
    action.sends > 0 ? { ...action, status: "approved", reason: null, cause: null, endedBy: null } : action;
  const [first, ...rest] = bundle.actions;
  return { ...bundle, actions: [asApproved(first), ...rest.map(asApproved)] };
}
