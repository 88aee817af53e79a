import { cardKey } from "../../runs/requests.js";
import type { Plan } from "../../runs/run.js";
import { openQuestions } from "../../runs/state.js";
import { approvalCards, inOrder } from "../approvals/cards.js";
import type { Card, Content, Timed } from "../cards/card.js";
import type { RunBoard } from "./board.js";
import { closingCard } from "./closing-card.js";
import { holdCard } from "./hold-card.js";
import { planCard } from "./plan-card.js";
import { pastPlanCard, planningCard, progressCard } from "./progress-card.js";
import { questionCard } from "./question-card.js";
import { scheduleCard } from "./schedule-card.js";

function cardOfPlan(board: RunBoard, plan: Plan): Content {
  if (plan.status === "proposed" && !board.run.endedAt) return planCard(board, plan);
  if (board.schedule && plan.status === "approved") return scheduleCard(board, plan, board.schedule);
  const underWay = board.plans.findLast(({ status }) => status === "approved" || status === "automatic");
  return plan === underWay ? progressCard(board, plan) : pastPlanCard(plan);
}

/** Every card that a run should have now, in the order to send them. */
export function runCards(board: RunBoard): Card[] {
  const { run, plans, questions } = board;
  const approvals = approvalCards(board);
  const timed: Timed[] = [
    ...plans
      .filter(({ status }) => status !== "adopted")
      .map((plan) => ({ at: plan.createdAt, content: { ...cardOfPlan(board, plan), key: cardKey.plan(plan) } })),
    ...questions.map((question) => ({
      at: question.createdAt,
      content: { ...questionCard(board, question), key: cardKey.question(question) },
    })),
    ...approvals.requester,
  ];
  const isPlanning = run.status === "planning" && openQuestions(board).length === 0;
  const inThread = [
    ...inOrder(timed),
    ...(isPlanning ? [{ ...planningCard(board), key: "planning", isMinor: true, isPassing: true }] : []),
    ...(run.endedAt && !board.schedule ? [{ ...closingCard(board), key: "closing 0" }] : []),
  ];
  // The team's card goes first, so that the thread can link to it.
  return [
    ...approvals.team,
    ...inThread.map((content) => ({ ...content, channel: run.channel, thread: run.thread, fallback: run.requester })),
    ...[holdCard(board)].filter((card) => card !== null),
    ...approvals.direct,
  ];
}
