import { expect, test } from "vitest";
import { NOTHING_WRONG } from "../faults/checks.js";
import { chaos } from "./chaos.js";
import { describe } from "./report.js";

const FULL = { runs: 200, outageSeconds: 10 };
const SAMPLE = { runs: 30, outageSeconds: 0 };

// Most of the time goes on waiting for time-outs, so the two backends run side by side.
test.concurrent.each(["postgres", "redis"] as const)(
  "a short chaos on the %s queue breaks no promise",
  { timeout: 600_000 },
  async (backend) => {
    const report = await chaos({ seed: 1, backend, ...(process.env.TEST_FULL === "1" ? FULL : SAMPLE) });
    const printed = describe(report);

    expect(report.findings, printed).toEqual(NOTHING_WRONG);
    expect(report.crashes, printed).toEqual([]);
    expect(report.totals["calls in the ledger"], printed).toBeGreaterThan(10);
    // A fault that waits for a certain point or request may find none left in so few runs.
    expect(Object.values(report.faults).filter(Boolean).length, printed).toBeGreaterThanOrEqual(12);
  },
);
