import type { KnownBlock } from "@slack/types";
import type { Action } from "../../actions/action.js";
import type { Bundle } from "../../actions/view.js";
import { cut } from "../../base/text.js";
import {
  bold,
  button,
  buttons,
  code,
  fallbackText,
  fitsMessage,
  line,
  markup,
  paragraph,
  preformatted,
  someLines,
} from "../cards/blocks.js";
import type { Content } from "../cards/card.js";
import type { Board } from "./board.js";
import { clickLines, editOf, evidence, factsOf, signedTextOf, summaryOf, warningsOf } from "./evidence.js";
import { givenBlocks, offerBlocks } from "./grants.js";
import { excerptOf, mayBeFolded } from "./payload.js";
import { phaseOf, quietUntil } from "./timing.js";
import {
  askedBy,
  askedByClient,
  askerOf,
  detailsButton,
  headline,
  inquiryBlocks,
  outcome,
  signingButtons,
  standingLines,
  STATUS,
  terms,
  whoRuns,
  type Place,
} from "./wording.js";

// The card for one call. It leads with what will happen and the facts, then who asks and why, then who may sign.

/** How much of a call is shown: an excerpt, all that is signed, or that and all the page's words around a click. */
export type Depth = "excerpt" | "whole" | "review";

function payloadBlocks(action: Action, depth: Depth): KnownBlock[] {
  const text = signedTextOf(action);
  if (depth !== "excerpt") return preformatted(text);
  const rest =
    action.status === "pending"
      ? "This is too long for a card. Review shows all of it."
      : "The rest is too long for a card.";
  return [...preformatted(excerptOf(text)), markup(rest)];
}

/** Everything but the buttons. */
export function actionBlocks(board: Board, bundle: Bundle, place: Place, depth: Depth): KnownBlock[] {
  const [action] = bundle.actions;
  const warnings = warningsOf(board, action).map((warning) => [bold(warning)]);
  return [
    paragraph(headline(bundle), ...clickLines(action, depth === "review" ? 2000 : 200)),
    ...payloadBlocks(action, depth),
    ...evidence(board, action, depth !== "excerpt"),
    paragraph(
      ...someLines(warnings, 1400),
      askedBy(board, place),
      [bold("Why: "), line(action.why, 600)],
      ...whoRuns(board, [action]),
    ),
    ...inquiryBlocks(board, bundle.actions, depth !== "excerpt"),
    paragraph(...standingLines(board, bundle)),
    ...offerBlocks(board, bundle),
    terms(action),
  ];
}

/** Whether Slack would show all of the payload and the facts without folding either. */
export function isShortEnough(board: Board, action: Action): boolean {
  const facts = factsOf(board, action).map((fact) => fact.join(": "));
  return action.args.length < 10_000 && !mayBeFolded(signedTextOf(action)) && !mayBeFolded(facts.join("\n"));
}

function invitation({ editable, args }: Action): KnownBlock {
  const more =
    editable && args !== "{}" ? ", `n` to reject, or a JSON object to change arguments" : ", or `n` to reject";
  return markup(`Or reply \`ok\` to approve${more}.`);
}

function draw(board: Board, bundle: Bundle, place: Place, isWhole: boolean): KnownBlock[] {
  const [action] = bundle.actions;
  const depth = isWhole ? "whole" : "excerpt";
  if (action.status === "pending") {
    const typed = place === "thread" && isWhole && board.takesTyping ? [invitation(action)] : [];
    return [...actionBlocks(board, bundle, place, depth), signingButtons(bundle, place, isWhole), ...typed];
  }
  const ending = [
    ...(place === "thread" ? askedByClient(board) : [askedBy(board, place)]),
    ...outcome(board, [action]),
  ];
  return [
    paragraph(headline(bundle), ...clickLines(action).slice(0, 1)),
    ...(action.args === "{}" ? [] : payloadBlocks(action, depth)),
    ...editOf(board, action),
    ...(ending.length > 0 ? [paragraph(...ending)] : []),
    ...(action.status === "forbidden" ? [markup("The policy forbids this call, so it did not run.")] : []),
    ...givenBlocks(board, action),
    ...detailsButton([action]),
  ];
}

/** A call in a few words, for a message's fallback text. */
export function callInBrief(action: Action): string {
  return action.args === "{}" ? action.tool : `${action.tool} (${summaryOf(action, 120)})`;
}

export function actionCard(board: Board, bundle: Bundle, place: Place): Content {
  const [action] = bundle.actions;
  const full = isShortEnough(board, action) ? draw(board, bundle, place, true) : null;
  const whole = full !== null && fitsMessage(full);
  return {
    text: fallbackText(`${STATUS[action.status][1]}: ${callInBrief(action)} for ${askerOf(board)}`),
    blocks: whole ? full : draw(board, bundle, place, false),
    whole,
    phase: phaseOf(board, bundle),
    notBefore: quietUntil([action]),
  };
}

/** Asks whether a call that brought no result took effect. */
export function unknownCard(board: Board, action: Action): Content {
  const { id, tool, status, reason } = action;
  const head = [
    paragraph([bold(`${STATUS[status].join(" ")}: `), code(tool)], ...askedByClient(board)),
    ...preformatted(cut(signedTextOf(action), 2000)),
  ];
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
    ? outcome(board, [action]).slice(-1)
    : [["The tool's own result came late."], ...outcome(board, [action])];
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
