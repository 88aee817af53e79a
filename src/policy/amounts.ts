import type { Totals } from "./policy.js";

type Arguments = Record<string, unknown>;

const NUMBER_IN_TEXT = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/**
 * The number that an argument stands for, also when it is written as text. Null for anything else, such as "9,000",
 * which is nine to some tools and nine thousand to others.
 */
export function amountOf(value: unknown): number | null {
  const amount = typeof value === "string" && NUMBER_IN_TEXT.test(value.trim()) ? Number(value) : value;
  return typeof amount === "number" && Math.abs(amount) <= Number.MAX_SAFE_INTEGER ? amount : null;
}

/** A null is an argument that was not given. */
export function isUncountable(value: unknown): boolean {
  return value !== undefined && value !== null && amountOf(value) === null;
}

/** The totals of the calls in each period, given their arguments. */
export function addUp(run: Arguments[], day: Arguments[]): Totals {
  const [ofRun, ofDay] = [sumsOf(run), sumsOf(day)];
  const uncounted = [...ofRun.uncounted.map((name) => `run.${name}`), ...ofDay.uncounted.map((name) => `day.${name}`)];
  return {
    totals: { run: ofRun.sums, day: ofDay.sums },
    calls: { run: run.length, day: day.length },
    ...(uncounted.length > 0 && { uncounted }),
  };
}

function sumsOf(calls: Arguments[]): { sums: Record<string, number>; uncounted: string[] } {
  const sums = new Map<string, number>();
  const uncountable = new Set<string>();
  for (const [name, value] of calls.flatMap((args) => Object.entries(args))) {
    const amount = amountOf(value);
    // Negative numbers are left out, or one call could make room for the next.
    if (amount !== null) sums.set(name, (sums.get(name) ?? 0) + Math.max(0, amount));
    else if (isUncountable(value)) uncountable.add(name);
  }
  return {
    // Fifteen digits drop the dust that adding decimals leaves, so 0.1 + 0.2 does not exceed 0.3.
    sums: Object.fromEntries([...sums].map(([name, sum]) => [name, Number(sum.toPrecision(15))])),
    uncounted: [...uncountable].filter((name) => sums.has(name)),
  };
}
