import type { KnownBlock } from "@slack/types";
import { LIVE, type Action } from "../../actions/action.js";
import { plural } from "../../base/text.js";
import type { RunStatus, StepStatus } from "../../db/schema.js";
import { cardKey } from "../../runs/requests.js";
import type { Plan, Step } from "../../runs/run.js";
import { actionsOfStep, isPaused, openQuestions, shortfallsOf, waitsOnPeople } from "../../runs/state.js";
import {
  bold,
  button,
  buttons,
  fallbackText,
  italic,
  line,
  paragraph,
  small,
  someLines,
  type Line,
} from "../cards/blocks.js";
import { nameOf, type Content } from "../cards/card.js";
import type { RunBoard } from "./board.js";
import { planValue } from "./plan-card.js";

const COUNTED_OVER = 10;
const LIVE_OR_FAILED: Action["status"][] = [...LIVE, "failed"];
/** The count goes up this often at most, which leaves the budget for progress to other runs too. */
const COUNTS_EVERY_MS = 5000;

const STEP_ICONS: Record<StepStatus, string> = {
  waiting: "⚪️",
  running: "🔵",
  done: "✅",
  failed: "⚠️",
  reached: "✅",
  dropped: "➖",
  stopped: "⏹️",
};

export const RUN_LABELS: Record<RunStatus, string> = {
  planning: "✍️ Planning",
  awaiting_approval: "⏸️ Paused",
  running: "▶️ Running",
  completed: "🏁 Finished",
  failed: "❌ Failed",
  cancelled: "⏹️ Cancelled",
  scheduled: "🗓️ Saved as a schedule",
};

/** How a step that has ended went, by its action records. What the model said of it does not count. */
function endedStepLine(board: RunBoard, step: Step, shortfalls: Set<Action>): Line {
  const name = line(step.title, 150);
  const actions = actionsOfStep(board, step);
  const missed = actions.filter((action) => shortfalls.has(action));
  const done = actions.filter(({ status }) => status === "succeeded");
  if (missed.length > 0) return [`⚠️ ${name}`, italic(` · ${plural(missed.length, "call")} did not succeed`)];
  const changes = step.tools.some((tool) => board.specOf(tool)?.readOnly === false);
  if (done.some(({ readOnly }) => !readOnly || !changes)) return [`✅ ${name}`];
  if (actions.some(({ status }) => status === "failed") && !changes)
    return [`➖ ${name}`, italic(" · done in a later step")];
  if (step.tools.length === 0 && step.status === "done") return [`✅ ${name}`];
  return [
    `${step.status === "failed" && actions.length === 0 ? "⚠️" : "➖"} ${name}`,
    italic(changes ? " · changed nothing" : " · made no call"),
  ];
}

/** "412 of 1,000 calls done", while a step has a long batch under way. */
function countOf(board: RunBoard, step: Step): string | null {
  const actions = step.status === "running" ? actionsOfStep(board, step) : [];
  const busy = actions.find(({ status }) => status === "approved" || status === "running");
  const batch = actions.filter((action) => action.batch === busy?.batch && LIVE_OR_FAILED.includes(action.status));
  if (batch.length <= COUNTED_OVER) return null;
  const [done, failed] = ["succeeded", "failed"].map(
    (wanted) => batch.filter(({ status }) => status === wanted).length,
  );
  return `${done?.toLocaleString("en-US")} of ${plural(batch.length, "call")} done${failed ? `, ${failed} failed` : ""}`;
}

function stepLine(board: RunBoard, step: Step, shortfalls: Set<Action>): Line {
  const name = line(step.title, 150);
  if (step.status === "done" || step.status === "failed") return endedStepLine(board, step, shortfalls);
  const count = board.paused || board.holding.length > 0 ? null : countOf(board, step);
  if (count) return [`${STEP_ICONS.running} ${name}`, italic(` · ${count}`)];
  if (!waitsOnPeople(board, step))
    return [`${STEP_ICONS[step.status]} ${name}`, step.status === "reached" ? italic(" (already reached)") : ""];
  if (actionsOfStep(board, step).some(({ cause }) => cause === "no_account"))
    return [`✋ ${name}`, italic(" · waiting for you to connect an account: see my direct message")];
  const isAsking = openQuestions(board).some(({ stepId }) => stepId === step.id);
  const isInDoubt = actionsOfStep(board, step).some(({ status }) => status === "unknown");
  return [`✋ ${name}`, italic(isAsking || isInDoubt ? " · waiting for an answer" : " · waiting for approval")];
}

function waitingForModel(problem: string): KnownBlock {
  return paragraph([`I am waiting for the model, and will go on by myself. ${line(problem, 400)}`]);
}

/** What an approved plan's card becomes. */
export function progressCard(board: RunBoard, plan: Plan): Content {
  const { run, scope, steps, plans } = board;
  const newest = plans.findLast(({ status }) => status !== "proposed" && status !== "replaced") ?? plan;
  const isHeld =
    (board.paused || board.holding.length > 0) && board.actions.some(({ status }) => status === "approved");
  const modelProblem = run.endedAt ? null : run.modelProblem;
  const label = isPaused(board) || isHeld || modelProblem ? RUN_LABELS.awaiting_approval : RUN_LABELS[run.status];
  const shown = steps.filter(({ status, version }) => status !== "dropped" || version === newest.version);
  const shortfalls = new Set(shortfallsOf(board));
  const remarks = [
    plan.status === "automatic"
      ? "It only reads, so it started by itself"
      : `Plan ${plan.version} approved by ${nameOf(board, run.requester)}${run.scheduleId && plan.version === 1 ? ", for a schedule" : ""}`,
    ...scope.ticks.map((tick) =>
      tick === "web" ? "each web action needs approval" : "each coding step needs approval",
    ),
    ...(newest === plan ? [] : [`replanned as version ${newest.version}: ${line(newest.reasoning, 300)}`]),
    ...(plan.status === "automatic"
      ? plan.lessons.map((lesson) => `uses what you told me before: ${line(lesson, 200)}`)
      : []),
    ...(isHeld && board.paused ? ["an admin has paused all calls"] : []),
  ];
  return {
    text: fallbackText(`${label}: ${run.task}`),
    blocks: [
      paragraph(
        [bold(label)],
        ...someLines(
          shown.map((step) => stepLine(board, step, shortfalls)),
          5000,
        ),
      ),
      ...(modelProblem ? [waitingForModel(modelProblem)] : []),
      small(remarks.join(" · ")),
      buttons(
        button("View plan", "view_plan", planValue(newest)),
        !run.endedAt && button("Cancel Run", "cancel", run.id, "danger"),
      ),
    ],
    notBefore: steps.some((step) => countOf(board, step))
      ? +(board.sent.get(cardKey.plan(plan))?.triedAt ?? 0) + COUNTS_EVERY_MS
      : 0,
    phase: run.endedAt ? "ended" : modelProblem ? "model away" : "running",
  };
}

/** A plan that no longer asks or runs anything. */
export function pastPlanCard(plan: Plan): Content {
  const fate =
    { replaced: "was replaced after your feedback", proposed: "was not run" }[plan.status as string] ??
    "was approved, and later changed";
  const text = `Plan ${plan.version} ${fate}.`;
  return {
    text,
    blocks: [paragraph(["📋 ", text]), buttons(button("View plan", "view_plan", planValue(plan)))],
    phase: fate,
  };
}

/** The planner is usually quicker than this, and then nothing needs posting. */
const PLANNING_SHOWS_AFTER_MS = 800;

export function planningCard({ run }: RunBoard): Content {
  return {
    text: run.modelProblem ? "Paused: waiting for the model" : "Working on a plan…",
    blocks: [
      paragraph([bold(run.modelProblem ? RUN_LABELS.awaiting_approval : `${RUN_LABELS.planning}…`)]),
      ...(run.modelProblem ? [waitingForModel(run.modelProblem)] : []),
      buttons(button("Cancel Run", "cancel", run.id)),
    ],
    phase: "planning",
    notBefore: run.modelProblem ? 0 : run.changedAt.getTime() + PLANNING_SHOWS_AFTER_MS,
  };
}
