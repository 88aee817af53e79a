import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { createPostgresBackend, type Job, type JobsOptions as BullOptions, Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { Pool } from "pg";
import type { Logger } from "pino";
import { openPool } from "../db/connection.js";
import { causeOf } from "../db/errors.js";
import { point } from "../db/point.js";
import type { DueWork } from "../db/transaction.js";
import { Probe } from "./probe.js";
import { openRedis, PREFIX, redisProblem } from "./redis.js";

/** Each lane is a queue with its own workers, so a slow kind of work cannot hold up another. */
export type Lane = "work" | "delivery" | "background" | "email" | "webhook";

export function laneOf({ kind, isSwept }: Pick<DueWork, "kind" | "isSwept">): Lane {
  if (kind === "email" || kind === "webhook") return kind;
  // Timers and postponed cards can fall due by the thousand, and would take every connection from a click.
  if (isSwept && ["deadline", "show", "remind", "reminder"].includes(kind)) return "background";
  return ["show", "note", "home", "remind", "reminder"].includes(kind) ? "delivery" : "work";
}

/** The sweeper looks once a second, which is too coarse for a wait as short as this. */
const LONGEST_TIMER_MS = 5000;
/** So that the work is due by the database's clock too. */
const TIMER_MARGIN_MS = 5;

function jobOf({ kind, subject, afterMs, isSwept }: DueWork): { name: string; data: object; opts: BullOptions } {
  const opts = {
    jobId: `job-${randomUUID()}`,
    // Jobs with a priority wait for those without: what a person just caused goes before timers and retries.
    priority: isSwept || afterMs > 0 ? 1 : 0,
    removeOnComplete: true,
    removeOnFail: true,
  };
  return { name: kind, data: { kind, subject }, opts };
}

type Adder = Pick<Queue, "add" | "addBulk" | "waitUntilReady" | "close">;

/** On Postgres a bulk add makes two temporary tables, which cost as much as this many single adds. */
const BULK_FROM = { postgres: 16, redis: 2 };

/** BullMQ's queries name no schema. */
export function openQueuePool(databaseUrl: string, max: number): Pool {
  return openPool(databaseUrl, { search_path: "bullmq, public" }, { max, application_name: "countersign queue" });
}

export interface JobsOptions {
  databaseUrl: string;
  redisUrl: string | null;
  poolSize: number;
  log: Logger;
}

/** BullMQ on either backend. A job carries only a key of the `work` table, so losing one loses nothing. */
export class Jobs {
  readonly #options: JobsOptions;
  readonly #connection: Redis | Pool;
  readonly #probe: Probe;
  readonly #queues = new Map<Lane, Adder>();
  readonly #workers: Pick<Worker, "close">[] = [];
  readonly #gathered = new Map<Lane, DueWork[]>();
  /** By the work's kind and subject. */
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #adding = new Set<Promise<unknown>>();

  #reportedAt = 0;
  #isClosed = false;

  /** While a backend is away every client complains, many times a second. */
  readonly #report = (error: unknown): void => {
    if (Date.now() - this.#reportedAt < 10_000) return;
    this.#reportedAt = Date.now();
    const { log, redisUrl } = this.#options;
    const cause = redisUrl ? redisProblem(error, redisUrl) : causeOf(error);
    log.warn({ cause }, "the queue has a problem; work is delayed, not lost");
  };

  constructor(options: JobsOptions) {
    this.#options = options;
    this.#connection = options.redisUrl
      ? openRedis(options.redisUrl, { maxRetriesPerRequest: null, retryStrategy: (n) => Math.min(n * 100, 1000) })
      : // Each lane's worker keeps one client to listen on.
        openQueuePool(options.databaseUrl, options.poolSize + 5);
    this.#probe = new Probe(this.#connection);
    // Each of BullMQ's queues and workers listens too, and Node would warn of a leak past ten.
    this.#connection.setMaxListeners(30);
    this.#connection.on("error", this.#report);
    if (this.#connection instanceof Redis) void this.#checkEviction(this.#connection);
  }

  /**
   * Returns at once. Whatever cannot be added is found by the sweeper. Waiting holds no job: most work that waits, such as
   * a card that may yet change, is made due sooner, and a delayed job would then be carried for nothing.
   */
  add(work: DueWork[]): void {
    for (const due of work.filter(({ afterMs }) => afterMs <= LONGEST_TIMER_MS)) {
      const key = `${due.kind} ${due.subject}`;
      if (due.afterMs > 0) {
        const timer = setTimeout(() => {
          if (this.#timers.get(key) === timer) this.#timers.delete(key);
          this.#addNow(due);
        }, due.afterMs + TIMER_MARGIN_MS).unref();
        this.#timers.set(key, timer);
      } else {
        clearTimeout(this.#timers.get(key));
        this.#timers.delete(key);
        this.#addNow(due);
      }
    }
  }

  work(lane: Lane, concurrency: number, handle: (data: unknown) => Promise<void>): void {
    const connection = this.#connection;
    const processor = (job: Job<unknown>): Promise<void> => handle(job.data);
    const options = { concurrency, runRetryDelay: 1000 };
    const worker =
      connection instanceof Redis
        ? new Worker(lane, processor, { ...options, connection, prefix: PREFIX })
        : new Worker(lane, processor, { ...options, connection }, createPostgresBackend);
    worker.on("error", this.#report);
    this.#workers.push(worker);
  }

  /** Throws unless a job gets through. */
  async ping(): Promise<void> {
    // Commands would wait for the connection to come back, and pile up.
    if (this.#connection instanceof Redis && this.#connection.status !== "ready")
      throw new Error("Redis is not connected.");
    await this.#probe.pass().catch((error: unknown) => {
      this.#report(error);
      throw error;
    });
  }

  /** Takes no more jobs. Those in hand are abandoned: their leases say what is still to do. */
  async stopWorking(): Promise<void> {
    await Promise.allSettled(this.#workers.splice(0).map((worker) => worker.close(true)));
  }

  /** Resolves when the jobs being added have reached the backend. */
  async flush(): Promise<void> {
    await Promise.allSettled(this.#adding);
  }

  async close(): Promise<void> {
    // After this turn, in which the jobs gathered so far leave.
    await nextTurn();
    this.#isClosed = true;
    const closing = [this.#probe, ...this.#queues.values()].map((queue) => queue.close());
    if (this.#connection instanceof Redis) this.#connection.disconnect();
    await Promise.allSettled(closing);
    if (this.#connection instanceof Pool) await this.#connection.end();
  }

  #addNow(due: DueWork): void {
    if (this.#connection instanceof Redis && this.#connection.status === "reconnecting") return;
    const lane = laneOf(due);
    (this.#gathered.get(lane) ?? this.#gather(lane)).push(due);
  }

  /** The jobs of all commands that end in one turn of the event loop are added together. */
  #gather(lane: Lane): DueWork[] {
    const work: DueWork[] = [];
    this.#gathered.set(lane, work);
    const adding: Promise<unknown> = nextTurn()
      .then(async () => {
        this.#gathered.delete(lane);
        if (this.#isClosed) return;
        point("before:job", lane);
        await this.#send(lane, work.map(jobOf));
        point("after:job", lane);
      })
      .catch(this.#report)
      .finally(() => this.#adding.delete(adding));
    this.#adding.add(adding);
    return work;
  }

  async #send(lane: Lane, jobs: ReturnType<typeof jobOf>[]): Promise<void> {
    const queue = this.#queue(lane);
    await queue.waitUntilReady().catch((error: unknown) => {
      // BullMQ remembers a failed first connection for good, so this lane would never take a job again.
      if (this.#queues.get(lane) === queue) this.#queues.delete(lane);
      throw error;
    });
    if (jobs.length >= BULK_FROM[this.#connection instanceof Redis ? "redis" : "postgres"]) await queue.addBulk(jobs);
    else await Promise.all(jobs.map(({ name, data, opts }) => queue.add(name, data, opts)));
  }

  async #checkEviction(redis: Redis): Promise<void> {
    const policy = /maxmemory_policy:(\S+)/.exec(await redis.info("memory").catch(() => ""))?.[1];
    if (policy && policy !== "noeviction")
      this.#options.log.warn(
        `Redis may drop jobs, which delays work: set its maxmemory-policy to noeviction, not ${policy}.`,
      );
  }

  #queue(lane: Lane): Adder {
    const known = this.#queues.get(lane);
    if (known) return known;
    const connection = this.#connection;
    const queue =
      connection instanceof Redis
        ? new Queue(lane, { connection, prefix: PREFIX })
        : new Queue(lane, { connection }, createPostgresBackend);
    queue.on("error", this.#report);
    this.#queues.set(lane, queue);
    return queue;
  }
}
