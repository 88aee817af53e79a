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

/** The totals of the calls in each period, given their arguments. */
export function addUp(run: Arguments[], day: Arguments[]): Totals {
  const none: Totals = { totals: { run: {}, day: {} }, calls: { run: 0, day: 0 } };
  const ofRun = run.reduce((soFar, args) => countIn(soFar, "run", args), none);
  return day.reduce((soFar, args) => countIn(soFar, "day", args), ofRun);
}

/** The totals with one more call in one period. */
export function countIn(soFar: Totals, period: "run" | "day", args: Arguments): Totals {
  const sums = new Map(Object.entries(soFar.totals[period]));
  const uncounted = new Set(soFar.uncounted);
  // A null is an argument that was not given.
  for (const [name, value] of Object.entries(args).filter(([, each]) => each !== null && each !== undefined)) {
    const amount = amountOf(value);
    // Negative numbers are left out, or one call could make room for the next. Fifteen digits drop the dust that
    // adding decimals leaves, so 0.1 + 0.2 does not exceed 0.3.
    if (amount !== null) sums.set(name, Number(((sums.get(name) ?? 0) + Math.max(0, amount)).toPrecision(15)));
    else uncounted.add(`${period}.${name}`);
  }
  return {
    totals: { ...soFar.totals, [period]: Object.fromEntries(sums) },
    calls: { ...soFar.calls, [period]: soFar.calls[period] + 1 },
    ...(uncounted.size > 0 && { uncounted: [...uncounted] }),
  };
}
