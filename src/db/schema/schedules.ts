import { index, integer, jsonb, pgTable, text, uniqueIndex, uuid } from "drizzle-orm/pg-core";
import { moment } from "./columns.js";
import { runs, type Timing } from "./runs.js";

/** `finished`: it has no time left. */
export type ScheduleStatus = "active" | "paused" | "finished" | "deleted";

/** Why a schedule is paused or deleted. `detail` is a sentence, or for `person` their name. */
export interface ScheduleCause {
  kind: "person" | "failures" | "no_access" | "cannot_post";
  detail: string;
}

/** `fell_short`: its run finished, but a call failed, expired or was forbidden. */
export type FiringOutcome = "completed" | "fell_short" | "failed" | "cancelled" | "not_started";

/** An approved plan that runs later, or again and again. */
export const schedules = pgTable(
  "schedules",
  {
    /** That of the run in which it was approved, which keeps its task, plan and files. */
    id: uuid()
      .primaryKey()
      .references(() => runs.id),
    owner: text().notNull(),
    timing: jsonb().$type<Timing>().notNull(),
    /** The tools that could change things when its owner approved the plan. */
    approvedTools: text().array().notNull(),
    status: text().$type<ScheduleStatus>().notNull(),
    cause: jsonb().$type<ScheduleCause>(),
    /** Null unless it is active. */
    nextAt: moment(),
    /** The id of the newest firing. Its run takes the same id, once Slack has given it a thread. */
    lastFiring: uuid(),
    lastDueAt: moment(),
    /** Null until that firing has ended. */
    lastOutcome: text().$type<FiringOutcome>(),
    /** How many later times the newest firing also stands for, because they had passed too when it began. */
    missed: integer().notNull().default(0),
    /** How many times were skipped since it began. */
    skipped: integer().notNull().default(0),
    /** In a row. */
    failures: integer().notNull().default(0),
    createdAt: moment().notNull(),
  },
  (table) => [index().on(table.owner, table.createdAt), uniqueIndex().on(table.lastFiring)],
);
