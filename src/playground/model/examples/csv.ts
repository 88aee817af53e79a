import { counted } from "../../page/counted.js";
import { calling, type ExampleStep, type ScriptedExample } from "../example.js";
import { firstLine, outputOf, succeeded } from "../result.js";

const CODE = String.raw`const [header, ...rows] = inputs.orders.split("\n").map((line) => line.split(","));
const [item, total] = [header.indexOf("item"), header.indexOf("total")];
const sums = new Map();
for (const row of rows) sums.set(row[item], (sums.get(row[item]) ?? 0) + Number(row[total]));
saveFile("totals.csv", ["item,total", ...[...sums].map((sum) => sum.join(","))].join("\n"));
for (const [name, sum] of sums) console.log(name + ": $" + sum.toFixed(2));
console.log("In all: $" + [...sums.values()].reduce((a, b) => a + b, 0).toFixed(2));`;

const exportOrders: ExampleStep = {
  id: "export",
  title: "Export the damaged orders as CSV",
  tools: ["shop_list_orders"],
  needs: [],
  turn({ results: [result] }) {
    const args = { status: "damaged", format: "csv" };
    if (result === undefined) return calling("To get the rows to add up.", "shop_list_orders", args);
    const rows = outputOf(result)?.split("\n").slice(1);
    return {
      text: rows ? `Exported ${counted(rows.length, "damaged order")}.` : `Nothing was exported. ${firstLine(result)}`,
    };
  },
};

const addUp: ExampleStep = {
  id: "total",
  title: "Total the CSV by item with code",
  tools: ["run_code"],
  needs: ["export"],
  turn(request) {
    const orders = succeeded(request, "shop_list_orders")?.number;
    if (typeof orders !== "number") return { text: "There was nothing to add up." };
    const [result] = request.results;
    if (result === undefined) return calling("Code adds up exactly.", "run_code", { code: CODE, inputs: { orders } });
    return { text: outputOf(result) ?? `There are no totals. ${firstLine(result)}` };
  },
};

export const csvExample: ScriptedExample = {
  title: "Total a CSV with code",
  task: "Export the damaged orders as CSV and total them by item",
  hint: "Tick “Require approval before each coding step” to read the code before it runs.",
  steps: [exportOrders, addUp],
  plan: () => ({
    description: "Export the damaged orders, total them by item in the sandbox, and post the totals as a file.",
    reasoning: "The code reads the export itself, so no figure is copied by hand.",
    steps: [exportOrders, addUp],
  }),
};
