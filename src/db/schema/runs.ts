import { type NotNull, sql } from "drizzle-orm";
import {
  boolean,
  index,
  integer,
  jsonb,
  pgTable,
  type PgUUIDBuilderInitial,
  primaryKey,
  text,
  unique,
  uuid,
} from "drizzle-orm/pg-core";
import { scopes } from "./actions.js";
import { moment } from "./columns.js";

/** `scheduled`: it ended by saving its plan as a schedule. */
export type RunStatus =
  "planning" | "awaiting_approval" | "running" | "completed" | "failed" | "cancelled" | "scheduled";

/** When a plan runs: by a cron line of five fields, or once at an ISO time. The zone is its requester's. */
export type Timing = { timeZone: string } & ({ cron: string } | { at: string });

/** `name` is a file's, or for a result its tool's. */
export interface Unseen {
  kind: "file" | "unreadable" | "result";
  name: string;
}

export const runs = pgTable(
  "runs",
  {
    /** Also its scope's. */
    id: uuid()
      .primaryKey()
      .references(() => scopes.id),
    /** The message, or the failed run, that started it. */
    origin: text().notNull().unique(),
    /** The schedule that it is a run of. */
    scheduleId: uuid(),
    requester: text().notNull(),
    channel: text().notNull(),
    thread: text().notNull(),
    task: text().notNull(),
    /** The thread before the task. */
    context: text().notNull(),
    status: text().$type<RunStatus>().notNull(),
    /** Of its newest plan; 0 before the first. */
    version: integer().notNull().default(0),
    feedback: text().array().notNull().default([]),
    /** The new versions of its plan that feedback has cost. */
    revisions: integer().notNull().default(0),
    replans: integer().notNull().default(0),
    /** The tools that a person has approved in a plan. */
    approvedTools: text().array().notNull().default([]),
    /** What the replanner has yet to look at. No step starts meanwhile. */
    concerns: text().array().notNull().default([]),
    tokens: integer().notNull().default(0),
    /** Since when the model has not answered for it, and why. */
    modelAwaySince: moment(),
    modelProblem: text(),
    /** The answer, or why it failed or was cancelled. */
    ending: text(),
    /** What the model had seen only part of, or none of, when it answered. */
    unseen: jsonb().$type<Unseen[]>().notNull().default([]),
    endedBy: text(),
    createdAt: moment().notNull(),
    changedAt: moment().notNull(),
    endedAt: moment(),
    /** When retention removed its transcripts. */
    prunedAt: moment(),
  },
  (table) => [
    index().on(table.channel, table.thread),
    index().on(table.requester, table.createdAt),
    index("runs_unfinished")
      .on(table.requester)
      .where(sql`${table.endedAt} is null`),
  ],
);

const runId = (): NotNull<PgUUIDBuilderInitial<"">> =>
  uuid()
    .notNull()
    .references(() => runs.id);

export interface PlannedStep {
  id: string;
  title: string;
  tools: string[];
  needs: string[];
}

export const plans = pgTable(
  "plans",
  {
    runId: runId(),
    version: integer().notNull(),
    /** `adopted`: a replan that needed nobody's approval. `automatic`: a first plan that only reads. */
    status: text().$type<"proposed" | "approved" | "automatic" | "adopted" | "replaced">().notNull(),
    cause: text().$type<"task" | "feedback" | "replan">().notNull(),
    description: text().notNull(),
    reasoning: text().notNull(),
    steps: jsonb().$type<PlannedStep[]>().notNull(),
    /** Null for a plan that runs as soon as it is approved. */
    timing: jsonb().$type<Timing>(),
    /** The lessons that it used. */
    lessons: text().array().notNull(),
    /** The changes that were asked for in it. */
    feedback: text(),
    createdAt: moment().notNull(),
    decidedAt: moment(),
  },
  (table) => [primaryKey({ columns: [table.runId, table.version] })],
);

export type StepStatus = "waiting" | "running" | "done" | "failed" | "reached" | "dropped" | "stopped";

export const steps = pgTable(
  "steps",
  {
    id: uuid().primaryKey(),
    runId: runId(),
    version: integer().notNull(),
    position: integer().notNull(),
    /** The id that its plan gave it. */
    key: text().notNull(),
    title: text().notNull(),
    tools: text().array().notNull(),
    needs: text().array().notNull(),
    status: text().$type<StepStatus>().notNull(),
    summary: text(),
    startedAt: moment(),
    endedAt: moment(),
  },
  (table) => [index().on(table.runId)],
);

/** Where the result of one of the model's calls comes from. */
export type TurnCall = { action: number } | { question: string } | { refusal: string } | { found: string };

export const turns = pgTable(
  "turns",
  {
    /** Also the batch of its actions. */
    id: uuid().primaryKey(),
    stepId: uuid()
      .notNull()
      .references(() => steps.id),
    number: integer().notNull(),
    raw: text().notNull(),
    /** How many pieces of feedback the model had been shown. */
    feedbackSeen: integer().notNull().default(0),
    /** The keys of the parts of the step's context that were new in its request. */
    newParts: text().array(),
    calls: jsonb().$type<TurnCall[]>().notNull(),
  },
  (table) => [unique().on(table.stepId, table.number)],
);

export const questions = pgTable(
  "questions",
  {
    id: uuid().primaryKey(),
    runId: runId(),
    /** Null when the planner or the replanner asks. */
    stepId: uuid(),
    requester: text().notNull(),
    problem: text().notNull(),
    question: text().notNull(),
    options: text().array().notNull(),
    context: text().notNull(),
    answer: text(),
    answeredBy: text(),
    /** Whether the answer is kept for the requester's later tasks. */
    lesson: boolean().notNull().default(false),
    /** The model expects an answer that holds for this task only. */
    oneOff: boolean().notNull().default(false),
    /** Its lesson was deleted, so other runs are not told the answer. */
    forgotten: boolean().notNull().default(false),
    createdAt: moment().notNull(),
    closedAt: moment(),
  },
  (table) => [index().on(table.runId), index().on(table.requester, table.createdAt)],
);
