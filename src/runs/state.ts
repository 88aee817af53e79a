import { eq, sql } from "drizzle-orm";
import type { Action, Scope } from "../actions/action.js";
import { readAttachments } from "../actions/attachments.js";
import { inquiriesOf, type Inquiry } from "../actions/inquiry.js";
import { actionsOf } from "../actions/store.js";
import { plans, questions, runs, scopes, steps, turns } from "../db/schema.js";
import { prepared, type Db } from "../db/transaction.js";
import type { ToolFile } from "../tools/tool.js";
import type { Plan, Question, Run, Step, StoredTurn } from "./run.js";

/** All that cards and prompts are made from. */
export interface RunState {
  run: Run;
  scope: Scope;
  plans: Plan[];
  steps: Step[];
  questions: Question[];
  actions: Action[];
  inquiries: Inquiry[];
}

const ID = sql.placeholder("id");
const readRun = prepared("state-read-run", (db) =>
  db.select({ run: runs, scope: scopes }).from(runs).innerJoin(scopes, eq(scopes.id, runs.id)).where(eq(runs.id, ID)),
);
const readPlans = prepared("state-read-plans", (db) =>
  db.select().from(plans).where(eq(plans.runId, ID)).orderBy(plans.version),
);
const readSteps = prepared("state-read-steps", (db) =>
  db.select().from(steps).where(eq(steps.runId, ID)).orderBy(steps.version, steps.position),
);
const readQuestions = prepared("state-read-questions", (db) =>
  db.select().from(questions).where(eq(questions.runId, ID)).orderBy(questions.createdAt),
);
const readTurns = prepared("state-read-turns", (db) =>
  db.select().from(turns).where(eq(turns.stepId, ID)).orderBy(turns.number),
);

export function stepsOf(db: Db, runId: string): Promise<Step[]> {
  return readSteps(db, { id: runId });
}

export function questionsOf(db: Db, runId: string): Promise<Question[]> {
  return readQuestions(db, { id: runId });
}

/** Call it inside `Database.snapshot` when the parts must agree with each other. */
export async function readRunState(db: Db, id: string): Promise<RunState | undefined> {
  const [found] = await readRun(db, { id });
  if (!found) return undefined;
  const { run, scope } = found;
  const [written, planned, asked, actions, inquiries] = await Promise.all([
    run.version > 0 ? readPlans(db, { id }) : [],
    run.version > 0 ? stepsOf(db, id) : [],
    questionsOf(db, id),
    scope.actionCount > 0 ? actionsOf(db, id) : [],
    scope.actionCount > 0 ? inquiriesOf(db, id) : [],
  ]);
  return { run, scope, plans: written, steps: planned, questions: asked, actions, inquiries };
}

export function turnsOf(db: Db, stepId: string): Promise<StoredTurn[]> {
  return readTurns(db, { id: stepId });
}

/** The files that came with the task, with feedback and with answers, oldest first. */
export async function givenFiles(db: Db, { run, questions: asked }: RunState): Promise<ToolFile[]> {
  const owners = [run.id, ...asked.map(({ id }) => id)];
  const files = await readAttachments(db, run.id, owners, "given");
  return files.sort((a, b) => +a.createdAt - +b.createdAt);
}

/** The newest action of each call. */
export function currentActions({ actions }: Pick<RunState, "actions">): Action[] {
  return actions.filter(({ status }) => status !== "superseded");
}

export function actionsOfStep({ actions }: RunState, step: Step): Action[] {
  return actions.filter(({ wakes, status }) => wakes?.subject === step.id && status !== "superseded");
}

export function openQuestions({ questions: asked }: Pick<RunState, "questions">): Question[] {
  return asked.filter(({ closedAt }) => closedAt === null);
}

export function isUnfinished({ status }: Step): boolean {
  return status === "waiting" || status === "running";
}

/** Whether only a person can move this step on. */
export function waitsOnPeople(state: RunState, step: Step): boolean {
  if (step.status !== "running") return false;
  const actions = actionsOfStep(state, step);
  if (actions.some(({ status }) => status === "running")) return false;
  const isAsking = openQuestions(state).some(({ stepId }) => stepId === step.id);
  return (
    isAsking ||
    actions.some(({ status, cause }) => status === "pending" || status === "unknown" || cause === "no_account")
  );
}

/** Whether only a person can move the run on. */
export function isPaused(state: RunState): boolean {
  const running = state.steps.filter(({ status }) => status === "running");
  if (state.run.endedAt || !running.every((step) => waitsOnPeople(state, step))) return false;
  return running.length > 0 || state.run.status === "awaiting_approval" || openQuestions(state).length > 0;
}

/**
 * The calls that were meant to happen and did not. One that the requester had changed is not among them, nor what was
 * skipped or failed and then made again with success. A read that failed counts as made again by any later read with that tool.
 */
export function shortfallsOf({ actions }: Pick<RunState, "actions">): Action[] {
  const purposeOf = ({ readOnly, tool, digest }: Action): string => (readOnly ? tool : digest);
  const lastSuccess = new Map(
    actions.filter(({ status }) => status === "succeeded").map((each) => [purposeOf(each), each]),
  );
  const wasMadeGood = (action: Action): boolean => {
    const success = lastSuccess.get(purposeOf(action));
    const mayRetry = action.status === "failed" || action.cause === "skipped";
    return mayRetry && success !== undefined && success.number > action.number && success.batch !== action.batch;
  };
  return currentActions({ actions }).filter(
    (action) => action.status !== "succeeded" && action.cause !== "change_requested" && !wasMadeGood(action),
  );
}
