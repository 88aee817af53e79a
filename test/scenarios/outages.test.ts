// An outside service that is away only delays. The waits are shortened by settings.
import { createServer } from "node:http";
import { expect, test } from "vitest";
import type { ModelRequest } from "../support/model.js";
import { call, shows, startTeam, step, until } from "../support/team.js";

const HIGH = { rules: [{ tool: "refund", tier: "high" }] };
const QUICK = { patience: { firstRetryMs: 20 } };
const payBack = step("Pay back", [call("refund", { order: "1042", amount: 900 })]);

test("a mention and a typed cancel outlast any number of Slack's errors, and no vote pays meanwhile", async () => {
  const team = await startTeam({ config: HIGH, app: QUICK });
  const run = await team.runs("Refund it", { steps: [payBack], replies: { "call it off": "cancel" } });
  const card = await team.teamCard();
  await team.omar.click(card, "Approve");
  await team.idle();

  const outage = team.playground.fail("conversations.replies", 500, { times: Infinity });
  const directory = team.playground.fail("users.info", 500, {
    times: Infinity,
    when: ({ user }) => user === team.sam.id,
  });
  team.ines.reply(run.mention, "please call it off");
  const later = team.asks(team.sam, "Look it up", [step("Look")]);
  await until(() => outage.hits > 8 && directory.hits > 8, "more tries than our own failures get");
  await team.wen.click(card, "Approve");
  outage.clear();
  directory.clear();

  await Promise.all([run.shows("Task cancelled"), later.plan()]);
  expect(team.shop.changes()).toEqual([]);
});

test("while the model is away the run shows as paused with the cause, and its signed calls go on", async () => {
  const team = await startTeam({ config: HIGH, app: QUICK });
  const run = team.asks(team.ines, "Refund and think", [payBack, step("Think")]);
  let isAway = true;
  const isThinking = (request: ModelRequest) => request.title === "Think";
  run.script.fault(
    { status: 503, headers: { "retry-after-ms": "1" } },
    { when: (request) => isAway && isThinking(request), times: Infinity },
  );
  await run.approvePlan();
  const card = await team.teamCard();
  await run.shows("Paused", "waiting for the model", "503");
  await run.script.until(() => run.script.requests.filter(isThinking).length > 6);

  for (const person of [team.omar, team.wen]) await person.click(card, "Approve");
  await team.shop.receives("refund");
  isAway = false;
  await run.finished();
  await team.idle();
  expect(shows(run.cards(), "waiting for the model")).toBe(false);
});

async function signedWhileDown(patience: object) {
  const team = await startTeam({ config: HIGH, app: { patience: { firstRetryMs: 20, ...patience } } });
  // A port on which nothing listens any more: the call provably never leaves.
  const server = createServer((_, response) => response.end("Paid"));
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as { port: number };
  await new Promise((resolve) => server.close(resolve));
  const httpTools = {
    pay: { description: "Pays.", method: "POST", url: `http://127.0.0.1:${port}/pay`, input: { type: "object" } },
  };
  await team.restart({ config: { rules: [{ tool: "pay", tier: "high" }], httpTools } });
  const run = await team.runs("Pay it", [step("Pay", [call("pay")])]);
  const card = await team.teamCard();
  for (const person of [team.omar, team.wen]) await person.click(card, "Approve");
  return { team, run, card, server, port };
}

test("a signed call that could not be sent keeps its votes, and runs when its server is back", async () => {
  const { team, run, card, server, port } = await signedWhileDown({});
  await team.updated(card, "has not started, and keeps its signatures");
  let received = 0;
  server.on("request", () => received++).listen(port, "127.0.0.1");

  expect(await run.result("Pay")).toContain("Paid");
  await run.finished();
  server.close();
  expect([received, (await team.events("action.voted")).length]).toEqual([1, 2]);
});

test("it is withdrawn when its server stays away", async () => {
  const { team, run, card } = await signedWhileDown({ sourceMs: 200 });
  expect(await run.result("Pay")).toContain("It never started");
  await team.updated(card, "Withdrawn");
});

test("on a fresh database, the few people whom a card needs are looked up before sixty others", async () => {
  const team = await startTeam();
  const staff = Array.from({ length: 60 }, (_, index) => team.addPerson({ name: `Sample ${index}` }).id);
  const finance = ["Fen", "Flo"].map((name) => team.addPerson({ name }));
  const rules = [{ tool: "refund", tier: "high", need: { finance: 2 } }];
  await team.restart({ config: { groups: { approvers: staff, finance: finance.map(({ id }) => id) }, rules } });

  await team.runs("Refund it", [payBack]);
  const card = await team.teamCard("Approve", "Can sign: F");
  for (const person of finance) await team.card(person.dmChannel, "needs your approval");
  expect(shows(team.versions(card), "An admin must add people")).toBe(false);
});

test("a card is drawn again when someone who may sign it becomes known", async () => {
  const rules = [{ tool: "refund", tier: "high", need: { finance: 1 } }];
  const team = await startTeam({ config: { groups: { finance: ["new@example.com"] }, rules } });
  await team.runs("Refund it", [payBack]);
  const card = await team.teamCard("Approve", "An admin must add people");

  const newcomer = team.addPerson({ name: "Noor", email: "new@example.com" });
  await team.app().services.directory.sync();
  await team.updated(card, "Can sign: Noor");
  await team.card(newcomer.dmChannel, "needs your approval");
});
