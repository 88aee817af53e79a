// People's own accounts, from Slack.
import { expect, test } from "vitest";
import type { Person } from "../support/slack.js";
import { buttonsOf, call, shows, startTeam, step, type TeamOptions, textOf, until } from "../support/team.js";
import { browser, startService } from "./service.js";

const close = [step("Close it", [call("tickets_close", { ticket: "7" })])];

async function setUp(options: TeamOptions = {}) {
  const service = await startService();
  const mcpServers = { tickets: { url: service.url, oauth: "person", readOnly: ["whoami"] } };
  const team = await startTeam({
    config: { mcpServers, rules: [{ tool: "tickets_close", tier: "high" }] },
    ...options,
  });

  async function signIn(person: Person, login: string) {
    const [link = ""] = /http:[^"]*/.exec(JSON.stringify((await person.modal()).blocks)) ?? [];
    expect(await browser(login).signIn(link)).toMatchObject({ status: 200 });
    await person.closeModal();
  }
  const homeOf = (person: Person, words: string) =>
    until(() => person.home() && shows(person.home()!, words) && person.home(), `Home to show ${words}`);
  const offerTo = (person: Person) =>
    until(() => person.dms().find((it) => buttonsOf(it).includes("Connect")), "Connect");

  // Omar goes first, from Home, which also lets the bot list the tools.
  await team.omar.click(await team.omar.openHome("My accounts"), "My accounts");
  await team.omar.click(await homeOf(team.omar, "not connected"), "Connect");
  await signIn(team.omar, "omar");
  await until(() => team.app().services.tools.find("tickets_close"), "the tools");

  async function signed() {
    const run = await team.runs("Close ticket 7", close);
    const card = await team.teamCard();
    await team.omar.click(card, "Approve");
    await team.wen.click(card, "Approve");
    return { run, card };
  }
  return { team, service, signIn, homeOf, offerTo, signed };
}

test("a signed call waits for its requester's account, across a restart, and never takes an approver's", async () => {
  const { team, service, signIn, offerTo, signed } = await setUp();
  const { run, card } = await signed();
  const offer = await offerTo(team.ines);
  await run.shows("Paused", "connect an account");
  await team.updated(card, "Ines has not connected their tickets account");
  await team.restart();
  await team.idle();
  expect(service.calls).toEqual([]);
  expect(team.playground.messages.all().filter((it) => buttonsOf(it).includes("Connect"))).toEqual([offer]);

  await team.ines.click(offer, "Connect");
  await signIn(team.ines, "ines");
  await run.finished();
  await team.idle();
  expect(service.calls).toEqual(["ines closed 7"]);
  expect(team.ines.dms().map(textOf)).toEqual([]);
  expect(JSON.stringify([team.playground.messages.all(), team.logs])).not.toContain("oauth/connect");
});

test("a read whose account has ended at the service waits for a new one too", async () => {
  const { team, service, signIn, offerTo } = await setUp({ app: { patience: { firstRetryMs: 10 } } });
  await service.endGrants();
  const run = team.asks(team.omar, "Who am I", [step("Ask", [call("tickets_whoami")])]);
  await run.approvePlan();
  await team.omar.click(await offerTo(team.omar), "Connect");
  await signIn(team.omar, "omar");
  expect(await run.result("Ask")).toContain("omar with [secret]");
});

test("a call is withdrawn if its account does not come in time", async () => {
  const { team, service, signed } = await setUp({ app: { patience: { accountMs: 1 } } });
  await team.updated((await signed()).card, "It never started", "has not connected");
  expect(service.calls).toEqual([]);
});

test("while nobody has an account, the planner is told how the requester can get the server's tools", async () => {
  const { team, homeOf } = await setUp();
  await team.omar.click(await homeOf(team.omar, "under your account"), "Disconnect");
  await team.restart();
  await team.asks(team.ines, "Close ticket 7", [step("Think", [])]).plan();
  expect(JSON.stringify(team.model.requests)).toContain(
    "tickets has tools too, once the requester has clicked Connect",
  );
});

test("Disconnect in Home, and leaving the company, each end an account", async () => {
  const { team, service, signIn, homeOf } = await setUp();
  await team.omar.click(await homeOf(team.omar, "under your account"), "Disconnect");
  await team.omar.click(await homeOf(team.omar, "not connected"), "Connect");
  await signIn(team.omar, "omar");
  team.playground.directory.changePerson("U0OMAR", { deactivated: true });
  await expect.poll(() => service.seen.revoked).toBe(2);
  expect(await team.sql("select from accounts")).toEqual([]);
  expect((await team.events("account.disconnected")).map(({ actor }) => actor)).toEqual(["U0OMAR", null]);
});
