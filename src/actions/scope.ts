import { and, eq, inArray, sql } from "drizzle-orm";
import { cut } from "../base/text.js";
import { insertRow, updateRow } from "../db/rows.js";
import { actions, scopes } from "../db/schema.js";
import type { Transaction } from "../db/transaction.js";
import { batchWork, OPEN, type Scope } from "./action.js";
import { type Command, withScope } from "./command.js";
import { move } from "./move.js";
import type { Services } from "./services.js";
import { actionsIn, scopesWith } from "./store.js";

/** The Postgres channel on which every process hears the id of a scope that has closed. */
export const SCOPE_CLOSED = "countersign_scope_closed";

export const LONGEST_TITLE = 2000;

export type NewScope = Pick<Scope, "id" | "requester" | "title" | "channel" | "channelName"> &
  Partial<Pick<Scope, "client" | "thread" | "isPublic">>;

/** Opening a scope that exists changes nothing. */
export function openScope(tx: Transaction, scope: NewScope): void {
  insertRow(tx, scopes, { ...scope, title: cut(scope.title, LONGEST_TITLE) }, { ifNew: true });
}

export function changeScope({ tx, scope, changed }: Command, changes: Partial<Scope>): void {
  Object.assign(scope, changes);
  updateRow(tx, scopes, scope.id, changes);
  changed();
}

/** Withdraws what has not started. What has is left to finish, and to say truthfully how it ended. */
export async function closeScope(command: Command, reason: string): Promise<void> {
  const { tx, scope, now } = command;
  changeScope(command, { closedAt: now, idleFrom: now });
  tx.write({ text: "delete from tool_state where scope_id = $1", values: [scope.id] });
  for (const action of await actionsIn(tx.db, scope.id, OPEN)) move(command, action, "withdrawn", { reason });
  tx.write({ text: "select pg_notify($1, $2)", values: [SCOPE_CLOSED, scope.id] });
}

/**
 * Stops the calls of these scopes from starting, or with `isHeld` false lifts that hold. It takes each scope's lock, as
 * a claim does, so once it has committed no claim can have missed it.
 */
export async function setHold(tx: Transaction, ids: string[], hold: string, isHeld: boolean): Promise<void> {
  if (ids.length === 0) return;
  // In order of id, so that two of these cannot deadlock. Every other command locks only one scope.
  await tx.db
    .select({ id: scopes.id })
    .from(scopes)
    .where(inArray(scopes.id, ids))
    .orderBy(scopes.id)
    .for("no key update");
  const others = sql`array_remove(${scopes.holds}, ${hold})`;
  await tx.db
    .update(scopes)
    .set({ holds: isHeld ? sql`array_append(${others}, ${hold})` : others })
    .where(inArray(scopes.id, ids));
  for (const id of ids) tx.schedule({ kind: "show", subject: id });
  if (!isHeld) await wakeBatches(tx, ids);
}

/** Has the approved calls of these scopes looked at again. */
export async function wakeBatches(tx: Transaction, ids: string[]): Promise<void> {
  const approved = await tx.db
    .selectDistinct({ scopeId: actions.scopeId, batch: actions.batch })
    .from(actions)
    .where(and(inArray(actions.scopeId, ids), eq(actions.status, "approved")));
  for (const batch of approved) tx.schedule(batchWork(batch));
}

/** Withdraws what someone whose account was deactivated still had waiting. */
export async function withdrawAllOf(services: Services, requester: string): Promise<void> {
  const theirs = and(eq(actions.requester, requester), inArray(actions.status, OPEN));
  for await (const scope of scopesWith(services.database.db, theirs)) {
    await withScope(services, "withdraw", { scope }, async (command) => {
      if (command.requester.standing !== "deactivated") return;
      for (const action of await actionsIn(command.tx.db, scope, OPEN))
        move(command, action, "withdrawn", { reason: "The requester's account was deactivated." });
    });
  }
}
