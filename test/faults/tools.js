// Sample tools for the built program. Their ledger is a file outside our database, so it is the truth about what ran.
import { appendFileSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { defineTool, z } from "countersign";

const inData = (name) => join(process.env.COUNTERSIGN_DATA, name);

/** The shop's own record: a byte for each refund of an order, whoever made it. */
const refundsOf = (order) => inData(`refunds/${encodeURIComponent(order)}`);
const timesRefunded = (order) => statSync(refundsOf(order), { throwIfNoEntry: false })?.size ?? 0;

function tool(name, shape, { result = () => `Confirmed: ${name}`, ...more } = {}) {
  return defineTool({
    name,
    input: z.object({ order: z.string(), ...shape }),
    async run(args, { idempotencyKey: key }) {
      const entry = { tool: name, args, key, at: Date.now(), times: timesRefunded(args.order) };
      appendFileSync(inData("ledger"), `${JSON.stringify(entry)}\n`);
      if (name === "refund") appendFileSync(refundsOf(args.order), ".");
      // As over a network, the effect comes before the answer.
      do await delay(20);
      while (existsSync(inData("hold")));
      return result(args);
    },
    ...more,
  });
}

/** A fact. It is in no ledger. */
const refunds = defineTool({
  name: "count_refunds",
  input: z.object({ order: z.string() }),
  readOnly: true,
  run({ order }) {
    if (existsSync(inData("closed"))) throw new Error("The shop does not answer.");
    return { times: timesRefunded(order) };
  },
});

export default [
  refunds,
  tool("get_order", {}, { readOnly: true }),
  tool("get_dump", { size: z.number() }, { readOnly: true, result: ({ size }) => "0123456789".repeat(size / 10) }),
  tool("refund", { amount: z.number() }),
  tool("add_note", { text: z.unknown() }),
  tool("credit", { row: z.number() }),
  tool("restart", { host: z.number() }),
];
