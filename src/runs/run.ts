import { eq, sql } from "drizzle-orm";
import { type Command, lockScope } from "../actions/command.js";
import type { Services } from "../actions/services.js";
import type { Configuration } from "../config/settings.js";
import { only } from "../db/database.js";
import { updateRow } from "../db/rows.js";
import { type plans, type questions, runs, type steps, type turns } from "../db/schema.js";
import { type Db, prepared, Transaction } from "../db/transaction.js";

export type Run = typeof runs.$inferSelect;
export type Plan = typeof plans.$inferSelect;
export type Step = typeof steps.$inferSelect;
export type StoredTurn = typeof turns.$inferSelect;
export type Question = typeof questions.$inferSelect;

export const MOST_REVISIONS = 5;

export interface RunServices extends Services {
  /** Set where Slack has no model beside it, and serves only the calls of clients. */
  isQueueOnly?: boolean;
  settings: Pick<Configuration, "limits" | "plans" | "instructions">;
}

export interface RunCommand extends Command {
  run: Run;
}

const runById = prepared("run-run-by-id", (db) =>
  db
    .select()
    .from(runs)
    .where(eq(runs.id, sql.placeholder("id"))),
);

export async function readRun(db: Db, id: string): Promise<Run | undefined> {
  return (await runById(db, { id }))[0];
}

export async function lockRun(services: Services, tx: Transaction, id: string): Promise<RunCommand> {
  const [command, found] = await Promise.all([lockScope(services, tx, { scope: id }), runById(tx.db, { id })]);
  return { ...command, run: only(found) };
}

export function withRun<T>(
  services: Services,
  name: string,
  id: string,
  body: (command: RunCommand) => Promise<T>,
): Promise<T> {
  return services.database.transact(name, async (tx) => body(await lockRun(services, tx, id)));
}

export function changeRun({ tx, run, now, changed }: RunCommand, changes: Partial<Run>): void {
  Object.assign(run, changes);
  updateRow(tx, runs, run.id, { ...changes, changedAt: now });
  changed();
}
