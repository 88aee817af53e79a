import { addDecimals, SUMMED } from "../base/decimal.js";
import type { Database } from "../db/database.js";
import type { ActionHistory } from "./history.js";
import { reportActions, type ReportFilter } from "./report.js";

/** Fewer decisions than this say little about a rule. */
const ENOUGH_DECISIONS = 10;
const QUICK_SECONDS = 30;

export interface Sum {
  argument: string;
  /** The calls' `currency` argument, if they have one. */
  currency: string | null;
  /** An exact decimal. */
  sum: string;
}

/** What became of the calls to one tool that one rule decided. */
export interface RuleSummary {
  tool: string;
  tier: string;
  /** From 1, in the policy of the time; null when a default decided. */
  rule: number | null;
  reason: string | null;
  actions: number;
  /** Counts by latest status. */
  outcomes: Record<string, number>;
  /** Over the calls that succeeded. */
  sums: Sum[];
  /** How many people approved or rejected, and how long that took them. Null if they decided none. */
  decided: { actions: number; rejectionRate: number; medianSeconds: number; p90Seconds: number } | null;
  /** What still waits for votes. */
  waiting: { actions: number; oldestSeconds: number } | null;
  /** People approved every one within seconds, so the rule may deserve a lower tier. */
  isApprovedAtOnce: boolean;
  /** Those who had a part in every quorum, so that their absence may stall it. */
  hangsOn: { id: string; name: string }[];
}

class Tally {
  readonly #outcomes = new Map<string, number>();
  readonly #sums = new Map<string, Sum>();
  readonly #waits: number[] = [];
  #rejections = 0;
  #quorums = 0;
  #inEveryQuorum: RuleSummary["hangsOn"] | null = null;
  #waitingSince: string | null = null;

  constructor(readonly subject: Pick<RuleSummary, "tool" | "tier" | "rule" | "reason">) {}

  add(history: ActionHistory): void {
    const { outcome, askedAt } = history;
    this.#outcomes.set(outcome, (this.#outcomes.get(outcome) ?? 0) + 1);
    // Histories come oldest first.
    if (outcome === "pending") this.#waitingSince ??= askedAt;
    if (outcome === "succeeded" || outcome === "released")
      this.#addSums(JSON.parse(history.args) as Record<string, unknown>);
    this.#addDecision(history);
  }

  #addSums(args: Record<string, unknown>): void {
    const currency = typeof args.currency === "string" ? args.currency.toUpperCase() : null;
    for (const [argument, value] of Object.entries(args)) {
      if (!SUMMED.test(argument) || (typeof value !== "number" && typeof value !== "string")) continue;
      const key = `${argument} ${currency}`;
      const sum = addDecimals(this.#sums.get(key)?.sum ?? "0", String(value));
      if (sum !== null) this.#sums.set(key, { argument, currency, sum });
    }
  }

  #addDecision({ votes, outcome, askedAt, decidedAt, requester }: ActionHistory): void {
    const signers = votes.filter(({ counted }) => counted);
    const isRejected = outcome === "rejected" && votes.some(({ choice }) => choice === "reject");
    if (decidedAt === null || (signers.length === 0 && !isRejected)) return;
    this.#waits.push(secondsBetween(askedAt, new Date(decidedAt)));
    if (isRejected) this.#rejections++;
    const others = signers.filter(({ id }) => id !== requester.id).map(({ id, name }) => ({ id, name }));
    if (others.length === 0) return;
    this.#quorums++;
    this.#inEveryQuorum = others.filter(({ id }) => this.#inEveryQuorum?.some((each) => each.id === id) ?? true);
  }

  summary(now: Date): RuleSummary {
    const waits = this.#waits.toSorted((a, b) => a - b);
    const percentile = (share: number): number => waits[Math.ceil(share * waits.length) - 1] ?? 0;
    const decided = {
      actions: waits.length,
      rejectionRate: this.#rejections / waits.length,
      medianSeconds: percentile(0.5),
      p90Seconds: percentile(0.9),
    };
    const since = this.#waitingSince;
    const wasRefused = this.#rejections > 0 || this.#outcomes.has("expired");
    return {
      ...this.subject,
      actions: [...this.#outcomes.values()].reduce((total, count) => total + count, 0),
      outcomes: Object.fromEntries(this.#outcomes),
      sums: [...this.#sums.values()],
      decided: waits.length > 0 ? decided : null,
      waiting: since
        ? { actions: this.#outcomes.get("pending") ?? 0, oldestSeconds: secondsBetween(since, now) }
        : null,
      isApprovedAtOnce: waits.length >= ENOUGH_DECISIONS && !wasRefused && decided.p90Seconds <= QUICK_SECONDS,
      hangsOn: this.#quorums >= ENOUGH_DECISIONS ? (this.#inEveryQuorum ?? []) : [],
    };
  }
}

function secondsBetween(start: string, end: Date): number {
  return Math.max(0, Math.round((end.getTime() - Date.parse(start)) / 1000));
}

/**
 * One entry for each tool and rule, the busiest first. It reads every event of the period, so a screen that draws it
 * should give `from`, and keep the answer for a while.
 */
export async function summariseActions(database: Database, filter: ReportFilter = {}): Promise<RuleSummary[]> {
  const tallies = new Map<string, Tally>();
  for await (const history of reportActions(database, filter)) {
    const subject = { tool: history.tool, tier: history.tier, rule: history.rule, reason: history.ruleReason };
    const key = JSON.stringify(subject);
    const tally = tallies.get(key) ?? new Tally(subject);
    tallies.set(key, tally);
    tally.add(history);
  }
  const now = await database.now();
  return [...tallies.values()].map((tally) => tally.summary(now)).sort((a, b) => b.actions - a.actions);
}

/** A wait in its largest unit, such as "40s" or "3h". */
export function roughly(seconds: number): string {
  const units = Object.entries({ d: 86_400, h: 3600, m: 60 });
  const [unit, size] = units.find(([, each]) => seconds >= 2 * each) ?? ["s", 1];
  return `${Math.round(seconds / size)}${unit}`;
}

/** What an admin might change, each as a sentence. */
export function adviceOn({ tool, rule, decided, isApprovedAtOnce, hangsOn }: RuleSummary): string[] {
  const subject = `${tool} (${rule === null ? "no rule" : `rule ${rule}`})`;
  const quick = `all ${decided?.actions} were approved, nine in ten within ${QUICK_SECONDS} seconds`;
  const names = hangsOn.map(({ name }) => name).join(" and ");
  return [
    ...(isApprovedAtOnce ? [`${subject}: ${quick}. A lower tier may do.`] : []),
    ...(names ? [`${subject}: ${names} signed every one. Check that someone else can.`] : []),
  ];
}
