import { setTimeout as delay } from "node:timers/promises";
import { drizzle } from "drizzle-orm/node-postgres";
import type { Pool, PoolClient } from "pg";
import { connectionString, openPool } from "./connection.js";
import { point } from "./point.js";
import type { WorkKey } from "./schema.js";
import { type Db, type DueWork, type NewEvent, type TakenWork, Transaction } from "./transaction.js";

const MOST_FAILURES = 30;
const RETRY_MS = 400;

export interface DatabaseOptions {
  url: string;
  poolSize?: number;
  leaseMs?: number;
}

export class Database {
  readonly url: string;
  readonly leaseMs: number;
  readonly pool: Pool;
  /** For reads and single statements outside a transaction. */
  readonly db: Db;
  /** Hears of work once it is committed. Without a listener the sweeper finds it. */
  onDue: ((work: DueWork[]) => void) | null = null;
  /** This process's workers, if it has any. Work that they would take at once is leased by the commit itself. */
  workers: { wouldTake(key: WorkKey): boolean; start(work: TakenWork): void } | null = null;
  /** Hears of events once they are committed. */
  onEvents: ((events: NewEvent[]) => void) | null = null;
  readonly #dbs = new WeakMap<PoolClient, Db>();

  constructor({ url, poolSize = 10, leaseMs = 30_000 }: DatabaseOptions) {
    this.url = connectionString(url);
    this.leaseMs = leaseMs;
    // A frozen process must not keep a scope locked.
    const limits = { lock_timeout: "15s", idle_in_transaction_session_timeout: "10s" };
    // With `pipeline`, statements that are sent together on one connection share a round trip.
    this.pool = openPool(url, limits, { max: poolSize, pipeline: true });
    this.db = drizzle({ client: this.pool, casing: "snake_case" });
  }

  async transact<T>(name: string, body: (tx: Transaction) => Promise<T> | T): Promise<T> {
    const client = await this.pool.connect();
    const tx = new Transaction(this.#dbOf(client));
    let broken: Error | undefined;
    try {
      tx.write({ name: "begin", text: "begin" });
      const result = await body(tx);
      point("before:commit", name);
      const { due, taken } = await tx.commit(
        this.onDue ? this.leaseMs : 0,
        (key) => this.workers?.wouldTake(key) ?? false,
      );
      point("after:commit", name);
      for (const work of taken) this.workers?.start(work);
      if (due.length > 0) this.onDue?.(due);
      this.onEvents?.(tx.events);
      return result;
    } catch (error) {
      broken = await rollBack(client);
      throw tx.failure ?? error;
    } finally {
      client.release(broken);
    }
  }

  /** Reads that all see the same moment. */
  async snapshot<T>(read: (db: Db) => Promise<T>): Promise<T> {
    const client = await this.pool.connect();
    try {
      const beginning = client.query("begin isolation level repeatable read read only");
      return (await Promise.all([beginning, (async () => read(this.#dbOf(client)))()]))[1];
    } finally {
      client.release(await rollBack(client));
    }
  }

  /**
   * Stores what exists only in memory, such as a tool's result. It waits for as long as Postgres is away, and gives up
   * only on a statement that keeps failing while Postgres answers.
   */
  async insist<T>(store: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    for (let failures = 0; ;) {
      try {
        return await store();
      } catch (error) {
        const isAnswering = await this.now().then(Boolean, () => false);
        if (this.pool.ending || (isAnswering && ++failures === MOST_FAILURES)) throw error;
        await delay(Math.min(RETRY_MS, this.leaseMs / 10), undefined, { signal });
      }
    }
  }

  schedule(key: WorkKey, afterMs = 0): Promise<void> {
    return this.transact("schedule", (tx) => tx.schedule(key, afterMs));
  }

  now(): Promise<Date> {
    return readClock(this.db);
  }

  close(): Promise<void> {
    return this.pool.end();
  }

  /** One for each connection, so that it keeps its prepared queries. */
  #dbOf(client: PoolClient): Db {
    const db = this.#dbs.get(client) ?? drizzle({ client, casing: "snake_case" });
    this.#dbs.set(client, db);
    return db;
  }
}

/** The one clock that deadlines are read from. */
export async function readClock(db: Db): Promise<Date> {
  const { rows } = await db.$client.query<{ now: Date }>({ name: "now", text: "select clock_timestamp() as now" });
  return only(rows).now;
}

/** Gives the error if that failed. The connection is then closed. */
function rollBack(client: PoolClient): Promise<Error | undefined> {
  return client.query("rollback").then(
    () => undefined,
    (error: Error) => error,
  );
}

/** The row that a query must have found. */
export function only<T>(rows: T[]): T {
  if (rows[0] === undefined) throw new Error("A row that must exist is missing.");
  return rows[0];
}
