// The app's one tool does nothing but tell the benchmark that it was called.
import { defineTool, z } from "../../dist/index.js";
import { PROGRESS_BUDGET } from "../../dist/slack/services.js";

// The budget spares the real Slack. Rows of hundreds of runs would wait an hour for their last minor updates.
if (process.env.BENCH_NO_BUDGET) PROGRESS_BUDGET.perMinute = 1e9;

export const refund = defineTool({
  name: "refund",
  input: z.object({ order: z.string() }),
  run({ order }) {
    process.send({ called: order });
    return "done";
  },
});
