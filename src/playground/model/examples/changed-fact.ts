import { z } from "zod";
import { dollars, type ExampleStep, type ScriptedExample } from "../example.js";
import { report } from "../result.js";

const order = "1043";

const refund: ExampleStep = {
  id: "refund",
  title: `Refund $600 on order ${order}, while the till gives a credit`,
  tools: ["shop_give_credit", "shop_refund"],
  needs: [],
  turn(request) {
    // A turn's facts are all looked up before any call runs, so the card shows the order from before the credit.
    const calls = [
      { tool: "shop_give_credit", args: { order } },
      { tool: "shop_refund", args: { order, amount: 600, _why: "The table came with a cracked leg." } },
    ];
    if (request.turn === 0) return { text: "To set the scene.", calls };
    return report(
      request,
      "The refund",
      z.object({ amount: z.number() }),
      ({ amount }) => `Refunded ${dollars(amount)} on order ${order}.`,
    );
  },
};

export const changedFactExample: ScriptedExample = {
  title: "A fact changes",
  task: `Refund 600 on order ${order} while the till gives a credit`,
  hint: "Someone gives $50 back once the card is drawn. Sign as Omar and Wen: the order is no longer what they saw, so a new card shows before and after.",
  steps: [refund],
  plan: () => ({
    description: `Ask to refund $600 on order ${order}. Before anyone signs, the sample till gives $50 back on it.`,
    reasoning: "Signatures cover the facts on the card, so the first ones should not be enough.",
    steps: [refund],
  }),
};
