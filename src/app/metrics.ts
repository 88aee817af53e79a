import { sql } from "drizzle-orm";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { z } from "zod";
import type { Database } from "../db/database.js";
import { point } from "../db/point.js";
import type { NewEvent } from "../db/transaction.js";
import { type Model, ModelError, type Usage } from "../model/model.js";
import { passes } from "./waiting.js";

/** Prometheus gives a scrape ten seconds by default. */
const READ_MS = 8000;
const approval = z.object({ tier: z.string(), waitedMs: z.number() });
const OUTCOMES = /^action\.(succeeded|failed|unknown|released|rejected|expired|withdrawn|superseded)$/;
const proposal = z.object({ status: z.enum(["forbidden", "rejected"]) });

/** What `/metrics` serves. Counters are this process's own; the gauges are read from Postgres at each scrape. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #named = (name: string, help: string): { name: string; help: string; registers: Registry[] } => {
    return { name: `countersign_${name}`, help, registers: [this.#registry] };
  };
  readonly #waiting = new Gauge({
    ...this.#named("actions_waiting", "Actions that wait for people."),
    labelNames: ["tier"],
  });
  readonly #oldest = new Gauge({
    ...this.#named("actions_waiting_oldest_seconds", "The age of the oldest."),
    labelNames: ["tier"],
  });
  readonly #overdue = new Gauge(
    this.#named("work_overdue_seconds", "How long the oldest due work has waited for a worker."),
  );
  readonly #postgres = new Gauge(this.#named("postgres_up", "Whether Postgres answered this scrape."));
  readonly #memory = new Gauge(this.#named("memory_bytes", "The resident memory of this process."));
  readonly #outcomes = new Counter({
    ...this.#named("action_outcomes_total", "How actions ended."),
    labelNames: ["outcome"],
  });
  readonly #tokens = new Counter({ ...this.#named("model_tokens_total", "Tokens used."), labelNames: ["direction"] });
  readonly #approval = new Histogram({
    ...this.#named("approval_seconds", "From proposal to the last vote."),
    labelNames: ["tier"],
    buckets: [10, 60, 300, 900, 3600, 14_400, 86_400, 259_200],
  });
  readonly #model = new Histogram({
    ...this.#named("model_seconds", "The time of one request to the model."),
    labelNames: ["kind", "outcome"],
    buckets: [0.5, 1, 2, 5, 10, 20, 60, 120],
  });
  readonly lag = new Histogram({
    ...this.#named("queue_lag_seconds", "From when work was due to when a worker took it."),
    labelNames: ["kind"],
    buckets: [0.005, 0.025, 0.1, 0.5, 2, 10, 60],
  });
  readonly rateLimits = new Counter({
    ...this.#named("slack_rate_limits_total", "Answers of 429 from Slack."),
    labelNames: ["method"],
  });

  constructor(readonly database: Database) {}

  /** The same model, timed and counted. */
  measure(model: Model): Model {
    return {
      structured: (request) => this.#timed(request.name, () => model.structured(request)),
      turn: (request) => this.#timed("step", () => model.turn(request)),
    };
  }

  /** Without Postgres the rest is still served, as an outage is when it is most wanted. */
  async render(): Promise<{ type: string; body: string }> {
    const isUp = await passes(() => this.#readGauges(), READ_MS);
    this.#postgres.set(Number(isUp));
    if (!isUp) for (const gauge of [this.#waiting, this.#oldest]) gauge.reset();
    if (!isUp) this.#overdue.remove();
    this.#memory.set(process.memoryUsage.rss());
    return { type: this.#registry.contentType, body: await this.#registry.metrics() };
  }

  async #readGauges(): Promise<void> {
    const { db } = this.database;
    const waiting = await db.execute<{ tier: string; count: number; age: number }>(sql`
      select requirement ->> 'tier' as tier, count(*)::int as count, extract(epoch from now() - min(created_at))::float8 as age
      from actions where status in ('pending', 'unknown') group by 1`);
    for (const tier of ["low", "medium", "high"]) {
      const { count = 0, age = 0 } = waiting.rows.find((row) => row.tier === tier) ?? {};
      this.#waiting.set({ tier }, count);
      this.#oldest.set({ tier }, age);
    }
    const due = await db.execute<{ age: number | null }>(sql`
      select extract(epoch from now() - min(due_at))::float8 as age from work
      where sweep_at <= now() + ${this.database.leaseMs}::float8 * interval '1 ms' and lease is null and due_at <= now()`);
    this.#overdue.set(due.rows[0]?.age ?? 0);
  }

  count({ kind, data }: NewEvent): void {
    const outcome = kind === "action.proposed" ? proposal.safeParse(data).data?.status : OUTCOMES.exec(kind)?.[1];
    if (outcome) this.#outcomes.inc({ outcome });
    const approved = kind === "action.approved" ? approval.safeParse(data).data : undefined;
    if (approved) this.#approval.observe({ tier: approved.tier }, approved.waitedMs / 1000);
  }

  #spend({ input, output }: Usage): void {
    this.#tokens.inc({ direction: "input" }, input);
    this.#tokens.inc({ direction: "output" }, output);
  }

  async #timed<T extends { usage: Usage }>(kind: string, ask: () => Promise<T>): Promise<T> {
    const stop = this.#model.startTimer({ kind });
    try {
      point("before:model", kind);
      const answer = await ask();
      point("after:model", kind);
      stop({ outcome: "ok" });
      this.#spend(answer.usage);
      return answer;
    } catch (error) {
      stop({ outcome: "error" });
      if (error instanceof ModelError) this.#spend(error.usage);
      throw error;
    }
  }
}
