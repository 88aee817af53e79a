import { readFileSync } from "node:fs";
import { Client } from "pg";
import { expect, test } from "vitest";
import { defineSource, defineTool, z } from "../../src/index.js";
import { SCOPES } from "../../src/slack/manifest.js";
import { buttonsOf, call, endOfWork, shows, startTeam, step, until } from "../support/team.js";

const payBack = [step("Pay back", [call("refund", { order: "1042", amount: 900 })])];
const HIGH = { rules: [{ tool: "refund", tier: "high" }] };

test("a mention that is delivered again, or edited, starts one run", async () => {
  const team = await startTeam();
  team.playground.delivery.copies = 3;
  const run = team.asks(team.ines, "Refund it", payBack);
  await run.plan();
  team.ines.edit(run.mention, "@Countersign Refund it now");
  await team.idle();

  expect(await team.sql("select task from runs")).toEqual([{ task: "Refund it now" }]);
  expect(run.cards().filter((card) => shows(card, "Approve & Run"))).toHaveLength(1);
});

test("an event that cannot be stored is not acknowledged, so Slack sends it again", async () => {
  const team = await startTeam({ transport: "http", playground: { retryDelaysMs: [1000, 1000, 5000] } });
  await team.sql("alter table messages add constraint refuse check (false) not valid");
  const run = team.asks(team.ines, "Refund it", payBack);
  await until(() => team.logs.filter((line) => line.includes("not acknowledged")).length >= 2, "both copies to fail");

  await team.sql("alter table messages drop constraint refuse");
  await run.plan();
});

test("a post whose answer was lost is found, not made again", async () => {
  const team = await startTeam({ config: HIGH });
  const run = team.asks(team.ines, "Refund it", payBack);
  const plan = await run.plan();
  await team.idle();
  const isTo = (channel: RegExp) => ({
    when: (args: Record<string, unknown>) => channel.test(String(args.channel)),
    times: 1,
  });
  for (const channel of [/approvals/i, /GENERAL/, /OMAR/])
    team.playground.fail("chat.postMessage", "drop-reply", isTo(channel));

  await team.ines.click(plan, "Approve & Run");
  await team.card(team.priya.dmChannel, "needs your approval");
  await until(async () => (await team.sql("select 1 from work where kind = 'show'")).length === 0, "delivery");
  expect(team.playground.calls.filter(({ outcome }) => outcome.includes("drop"))).toHaveLength(3);
  expect([team.cards("#approvals").length, run.cards().length, team.omar.dms().length]).toEqual([1, 2, 1]);
});

test("a 429 in one channel delays only that channel, and holds no worker", async () => {
  const team = await startTeam({ config: HIGH });
  team.playground.fail("chat.postMessage", 429, {
    when: (args) => /approvals/i.test(String(args.channel)),
    retryAfter: 600,
    times: Infinity,
  });
  const run = await team.runs("Refund it", payBack);

  await run.shows("Waiting for approval");
  await team.asks(team.sam, "Something else", payBack).plan();
  await team.idle();
  expect(
    await team.sql("select 1 from work where kind = 'show' and due_at > now() + interval '9 minutes'"),
  ).toHaveLength(1);
  expect(team.playground.calls.filter(({ outcome }) => outcome !== "ok")).toHaveLength(1);
});

test("when the budget for progress is spent, the result of a click is still shown", async () => {
  const team = await startTeam({ app: { progressBudget: { name: "progress", perMinute: 1, burst: 1 } } });
  await team.sql("insert into budgets values ('progress', now() + interval '1 day')");
  const run = await team.runs("Refund it", payBack);
  const card = await run.card("Approve", "refund");

  await team.ines.click(card, "Approve");
  await team.updated(card, "Done");
  await run.shows("Finished", "Pay back");
});

test.each(["msg_blocks_too_long", "block_mismatch"])(
  "an update refused with %s leaves no stale card",
  async (error) => {
    const team = await startTeam();
    const run = await team.runs("Refund it", payBack);
    const card = await run.card("Approve", "refund");
    await team.idle();
    team.playground.fail("chat.update", { error }, { when: (args) => args.ts === card.ts });

    await team.ines.click(card, "Reject");
    await team.ines.submit("Reject");
    const shown = await run.shows(/Rejected: /);
    await team.idle();
    expect(shown.ts === card.ts).toBe(error === "msg_blocks_too_long");
    expect(run.cards().flatMap(buttonsOf)).not.toContain("Approve");
  },
);

test("if Slack refuses a card's blocks, it is sent as text without buttons, and the Home tab has it", async () => {
  const team = await startTeam();
  team.playground.fail(
    "chat.postMessage",
    { error: "msg_blocks_too_long" },
    { when: (args) => JSON.stringify(args).includes("Reject"), times: Infinity },
  );
  const run = await team.runs("Refund it", payBack);

  expect(buttonsOf(await run.shows("Approval needed", "My Home tab"))).toEqual([]);
  team.ines.reply(run.mention, "ok");
  await team.ines.privateNote("I need the click");
  await team.ines.click(await team.ines.openHome("900"), "Approve");
  await run.finished();
});

test("a click whose modal a slow database makes too late is acknowledged, and asked for again", async () => {
  const team = await startTeam();
  const plan = await team.asks(team.ines, "Refund it", payBack).plan();
  await team.idle();
  const blocker = new Client(team.databaseUrl);
  await blocker.connect();
  try {
    await blocker.query("begin; lock table runs");
    await team.ines.click(plan, "Request Changes");
    // Slack's three seconds pass.
    team.playground.fail("views.open", { error: "expired_trigger_id" });
    expect(team.ines.openModal()).toBeUndefined();
  } finally {
    await blocker.end();
  }

  await team.ines.privateNote("click again");
  await team.ines.click(plan, "Request Changes");
  await team.ines.modal("Submit Feedback");
});

test("a delivery that has lost its lease sends and deletes nothing more", async () => {
  // No renewal comes in time to abort the delivery, so it has to notice by itself.
  const team = await startTeam({ config: HIGH, env: { COUNTERSIGN_LEASE_SECONDS: "3600" } });
  const chat = () => team.playground.calls.map(({ method }) => method).filter((name) => name.startsWith("chat."));

  /** Takes the lease away while Slack holds a post. Gives the calls that its old holder makes after that post. */
  async function overtaken(channel: RegExp, cause: () => unknown) {
    const post = team.playground.fail("chat.postMessage", "hang", {
      when: (args) => channel.test(String(args.channel)),
    });
    await cause();
    await until(() => post.hits, "the post");
    await team.sql("update work set lease = gen_random_uuid() where kind = 'show'");
    const before = chat().length;
    const ended = endOfWork("show");
    post.clear();
    await ended;
    const later = chat().slice(before);
    await team.sql("update work set lease = null, sweep_at = now() where kind = 'show'");
    await team.idle();
    return later;
  }

  const planner = team.model.hold();
  const run = team.asks(team.ines, "Refund it", payBack);
  await run.shows("Planning");
  // Next it would delete the card that says "Planning".
  expect(await overtaken(/GENERAL/, () => planner.release())).toEqual([]);
  expect(run.cards()).toHaveLength(1);

  // Next it would post in the thread.
  expect(await overtaken(/approvals/i, () => run.approvePlan())).toEqual([]);
  expect([team.cards("#approvals").length, run.cards().length]).toEqual([1, 2]);
});

test("the bot reconnects after its socket drops", async () => {
  const team = await startTeam();
  team.playground.sockets.drop();

  await team.asks(team.ines, "Refund it", payBack).plan();
});

test("a whole story needs no scope but the manifest's, and nothing that the bot posts unfurls", async () => {
  const groups = { approvers: ["omar@example.com", "@finance-leads"] };
  const team = await startTeam({ config: { ...HIGH, groups }, playground: { scopes: SCOPES } });
  const save = call("run_code", { code: 'saveFile("total.csv", "a,b")' });
  const first = team.sam.say("Here is the background");
  const files = [{ name: "orders.txt", mimetype: "text/plain", content: "order 1042" }];
  const run = team.asks(team.ines, "Refund it", [...payBack, step("Save", [save])], { thread: first, files });
  await run.approvePlan();
  for (const person of [team.omar, team.felix]) await person.click(await team.teamCard(), "Approve");
  await run.finished();
  await team.ines.openHome();
  await team.idle();

  const { calls } = team.playground;
  expect(calls.filter(({ outcome }) => outcome !== "ok")).toEqual([]);
  expect(run.script.requests[0]!.text).toMatch(/order 1042.*Here is the background/s);
  expect(run.cards().some((card) => shows(card, "total.csv") && card.files?.length)).toBe(true);
  const posts = calls.filter(({ method }) => method === "chat.postMessage");
  expect(new Set(posts.map(({ args }) => `${String(args.unfurl_links)} ${String(args.unfurl_media)}`))).toEqual(
    new Set(["false false"]),
  );
});

test("a screenshot that Slack is still processing is added to its card when it is ready", async () => {
  const source = defineSource("screen", [defineTool({ name: "press", input: z.object({}), run: () => "Pressed" })]);
  const press = source.tools()[0]!;
  const picture = { name: "page.png", mediaType: "image/png", bytes: readFileSync("docs/images/home.png") };
  const tools = [
    {
      ...press,
      spec: { ...press.spec, editable: false },
      prepare: async () => ({ ok: true as const, args: {}, picture }),
    },
  ];
  const team = await startTeam({ app: { sources: [{ ...source, tools: () => tools }] } });
  const hasPicture = (sent: unknown) => JSON.stringify(sent).includes("slack_file");
  team.playground.fail("chat.postMessage", { error: "invalid_blocks" }, { when: hasPicture });
  const run = await team.runs("Press it", [step("Press", [call("press")])]);

  const card = await run.card("Approve", "press");
  await until(() => hasPicture(team.latest(card)), "the picture");
  expect(team.versions(card).map(hasPicture)).toEqual([false, true]);
});
