import { randomUUID } from "node:crypto";
import type { Database } from "../db/database.js";
import type { WorkKey } from "../db/schema.js";
import { type Db, type DueWork, NOW, type TakenWork, type Transaction } from "../db/transaction.js";

const TAKE = `
  update work set lease = $3, attempts = attempts + 1, sweep_at = ${NOW} + $4::float8 * interval '1 ms'
  where kind = $1 and subject = $2 and lease is null and due_at <= clock_timestamp()
  returning version, attempts, extract(epoch from clock_timestamp() - due_at)::float8 as lag`;

const FINISH = "delete from work where kind = $1 and subject = $2 and lease = $3 and version = $4";

const RELEASE = `
  update work set lease = null, attempts = $6,
    due_at = ${NOW} + (case when version = $4 then $5::float8 else 0 end) * interval '1 ms',
    sweep_at = ${NOW} + (case when version = $4 and $5::float8 > 0 then $5::float8 else $7::float8 end) * interval '1 ms'
  where kind = $1 and subject = $2 and lease = $3
  returning version`;

// Skipping a locked row costs one beat. Waiting for it could deadlock with the command that holds it.
const RENEW = `
  with held as (select * from unnest($1::text[], $2::text[], $3::uuid[]) as held (kind, subject, lease)),
  renewed as (
    update work set sweep_at = ${NOW} + $4::float8 * interval '1 ms'
    where (kind, subject) in (
      select kind, subject from work join held using (kind, subject, lease) for update of work skip locked
    )
  )
  select lease from work join held using (kind, subject, lease)`;

const SWEEP = `
  update work set lease = null, sweep_at = ${NOW} + $1::float8 * interval '1 ms'
  where (kind, subject) in (
    select kind, subject from work where sweep_at <= now() order by sweep_at limit $2 for update skip locked
  )
  returning kind, subject`;

export class LeaseLost extends Error {
  constructor() {
    super("Another worker has taken over this work.");
  }
}

/** One worker's hold on one piece of work. */
export class Lease {
  readonly #stop = new AbortController();
  #isFinished = false;

  private constructor(
    readonly database: Database,
    readonly key: WorkKey,
    readonly token: string,
    readonly version: number,
    /** Tries since the work last made progress, this one included. */
    public attempts: number,
    /** Seconds from when it was due to when it was taken. */
    readonly lag: number,
  ) {}

  /** Null if the work is done, held by another, or not yet due. */
  static async take(database: Database, key: WorkKey): Promise<Lease | null> {
    const token = randomUUID();
    const values = [key.kind, key.subject, token, database.leaseMs];
    const { rows } = await database.pool.query<Pick<Lease, "version" | "attempts" | "lag">>({
      name: "take-lease",
      text: TAKE,
      values,
    });
    const [taken] = rows;
    return taken ? new Lease(database, key, token, taken.version, taken.attempts, taken.lag) : null;
  }

  static of(database: Database, { kind, subject, lease, version, attempts }: TakenWork): Lease {
    return new Lease(database, { kind, subject }, lease, version, attempts, 0);
  }

  /** Extends these leases, and aborts those that were lost. */
  static async renew(database: Database, leases: Lease[]): Promise<void> {
    const { rows } = await database.pool.query<{ lease: string }>(RENEW, [
      leases.map(({ key }) => key.kind),
      leases.map(({ key }) => key.subject),
      leases.map(({ token }) => token),
      database.leaseMs,
    ]);
    const standing = new Set(rows.map(({ lease }) => lease));
    for (const lease of leases) if (!standing.has(lease.token)) lease.abort();
  }

  /** Aborts when the lease is lost or the process is stopping. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  abort(): void {
    this.#stop.abort(new LeaseLost());
  }

  /** Whether this worker still has the work. It locks nothing, so that can change at any moment. */
  async stands(db: Db): Promise<boolean> {
    const { rowCount } = await db.$client.query({
      name: "lease-stands",
      text: "select from work where kind = $1 and subject = $2 and lease = $3",
      values: [this.key.kind, this.key.subject, this.token],
    });
    return rowCount === 1;
  }

  /** Throws unless the lease stands, and then keeps it until the transaction ends. Counts as progress. */
  async confirm(tx: Transaction): Promise<void> {
    const { rowCount } = await tx.db.$client.query({
      name: "confirm-lease",
      text: "update work set attempts = 1 where kind = $1 and subject = $2 and lease = $3",
      values: [this.key.kind, this.key.subject, this.token],
    });
    if (rowCount === 0) throw new LeaseLost();
    this.attempts = 1;
  }

  /** Removes the work, unless it was scheduled again meanwhile. */
  async finish(): Promise<void> {
    if (!this.#isFinished && !(await this.#remove(this.database.db))) await this.release(0, 0);
  }

  /** For a handler's last transaction. It spares `finish` a commit of its own. */
  finishWith(tx: Transaction): void {
    tx.write({
      execute: async () => {
        if (await this.#remove(tx.db)) tx.onCommit(() => (this.#isFinished = true));
      },
    });
  }

  async release(afterMs: number, attempts: number): Promise<void> {
    const { database, key } = this;
    const { rows } = await database.pool.query<{ version: number }>({
      name: "release-lease",
      text: RELEASE,
      values: [key.kind, key.subject, this.token, this.version, afterMs, attempts, database.leaseMs],
    });
    // A worker that woke up late may have left something stale behind, such as a card. Someone must look again.
    if (!rows[0]) return database.schedule(key);
    database.onDue?.([{ ...key, afterMs: rows[0].version === this.version ? afterMs : 0 }]);
  }

  async #remove(db: Db): Promise<boolean> {
    const values = [this.key.kind, this.key.subject, this.token, this.version];
    return (await db.$client.query({ name: "finish-lease", text: FINISH, values })).rowCount === 1;
  }
}

/** Finds timers that are due, jobs that were lost and leases that ran out. */
export async function sweep(database: Database, most: number): Promise<DueWork[]> {
  const { rows } = await database.pool.query<WorkKey>({ name: "sweep", text: SWEEP, values: [database.leaseMs, most] });
  return rows.map((key) => ({ ...key, afterMs: 0, isSwept: true }));
}
