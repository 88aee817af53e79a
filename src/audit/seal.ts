import { desc, isNotNull } from "drizzle-orm";
import type { Database } from "../db/database.js";
import { events } from "../db/schema.js";
import type { Db, Transaction } from "../db/transaction.js";
import { COLUMNS, GENESIS, hashOf, type StoredEvent } from "./line.js";

const BATCH = 500;

const UNSEALED = `select ${COLUMNS} from events e where e.seq is null order by e.id limit ${BATCH}`;

const SEAL = `
  update events set seq = sealed.seq, hash = sealed.hash
  from unnest($1::bigint[], $2::bigint[], $3::text[]) as sealed (id, seq, hash)
  where events.id = sealed.id and events.id = any($1)`;

export interface Head {
  seq: number;
  hash: string;
}

/** The newest sealed event; null while there is none. */
export async function chainHead(db: Db): Promise<Head | null> {
  const [head] = await db
    .select({ seq: events.seq, hash: events.hash })
    .from(events)
    .where(isNotNull(events.seq))
    .orderBy(desc(events.seq))
    .limit(1);
  return head ? { seq: head.seq ?? 0, hash: head.hash ?? "" } : null;
}

async function sealBatch(tx: Transaction): Promise<number> {
  await tx.lock("countersign sealer");
  const { rows } = await tx.db.$client.query<StoredEvent>(UNSEALED);
  if (rows.length === 0) return 0;
  let { seq, hash } = (await chainHead(tx.db)) ?? { seq: 0, hash: GENESIS };
  for (const event of rows) {
    event.seq = String(++seq);
    event.hash = hash = hashOf(hash, event);
  }
  await tx.db.$client.query(SEAL, [rows.map((row) => row.id), rows.map((row) => row.seq), rows.map((row) => row.hash)]);
  return rows.length;
}

/**
 * Chains the events that are not sealed yet, and says how many. It keeps no bookmark: an event that commits after
 * others with higher ids is simply still unsealed, and takes a later place.
 */
export async function seal(database: Database): Promise<number> {
  for (let total = 0; ;) {
    const sealed = await database.transact("seal", sealBatch);
    total += sealed;
    if (sealed < BATCH) return total;
  }
}
