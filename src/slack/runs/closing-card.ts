import type { KnownBlock } from "@slack/types";
import { type Action, approversOf } from "../../actions/action.js";
import { describeSums } from "../../actions/sums.js";
import { groupBy } from "../../base/lists.js";
import { plural } from "../../base/text.js";
import type { Unseen } from "../../db/schema.js";
import { ANSWER_FILE, LONGEST_ON_A_CARD } from "../../runs/end.js";
import { currentActions, shortfallsOf } from "../../runs/state.js";
import { summaryOf } from "../approvals/evidence.js";
import { grantsUsed } from "../approvals/grants.js";
import { signedNames } from "../approvals/signers.js";
import { scoreOf, STATUS } from "../approvals/wording.js";
import {
  bold,
  button,
  buttons,
  code,
  fallbackText,
  line,
  type Line,
  paragraph,
  pieces,
  small,
  someLines,
  words,
} from "../cards/blocks.js";
import { type Content, nameOf } from "../cards/card.js";
import { markdown } from "../cards/markdown.js";
import { withoutMarks } from "../cards/prose.js";
import type { RunBoard } from "./board.js";
import { receiptName } from "./receipt.js";

const LISTED_ONE_BY_ONE = 12;

function signedBy(board: RunBoard, actions: Action[]): string {
  const signers = signedNames(board, actions, 3);
  const isAll = actions.every((action) => approversOf(action).length > 0);
  return (signers && ` · ${isAll ? "" : "some "}signed by ${signers}`) + grantsUsed(board, actions);
}

function fateOf(board: RunBoard, action: Action): string {
  const { status, reason, sends } = action;
  if (status === "succeeded") return signedBy(board, [action]);
  if (action.cause === "change_requested") return " · changed at your request, did not run";
  if (status === "running") return ` · started, and may still take effect${grantsUsed(board, [action])}`;
  if (status === "unknown") return ` · may have taken effect${grantsUsed(board, [action])}`;
  return ` · ${STATUS[status][1].toLowerCase()}${sends === 0 ? ", did not run" : ""}${reason ? `: ${line(reason, 140)}` : ""}${sends > 0 ? grantsUsed(board, [action]) : ""}`;
}

function record(board: RunBoard, actions: Action[]): Line[] {
  const one = (action: Action): Line => [
    `${STATUS[action.status][0]} `,
    code(action.tool),
    `${action.args === "{}" ? "" : ` ${summaryOf(action, 110)}`}${fateOf(board, action)}`,
  ];
  if (actions.length <= LISTED_ONE_BY_ONE) {
    const lines = actions.map(one);
    if (someLines(lines, 3000) === lines) return lines;
  }
  // When not all fit, trouble comes first and like calls are counted.
  const ordered = actions.toSorted((a, b) => Number(a.status === "succeeded") - Number(b.status === "succeeded"));
  const alike = groupBy(ordered, ({ status, tool }) => `${status} ${tool}`);
  const lines = [...alike.values()].flatMap(([first, ...rest]): Line[] => {
    return rest.length < 2
      ? [first, ...rest].map(one)
      : [
          [
            `${STATUS[first.status][0]} ${(rest.length + 1).toLocaleString("en-US")} × `,
            code(first.tool),
            ` · ${STATUS[first.status][1].toLowerCase()}${first.status === "succeeded" ? signedBy(board, [first, ...rest]) : ""}`,
          ],
        ];
  });
  return someLines(lines, 3000);
}

/** What the calls that changed something came to, whatever the model says. */
function sumLines({ policy }: RunBoard, actions: Action[]): Line[] {
  const done = actions.filter(({ status, readOnly }) => status === "succeeded" && !readOnly);
  const lines = [...groupBy(done, ({ tool }) => tool)].flatMap(([tool, calls]) =>
    describeSums(calls, policy).map((sum): Line => ["Over the ", code(tool), " calls that succeeded, ", bold(sum)]),
  );
  return someLines(lines, 900);
}

function changesMade(actions: Action[]): string {
  return actions.some(({ readOnly, sends }) => !readOnly && sends > 0)
    ? "Some calls had started before that; they are listed below."
    : "No changes were made.";
}

function headline({ run }: RunBoard, actions: Action[]): [icon: string, words: string] {
  if (run.status === "cancelled")
    return ["⏹️", `${line(run.ending ?? "Task cancelled by user.", 200)} ${changesMade(actions)}`];
  if (run.status === "failed") return ["❌", "I could not finish this task."];
  const troubled = shortfallsOf({ actions }).length;
  return troubled > 0
    ? ["⚠️", `Finished, but ${plural(troubled, "call")} did not succeed`]
    : [run.unseen.length > 0 ? "⚠️" : "✅", "Finished"];
}

function answerBlocks(answer: string): KnownBlock[] {
  if (answer.length <= LONGEST_ON_A_CARD) return answer.trim() ? [markdown(answer, 2 * LONGEST_ON_A_CARD)] : [];
  const [beginning = ""] = pieces(answer.slice(0, LONGEST_ON_A_CARD), LONGEST_ON_A_CARD / 2);
  return [
    markdown(beginning, 2 * LONGEST_ON_A_CARD),
    paragraph(["… That is the beginning. The whole answer is in this thread, as the file ", code(ANSWER_FILE), "."]),
  ];
}

function unseenWarning(unseen: Unseen[]): KnownBlock[] {
  if (unseen.length === 0) return [];
  const HOW = {
    file: "I saw only part of ",
    unreadable: "I could not read ",
    result: "I saw only part of a result of ",
  };
  const lines = unseen.map(({ kind, name }): Line => [HOW[kind], code(line(name, 80)), "."]);
  return [paragraph(["⚠️ ", bold("This answer may be wrong or incomplete.")], ...someLines(lines, 600))];
}

/** How a run ended. What ran comes from the action records, never from the model. */
export function closingCard(board: RunBoard): Content {
  const { run } = board;
  const actions = currentActions(board);
  const answer = run.status === "completed" ? answerBlocks(run.ending ?? "") : [];
  const isPlainAnswer = run.status === "completed" && run.version === 0 && answer.length > 0;
  const receipt = receiptName(board);
  const [icon, verdict] = headline(board, actions);
  const cause = run.status === "failed" ? [[words(run.ending ?? "", 1200)], [changesMade(actions)]] : [];
  const byAdmin = run.endedBy && run.endedBy !== run.requester ? [`Cancelled by ${nameOf(board, run.endedBy)}`] : [];
  const blocks: KnownBlock[] = [
    ...(isPlainAnswer ? [] : [paragraph([`${icon} `, bold(verdict)], ...cause)]),
    ...unseenWarning(run.unseen),
    ...answer,
    ...(actions.length > 0
      ? [
          paragraph(
            [bold(actions.some(({ sends }) => sends > 0) ? "What ran" : "What ran: nothing")],
            ...record(board, actions),
            ...sumLines(board, actions),
            ...(receipt ? [["Every call is listed in ", code(receipt), " in this thread."]] : []),
          ),
        ]
      : []),
    ...(run.status === "failed" && !board.isRetried ? [buttons(button("Try again", "retry", run.id, "primary"))] : []),
    small(
      [...byAdmin, ...(actions.length > 0 ? [plural(actions.length, "call")] : []), plural(run.tokens, "token")].join(
        " · ",
      ),
    ),
  ];
  const said = run.status === "cancelled" ? "" : withoutMarks(run.ending ?? "");
  const summary = isPlainAnswer ? said : `${verdict}${said && run.status === "completed" ? "." : ""} ${said}`;
  const phase = `${board.isRetried} ${scoreOf(actions)}`;
  const caveat = run.unseen.length > 0 ? "This answer may be wrong or incomplete. " : "";
  return { text: fallbackText(caveat + summary), blocks, phase };
}
