import { sql } from "drizzle-orm";
import { Transaction } from "../db/transaction.js";
import { UNENDED } from "./action.js";

/**
 * Removes the results and files of some scopes that have been idle for this long, and gives their ids. Events, actions
 * and votes stay, so the trail is whole.
 */
export async function pruneScopes(tx: Transaction, retentionMs: number, most: number): Promise<string[]> {
  const cutoff = sql`now() - ${retentionMs}::float8 * interval '1 ms'`;
  const { rows } = await tx.db.execute<{ id: string }>(sql`
    with old as (
      select id from scopes
      where idle_from < ${cutoff} and pruned_at is null and not exists (
        select from actions where scope_id = scopes.id
          and (status in ${UNENDED} or (closed_at is null and changed_at > ${cutoff}))
      )
      limit ${most} for no key update skip locked
    ),
    attachments_gone as (delete from attachments using old where scope_id = old.id),
    tool_state_gone as (delete from tool_state using old where scope_id = old.id),
    results_gone as (update actions set result = null, preview = null from old where scope_id = old.id)
    update scopes set pruned_at = now() from old where scopes.id = old.id returning scopes.id`);
  const ids = rows.map(({ id }) => id);
  // The trail has always called a scope a run.
  if (ids.length > 0) tx.record({ kind: "retention.applied", data: { runs: ids, retentionMs } });
  return ids;
}
