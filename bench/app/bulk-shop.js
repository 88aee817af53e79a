// Instant tools for refunds in bulk, with a lookup for their facts.
import { defineTool, z } from "../../dist/index.js";

export const getOrder = defineTool({
  name: "get_order",
  input: z.object({ order: z.string() }),
  readOnly: true,
  run: ({ order }) => ({ customer: `Buyer of ${order}`, total: 1000 }),
});

export const refund = defineTool({
  name: "refund",
  input: z.object({ order: z.string(), amount: z.number().positive() }),
  run({ order }) {
    process.send({ called: order });
    return { refund: `R-${order}` };
  },
});
