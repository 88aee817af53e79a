import { setTimeout as delay } from "node:timers/promises";
import type { Logger } from "pino";
import { z } from "zod";
import type { Database } from "../db/database.js";
import { causeOf } from "../db/errors.js";
import { point } from "../db/point.js";
import type { WorkKey, WorkKind } from "../db/schema.js";
import type { TakenWork } from "../db/transaction.js";
import { type Jobs, laneOf } from "./jobs.js";
import { Lease, LeaseLost, sweep } from "./lease.js";

/** Milliseconds until the work should run again, or nothing when it is done. */
export type Again = number | undefined | void;

/** An outside service is away, or has asked us to wait. That is no failure of ours, so it uses up no attempt. */
export class Postponed extends Error {
  constructor(readonly afterMs: number) {
    super("The work waits for an outside service.");
  }
}

export interface Handler {
  run(subject: string, lease: Lease): Promise<Again>;
  /** Makes the failure visible after five attempts without progress. Without it, the work retries for ever. */
  giveUp?(subject: string, error: unknown): Promise<void>;
}

export type Handlers = Partial<Record<WorkKind, Handler>>;

const MOST_ATTEMPTS = 5;
const SWEEP_EVERY_MS = 1000;
const SWEEP_PAGE = 500;
const IN_THE_BACKGROUND = 4;

const jobData = z.object({ kind: z.string(), subject: z.string() });
const retryHint = z.object({ retryAfterMs: z.number() });

export function backOffMs(attempts: number): number {
  return Math.min(60_000, 1000 * 3 ** (attempts - 1)) * (0.8 + Math.random() * 0.2);
}

export interface WorkersOptions {
  database: Database;
  jobs: Jobs;
  handlers: Handlers;
  concurrency: number;
  log: Logger;
  onTaken?: (lease: Lease) => void;
}

/** Turns jobs into leases, keeps the leases alive, and sweeps up what the queue lost. */
export class Workers {
  readonly #options: WorkersOptions;
  readonly #leases = new Set<Lease>();
  readonly #busy = new Set<Promise<void>>();
  readonly #stop = new AbortController();
  readonly #stopped = new AbortController();

  constructor(options: WorkersOptions) {
    this.#options = options;
    const { database, jobs, handlers, concurrency } = options;
    const kinds = Object.keys(handlers) as WorkKind[];
    for (const lane of new Set(kinds.flatMap((kind) => [laneOf({ kind }), laneOf({ kind, isSwept: true })]))) {
      jobs.work(lane, lane === "background" ? IN_THE_BACKGROUND : concurrency, (data) =>
        this.#track(this.#handle(data)),
      );
    }
    database.workers = this;
    void this.#repeat(Math.min(SWEEP_EVERY_MS, database.leaseMs / 2), this.#stop.signal, () => this.#sweep());
    void this.#repeat(database.leaseMs / 3, this.#stopped.signal, async () => {
      if (this.#leases.size > 0) await Lease.renew(database, [...this.#leases]);
    });
  }

  /**
   * Between the last vote and its tool, a job and its lease would cost more than all the rest. So a process with room
   * moves the batches that it has made due. The price is that they are spread only as evenly as the clicks are.
   */
  wouldTake({ kind }: WorkKey): boolean {
    const { handlers, concurrency } = this.#options;
    return kind === "batch" && kind in handlers && this.#leases.size < concurrency && !this.#stop.signal.aborted;
  }

  start(work: TakenWork): void {
    const { database, handlers } = this.#options;
    const handler = handlers[work.kind];
    if (handler) void this.#track(this.#run(handler, Lease.of(database, work)));
  }

  /** Aborts model calls, and resolves when the tool calls in hand have been recorded. */
  async stop(): Promise<void> {
    this.#stop.abort();
    void this.#options.jobs.stopWorking();
    for (const lease of this.#leases) lease.abort();
    await Promise.allSettled(this.#busy);
    this.#stopped.abort();
  }

  #track(task: Promise<void>): Promise<void> {
    const tracked: Promise<void> = task
      .catch((error: unknown) => this.#options.log.warn({ cause: causeOf(error) }, "work is left to the sweeper"))
      .finally(() => this.#busy.delete(tracked));
    this.#busy.add(tracked);
    return tracked;
  }

  async #repeat(everyMs: number, signal: AbortSignal, task: () => Promise<void>): Promise<void> {
    while (!signal.aborted) {
      await this.#track(task());
      await delay(everyMs, undefined, { signal }).catch(() => {});
    }
  }

  async #sweep(): Promise<void> {
    for (let found = SWEEP_PAGE; found === SWEEP_PAGE && !this.#stop.signal.aborted;) {
      const due = await sweep(this.#options.database, SWEEP_PAGE);
      this.#options.jobs.add(due);
      found = due.length;
    }
  }

  async #handle(data: unknown): Promise<void> {
    const { database, handlers } = this.#options;
    const { kind, subject } = jobData.parse(data) as { kind: WorkKind; subject: string };
    const handler = handlers[kind];
    if (!handler || this.#stop.signal.aborted) return;
    const lease = await Lease.take(database, { kind, subject });
    if (lease) await this.#run(handler, lease);
  }

  async #run(handler: Handler, lease: Lease): Promise<void> {
    const { kind, subject } = lease.key;
    this.#leases.add(lease);
    this.#options.onTaken?.(lease);
    if (this.#stop.signal.aborted) lease.abort();
    try {
      if (handler.giveUp && lease.attempts > MOST_ATTEMPTS) throw new Error("Its worker kept stopping.");
      const again = await handler.run(subject, lease);
      await (typeof again === "number" ? lease.release(Math.max(0, again), 0) : lease.finish());
    } catch (error) {
      await this.#failed(handler, lease, error).catch((failure: unknown) => this.#leave(lease, failure));
    } finally {
      this.#leases.delete(lease);
      point("after:work", kind);
    }
  }

  /** The sweeper finds a lease that ran out, but not work that another has finished since ours was lost. */
  #leave({ key }: Lease, failure: unknown): never {
    this.#options.database.insist(() => this.#options.database.schedule(key), this.#stop.signal).catch(() => {});
    throw failure;
  }

  async #failed(handler: Handler, lease: Lease, error: unknown): Promise<void> {
    const { key, attempts } = lease;
    if (lease.signal.aborted || error instanceof LeaseLost) return lease.release(0, attempts - 1);
    if (error instanceof Postponed) return lease.release(error.afterMs, 0);
    this.#options.log.warn({ work: key.kind, subject: key.subject, attempts, cause: causeOf(error) }, "work failed");
    if (!handler.giveUp || attempts < MOST_ATTEMPTS) {
      return lease.release(retryHint.safeParse(error).data?.retryAfterMs ?? backOffMs(attempts), attempts);
    }
    await handler.giveUp(key.subject, error);
    // Once more, as giving up on one thing may leave others to do.
    await lease.release(0, 0);
  }
}
