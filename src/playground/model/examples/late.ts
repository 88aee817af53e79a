import { calling, dollars, type ExampleStep, type ScriptedExample } from "../example.js";
import { firstLine, outputOf } from "../result.js";

const FILE = "late-deliveries.csv";

/** As a spreadsheet would save it, with a title above the header. The sample shop has these orders. */
const REPORT = [
  "Sample Freight: late deliveries;;",
  "",
  "order;days_late;shipping",
  ...Array.from({ length: 80 }, (_, at) => `${5001 + at};${1 + ((at * 7) % 10)};${(4.95 + (at % 6) * 2.5).toFixed(2)}`),
].join("\r\n");

const CODE = `for (const { order, days_late, shipping } of files["${FILE}"].rows) {
  if (Number(days_late) >= 3) propose("shop_refund", { order, amount: Number(shipping) }, days_late + " days late");
}`;

const refund: ExampleStep = {
  id: "refunds",
  title: "Refund the shipping of each order that was three or more days late",
  tools: ["run_code", "shop_refund"],
  needs: [],
  turn({ results: [result] }) {
    if (result === undefined) return calling("Code applies the rule to every row.", "run_code", { code: CODE });
    const told = outputOf(result) ?? "";
    const [proposed, paid = "0", sum = "0"] = [/(\d+) calls:/, /(\d+) succeeded/, /adds up to ([\d.]*\d)/].map(
      (pattern) => pattern.exec(told)?.[1],
    );
    if (!proposed) return { text: `Nothing was refunded. ${firstLine(result)}` };
    const total = paid === "1" ? "" : `, ${dollars(Number(sum))} in all`;
    return { text: `Refunded the shipping of ${paid} of ${proposed} late orders${total}.` };
  },
};

export const lateExample: ScriptedExample = {
  title: "Refunds from a spreadsheet",
  task: "Refund the shipping for every delivery in this file that was three or more days late",
  file: { name: FILE, text: REPORT },
  hint: "A script turns 80 rows into 64 refunds. In #approvals, open their file, click Review as Omar and leave out a row, then Approve all as Wen.",
  steps: [refund],
  plan: ({ text }) =>
    text.includes(FILE)
      ? {
          description: `Refund the shipping of the late orders in ${FILE}.`,
          reasoning: "A script reads the file and proposes the refunds, so no row is copied by hand.",
          steps: [refund],
        }
      : null,
};
