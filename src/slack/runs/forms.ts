import type { KnownBlock, ModalView } from "@slack/types";
import { type Action, escalationOf } from "../../actions/action.js";
import { plural } from "../../base/text.js";
import { MOST_REVISIONS, type Plan, type Question, type Run } from "../../runs/run.js";
import { bold, code, fitsView, line, paragraph, small, words } from "../cards/blocks.js";
import { describeCalls } from "../approvals/bundle-card.js";
import type { Board } from "../cards/card.js";
import { summaryOf } from "../approvals/evidence.js";
import { planBlocks, planValue } from "./plan-card.js";
import { questionLines } from "./question-card.js";
import { modal, infoModal, wordsInput } from "../cards/modal.js";

export function feedbackModal({ id: runId, version, revisions }: Run): ModalView {
  const blocks = [
    wordsInput(
      "What changes would you like to see in the plan?",
      "For example: check the order's history before refunding it",
    ),
    small(`${plural(MOST_REVISIONS - revisions, "revision")} left.`),
  ];
  return modal("Request Changes", blocks, {
    form: "feedback",
    label: "Submit Feedback",
    value: planValue({ runId, version }),
  });
}

export function planModal(board: Board, plan: Plan, mayApprove: boolean): ModalView {
  const { head, steps, tail } = planBlocks(board, plan);
  const reasoning =
    plan.reasoning.trim() && plan.cause !== "replan"
      ? [paragraph([bold("Reasoning")], [words(plan.reasoning, 2000)])]
      : [];
  const blocks = [...head, ...steps, ...tail, ...reasoning];
  if (!fitsView(blocks))
    return infoModal("This plan is too long for Slack to show, so it cannot be approved. Ask for a shorter one.");
  const submit = { form: "approve_plan", label: "Approve & Run", value: planValue(plan) } as const;
  return modal(`Plan, version ${plan.version}`, blocks, mayApprove ? submit : undefined);
}

function subject(actions: Action[], first: Action): KnownBlock {
  return paragraph([code(describeCalls(actions))], ...(actions.length === 1 ? [[summaryOf(first, 500)]] : []));
}

export function rejectModal(actions: Action[], first: Action): ModalView {
  const blocks = [subject(actions, first), wordsInput("Reason", "The requester and the agent will read this", true)];
  return modal(actions.length > 1 ? "Reject all" : "Reject this call", blocks, {
    form: "reject",
    label: "Reject",
    value: first.id,
  });
}

export function escalateModal(actions: Action[], first: Action): ModalView {
  const blocks = [
    subject(actions, first),
    paragraph([
      `Members of ${line(escalationOf(first)?.to ?? "", 60)} will also be able to sign. It still needs as many people as before.`,
    ]),
    wordsInput("Why can't it wait?", "This goes on the audit trail"),
  ];
  return modal("Escalate now", blocks, { form: "escalate", label: "Escalate", value: first.id });
}

export function answerModal(question: Question): ModalView {
  const blocks = [paragraph(...questionLines(question)), wordsInput("Your answer", "In your own words")];
  return modal("Answer", blocks, { form: "answer", label: "Send", value: question.id });
}
