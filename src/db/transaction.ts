import { randomUUID } from "node:crypto";
import { type Column, type SQL, sql } from "drizzle-orm";
import type { NodePgDatabase } from "drizzle-orm/node-postgres";
import type { Pool, QueryConfig } from "pg";
import type { EventKind, WorkKey } from "./schema.js";

export type Db = NodePgDatabase & { $client: Pick<Pool, "query"> };

export interface NewEvent {
  kind: EventKind;
  scopeId?: string;
  actionId?: string;
  actor?: string | null;
  data?: object;
}

/** Work that needs a job, and how long until it is due. */
export interface DueWork extends WorkKey {
  afterMs: number;
  /** Set by the sweeper, which can find thousands at once. */
  isSwept?: boolean;
}

/** Work whose lease was taken by the transaction that made it due. */
export interface TakenWork extends WorkKey {
  lease: string;
  version: number;
  attempts: number;
}

/** What a commit has made due. Work that a worker had leased already is in neither: that worker sees its version move. */
export interface Scheduled {
  /** It needs a job. */
  due: DueWork[];
  taken: TakenWork[];
}

export interface Preparable<Result> {
  prepare(name: string): { execute(values: Record<string, unknown>): Promise<Result> };
}

/**
 * A query with `sql.placeholder`s that Drizzle builds, and Postgres plans, once for each connection. Building one costs
 * more than running it, so the busiest use this. Calling it sends it at once.
 */
export function prepared<Result>(
  name: string,
  build: (db: Db) => Preparable<Result>,
): (db: Db, values?: Record<string, unknown>) => Promise<Result> {
  const built = new WeakMap<Db, ReturnType<Preparable<Result>["prepare"]>>();
  return (db, values = {}) => {
    const query = built.get(db) ?? build(db).prepare(name);
    built.set(db, query);
    return query.execute(values);
  };
}

/**
 * For a prepared query: whether a column's value is in the list that has this placeholder. The subquery hides the list
 * from Postgres, which would otherwise plan the query again for each one.
 */
export function isAmong(column: Column, list: string): SQL {
  const type = sql.raw(`${column.getSQLType()}[]`);
  return sql`${column} = any((select ${sql.placeholder(list)}::${type})::${type})`;
}

/** The database's clock, as exact as a `Date` can hold it. */
export const NOW = "date_trunc('milliseconds', clock_timestamp())";

const RECORD = `
  insert into events (at, kind, scope_id, action_id, actor, data)
  select ${NOW}, kind, scope, action, actor, data
  from json_to_recordset($1) as event (kind text, scope uuid, action uuid, actor text, data text)`;

const SCHEDULE = `
  insert into work (kind, subject, due_at, sweep_at, lease, attempts)
  select kind, subject, ${NOW} + due * interval '1 ms', ${NOW} + sweep * interval '1 ms', lease, (lease is not null)::int
  from json_to_recordset($1) as due (kind text, subject text, due float8, sweep float8, lease uuid)
  on conflict (kind, subject) do update set
    version = work.version + 1,
    due_at = least(work.due_at, excluded.due_at),
    lease = coalesce(work.lease, excluded.lease),
    attempts = work.attempts + case when work.lease is null then excluded.attempts else 0 end,
    sweep_at = case
      when work.lease is not null then work.sweep_at
      when excluded.lease is not null then excluded.sweep_at
      else least(work.sweep_at, excluded.sweep_at)
    end
  returning kind, subject, lease, version, attempts`;

const keyOf = ({ kind, subject }: WorkKey): string => `${kind} ${subject}`;

/** One short transaction. Its events and the work that it makes due are written with its commit. */
export class Transaction {
  readonly events: NewEvent[] = [];
  /** The first write that failed. Whatever fails after it only says that the transaction is aborted. */
  failure: Error | null = null;
  readonly #work = new Map<string, DueWork>();
  readonly #writes: Promise<unknown>[] = [];
  readonly #afterwards: (() => void)[] = [];

  constructor(readonly db: Db) {}

  /** Sends a statement without waiting for its answer. Later statements see its effect; if it fails, nothing commits. */
  write(statement: QueryConfig | { execute(): Promise<unknown> }): void {
    const sent = "execute" in statement ? statement.execute() : this.db.$client.query(statement);
    this.#writes.push(sent.catch((error: Error) => (this.failure ??= error)));
  }

  /** For what memory may believe only once it is committed. */
  onCommit(listener: () => void): void {
    this.#afterwards.push(listener);
  }

  record(event: NewEvent): void {
    this.events.push(event);
  }

  schedule({ kind, subject }: WorkKey, afterMs = 0): void {
    const earlier = this.#work.get(keyOf({ kind, subject }))?.afterMs ?? Infinity;
    this.#work.set(keyOf({ kind, subject }), { kind, subject, afterMs: Math.max(0, Math.min(earlier, afterMs)) });
  }

  /** Takes back what this transaction has scheduled. False if it had not. */
  unschedule(key: WorkKey): boolean {
    return this.#work.delete(keyOf(key));
  }

  /** Makes other commands that name the same thing wait until this one ends. */
  async lock(name: string): Promise<void> {
    const text = "select pg_advisory_xact_lock(hashtextextended($1, 0))";
    await this.db.$client.query({ name: "lock", text, values: [name] });
  }

  /** `wouldTake` says which work this process would start at once, so that it needs no job. */
  async commit(leaseMs: number, wouldTake: (key: WorkKey) => boolean): Promise<Scheduled> {
    this.#writeEvents();
    const scheduling = this.#writeWork(leaseMs, wouldTake);
    this.write({ execute: () => scheduling });
    // Postgres refuses to commit after a write that it has refused. One that the driver could not even send has failed by now.
    await new Promise((resolve) => process.nextTick(resolve));
    if (this.failure) throw this.failure;
    // After an error, Postgres answers a commit with a rollback, and with no error of its own.
    const [{ command }] = await Promise.all([this.db.$client.query("commit"), ...this.#writes]);
    if (this.failure) throw this.failure;
    if (command !== "COMMIT") throw new Error("The transaction was rolled back.");
    for (const listener of this.#afterwards) listener();
    return scheduling;
  }

  #writeEvents(): void {
    if (this.events.length === 0) return;
    const rows = this.events.map(({ kind, scopeId: scope, actionId: action, actor, data = {} }) => {
      return { kind, scope, action, actor, data: JSON.stringify(data) };
    });
    this.write({ name: "record", text: RECORD, values: [JSON.stringify(rows)] });
  }

  async #writeWork(leaseMs: number, wouldTake: (key: WorkKey) => boolean): Promise<Scheduled> {
    if (this.#work.size === 0) return { due: [], taken: [] };
    const ours = new Set<string>();
    const newLease = (): string => {
      const lease = randomUUID();
      ours.add(lease);
      return lease;
    };
    // One order for all, so that two commands cannot deadlock.
    const rows = [...this.#work]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, { afterMs, ...key }]) => ({
        ...key,
        due: afterMs,
        sweep: afterMs || leaseMs,
        lease: afterMs === 0 && wouldTake(key) ? newLease() : null,
      }));
    const statement = { name: "schedule", text: SCHEDULE, values: [JSON.stringify(rows)] };
    const { rows: written } = await this.db.$client.query<Omit<TakenWork, "lease"> & { lease: string | null }>(
      statement,
    );
    return {
      due: written.flatMap((row) => (row.lease === null && this.#work.get(keyOf(row))) || []),
      taken: written.filter((row): row is TakenWork => ours.has(row.lease ?? "")),
    };
  }
}
