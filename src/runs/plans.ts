import { isDeepStrictEqual } from "node:util";
import { and, eq } from "drizzle-orm";
import { only } from "../db/database.js";
import { type PlannedStep, plans, type Unseen } from "../db/schema.js";
import { tell } from "../people/notes.js";
import type { Lease } from "../queue/lease.js";
import { completeRun, endRun } from "./end.js";
import { ask, type Asked } from "./questions.js";
import { changeRun, type Plan, type Run, type RunCommand, withRun, type RunServices } from "./run.js";
import { isUnfinished, type RunState, stepsOf } from "./state.js";
import { addSteps, dropSteps, proceed } from "./steps.js";

export interface Draft extends Pick<Plan, "description" | "reasoning" | "steps" | "lessons" | "timing"> {
  question: Asked | null;
  answer: string | null;
  unseen?: Unseen[];
}

export interface Review {
  reasoning: string;
  reached: string[];
  steps: PlannedStep[] | null;
  question: Asked | null;
  answer: string | null;
  unseen?: Unseen[];
}

/** The tools in these steps that can change something and that nobody has approved for this run. */
export function unapprovedTools(command: Pick<RunCommand, "tools" | "run">, steps: PlannedStep[]): string[] {
  const named = [...new Set(steps.flatMap(({ tools }) => tools))];
  return named.filter((name) => !command.tools.find(name)?.spec.readOnly && !command.run.approvedTools.includes(name));
}

export async function currentPlan({ tx, run }: RunCommand): Promise<Plan> {
  return only(
    await tx.db
      .select()
      .from(plans)
      .where(and(eq(plans.runId, run.id), eq(plans.version, run.version))),
  );
}

export async function addPlan(
  command: RunCommand,
  plan: Omit<Plan, "runId" | "version" | "feedback" | "createdAt" | "decidedAt">,
): Promise<void> {
  const { tx, run, now } = command;
  const version = run.version + 1;
  const isGated = plan.status === "proposed";
  await tx.db
    .insert(plans)
    .values({ ...plan, runId: run.id, version, createdAt: now, decidedAt: isGated ? null : now });
  changeRun(command, { version, status: isGated ? "awaiting_approval" : "running" });
  command.record({
    kind: "plan.proposed",
    data: { version, cause: plan.cause, status: plan.status, steps: plan.steps, timing: plan.timing ?? undefined },
  });
  if (!isGated) await addSteps(command, version, plan.steps);
}

/** What a person would notice of a plan's steps. Ids are left out, since the model may number them anew. */
function shapeOf(steps: PlannedStep[]): unknown[] {
  return steps.map(({ title, tools, needs }) => [
    title,
    tools.toSorted(),
    needs.map((need) => steps.findIndex(({ id }) => id === need)),
  ]);
}

/** If feedback changed no step, the plan goes back to the gate at no cost, and the requester is told. */
async function keptAsItWas(command: RunCommand, { steps, timing, answer }: Draft): Promise<boolean> {
  const { tx, run } = command;
  const isCurrent = and(eq(plans.runId, run.id), eq(plans.version, run.version));
  const current = await currentPlan(command);
  const isSame = isDeepStrictEqual([shapeOf(steps), timing], [shapeOf(current.steps), current.timing]);
  if (steps.length > 0 && !isSame) return false;
  tx.write(tx.db.update(plans).set({ status: "proposed", feedback: null, decidedAt: null }).where(isCurrent));
  changeRun(command, { status: "awaiting_approval" });
  command.record({
    kind: "plan.proposed",
    data: { version: run.version, cause: "unchanged", status: "proposed", steps: current.steps },
  });
  const unchanged = `That changed no step, so plan ${run.version} above still waits for you. It cost no revision.`;
  await tell(tx, { channel: run.channel, thread: run.thread, text: [answer ?? [], unchanged].flat().join("\n\n") });
  return true;
}

/** Stores what the planner said, unless the run has moved on meanwhile. */
export function commitDraft(
  services: RunServices,
  lease: Lease,
  seen: Run,
  draft: Draft,
  tokens: number,
): Promise<void> {
  return withRun(services, "commit-plan", lease.key.subject, async (command) => {
    const { run, tx } = command;
    await lease.confirm(tx);
    if (run.status !== "planning") return;
    changeRun(command, { tokens: run.tokens + tokens });
    // Feedback that came while the planner wrote has made the work due again.
    if (run.feedback.length > seen.feedback.length) return;
    if (draft.question) {
      await ask(command, draft.question, null);
      return;
    }
    const isFirst = run.version === 0;
    if (draft.steps.length === 0 && isFirst) return completeRun(command, draft.answer ?? "", draft.unseen);

    if (!isFirst && (await keptAsItWas(command, draft))) return;
    if (!isFirst) changeRun(command, { revisions: run.revisions + 1 });

    const { description, reasoning, steps, lessons, timing } = draft;
    const startsItself =
      isFirst &&
      !timing &&
      services.settings.plans.approve === "writes" &&
      unapprovedTools(command, steps).length === 0;
    const how = { status: startsItself ? "automatic" : "proposed", cause: isFirst ? "task" : "feedback" } as const;
    await addPlan(command, { description, reasoning, steps, lessons, timing, ...how });
    await proceed(command);
  });
}

async function rewrite(
  command: RunCommand,
  seen: RunState,
  { reasoning }: Review,
  steps: PlannedStep[],
  mostReplans: number,
): Promise<void> {
  const waiting = (await stepsOf(command.tx.db, command.run.id)).filter(({ status }) => status === "waiting");
  const asTheyAre = waiting.map(({ key: id, title, tools, needs }) => ({ id, title, tools, needs }));
  if (isDeepStrictEqual(steps, asTheyAre)) return;
  if (command.run.replans >= mostReplans) {
    return endRun(
      command,
      "failed",
      `I changed the plan ${mostReplans} times without finishing, which is the limit of replans for one run.`,
    );
  }
  await dropSteps(command, "dropped");
  changeRun(command, { replans: command.run.replans + 1 });
  const status = unapprovedTools(command, steps).length > 0 ? "proposed" : "adopted";
  const description = seen.plans.at(-1)?.description ?? "";
  await addPlan(command, { description, reasoning, steps, lessons: [], timing: null, status, cause: "replan" });
}

/** Stores what the replanner said about the state that it saw. Concerns raised since then stay for its next look. */
export function commitReview(
  services: RunServices,
  lease: Lease,
  seen: RunState,
  review: Review,
  tokens: number,
): Promise<void> {
  return withRun(services, "commit-review", seen.run.id, async (command) => {
    const { run, tx } = command;
    await lease.confirm(tx);
    if (run.status !== "running") return;
    changeRun(command, { tokens: run.tokens + tokens, concerns: run.concerns.slice(seen.run.concerns.length) });
    if (review.reached.length > 0) await dropSteps(command, "reached", review.reached);

    if (review.question) await ask(command, review.question, null);
    else if (review.steps?.length) await rewrite(command, seen, review, review.steps, services.settings.limits.replans);
    else if (review.answer && run.concerns.length === 0 && !seen.steps.some(({ status }) => status === "running"))
      await completeRun(command, review.answer, review.unseen);
    else if (review.steps) await dropSteps(command, "dropped");
    await proceed(command);
  });
}

export function isReviewDue({ run, steps, questions }: RunState): boolean {
  const isAsking = questions.some(({ stepId, closedAt }) => stepId === null && closedAt === null);
  return run.status === "running" && !isAsking && (run.concerns.length > 0 || !steps.some(isUnfinished));
}
