import type { KnownBlock, ModalView, PlainTextOption } from "@slack/types";
import { escalationOf, needsPeople, OPEN, type Action } from "../../actions/action.js";
import { LONGEST_INQUIRY, MOST_INQUIRIES, type Inquiry } from "../../actions/inquiry.js";
import type { Bundle, Together } from "../../actions/view.js";
import { groupBy, inGroupsOf } from "../../base/lists.js";
import {
  bold,
  button,
  buttons,
  code,
  fitsView,
  line,
  paragraph,
  pieces,
  plain,
  preformatted,
  small,
  words,
  type Line,
} from "../cards/blocks.js";
import { infoModal, modal, wordsInput } from "../cards/modal.js";
import { actionBlocks } from "./action-card.js";
import type { Board } from "./board.js";
import { summaryOf } from "./evidence.js";
import { offerBox } from "./grants.js";
import { Rows, sharedLookupWarning, totalLine } from "./rows.js";
import { describeCalls, inquiryBlocks, STATUS, terms, type Place } from "./wording.js";

const PER_CHECKBOX_GROUP = 10;
/** Leaves room for the checkboxes, and for a block every 1,450 characters. */
const PAGE_BYTES = 70_000;
const TOO_LONG =
  "This call is too long for Slack to show, so it cannot be approved. Reject it, and ask for a smaller one.";

/** The whole of one action. It submits with Approve only for someone who can sign it. */
export function reviewModal(board: Board, bundle: Bundle, place: Place, maySign: boolean): ModalView {
  const [action] = bundle.actions;
  const { id, editable, args } = action;
  const others = buttons(
    editable && args !== "{}" && button("Edit", "edit", id),
    button("Reject", "reject", id, "danger"),
  );
  const blocks = [...actionBlocks(board, bundle, place, "review"), ...(maySign ? [...offerBox(bundle), others] : [])];
  if (!fitsView(blocks)) return infoModal(TOO_LONG);
  return modal("Review", blocks, maySign ? { form: "approve", label: "Approve", value: id } : undefined);
}

/** Whether a checkbox's label can show this exactly, so that it need not be listed twice. */
function fitsALabel(entry: string): boolean {
  return entry.length <= 75 && !/[\n&]| {2}/.test(entry);
}

function tickable(rows: Rows, group: Action[], maySign: boolean): KnownBlock[] {
  const entries = group.map((action) => rows.whole(action));
  const isInLabels = maySign && entries.every(fitsALabel);
  const options = group.map((action, index): PlainTextOption => {
    const label = isInLabels ? entries[index] : line(rows.brief(action, 70), 70);
    return { text: plain(label ?? "", 75), value: action.id };
  });
  const pictures = group.flatMap((action): KnownBlock[] => {
    const file = rows.board.pictures.get(action.id);
    const alt_text = `The page for call ${rows.placeOf(action)}`;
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

/** What an untick, or a failure, does to the other calls. Nothing is said when they do not depend on each other. */
function orderLines({ actions }: Board, { actions: [first] }: Bundle): Line[] {
  const later = actions.filter(
    ({ batch, stage, status }) => batch === first.batch && stage > first.stage && OPEN.includes(status),
  );
  const unseen = later.filter((action) => !needsPeople(action));
  return [
    ...(later.length > 0
      ? [["What is ticked runs in this order. If a call fails, later calls to other tools are skipped."]]
      : []),
    ...(unseen.length > 0
      ? [[`Unticking a call skips what follows it and needs no signature: ${describeCalls(unseen)}.`]]
      : []),
  ];
}

/** As many of these waiting actions as fit, each whole and ticked. The rest follow on further pages. */
export function bundleModal(board: Board, bundle: Bundle, shown: Action[], place: Place, maySign: boolean): ModalView {
  const rows = new Rows(board, bundle);
  const first = shown[0] ?? bundle.actions[0];
  let room = PAGE_BYTES;
  const sizeOf = (action: Action): number =>
    Buffer.byteLength(JSON.stringify(rows.whole(action))) + (board.pictures.has(action.id) ? 2000 : 250);
  const over = shown.findIndex((action) => (room -= sizeOf(action)) < 0);
  const page = over < 0 ? shown : shown.slice(0, Math.max(1, over));
  const blocks = [
    paragraph(["✋ ", bold("Approval needed: "), code(describeCalls(shown))], ...rows.background(place)),
    paragraph(
      [...totalLine(board, page), maySign ? " · Unticking one rejects it." : ""],
      ...sharedLookupWarning(shown),
      ...orderLines(board, bundle),
    ),
    ...inquiryBlocks(board, bundle.actions, true).slice(-MOST_INQUIRIES),
    ...inGroupsOf(PER_CHECKBOX_GROUP, page).flatMap((group) => tickable(rows, group, maySign)),
    ...(maySign
      ? [
          wordsInput("Reason, if you untick any", "The requester and the agent will read this", {
            optional: true,
            hasFocus: false,
          }),
        ]
      : []),
    terms(first),
    ...(page.length < shown.length
      ? [small(`These are ${page.length} of ${shown.length}. The next follow once you have decided these.`)]
      : []),
  ];
  if (!fitsView(blocks)) return infoModal(TOO_LONG);
  return modal("Review", blocks, maySign ? { form: "approve_some", label: "Approve", value: first.id } : undefined);
}

function subject(actions: Together): KnownBlock {
  return paragraph([code(describeCalls(actions))], ...(actions.length === 1 ? [[summaryOf(actions[0], 500)]] : []));
}

/** A requester who has no seat can only withdraw, and the form says so. */
export function rejectModal(actions: Together, isWithdrawal: boolean): ModalView {
  const label = isWithdrawal ? "Withdraw" : "Reject";
  const own = isWithdrawal ? [paragraph(["This is your own request, so you can withdraw it, but not reject it."])] : [];
  const blocks = [
    subject(actions),
    ...own,
    wordsInput("Reason", "The requester and the agent will read this", { optional: true }),
  ];
  return modal(`${label} ${actions.length > 1 ? "all" : "this call"}`, blocks, {
    form: "reject",
    label,
    value: actions[0].id,
  });
}

export function escalateModal(actions: Together): ModalView {
  const group = line(escalationOf(actions[0])?.to ?? "", 60);
  const blocks = [
    subject(actions),
    paragraph([`Members of ${group} will also be able to sign. It still needs as many people as before.`]),
    wordsInput("Why can't it wait?", "This goes on the card and the audit trail", { most: 400 }),
  ];
  return modal("Escalate now", blocks, { form: "escalate", label: "Escalate", value: actions[0].id });
}

export function askModal(actions: Together): ModalView {
  const blocks = [
    subject(actions),
    wordsInput("Your question", "For example: did the customer send a photo?", { most: LONGEST_INQUIRY }),
    small("The question and its answer go on the card. Signatures stay as they are."),
  ];
  return modal("Ask the requester", blocks, { form: "ask", label: "Ask", value: actions[0].id });
}

export function inquiryModal({ id, question }: Inquiry): ModalView {
  const blocks = [
    paragraph(["💬 ", bold(line(question, LONGEST_INQUIRY))]),
    wordsInput("Your answer", "Everyone who sees the card can read this", { most: LONGEST_INQUIRY }),
  ];
  return modal("Answer", blocks, { form: "answer_inquiry", label: "Answer", value: id });
}

/** The reasons that a card had to cut, in full. */
export function detailsModal(actions: Action[]): ModalView {
  const alike = groupBy(
    actions.filter(({ reason }) => reason),
    ({ status, reason }) => `${status} ${reason}`,
  );
  const blocks = [...alike.values()]
    .slice(0, 20)
    .flatMap((same) => [
      paragraph([bold(`${STATUS[same[0].status].join(" ")}: `), code(describeCalls(same))]),
      ...pieces(words(same[0].reason ?? "", 8000)).map((piece) => paragraph([piece])),
    ]);
  return blocks.length > 0 ? modal("Details", blocks) : infoModal("There is no more to say than the card does.");
}
