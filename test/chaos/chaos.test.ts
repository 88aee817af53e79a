import { expect, test } from "vitest";
import { NOTHING_WRONG } from "../faults/checks.js";
import { chaos } from "./chaos.js";
import { describe } from "./report.js";

const IS_FULL = process.env.TEST_FULL === "1";
const SIZE = IS_FULL ? { runs: 200, outageSeconds: 10 } : { runs: 30, outageSeconds: 0 };

// Most of the time goes on waiting for time-outs, so the two backends run side by side.
test.concurrent.each(IS_FULL ? (["postgres", "redis"] as const) : (["postgres"] as const))(
  "a short chaos on the %s queue breaks no promise",
  { timeout: 600_000 },
  async (backend) => {
    const report = await chaos({ seed: 1, backend, ...SIZE });
    const printed = describe(report);

    expect(report.findings, printed).toEqual(NOTHING_WRONG);
    expect(report.crashes, printed).toEqual([]);
    expect(report.totals["calls in the ledger"], printed).toBeGreaterThan(10);
    // A fault that waits for a certain point or request may find none left in so few runs.
    expect(Object.values(report.faults).filter(Boolean).length, printed).toBeGreaterThanOrEqual(12);
  },
);
