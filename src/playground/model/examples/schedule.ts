import { calling, type ExampleStep, type ScriptedExample } from "../example.js";
import { counted } from "../../page/counted.js";
import { firstLine, outputOf } from "../result.js";

const count: ExampleStep = {
  id: "count",
  title: "Count the damaged orders",
  tools: ["shop_list_orders"],
  needs: [],
  turn({ results: [result] }) {
    if (result === undefined)
      return calling("To count them.", "shop_list_orders", { status: "damaged", format: "csv" });
    const rows = outputOf(result)?.split("\n").slice(1);
    return { text: rows ? `The shop lists ${counted(rows.length, "damaged order")}.` : firstLine(result) };
  },
};

export const scheduleExample: ScriptedExample = {
  title: "Schedule a report",
  task: "Every weekday at 9, count the damaged orders",
  feedback: "Do it every minute instead",
  hint: "Send the feedback to see it fire within a minute. Pause or delete it on its card, or under My schedules in Home.",
  steps: [count],
  plan: (_, revised) => ({
    description: "Count the damaged orders, and report the number.",
    reasoning: "It only reads, so no run will need a signature.",
    steps: [count],
    schedule: { cron: revised ? "* * * * *" : "0 9 * * 1-5", at: null },
  }),
};
