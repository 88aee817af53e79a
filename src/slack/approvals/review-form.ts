import type { KnownBlock, ModalView, PlainTextOption } from "@slack/types";
import type { Action } from "../../actions/action.js";
import { inGroupsOf } from "../../base/lists.js";
import { background, waitingBlocks } from "./action-card.js";
import { bold, button, buttons, code, fitsView, line, paragraph, plain, preformatted, small } from "../cards/blocks.js";
import { describeCalls, entryOf, isMixed, placeOf, totalLine } from "./bundle-card.js";
import type { Board } from "../cards/card.js";
import { briefOf, payloadOf } from "./payload.js";
import { terms } from "./wording.js";
import { modal, infoModal } from "../cards/modal.js";

const PER_CHECKBOX_GROUP = 10;
/** Leaves room for the checkboxes, and for a block every 1,450 characters. */
const PAGE_BYTES = 70_000;
const TOO_LONG =
  "This call is too long for Slack to show, so it cannot be approved. Reject it, and ask for a smaller one.";

/** The whole of one action. It submits with Approve only for someone who can sign it. */
export function reviewModal(board: Board, action: Action, maySign: boolean): ModalView {
  const reject = maySign ? [buttons(button("Reject", "reject", action.id, "danger"))] : [];
  const blocks = [...waitingBlocks(board, action, "elsewhere", preformatted(payloadOf(action))), ...reject];
  if (!fitsView(blocks)) return infoModal(TOO_LONG);
  return modal("Review", blocks, maySign ? { form: "approve", label: "Approve", value: action.id } : undefined);
}

/** Whether a checkbox's label can show this exactly, so that it need not be listed twice. */
function fitsALabel(entry: string): boolean {
  return entry.length <= 75 && !/[\n&]| {2}/.test(entry);
}

function tickable(board: Board, group: Action[], mixed: boolean, maySign: boolean): KnownBlock[] {
  const entries = group.map((action) => entryOf(board, action, mixed));
  const isInLabels = maySign && entries.every(fitsALabel);
  const options = group.map((action, index): PlainTextOption => {
    const label = isInLabels ? entries[index] : line(`${placeOf(board, action)}. ${briefOf(action, 70)}`, 70);
    return { text: plain(label ?? "", 75), value: action.id };
  });
  const pictures = group.flatMap((action): KnownBlock[] => {
    const file = board.pictures.get(action.id);
    const alt_text = `The page for call ${placeOf(board, action)}`;
    return file ? [{ type: "image", slack_file: { id: file }, alt_text }] : [];
  });
  const ticks: KnownBlock = {
    type: "input",
    block_id: `calls ${group[0]?.number}`,
    optional: true,
    label: plain("Approve these"),
    element: { type: "checkboxes", action_id: "calls", options, initial_options: options },
  };
  return [...(isInLabels ? [] : preformatted(entries.join("\n"))), ...pictures, ...(maySign ? [ticks] : [])];
}

/** As many of a bundle's waiting actions as fit, each whole and ticked. The rest follow on further pages. */
export function bundleModal(board: Board, waiting: Action[], first: Action, maySign: boolean): ModalView {
  const mixed = isMixed(waiting);
  let room = PAGE_BYTES;
  const over = waiting.findIndex(
    (action) =>
      (room -=
        Buffer.byteLength(JSON.stringify(entryOf(board, action, mixed))) +
        (board.pictures.has(action.id) ? 2000 : 250)) < 0,
  );
  const page = over < 0 ? waiting : waiting.slice(0, Math.max(1, over));
  const blocks = [
    paragraph(
      ["✋ ", bold("Approval needed: "), code(describeCalls(waiting))],
      ...background(board, first, "elsewhere"),
    ),
    paragraph([...totalLine(page), maySign ? " · Unticking one rejects it." : ""]),
    ...inGroupsOf(PER_CHECKBOX_GROUP, page).flatMap((group) => tickable(board, group, mixed, maySign)),
    terms(first),
    ...(page.length < waiting.length
      ? [small(`These are ${page.length} of ${waiting.length}. The next follow once you have decided these.`)]
      : []),
  ];
  if (!fitsView(blocks)) return infoModal(TOO_LONG);
  return modal("Review", blocks, maySign ? { form: "approve_some", label: "Approve", value: first.id } : undefined);
}
