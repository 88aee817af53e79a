import { randomUUID } from "node:crypto";
import { and, eq } from "drizzle-orm";
import { factLocks } from "../db/schema.js";
import { Transaction } from "../db/transaction.js";
import { factsFor } from "../policy/facts.js";
import type { Action } from "./action.js";
import type { Command } from "./command.js";
import { LOOKUP_MS } from "./facts.js";

// Writes that share a lookup run one at a time, from their recheck to their result or time-out. Otherwise two refunds
// of one order could both see it unrefunded. Only the work that moves a batch uses these, and only after it has judged.

// A lock lapses by itself when its action ends, so a cancel or a rejection need not know about it.
const TAKE = `
  insert into fact_locks (key, action_id, token, until) select key, $2, $3, $4 from unnest($1::text[]) as key
  on conflict (key) do update set action_id = excluded.action_id, token = excluded.token, until = excluded.until
  where fact_locks.until < clock_timestamp() or fact_locks.action_id = excluded.action_id
    or not exists (select from actions where id = fact_locks.action_id and status in ('approved', 'running'))`;

export function locksOf({ readOnly, facts }: Action): string[] {
  return readOnly ? [] : (facts?.locks ?? []);
}

// A command takes the locks of several actions in no fixed order, so two such commands could deadlock. They take turns
// instead. The price is a few milliseconds, as no lookup or call happens inside a command.
function takeTurn(tx: Transaction): void {
  tx.write({ name: "fact-locks-turn", text: "select pg_advisory_xact_lock(hashtextextended('fact locks', 0))" });
}

/** Takes all of a write's locks for one recheck, and gives its token. Null if another write has one of them. */
export async function lockLookups(command: Command, action: Action): Promise<string | null> {
  const { tx, now, policy } = command;
  const [keys, token] = [locksOf(action), randomUUID()];
  if (keys.length === 0) return token;
  const until = new Date(now.getTime() + (factsFor(policy, action.tool).length + 1) * LOOKUP_MS);
  takeTurn(tx);
  const { rowCount } = await tx.db.$client.query({
    name: "take-fact-locks",
    text: TAKE,
    values: [keys, action.id, token, until],
  });
  if (rowCount === keys.length) return token;
  if (rowCount) freeLookups(command, action);
  return null;
}

/** Keeps the locks while a call runs. False if one has been lost since `token` took it. */
export async function keepLookups({ tx }: Command, action: Action, until: Date, token?: string): Promise<boolean> {
  const { length } = locksOf(action);
  if (length === 0) return true;
  takeTurn(tx);
  const { rowCount } = await tx.db
    .update(factLocks)
    .set({ until })
    .where(and(eq(factLocks.actionId, action.id), token ? eq(factLocks.token, token) : undefined));
  return rowCount === length;
}

/** For an action that stays approved, but will not start now. */
export function freeLookups({ tx }: Command, action: Action): void {
  if (locksOf(action).length === 0) return;
  takeTurn(tx);
  tx.write(tx.db.delete(factLocks).where(eq(factLocks.actionId, action.id)));
}
