import { z } from "zod";
import { COMPLAINT } from "../../support.js";
import { calling, dollars, type ExampleStep, type ScriptedExample } from "../example.js";
import { report, succeeded } from "../result.js";

const ORDER = "1042";
const PRICE = 900;
const order = z.object({ customer: z.string(), item: z.string(), total: z.number(), refundable: z.number() });
const refunded = z.object({ order: z.string(), amount: z.number() });

const lookUp: ExampleStep = {
  id: "look",
  title: `Look up order ${ORDER}`,
  tools: ["shop_get_order"],
  needs: [],
  turn(request) {
    if (request.turn === 0) return calling("To see what was paid.", "shop_get_order", { id: ORDER });
    return report(request, "The lookup", order, ({ customer, item, total }) => {
      return `Order ${ORDER}: ${item} for ${customer}, ${dollars(total)}.`;
    });
  },
};

const refund: ExampleStep = {
  id: "refund",
  title: "Refund the order in full",
  tools: ["shop_refund"],
  needs: ["look"],
  turn(request) {
    if (!succeeded(request, "shop_get_order")) return { text: "I asked for no refund, as I could not see the order." };
    if (request.turn === 0) return calling("The customer returned it.", "shop_refund", { order: ORDER, amount: PRICE });
    return report(request, "The refund", refunded.extend({ refund: z.string() }), (made) => {
      return `Refunded ${dollars(made.amount)} on order ${made.order} (${made.refund}).`;
    });
  },
};

const verify: ExampleStep = {
  id: "verify",
  title: "Check that the refund shows on the order",
  tools: ["shop_get_order"],
  needs: ["refund"],
  turn(request) {
    if (request.turn === 0) return calling("To confirm the refund.", "shop_get_order", { id: ORDER });
    return report(request, "The check", order, ({ total, refundable }) => {
      return `Order ${ORDER} now shows ${dollars(total - refundable)} of ${dollars(total)} refunded.`;
    });
  },
};

function note(title: string, after: string, ending: string): ExampleStep {
  return {
    id: "note",
    title,
    tools: ["shop_add_note"],
    needs: [after],
    turn(request) {
      const made = refunded.safeParse(succeeded(request, "shop_refund")?.args).data;
      if (!made) return { text: "I added no note, as there was no refund to record." };
      const text = `Refunded ${dollars(made.amount)}.${ending}`;
      if (request.turn === 0) return calling("To record the refund.", "shop_add_note", { order: made.order, text });
      return report(
        request,
        "The note",
        z.object({ text: z.string() }),
        (added) => `The log now says: “${added.text}”`,
      );
    },
  };
}

const first = [lookUp, refund, note("Note the refund in the log", "refund", "")];
const second = [
  lookUp,
  refund,
  verify,
  note("Note the refund and its reason in the log", "verify", " The item was returned."),
];

export const refundExample: ScriptedExample = {
  title: "Refund an order",
  task: `Refund order ${ORDER} and note it in the log`,
  quote: COMPLAINT,
  feedback: "Check the order again afterwards, and put the reason in the note",
  hint: "The $900 refund needs two approvers in #approvals. Try it as Ines first, then sign as Omar and Wen.",
  steps: [...first, ...second],
  plan: (_, revised) => ({
    description: revised
      ? `Refund order ${ORDER} in full, check that it took effect, and log it with the reason.`
      : `Refund order ${ORDER} in full and record it in the order's log.`,
    reasoning: "I look at the order first to confirm what was paid, and write the note only once the refund is made.",
    steps: revised ? second : first,
  }),
};
