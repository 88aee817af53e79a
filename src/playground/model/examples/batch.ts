import { z } from "zod";
import { counted } from "../../page/counted.js";
import { LOST_PARCELS } from "../../support.js";
import type { Speech } from "../answer.js";
import { calling, dollars, type ExampleStep, type ScriptedExample } from "../example.js";
import { firstLine, outputOf, report, valueOf } from "../result.js";

type Status = "damaged" | "lost";

const orders = z.array(z.object({ id: z.string(), refundable: z.number() }));
const refund = z.object({ amount: z.number() });

function summary(status: Status, ids: string[], results: string[]): Speech {
  const made = results.filter((result) => outputOf(result) !== null);
  const total = made.reduce((sum, result) => sum + (valueOf(result, refund)?.amount ?? 0), 0);
  const missed = new Map<string, string[]>();
  for (const [index, result] of results.entries()) {
    if (outputOf(result) !== null) continue;
    missed.set(firstLine(result), [...(missed.get(firstLine(result)) ?? []), ids[index] ?? "?"]);
  }
  const lines = [...missed].map(([why, some]) => `Not refunded: ${some.join(", ")}. ${why}`);
  const tally = `Refunded ${made.length} of ${counted(ids.length, `${status} order`)}, ${dollars(total)} in all.`;
  return { text: [tally, ...lines].join("\n") };
}

/** The script that refunds every order with this status. `fate` ends the sentence "The order …". */
function refundingAll(status: Status, fate: string): Pick<ScriptedExample, "steps" | "plan"> {
  const noneLeft = `No ${status} order is left to refund. To start over, ask me to “Reset the sample shop”.`;
  const step: ExampleStep = {
    id: "refunds",
    title: `Find the ${status} orders and refund each one`,
    tools: ["shop_list_orders", "shop_refund"],
    needs: [],
    turn(request) {
      if (request.turn === 0) return calling("To find what is owed.", "shop_list_orders", { status });
      const [list = "", ...results] = request.results;
      const owed = (valueOf(list, orders) ?? []).filter(({ refundable }) => refundable > 0);
      if (owed.length === 0) return report(request, `The search for ${status} orders`, orders, () => noneLeft);
      const ids = owed.map(({ id }) => id);
      if (request.turn > 1) return summary(status, ids, results);
      const calls = owed.map(({ id, refundable }) => ({
        tool: "shop_refund",
        args: { order: id, amount: refundable },
      }));
      return { text: `Each order ${fate}.`, calls };
    },
  };
  return {
    steps: [step],
    plan: () => ({
      description: `Refund what is still owed on every order that ${fate}.`,
      reasoning: "I propose all the refunds together, so that they can be reviewed together.",
      steps: [step],
    }),
  };
}

export const batchExample: ScriptedExample = {
  title: "Forty refunds at once",
  task: "Refund every damaged order",
  hint: "Forty calls share one card. Click Review, untick two and approve the rest.",
  ...refundingAll("damaged", "arrived damaged"),
};

export const quorumBatchExample: ScriptedExample = {
  title: "A batch for two approvers",
  task: "Refund every lost order",
  quote: LOST_PARCELS,
  hint: "Three refunds over $500 share one card in #approvals. Click Approve all as Omar, then as Wen.",
  ...refundingAll("lost", "was lost in transit"),
};
