import { sql } from "drizzle-orm";
import { pruneScopes } from "../actions/retention.js";
import type { Database } from "../db/database.js";
import type { Transaction } from "../db/transaction.js";

const PAGE = 200;

/** Long enough to recognise anything that Slack may deliver again. */
const MESSAGES_STAY = sql`interval '7 days'`;

/** A run's transcript goes with its scope's results. */
async function prunePage(tx: Transaction, retentionMs: number): Promise<number> {
  const ids = await pruneScopes(tx, retentionMs, PAGE);
  await tx.db.execute(sql`
    with old as (select unnest(${sql.param(ids)}::uuid[]) as id),
    turns_gone as (delete from turns using steps, old where turns.step_id = steps.id and steps.run_id = old.id),
    summaries_gone as (update steps set summary = null from old where run_id = old.id)
    update runs set pruned_at = now(), context = '', task = left(task, 2000), ending = null
    from old where runs.id = old.id`);
  return ids.length;
}

/** Removes old messages, notes and notices and, if a time is set, what old scopes and their runs have stored. */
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
  await database.db.execute(
    sql`delete from fact_locks where key in (select key from fact_locks where until < now() for update skip locked)`,
  );
  await database.db.execute(sql`delete from receipts where received_at < now() - interval '1 hour'`);
  await database.db.execute(sql`
    delete from notices where created_at < now() - ${MESSAGES_STAY}
      and not exists (select from work where kind in ('email', 'webhook') and subject = notices.id::text)`);
  if (retentionMs === null) return;
  for (let pruned = PAGE; pruned === PAGE;)
    pruned = await database.transact("retention", (tx) => prunePage(tx, retentionMs));
}
