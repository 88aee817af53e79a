import { sql } from "drizzle-orm";
import type { Database } from "../db/database.js";
import type { Transaction } from "../db/transaction.js";

const PAGE = 200;

/** Long enough to recognise anything that Slack may deliver again. */
const MESSAGES_STAY = sql`interval '7 days'`;

async function prunePage(tx: Transaction, retentionMs: number): Promise<number> {
  const { rows } = await tx.db.execute<{ id: string }>(sql`
    with old as (
      select id from runs
      where ended_at < now() - ${retentionMs}::float8 * interval '1 ms' and pruned_at is null
        and not exists (select from actions where scope_id = runs.id and status in ('running', 'unknown'))
      limit ${PAGE}
    ),
    turns_gone as (delete from turns using steps, old where turns.step_id = steps.id and steps.run_id = old.id),
    summaries_gone as (update steps set summary = null from old where run_id = old.id),
    attachments_gone as (delete from attachments using old where scope_id = old.id),
    results_gone as (update actions set result = null, preview = null from old where scope_id = old.id)
    update runs set pruned_at = now(), context = '', task = left(task, 2000), ending = null
    from old where runs.id = old.id returning runs.id`);
  if (rows.length > 0) tx.record({ kind: "retention.applied", data: { runs: rows.map(({ id }) => id), retentionMs } });
  return rows.length;
}

/** Removes the transcripts, results and pictures of old runs. Events, actions and votes stay, so the trail is whole. */
export async function applyRetention(database: Database, retentionMs: number | null): Promise<void> {
  await database.db.execute(sql`delete from messages where received_at < now() - ${MESSAGES_STAY} and status <> 'new'
    and not exists (select from runs join scopes using (id) where ended_at is null and messages.channel || ' ' || ts = any(holds))`);
  await database.db.execute(sql`
    with gone as (
      delete from notes where created_at < now() - ${MESSAGES_STAY}
        and not exists (select from work where kind = 'note' and subject = notes.id)
      returning id
    )
    delete from cards using gone where owner = gone.id`);
  await database.db.execute(sql`delete from receipts where received_at < now() - interval '1 hour'`);
  await database.db.execute(sql`
    delete from notices where created_at < now() - ${MESSAGES_STAY}
      and not exists (select from work where kind in ('email', 'webhook') and subject = notices.id::text)`);
  if (retentionMs === null) return;
  for (let pruned = PAGE; pruned === PAGE;)
    pruned = await database.transact("retention", (tx) => prunePage(tx, retentionMs));
}
