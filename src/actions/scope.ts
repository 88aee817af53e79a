import { randomUUID } from "node:crypto";
import { and, eq, inArray, sql } from "drizzle-orm";
import { actions, scopes } from "../db/schema.js";
import type { Transaction } from "../db/transaction.js";
import { OPEN, type Scope } from "./action.js";
import { untilOverdue } from "./claim.js";
import type { Command } from "./command.js";
import { move } from "./move.js";
import { actionsOf } from "./store.js";

/** The Postgres channel on which every process hears the id of a scope that has closed. */
export const SCOPE_CLOSED = "countersign_scope_closed";

export async function openScope(
  tx: Transaction,
  scope: Pick<Scope, "requester" | "channel" | "channelName" | "shown">,
): Promise<string> {
  const id = randomUUID();
  tx.write(tx.db.insert(scopes).values({ id, ...scope }));
  return id;
}

export async function setTicks({ tx, scope, changed }: Command, ticks: Scope["ticks"]): Promise<void> {
  scope.ticks = ticks;
  tx.write(tx.db.update(scopes).set({ ticks }).where(eq(scopes.id, scope.id)));
  changed();
}

/** Withdraws what has not started. What has is left to finish, and to say truthfully how it ended. */
export async function closeScope(command: Command, reason: string): Promise<void> {
  const { tx, scope, now } = command;
  scope.closedAt = now;
  tx.write(tx.db.update(scopes).set({ closedAt: now }).where(eq(scopes.id, scope.id)));
  tx.write({ text: "delete from tool_state where scope_id = $1", values: [scope.id] });
  for (const action of await actionsOf(tx.db, scope.id)) {
    if (OPEN.includes(action.status)) await move(command, action, "withdrawn", { reason, isAwake: true });
    if (action.status === "running") tx.schedule({ kind: "deadline", subject: action.id }, untilOverdue(action, now));
  }
  tx.write({ text: "select pg_notify($1, $2)", values: [SCOPE_CLOSED, scope.id] });
  command.changed();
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
  if (isHeld) return;
  const approved = await tx.db
    .selectDistinct({ wakes: actions.wakes })
    .from(actions)
    .where(and(inArray(actions.scopeId, ids), eq(actions.status, "approved")));
  for (const { wakes } of approved) tx.schedule(wakes);
}
