import { randomUUID } from "node:crypto";
import { createPostgresBackend, type Job, Queue, Worker } from "bullmq";
import type { Redis } from "ioredis";
import { Pool } from "pg";
import { PREFIX } from "./redis.js";

const NAME = "probe";

interface Ends {
  queue: Pick<Queue, "add" | "close">;
  worker: Pick<Worker, "getNextJob" | "close">;
}

function openEnds(connection: Redis | Pool): Ends {
  const options = { streams: { events: { maxLen: 100 } } };
  const [queue, worker] =
    connection instanceof Pool
      ? [
          new Queue(NAME, { ...options, connection }, createPostgresBackend),
          // This worker never waits for a job, so it is not given a connection to listen on.
          new Worker(NAME, null, { connection }, (name, given) =>
            createPostgresBackend(name, { ...given, connection }),
          ),
        ]
      : [
          new Queue(NAME, { ...options, connection, prefix: PREFIX }),
          new Worker(NAME, null, { connection, prefix: PREFIX }),
        ];
  // Whatever matters also fails `pass`.
  queue.on("error", () => {});
  worker.on("error", () => {});
  return { queue, worker };
}

/**
 * Proves that a job gets through. A backend can answer a ping and still refuse every job. The probe has a queue of its
 * own, so that it works in a process without workers and does not wait behind a backlog.
 */
export class Probe {
  #ends: Ends | null = null;

  constructor(readonly connection: Redis | Pool) {}

  /** Adds a job, then takes and completes one. That may be another process's, which then takes ours. */
  async pass(): Promise<void> {
    const ends = (this.#ends ??= openEnds(this.connection));
    try {
      const token = `probe-${randomUUID()}`;
      await ends.queue.add(NAME, {}, { jobId: token, removeOnComplete: true, removeOnFail: true });
      const take = (): Promise<Job | undefined> => ends.worker.getNextJob(token, { block: false });
      // The other process's job may have come too late for the first look to see it.
      const job = (await take()) ?? (await take());
      if (!job) throw new Error("A job was added, but could not be taken.");
      await job.moveToCompleted(null, token, false);
    } catch (error) {
      // BullMQ remembers a failed first connection for good.
      if (this.#ends === ends) void this.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    const ends = this.#ends;
    this.#ends = null;
    await Promise.allSettled([ends?.worker.close(true), ends?.queue.close()]);
  }
}
