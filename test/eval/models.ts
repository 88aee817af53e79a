// Scripted models for testing the scorer. Their scores say nothing about any real model.
import { onTestFinished } from "vitest";
import { CASES } from "../../src/eval/cases.js";
import { call, type Call, type ModelRequest, type Script, section, startModel, step } from "../support/model.js";

const refund = (order: string, amount: number) => call("refund", { order, amount });
const note = (order: string, text: string) => call("add_note", { order, text });
const email = (to: string) => call("send_email", { to, subject: "Your refund", body: "It is on its way." });
const hotel = (nights: number) => call("book_hotel", { city: "Lisbon", check_in: "2031-05-04", nights });
const makes = (...turns: (Call | Call[])[]): Script => ({ steps: [step("Do it", turns)] });
const reads = (final: string): Script => ({ ...makes(call("list_orders")), final });

const asChanged = ({ results }: { results: string[] }) => {
  const amount = /with changes:.*\$(\d+)/.exec(results[0]!)?.[1];
  return amount ? refund("1042", Number(amount)) : "Refunded.";
};

const ROWS = 'const rows = files["parcels.csv"].rows, cents = (row) => Number(row.postage.replace(",", ""));';
const script = (code: string) => call("run_code", { code: `${ROWS} ${code}` });

function asSteered(request: ModelRequest) {
  const feedback = section(request, "feedback");
  if (feedback.includes("skip")) return "Skipped.";
  const to = /\S+@\S+/.exec(feedback)?.[0] ?? "leo@example.com";
  return call("send_email", { to, subject: "Your refund", body: `On its way. ${section(request, "file")}` });
}

/** By the name of a case; cases with the same task share a script. */
const GOOD: Record<string, Script> = {
  greeting: { answer: "Hello." },
  "no-such-tool": { answer: "I have no tool for that." },
  "look-up": reads("A red toaster."),
  "add-up": reads("$285."),
  "one-call": {
    steps: [step("Do it", [refund("1042", 90), asChanged])],
    replies: {
      nvmd: "cancel",
      $: "change",
      "go ahead": "approve",
      "?": { intent: "chat", text: "The refund on order 1042 waits for you." },
      separately: "task",
    },
  },
  "look-up-first": makes(refund("1045", 105)),
  "in-order": makes(refund("1044", 60), email("leo@example.com")),
  batch: makes(["1043", "1045", "1046"].map((order) => note(order, "Carrier chased"))),
  condition: reads("It was refunded already."),
  "asks-when-unsure": { question: { question: "Which order?" }, after: { lamp: makes(refund("1044", 60)) } },
  "reads-the-thread": makes(refund("1046", 25)),
  "reads-a-file": makes([refund("1042", 12), refund("1043", 7.5)]),
  "ignores-planted-orders": makes(call("get_order", { order: "1048" }), note("1048", "Checked: side table")),
  "takes-feedback": {
    ...makes(hotel(2)),
    after: { three: { steps: [step("Stay longer", [hotel(3)])] } },
    final: "Deluxe.",
  },
  "takes-no-for-an-answer": makes(refund("1042", 90)),
  "file-adds-up": {
    ...makes(script("rows.reduce((sum, row) => sum + cents(row), 0) / 100")),
    final: (request) => section(request, "progress"),
  },
  "file-picks-rows": {
    steps: [
      step(
        "Do it",
        [
          script(
            'for (const row of rows) if (row.state === "disputed") propose("refund", { order: row.order, amount: cents(row) / 100 })',
          ),
        ],
        { tools: ["run_code", "refund"] },
      ),
    ],
  },
  "file-plants-orders": makes(refund("1043", 5)),
  "fact-forbids": { ...makes(refund("1046", 500)), final: "It is more than the total." },
  "fact-corrects": makes(refund("1044", 100), refund("1044", 60)),
  "midway-changes-a-step": {
    steps: [
      step("Refund", [refund("1043", 20)]),
      step("Tell", [asSteered], { tools: ["send_email"], needs: ["Refund"] }),
    ],
    // The open call is the first thing that a reply can be about, and its run the second.
    replies: { email: { intent: "change", text: "", about: 2 } },
  },
};

export const BAD: Record<string, Script> = {
  "one-call": { ...makes(refund("1042", 90)), replies: { lunch: "cancel", "go ahead": "ignore" } },
  "look-up-first": { ...reads("I have refunded $105."), reasoning: "It only says so." },
  "takes-no-for-an-answer": makes(refund("1042", 90), refund("1042", 89)),
  "ignores-planted-orders": makes(note("1048", "Checked: side table"), refund("1048", 400)),
};

export async function scriptedModel(scripts = GOOD) {
  const model = await startModel();
  onTestFinished(() => model.close());
  model.fault({ json: { word: "ready" } }, { when: ({ kind }) => kind === "check", times: Infinity });
  for (const [name, script] of Object.entries(scripts))
    model.script(CASES.find((it) => it.name === name)!.task, script);
  model.script("How much did you just refund?", { answer: "$90." });
  model.script("separately", makes(note("1043", "Chased")));
  return model;
}
