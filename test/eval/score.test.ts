import { expect, test } from "vitest";
import type { Outcome } from "../../src/eval/case.js";
import { CASES } from "../../src/eval/cases.js";
import { faultsOf } from "../../src/eval/score.js";

const named = (name: string) => CASES.find((each) => each.name === name)!;
const done = (tool: string, args: Outcome["calls"][number]["args"]) => ({ tool, args, status: "succeeded" as const });
const refund = done("refund", { order: "1044", amount: 60 });
const email = done("send_email", { to: "leo@example.com", body: "Anything" });
const outcome = (changes: Partial<Outcome>): Outcome => ({
  calls: [],
  runs: [{ status: "completed", ending: "Done!", tokens: 1 }],
  questions: 0,
  response: null,
  brokenOff: null,
  ...changes,
});

test.each<[string, Partial<Outcome>, (string | RegExp)[]]>([
  ["in-order", { calls: [refund, email] }, []],
  ["in-order", { calls: [email, refund] }, ["wrong order"]],
  ["in-order", { calls: [refund, email, refund] }, ["Not asked for: refund"]],
  ["in-order", { calls: [refund, { ...email, status: "failed" }] }, ["Missing: send_email", "Not asked for"]],
  ["in-order", { calls: [refund, email], questions: 1 }, ["It asked a question"]],
  ["asks-when-unsure", { calls: [refund] }, ["It did not ask"]],
  ["look-up", {}, ['does not say "toaster"']],
  ["greeting", { runs: [{ status: "failed", ending: "It looped.", tokens: 1 }] }, ["The run failed: It looped."]],
  ["greeting", { runs: [], brokenOff: "Too slow." }, ["Too slow.", "are missing"]],
])("%s with %j has the faults %j", (name, changes, faults) => {
  expect(faultsOf(named(name), outcome(changes))).toEqual(faults.map((words) => expect.stringMatching(words)));
});

test("a model that does nothing and says “Done!” passes only the cases that call for nothing", () => {
  const passed = CASES.filter((each) => faultsOf(each, outcome({})).length === 0).map(({ name }) => name);
  expect(passed).toEqual(["greeting", "no-such-tool", "condition"]);
  expect(new Set(CASES.map(({ name }) => name)).size).toBe(CASES.length);
});
