import { index, integer, pgTable, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { moment } from "./columns.js";

export type WorkKind =
  | "thread"
  | "plan"
  | "step"
  | "review"
  | "schedule"
  | "firing"
  | "batch"
  | "handover"
  | "edit"
  | "deadline"
  | "cover"
  | "grant"
  | "preview"
  | "rejudge"
  | "resume"
  | "account"
  | "departure"
  | "directory"
  | "seal"
  | "head"
  | "retention"
  | "show"
  | "note"
  | "home"
  | "redraw"
  | "remind"
  | "reminder"
  | "email"
  | "webhook";

export interface WorkKey {
  kind: WorkKind;
  subject: string;
}

/** The outbox, the timers and the leases. A row exists for as long as there is something to do. */
export const work = pgTable(
  "work",
  {
    kind: text().$type<WorkKind>().notNull(),
    subject: text().notNull(),
    dueAt: moment().notNull(),
    /** When the sweeper steps in: a timer's due time, a lease's end, or when a job counts as lost. */
    sweepAt: moment().notNull(),
    version: integer().notNull().default(1),
    attempts: integer().notNull().default(0),
    lease: uuid(),
  },
  (table) => [primaryKey({ columns: [table.kind, table.subject] }), index().on(table.sweepAt)],
);

/** Rates that all processes share. */
export const budgets = pgTable("budgets", {
  name: text().primaryKey(),
  spentUntil: moment().notNull(),
});
