import { and, inArray, isNull, type SQL } from "drizzle-orm";
import { grants, type GrantEnding } from "../db/schema.js";
import type { Db, Transaction } from "../db/transaction.js";
import { redrawHomes } from "../people/people.js";

export type Grant = typeof grants.$inferSelect;

/** A grant is known to people by the start of its id. */
export function grantName({ id }: Pick<Grant, "id">): string {
  return `grant ${id.slice(0, 8)}`;
}

export async function grantsWithIds(db: Db, ids: string[]): Promise<Grant[]> {
  return ids.length === 0 ? [] : db.select().from(grants).where(inArray(grants.id, ids)).orderBy(grants.until);
}

/** Those that have not been ended, the first to run out first. */
export function liveGrants(db: Db, where?: SQL): Promise<Grant[]> {
  return db
    .select()
    .from(grants)
    .where(and(isNull(grants.ending), where))
    .orderBy(grants.until, grants.id);
}

/** Ends those of these grants that are live, and gives how many were. */
export async function endGrants(
  tx: Transaction,
  where: SQL | undefined,
  ending: GrantEnding,
  by: string | null = null,
): Promise<number> {
  const ended = await tx.db
    .update(grants)
    .set({ ending, endedBy: by })
    .where(and(isNull(grants.ending), where))
    .returning();
  for (const { id, scopeId, tool, used } of ended) {
    tx.record({ kind: "grant.ended", scopeId, actionId: id, actor: by, data: { grant: id, tool, ending, used } });
    tx.schedule({ kind: "show", subject: scopeId });
  }
  if (ended.length > 0) await redrawHomes(tx);
  return ended.length;
}
