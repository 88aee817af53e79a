import { expect, test } from "vitest";
import { buttonsOf, call, shows, startTeam, step, textOf, until } from "../support/team.js";
import { GRANTED, inDays, OPS } from "./office.js";

const restartOf = (host: string | number) => call("restart", { service: "billing", host: `host-${host}` });

test("twenty restarts during an incident take two signatures", async () => {
  const team = await startTeam({
    tools: OPS,
    config: { rules: [{ ...GRANTED, grant: { ...GRANTED.grant, calls: 25 } }] },
  });
  const rest = Array.from({ length: 19 }, (_, index) => restartOf(index + 2));
  const run = await team.runs("Restart billing", [
    step("First", [restartOf(1)]),
    step("Others", [rest], { needs: ["First"] }),
  ]);
  const card = await team.teamCard(
    "Approve for 1h",
    'up to 25 later calls to restart from Ines in Slack, with service: "billing"',
  );

  await team.omar.click(card, "Approve for 1h");
  await team.wen.click(await team.card(team.wen.dmChannel, "needs your approval"), "Review");
  await team.wen.submit("Approve", { "Later calls": true });
  expect(textOf(await run.finished())).toMatch(/19 under grant \w{8} from Omar, Wen/);
  expect([team.shop.changes().length, (await team.events("action.voted")).length]).toEqual([20, 2]);

  await team.updated(card, "19 of 25 calls used");
  expect(buttonsOf(await team.ines.openHome("Live grants"))).not.toContain("End grant");
  await team.ada.click(await team.ada.openHome("Live grants"), "End grant");
  expect(buttonsOf(await team.updated(card, "Ada ended it"))).toEqual([]);
  await until(() => !shows(team.ines.home(), "Live grants"), "the grant to leave Home");
});

test("a deputy gets what already waits, and the person who is away is left in peace", async () => {
  const team = await startTeam({
    tools: OPS,
    config: { rules: [{ tool: "restart", tier: "high" }], cover: { groups: ["approvers"] } },
  });
  await team.runs("Restart one", [step("First", [restartOf(1)])]);
  const card = await team.teamCard();
  await team.card(team.omar.dmChannel, "host-1");

  await team.omar.click(await team.omar.openHome("I'm away"), "I'm away");
  expect(await team.omar.submit("Save", { Deputy: "U0GUS", Until: inDays(7) })).toEqual({
    Deputy: expect.stringContaining("is a guest"),
  });
  expect(await team.omar.submit("Save", { Deputy: "U0SAM", Until: inDays(40) })).toEqual({
    Until: expect.stringContaining("at most 30d"),
  });
  await team.omar.submit("Save", { Until: inDays(7) });
  for (const told of [team.sam, team.ada]) await team.card(told.dmChannel, "Omar is away");
  await team.card(team.sam.dmChannel, "host-1", "You would sign for Omar");
  await team.updated(card, "Can sign: Priya, Sam (for Omar), Wen, Omar (away)");

  await team.runs("Restart another", [step("Second", [restartOf(2)])]);
  const second = await team.teamCard("Approve", "host-2");
  await team.app().services.database.transact("remind", async (tx) => {
    await tx.db.$client.query(`update actions set requirement = jsonb_set(requirement, '{remindMs}', '3600000')`);
    for (const subject of ["U0OMAR", "U0SAM"]) tx.schedule({ kind: "remind", subject });
  });
  await team.card(team.sam.dmChannel, "Reminder: 2 requests");
  await team.idle();
  expect(team.omar.dms()).toHaveLength(1);

  await team.sam.click(await team.sam.openHome("host-1"), "Approve");
  await team.wen.click(card, "Approve");
  await team.updated(card, "Signed by Sam (for Omar), Wen");

  await team.ada.click(await team.ada.openHome("Omar is away"), "Set someone's cover");
  await team.ada.submit("Save", { "Who is away": "U0PRIYA", Deputy: "U0FELIX", Until: inDays(1) });
  await team.card(team.priya.dmChannel, "Ada arranged this");
  await team.priya.click(await team.priya.openHome("I'm back"), "I'm back");
  await team.card(team.felix.dmChannel, "Priya's cover has ended");

  // The event that says so never arrives.
  const release = team.playground.delivery.hold();
  team.playground.directory.deactivate("U0OMAR");
  await team.sam.click(second, "Approve");
  release();
  await team.sam.privateNote("not one of the people");
});

test("a manager whom no group lists is found and asked, and a stranger is named on the card", async () => {
  const from =
    '{"ines@example.com": "sam@example.com", "omar@example.com": ["gus@example.com", "zed@example.com"]}[requester.email]';
  const rules = [{ tool: "restart", tier: "high", need: { manager: 1 }, escalate: { after: "1d", to: "finance" } }];
  const team = await startTeam({ tools: OPS, config: { rules, groups: { manager: { from } } } });

  const run = team.asks(team.ines, "Restart one", [step("First", [restartOf(1)])]);
  expect(textOf(await run.plan("1 from manager"))).not.toContain("too few");
  await run.approvePlan();
  await team.card(team.sam.dmChannel, "Ines needs your approval");
  await team.sam.click(await team.sam.openHome("host-1"), "Approve");
  await run.finished();

  await team.runs("Restart another", [step("Second", [restartOf(2)])], team.omar);
  const card = await team.teamCard("Escalate now", "Gus is a guest", "I cannot find zed@example.com in Slack");
  await team.ada.click(card, "Escalate now");
  await team.ada.submit("Escalate", "Omar has no manager.");
  await team.felix.click(card, "Approve");
  await team.shop.receives("restart", 2);
  expect(team.shop.changes()).toHaveLength(2);
});
