import type { ModalView } from "@slack/types";
import { plural } from "../../base/text.js";
import { MOST_REVISIONS, type Plan, type Question, type Run } from "../../runs/run.js";
import { bold, fitsView, paragraph, small, words } from "../cards/blocks.js";
import { infoModal, modal, wordsInput } from "../cards/modal.js";
import type { RunBoard } from "./board.js";
import { approveLabel, planBlocks, planValue } from "./plan-card.js";
import { questionLines } from "./question-card.js";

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

export function planModal(board: RunBoard, plan: Plan, mayApprove: boolean): ModalView {
  const { head, steps, tail } = planBlocks(board, plan);
  const reasoning =
    plan.reasoning.trim() && plan.cause !== "replan"
      ? [paragraph([bold("Reasoning")], [words(plan.reasoning, 2000)])]
      : [];
  const blocks = [...head, ...steps, ...tail, ...reasoning];
  if (!fitsView(blocks))
    return infoModal("This plan is too long for Slack to show, so it cannot be approved. Ask for a shorter one.");
  const submit = { form: "approve_plan", label: approveLabel(plan), value: planValue(plan) } as const;
  return modal(`Plan, version ${plan.version}`, blocks, mayApprove ? submit : undefined);
}

export function answerModal(question: Question): ModalView {
  const blocks = [paragraph(...questionLines(question)), wordsInput("Your answer", "In your own words")];
  return modal("Answer", blocks, { form: "answer", label: "Send", value: question.id });
}
