import { expect, test } from "vitest";
import { section } from "../support/model.js";
import { ask, call, startTeam, step } from "../support/team.js";
import { isA, lookUp, low, NOTE, payBack, REFUND, statuses, writeNote } from "./stories.js";

test("the reader can never approve, and its idea of an answer does not take a call back", async () => {
  const team = await startTeam();
  const replies = { "sounds fine": "approve", "blue one": { intent: "answer", text: "", about: 1 } } as const;
  const run = await team.runs("Refund it", { steps: [payBack], replies });
  await team.idle();

  team.ines.reply(run.mention, "sounds fine to me");
  team.ines.reply(run.mention, "the blue one");
  await team.idle();
  expect(await statuses(team, "actions")).toEqual(["pending"]);
  await team.ines.privateNote("I need the click");
  await team.ines.privateNote("No question of mine is open");
});

test("“make it half” has the call proposed anew, and “nvmd” cancels", async () => {
  const team = await startTeam();
  const turns = [call("refund", REFUND), call("refund", { ...REFUND, amount: 45 })];
  const run = await team.runs("Refund it", {
    steps: [step("Pay back", turns)],
    replies: { half: { intent: "change", text: "Double it" }, nvmd: "cancel" },
  });
  await run.card("Approve", "90");

  team.ines.reply(run.mention, "make it half");
  expect(await run.result("Pay back")).toMatch(/proposed again with changes: make it half$/);
  await run.card("Approve", "45");
  team.ines.reply(run.mention, "nvmd");
  await run.shows("Task cancelled by user. No changes were made.");
  expect(await statuses(team, "actions")).toEqual(["withdrawn", "withdrawn"]);
});

test("typed words revise a plan, answer a question and reject a call with a reason", async () => {
  const team = await startTeam();
  const careful = step("Ask, then pay", [ask({ question: "Shall I pay it all?" }), call("refund", REFUND)]);
  const run = team.asks(team.ines, "Refund it", {
    steps: [payBack],
    after: { "ask me": { steps: [careful] } },
    replies: { "ask me": "change", sure: "approve", wrong: "reject" },
  });

  await run.plan();
  team.ines.reply(run.mention, "ask me first");
  await run.approvePlan("version 2");
  await run.card("Answer");
  team.ines.reply(run.mention, "sure, go ahead");
  await run.card("Approve", "refund");
  team.ines.reply(run.mention, "that is the wrong order");

  await run.finished();
  expect(await run.result(careful.title, 0)).toBe("Answer: sure, go ahead");
  expect(await run.result(careful.title, 1)).toContain("that is the wrong order");
  expect(team.shop.changes()).toEqual([]);
});

test("people talking to each other are left alone, and others' words are not kept", async () => {
  const team = await startTeam();
  const run = await team.runs("Refund it", [payBack]);
  await team.idle();
  const before = run.cards().length;

  team.omar.reply(run.mention, "lunch at one?");
  team.ines.reply(run.mention, "@Omar see you there");
  await team.idle();

  expect(run.script.requests.filter(isA("reply")).map((it) => section(it, "reply"))).toEqual([
    "@Omar (U0OMAR) see you there",
  ]);
  expect([run.cards().length, team.ines.privateNotes(), team.omar.privateNotes()]).toEqual([before, [], []]);
  expect(await team.sql("select text from messages where text <> ''")).toEqual([]);
});

test("while the team signs, other steps go on, the requester chats and starts another task, and the outcome arrives", async () => {
  const rules = [{ tool: "refund", tier: "high" }, ...low("add_note").config.rules];
  const team = await startTeam({ config: { rules } });
  const run = await team.runs("Refund and note it", {
    steps: [payBack, writeNote],
    replies: { "waiting for": { intent: "chat", text: "For one more approver." }, "Also look": "task" },
  });
  await team.omar.click(await team.teamCard(), "Approve");
  await team.idle();
  expect(team.shop.changes()).toEqual([["add_note", NOTE]]);

  team.ines.reply(run.mention, "what are we waiting for?");
  await run.shows("For one more approver.");
  expect(section(await run.script.until(isA("reply")), "requests")).toContain('"signedBy":["Omar"]');

  const other = team.asks(team.ines, "Also look it up", { steps: [lookUp], final: "A mug." }, { thread: run.mention });
  await other.approvePlan("Look it up");
  await other.finished("A mug.");

  await team.wen.click(await team.teamCard(), "Approve");
  await run.finished();
  expect(await run.result("Pay back")).toContain("Confirmed: refund");
});

test("a follow-up knows what the finished run did; someone else's gets no results from it", async () => {
  const team = await startTeam(low("refund"));
  team.shop.set("refund", () => "Paid to the card ending 4242");
  const run = await team.runs("Refund it", [payBack]);
  await run.finished();

  const knownTo = async (person: typeof team.ines, task: string) => {
    const next = team.asks(person, task, { answer: "It was 90." }, { thread: run.mention });
    return section(await next.script.until(isA("plan")), "earlier_runs");
  };
  expect(await knownTo(team.ines, "How much was that?")).toMatch(/"amount":90.*succeeded.*\nResult 1: .*4242/);
  const sams = await knownTo(team.sam, "Which card was that?");
  expect(sams).toMatch(/"amount":90.*succeeded/);
  expect(sams).not.toContain("4242");
});
