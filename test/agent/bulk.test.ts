// Scripts that propose calls, and the cards, files and receipts of big batches.
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { InDoubt } from "../../src/index.js";
import { progress } from "../support/model.js";
import { buttonsOf, call, shows, startTeam, step, textOf, type Team } from "../support/team.js";
import { isA, low, statuses } from "./stories.js";

const script = (code: string, inputs?: object) => call("run_code", { code, inputs });
/** Orders and so on, for 1.10, 2.10 and so on. */
const refunds = (count: number, more = "") =>
  script(
    `for (let n = 1; n <= ${count}; n++) propose("refund", { order: "A-" + n, amount: n + 0.1 }, "Late " + n); ${more}`,
  );
const pay = (...turns: Parameters<typeof step>[1] & {}) => [step("Pay", turns, { tools: ["run_code", "refund"] })];
const HIGH = { rules: [{ tool: "refund", tier: "high" }] };

/** The rows of the newest file with such a name among these messages. */
function csvIn(team: Team, messages: ReturnType<Team["cards"]>, name: RegExp): Record<string, string>[] {
  const file = messages.flatMap(({ files }) => files).findLast((each) => name.test(each.name));
  return file ? parse(team.playground.files.content(file.id), { bom: true, columns: true }) : [];
}

test("a big batch is a summary beside a file, a signer leaves out rows, and the receipt has the true sum", async () => {
  const facts = { order: { for: ["refund"], tool: "get_order", args: { order: "args.order" }, show: ["customer"] } };
  const team = await startTeam({ config: { ...HIGH, facts } });
  team.shop.set("get_order", ({ order }) => ({ customer: `=Buyer of ${order}` }));
  team.shop.set("refund", ({ order }) => (order === "A-7" ? Promise.reject(new Error("Card expired")) : `R${order}`));
  const again = 'propose("refund", { order: "A-1", amount: 1.1 })';
  const run = await team.runs("Refund them", { steps: pay(refunds(60, again)), final: "I paid 5." });

  const card = await team.teamCard("Approve all");
  expect(textOf(card)).toMatch(/61 calls · amount adds up to 1,837.1\n[^]*Repeat.*\(row 62\)[^]*61\. amount: 60.1/);
  await team.idle();
  const listed = csvIn(team, team.cards("#approvals"), /calls/);
  expect(listed).toHaveLength(61);
  expect(listed[1]).toMatchObject({
    row: "3",
    order: "A-2",
    amount: "2.1",
    "Order customer": "'=Buyer of A-2",
    why: "Late 2",
  });
  for (const where of [run.cards(), team.priya.dms()]) expect(csvIn(team, where, /calls/)).toEqual(listed);

  await team.omar.click(card, "Review");
  const leaveOut = (rows: string) => team.omar.submit("Approve", { "Rows to leave out": rows });
  expect(await leaveOut("1")).toEqual({ "Rows to leave out": expect.stringContaining("from 2 to 62") });
  await leaveOut("3-4, 62");
  expect(textOf(await team.omar.modal())).toMatch(/Nothing is signed yet.*\n3\. .*"A-2"\n4\. .*"A-3"\n62\. /);
  expect(await team.sql("select * from votes")).toEqual([]);
  await team.omar.submit("Approve", { "Reason, if you leave any out": "Paid already" });
  await team.wen.click(await team.teamCard("Approve all", "58 calls", "any more: rows 3-4, 62"), "Approve all");

  const closing = textOf(await run.finished("I paid 5."));
  expect(closing).toMatch(/57 × refund · done · signed by Omar, Wen\n.*amount adds up to 1,823.7\n.*receipt\.csv/);
  expect(team.shop.changes()).toHaveLength(58);
  const told = await run.result("Pay");
  expect(told).toMatch(/61 calls: 57 succeeded, 3 rejected, 1 failed\.\n.*1,823.7[^]*Paid already[^]*Card expired/);
  expect(told!.length).toBeLessThan(1000);
  expect(progress(await run.script.until(isA("review")))[0]!.calls).toHaveLength(1);
  const receipt = csvIn(team, run.cards(), /receipt/);
  expect(receipt).toHaveLength(62);
  expect([receipt[1], receipt[2], receipt[7]]).toMatchObject([
    { order: "A-1", outcome: "succeeded", result: "RA-1", signed_by: "Omar, Wen" },
    { order: "A-2", outcome: "rejected", result: "Paid already", ended_by: "Omar" },
    { order: "A-7", outcome: "failed", result: "Card expired" },
  ]);
});

test("without its file a big batch cannot be approved from the summary, and is signed page by page", async () => {
  const team = await startTeam({ config: HIGH });
  team.playground.fail("files.getUploadURLExternal", { error: "missing_scope" }, { times: Infinity });
  await team.runs("Refund them", pay(refunds(51)));
  const card = await team.teamCard("Review");
  expect(buttonsOf(card)).not.toContain("Approve all");
  await team.omar.click(card, "Review");
  expect(team.omar.ticked(await team.omar.modal("Approve"))).toHaveLength(51);
});

test("calls that need different people get a card each, and totals count the batch's earlier calls", async () => {
  const rules = [
    { tool: "refund", when: "totals.run.amount > 11", tier: "high" },
    { tool: "refund", when: "args.amount > 9", tier: "forbidden" },
  ];
  const team = await startTeam({ config: { rules } });
  const run = await team.runs("Refund them", pay(refunds(80)));
  await team.teamCard("Approve all", "4 calls · amount adds up to 26.4");
  await run.card("Approve all", "4 calls · amount adds up to 10.4");
  await team.idle();
  expect(run.cards().filter((card) => shows(card, /not allowed/i))).toHaveLength(1);
});

test.each([
  [
    "does not fit its tool",
    'propose("refund", { order: "B", amount: "tbc" })',
    /Call 4 of 4, refund .*"tbc".*must be a number/,
  ],
  [
    "is not its step's",
    'propose("add_note", { order: "B", text: "x" })',
    /Call 4 of 4, add_note.*does not give this step/,
  ],
  ["is another script", 'propose("run_code", { code: "1" })', /cannot propose another script/],
  ["is past the run's limit", 'for (const order of "BC") propose("refund", { order, amount: 1 })', /limit of 5 calls/],
])("if one of a script's calls %s, none is submitted, and the script fails with the reason", async (_, misfit, why) => {
  const team = await startTeam({ config: { ...low("refund", "add_note").config, limits: { actions: 5 } } });
  const others = step("Note", [], { tools: ["add_note"] });
  const run = await team.runs("Refund them", [...pay(refunds(3, misfit)), others]);
  expect(await run.result("Pay")).toMatch(
    new RegExp(`^Failed: None of the script's calls was submitted.*${why.source}`),
  );
  await run.finished("1 call did not succeed");
  expect(team.shop.changes()).toEqual([]);
});

test("scripts have a limit of their own, their calls are independent, and a later script reads every result", async () => {
  const team = await startTeam(low("refund"));
  team.shop.set("get_order", ({ order }) => (order === "0" ? Promise.reject(new Error("Gone")) : { total: 2 }));
  const lookUp = script(
    'for (let n = 0; n < 210; n++) propose("get_order", { order: "" + n }); propose("refund", { order: "1", amount: 1 })',
  );
  const add =
    "JSON.parse(inputs.all).slice(0, -1).reduce((sum, { status, result }) => sum + (status === 'succeeded' ? JSON.parse(result).total : 0), 0)";
  const run = await team.runs("Add up", pay(lookUp, script(add, { all: 1 })));

  expect(await run.result("Pay", 1)).toBe("Result 213:\n418");
  expect(team.shop.changes()).toHaveLength(1);
  expect(textOf(await run.finished())).not.toContain("wrong or incomplete");
  const guess = await team.runs("Guess", pay(script('for (const order of "12345") propose("get_order", { order })')));
  await guess.shows("wrong or incomplete", "get_order");
});

test("feedback that comes while a script runs keeps its calls from being submitted", async () => {
  const team = await startTeam(low("refund"));
  const run = team.asks(team.ines, "Refund them", { steps: pay(refunds(3)), replies: { half: "change" } });
  await team.ines.tick(await run.plan(), "Require approval before each coding step");
  await run.approvePlan();
  const card = await run.card("Approve", "run_code");
  run.script.fault({ json: { intent: "change", text: "", about: 2 } }, { when: isA("reply") });
  team.ines.reply(run.mention, "only half");
  await team.ines.privateNote("follow that from here on");
  await team.ines.click(card, "Approve");

  expect(await run.result("Pay")).toContain("new feedback");
  expect(team.shop.changes()).toEqual([]);
});

test("progress is one line that counts, and Cancel stops what has not started", async () => {
  const team = await startTeam(low("refund"));
  let release!: (result: string) => void;
  const held = new Promise<string>((resolve) => (release = resolve));
  team.shop.set("refund", ({ amount }) => (Number(amount) < 21 ? "Done" : held));
  const run = await team.runs("Refund them", pay(refunds(100)));

  await team.ines.click(await run.card("Cancel Run", "Pay · 20 of 100 calls done"), "Cancel Run");
  const started = team.shop.changes().length;
  release("Done");
  await run.shows(
    "Task cancelled",
    `${started} × refund · done`,
    `${100 - started} × refund · withdrawn`,
    "receipt.csv",
  );
  await team.idle();
  expect([started < 100, team.shop.changes().length]).toEqual([true, started]);
  expect(csvIn(team, run.cards(), /receipt/)).toHaveLength(101);
});

test("calls in doubt share one card, which settles only those that it showed", async () => {
  const team = await startTeam(low("refund"));
  team.shop.set("refund", ({ amount }) =>
    Number(amount) > 8 ? Promise.reject(new InDoubt("The line broke")) : "Done",
  );
  const run = await team.runs("Refund them", pay(refunds(12)));
  const card = await run.card("One by one", "5 calls to refund");
  expect(run.cards().filter((each) => shows(each, "Outcome unknown"))).toHaveLength(1);

  await team.sam.click(card, "They all went through");
  await team.ines.click(card, "One by one");
  await team.ines.submit("Save", { 'refund amount: 8.1, order: "A-8"': "It did not happen" });
  await team.ines.click(card, "They all went through");
  await team.ines.privateNote("no longer the calls that are in doubt");
  expect((await statuses(team, "actions")).slice(8)).toEqual(["failed", "unknown", "unknown", "unknown", "unknown"]);

  await team.ines.click(await run.card("They all went through", "4 calls to refund"), "They all went through");
  expect(await run.result("Pay")).toContain("11 succeeded, 1 failed");
  await team.updated(card, "Settled");
});
