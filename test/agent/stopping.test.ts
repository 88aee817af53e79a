// Stop words, and calls that wait for the requester's words.
import { expect, test } from "vitest";
import { buttonsOf, call, endOfWork, shows, startTeam, step, type Team } from "../support/team.js";
import { isA, low, payBack, REFUND, sendEmail, statuses, writeNote } from "./stories.js";

const HIGH = { config: { rules: [{ tool: "refund", tier: "high" }] } };
const CANCELLED = "Task cancelled by user. No changes were made.";

async function halfSigned(replies = {}) {
  const team = await startTeam(HIGH);
  const run = await team.runs("Refund it", { steps: [payBack], replies });
  const card = await team.teamCard();
  await team.omar.click(card, "Approve");
  return { team, run, card };
}

const inDm = (team: Team, task: string, steps = [payBack], replies = {}) =>
  team.asks(team.ines, task, { steps, replies }, { channel: team.ines.dmChannel });

test("a stop word at one signature cancels with no model, even behind a reply that is still being read", async () => {
  const { team, run, card } = await halfSigned();
  const reading = run.script.hold(isA("reply"));
  team.ines.reply(run.mention, "hmm, one moment");
  await reading.reached;

  team.ines.reply(run.mention, "Never mind!!");
  await run.shows(CANCELLED);
  await team.wen.click(card, "Approve");
  reading.release();
  await team.idle();
  expect(team.shop.changes()).toEqual([]);
  expect(run.script.requests.filter(isA("reply"))).toHaveLength(1);
});

test("a stop word under the team's card cancels too, but only from the requester", async () => {
  const { team, run, card } = await halfSigned();
  team.wen.reply(card, "stop");
  await team.wen.privateNote("Nothing of yours is running here");
  team.ines.reply(card, "stop");
  await run.shows(CANCELLED);
});

test("a stop word cancels every run of its author in the thread, however many cards are open", async () => {
  const team = await startTeam();
  const run = await team.runs("Refund it", { steps: [payBack, writeNote], replies: { "Tell them": "task" } });
  await team.asks(team.ines, "Tell them", [sendEmail], { thread: run.mention }).plan("Tell the customer");
  team.ines.reply(run.mention, "cancel");
  await team.idle();
  expect(await statuses(team, "runs")).toEqual(["cancelled", "cancelled"]);
});

test("a stop word that comes before the task has a run takes the task back", async () => {
  const team = await startTeam();
  const slow = team.playground.fail("users.info", "hang", { when: ({ user }) => user === team.ines.id });
  const run = team.asks(team.ines, "Refund it", [payBack]);
  await team.delivered();
  team.ines.reply(run.mention, "nvm");
  await team.ines.privateNote("had not started");
  slow.clear();
  await team.idle();
  expect(await statuses(team, "runs")).toEqual([]);
});

test("the last vote starts nothing while a message is unread, and the call goes on once it is read", async () => {
  const { team, run, card } = await halfSigned();
  const reading = run.script.hold(isA("reply"));
  team.ines.reply(run.mention, "@Omar thanks for the quick look");
  await reading.reached;
  await team.wen.click(card, "Approve");
  await expect.poll(() => team.sql("select 1 from work where kind in ('step', 'batch')")).toEqual([]);
  expect(await statuses(team, "actions")).toEqual(["approved"]);

  reading.release();
  await run.finished();
  expect(team.shop.changes()).toEqual([["refund", REFUND]]);
});

test.each([
  ["is away", { status: 503, error: { message: "Overloaded" } }],
  ["refuses the key", { status: 401, error: { message: "Incorrect API key" } }],
])("when the model %s, the thread says why calls wait, and only the requester's Go on lets them", async (_, fault) => {
  const { team, run, card } = await halfSigned();
  run.script.fault(fault as never, { when: isA("reply"), times: Infinity });
  team.ines.reply(run.mention, "hang on a second");
  const held = await run.card("Go on", "not been able to read your message");
  await team.wen.click(card, "Approve");
  await team.omar.click(held, "Go on");
  await team.omar.privateNote("Only the person who wrote");
  expect(await statuses(team, "actions")).toEqual(["approved"]);

  await team.ines.click(held, "Go on");
  await run.finished();
  await team.idle();
  expect(run.cards().flatMap(buttonsOf)).not.toContain("Go on");
  expect(await team.events("hold.lifted")).toMatchObject([{ actor: team.ines.id }]);
});

test("in a DM's main box, a stop word with two runs asks which and holds both until one is cancelled", async () => {
  const team = await startTeam(HIGH);
  const refund = inDm(team, "Refund it", [payBack], { "Tell them": "task" });
  await refund.approvePlan();
  const card = await team.teamCard();
  const email = inDm(team, "Tell them", [sendEmail]);
  await email.plan();

  team.ines.dm("stop");
  const which = await team.card(team.ines.dmChannel, "Which task should I stop", "Tell them");
  await team.omar.click(card, "Approve");
  await team.wen.click(card, "Approve");
  await team.idle();
  expect(team.shop.changes()).toEqual([]);

  await team.ines.click(which, "Cancel Run");
  await refund.finished();
  await team.idle();
  expect(await statuses(team, "runs")).toEqual(["completed", "cancelled"]);
  expect(team.ines.dms().some((each) => shows(each, "Which task should I stop"))).toBe(false);
});

test("“both” answers that question", async () => {
  const team = await startTeam();
  await inDm(team, "Refund it", [payBack], { "Tell them": "task" }).plan();
  await inDm(team, "Tell them", [sendEmail]).plan();
  team.ines.dm("nvmd");
  await team.card(team.ines.dmChannel, "Which task should I stop");
  team.ines.dm("both");
  await team.idle();
  expect(await statuses(team, "runs")).toEqual(["cancelled", "cancelled"]);
});

test("a reader that has lost its lease does not act", async () => {
  const { team, run } = await halfSigned({ "forget it": "cancel" });
  const reading = run.script.hold(isA("reply"));
  team.ines.reply(run.mention, "forget it");
  await reading.reached;
  await team.sql("update work set lease = gen_random_uuid(), sweep_at = now() + '1 h' where kind = 'thread'");
  const ended = endOfWork("thread");
  reading.release();
  await ended;
  expect(await statuses(team, "runs")).toEqual(["running"]);
});

test("feedback during a turn has the turn taken again, so a call chosen without it never runs", async () => {
  const team = await startTeam(low("refund"));
  const pay = step(
    "Pay back",
    [({ text }) => call("refund", { ...REFUND, amount: text.includes("only half") ? 45 : 90 })],
    { tools: ["refund"] },
  );
  const run = team.asks(team.ines, "Refund it", { steps: [pay], replies: { half: "change" } });
  const turn = run.script.hold(isA("step"));
  await run.approvePlan();
  await turn.reached;
  team.ines.reply(run.mention, "only half");
  await team.ines.privateNote("follow that from here on");
  turn.release();
  await run.finished();
  expect(team.shop.changes()).toEqual([["refund", { ...REFUND, amount: 45 }]]);
});
