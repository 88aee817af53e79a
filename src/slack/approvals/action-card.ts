import type { KnownBlock } from "@slack/types";
import { type Action, escalationOf } from "../../actions/action.js";
import { cut } from "../../base/text.js";
import {
  bold,
  button,
  buttons,
  code,
  fitsMessage,
  type Line,
  line,
  link,
  markup,
  mention,
  fallbackText,
  paragraph,
  preformatted,
  someLines,
} from "../cards/blocks.js";
import { type Board, type Content, nameOf } from "../cards/card.js";
import { clickLines, editOf, evidence, summaryOf, warningsOf } from "./evidence.js";
import { excerptOf, payloadOf } from "./payload.js";
import { isForTheTeam, outcome, quietUntil, STATUS, tally, terms } from "./wording.js";

/** The run's own thread, or anywhere else that people sign. */
export type Place = "thread" | "elsewhere";

export function title({ status, tool }: Action): Line {
  const [icon, label] = STATUS[status];
  return [`${icon} `, bold(`${label}: `), code(tool)];
}

/** Who asks, for what, and why. */
export function background(board: Board, action: Action, place: Place): Line[] {
  const { run } = board;
  const thread = board.linkTo("thread");
  const who = place === "thread" ? nameOf(board, run.requester) : mention(run.requester);
  return [
    [
      bold("Asked by "),
      who,
      ` for “${line(run.task, 200)}”`,
      ...(thread && place !== "thread" ? [" · ", link(thread, "thread")] : []),
    ],
    [bold("Why: "), line(action.why, 500)],
  ];
}

function controls(board: Board, action: Action, isWhole: boolean, place: Place): KnownBlock[] {
  const { id } = action;
  const isEditable = action.editable && action.args !== "{}";
  const row = buttons(
    isWhole ? button("Approve", "approve", id, "primary") : button("Review", "review", id, "primary"),
    isEditable && button("Edit", "edit", id),
    button("Reject", "reject", id, "danger"),
    place !== "thread" && escalationOf(action) !== null && button("Escalate now", "escalate", id),
  );
  const typed = `Or reply \`ok\` to approve${isEditable ? ", `n` to reject, or a JSON object to change arguments" : ", or `n` to reject"}.`;
  return place === "thread" && isWhole && board.takesTyping ? [row, markup(typed)] : [row];
}

/** Everything about a waiting action but its buttons, around the given payload blocks. */
export function waitingBlocks(board: Board, action: Action, place: Place, payload: KnownBlock[]): KnownBlock[] {
  const warnings = warningsOf(action).map((warning) => [bold(warning)]);
  const standing = isForTheTeam(action)
    ? tally(board, action)
    : [[`Only ${nameOf(board, action.requester)} can sign this.`]];
  return [
    paragraph(title(action), ...clickLines(action), ...background(board, action, place), ...someLines(warnings, 1400)),
    ...payload,
    ...evidence(board, action),
    paragraph(...standing),
    terms(action),
  ];
}

function draw(board: Board, action: Action, place: Place, isWhole: boolean): KnownBlock[] {
  const isWaiting = action.status === "pending";
  const payload = isWhole
    ? preformatted(payloadOf(action))
    : [
        ...preformatted(excerptOf(action)),
        markup(`The rest is too long for a card.${isWaiting ? " Review shows all of it." : ""}`),
      ];
  if (isWaiting) return [...waitingBlocks(board, action, place, payload), ...controls(board, action, isWhole, place)];
  const head = paragraph(title(action), ...background(board, action, place).slice(0, place === "thread" ? 0 : 1));
  const ending = outcome(board, action);
  return [
    head,
    ...(action.args === "{}" ? [] : payload),
    ...editOf(board, action),
    ...(ending.length > 0 ? [paragraph(...ending)] : []),
    ...(action.status === "forbidden" ? [markup("The policy forbids this call, so it did not run.")] : []),
  ];
}

/** A call in a few words, for a notification. */
export function callInBrief(action: Action): string {
  return action.args === "{}" ? action.tool : `${action.tool} (${summaryOf(action, 120)})`;
}

/** Approve appears only beside the whole payload. */
export function actionCard(board: Board, action: Action, place: Place): Content {
  const full = action.args.length < 10_000 ? draw(board, action, place, true) : null;
  const whole = full !== null && fitsMessage(full);
  const { status, requester, votes, escalatedTo, preview } = action;
  return {
    text: fallbackText(`${STATUS[status][1]}: ${callInBrief(action)} for ${nameOf(board, requester)}`),
    blocks: whole ? full : draw(board, action, place, false),
    whole,
    phase: [STATUS[status][1], votes.length, escalatedTo, preview?.ok].join(),
    notBefore: quietUntil([action]),
  };
}

/** Asks whether a call that brought no result took effect. */
export function unknownCard(board: Board, action: Action): Content {
  const { id, status, reason } = action;
  const head = [paragraph(title(action)), ...preformatted(cut(payloadOf(action), 2000))];
  const asking = [
    paragraph(
      [line(reason ?? "", 400)],
      ["I can't tell whether it took effect, and I won't send it again. Please check, and tell me."],
    ),
    buttons(
      button("It went through", "went_through", id, "primary"),
      button("It did not happen", "did_not_happen", id),
    ),
    markup("The requester, the people who signed it, or an admin can answer."),
  ];
  const settled = action.endedBy
    ? outcome(board, action).slice(-1)
    : [["The tool's own result came late."], ...outcome(board, action)];
  return {
    text: fallbackText(
      status === "unknown"
        ? `Did ${callInBrief(action)} go through? No result came back.`
        : `${STATUS[status][1]}: ${callInBrief(action)}`,
    ),
    blocks: [...head, ...(status === "unknown" ? asking : [paragraph(...settled)])],
    phase: `${status} ${action.endedBy}`,
  };
}
