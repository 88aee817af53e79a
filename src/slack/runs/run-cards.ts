import { cardKey } from "../../runs/requests.js";
import type { Plan } from "../../runs/run.js";
import { openQuestions } from "../../runs/state.js";
import { approvalCards, type Timed } from "../approvals/approval-cards.js";
import type { Board, Card, Content } from "../cards/card.js";
import { closingCard } from "./closing-card.js";
import { holdCard } from "./hold-card.js";
import { planCard } from "./plan-card.js";
import { pastPlanCard, planningCard, progressCard } from "./progress-card.js";
import { questionCard } from "./question-card.js";

const PLANNING = "planning";

/** Whether a card is deleted once it is no longer drawn. Every other card stays, and says how it ended. */
export function isPassing(key: string): boolean {
  return key === PLANNING || key.startsWith("hold ");
}

function cardOfPlan(board: Board, plan: Plan): Content {
  if (plan.status === "proposed" && !board.run.endedAt) return planCard(board, plan);
  const underWay = board.plans.findLast(({ status }) => status === "approved" || status === "automatic");
  return plan === underWay ? progressCard(board, plan) : pastPlanCard(plan);
}

/** Every card that a run should have now, in the order to send them. */
export function runCards(board: Board): Card[] {
  const { run, plans, questions } = board;
  const { thread, team, direct } = approvalCards(board);
  const timed: Timed[] = [
    ...plans
      .filter(({ status }) => status !== "adopted")
      .map((plan) => ({ at: plan.createdAt, content: { ...cardOfPlan(board, plan), key: cardKey.plan(plan) } })),
    ...questions.map((question) => ({
      at: question.createdAt,
      content: { ...questionCard(board, question), key: cardKey.question(question) },
    })),
    ...thread,
  ];
  const isPlanning = run.status === "planning" && openQuestions(board).length === 0;
  const inThread = [
    ...timed.sort((a, b) => a.at.getTime() - b.at.getTime()).map(({ content }) => content),
    ...(isPlanning ? [{ ...planningCard(board), key: PLANNING, isMinor: true }] : []),
    ...(run.endedAt ? [{ ...closingCard(board), key: "closing 0" }] : []),
  ];
  // The team's card goes first, so that the thread can link to it.
  return [
    ...team,
    ...inThread.map((content) => ({ ...content, channel: run.channel, thread: run.thread, fallback: run.requester })),
    ...[holdCard(board)].filter((card) => card !== null),
    ...direct,
  ];
}
