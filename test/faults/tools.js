// Sample tools for the built program. Their ledger is a file outside our database, so it is the truth about what ran.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { defineTool, z } from "countersign";

const inData = (name) => join(process.env.COUNTERSIGN_DATA, name);

function tool(name, shape, { result = () => `Confirmed: ${name}`, ...more } = {}) {
  return defineTool({
    name,
    input: z.object({ order: z.string(), ...shape }),
    async run(args, { idempotencyKey: key }) {
      appendFileSync(inData("ledger"), `${JSON.stringify({ tool: name, args, key, at: Date.now() })}\n`);
      // As over a network, the effect comes before the answer.
      do await delay(20);
      while (existsSync(inData("hold")));
      return result(args);
    },
    ...more,
  });
}

/** A fact: how often an order has been refunded, by the ledger. It is in no ledger itself. */
const refunds = defineTool({
  name: "count_refunds",
  input: z.object({ order: z.string() }),
  readOnly: true,
  run({ order }) {
    const entries = readFileSync(inData("ledger"), "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
    return { times: entries.filter(({ tool: name, args }) => name === "refund" && args.order === order).length };
  },
});

export default [
  refunds,
  tool("get_order", {}, { readOnly: true }),
  tool("get_dump", { size: z.number() }, { readOnly: true, result: ({ size }) => "0123456789".repeat(size / 10) }),
  tool("refund", { amount: z.number() }),
  tool("add_note", { text: z.unknown() }),
];
