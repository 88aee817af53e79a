import { expect, test } from "vitest";
import { call, startTeam, step, textOf } from "../support/team.js";

const refundOf = (order: string) => call("refund", { order, amount: 900 });
const payBack = [step("Pay back", [refundOf("1042")])];
const high = (terms = {}) => ({ rules: [{ tool: "refund", tier: "high", ...terms }] });

test("seats come from several groups, and one person fills one however they are listed", async () => {
  const groups = { approvers: ["U0OMAR", "U0WEN", "U0FELIX"], finance: ["FELIX@example.com", "@finance-leads"] };
  const team = await startTeam({ config: { ...high({ need: { finance: 1, approvers: 1 } }), groups } });
  const run = await team.runs("Refund them", [step("Pay back", [refundOf("A"), refundOf("B")])]);

  const first = await team.teamCard("Approve", '"A"');
  await team.omar.click(first, "Approve");
  await team.wen.click(first, "Approve");
  await team.wen.privateNote("filled already");
  await team.updated(first, "Can sign: Felix");
  await team.felix.click(first, "Approve");

  const second = await team.teamCard("Approve", '"B"');
  await team.felix.click(second, "Approve");
  await team.felix.click(second, "Approve");
  await team.idle();
  expect(team.shop.changes()).toHaveLength(1);
  await team.omar.click(second, "Approve");
  await run.finished();
  expect(team.shop.changes()).toHaveLength(2);
});

test("someone listed in one group by id and by email fills one seat", async () => {
  const team = await startTeam({
    config: { ...high(), groups: { approvers: ["U0OMAR", "omar@example.com", "U0WEN"] } },
  });
  await team.runs("Refund it", payBack);
  const card = await team.teamCard("Approve", /Can sign: Omar, Wen$/m);

  await team.omar.click(card, "Approve");
  await team.omar.click(card, "Approve");
  await team.idle();
  await team.updated(card, "1 of 2 signed");
  expect([team.omar.dms().length, team.shop.changes()]).toEqual([1, []]);
});

test("the last vote rechecks the first voter", async () => {
  const team = await startTeam({ config: high() });
  await team.runs("Refund it", payBack);
  const card = await team.teamCard();
  await team.omar.click(card, "Approve");

  // The event that says so never arrives.
  const release = team.playground.delivery.hold();
  team.playground.directory.deactivate("U0OMAR");
  await team.wen.click(card, "Approve");
  expect(await team.sql("select status from actions")).toEqual([{ status: "pending" }]);
  release();
  await team.updated(card, "1 of 2 signed: Wen");

  await team.priya.click(card, "Approve");
  await team.shop.receives("refund");
});

test("a requester's deactivation cancels their runs", async () => {
  const team = await startTeam({ config: high() });
  const run = await team.runs("Refund it", payBack);
  const card = await team.teamCard();

  team.playground.directory.deactivate("U0INES");
  await run.shows("deactivated", "No changes were made.");
  await team.updated(card, "Withdrawn");
});

test("a failed lookup approves nobody, and asks to try again", async () => {
  const team = await startTeam({ config: high({ need: { approvers: 1 } }) });
  await team.runs("Refund it", payBack);
  const card = await team.teamCard();

  team.playground.fail("users.info", 500, { times: Infinity });
  await team.omar.click(card, "Approve");
  await team.omar.privateNote("try again");
  expect(await team.sql("select 1 from votes")).toEqual([]);

  team.playground.clearFaults();
  await team.omar.click(card, "Approve");
  await team.shop.receives("refund");
});

test("a guest can neither ask nor sign through a user group, but can once listed in person", async () => {
  const team = await startTeam({
    config: { ...high({ need: { finance: 1 } }), groups: { finance: ["@finance-leads"] } },
  });
  team.playground.directory.setGroup("finance-leads", ["U0FELIX", "U0GUS"]);
  team.playground.directory.join("C0APPROVALS", "U0GUS");
  team.asks(team.gus, "Do something", payBack);
  await team.gus.privateNote("full members");
  await team.restart();
  await team.runs("Refund it", payBack);
  const card = await team.teamCard();
  await team.gus.click(card, "Approve");
  await team.idle();
  expect(team.shop.changes()).toEqual([]);

  await team.restart({ config: { ...high({ need: { finance: 1 } }), groups: { finance: ["gus@example.com"] } } });
  await team.gus.click(card, "Approve");
  await team.shop.receives("refund");
});

test("an unknown person or user group, and a quorum that cannot be met, are reported early", async () => {
  const team = await startTeam({
    config: { ...high(), groups: { approvers: ["U0OMAR", "nobody@example.com", "@ghosts"] } },
  });
  const told = textOf(await team.card(team.ada.dmChannel, "nobody@example.com"));
  expect(told).toMatch(/@ghosts.*countersign.yaml/);
  expect(told).toContain("Rule 1 cannot be met");

  const run = team.asks(team.ines, "Refund it", payBack);
  await run.approvePlan("too few people can sign");
  await team.teamCard("Approve", "Too few people can sign");
});

test("access says who may start runs, and where", async () => {
  const team = await startTeam({ config: { access: { groups: ["approvers"], channels: ["#general"] } } });
  team.asks(team.sam, "Refund it", payBack);
  team.asks(team.omar, "Refund it", payBack, { channel: "#approvals" });
  await Promise.all([team.sam.privateNote(), team.omar.privateNote("#general")]);
  expect(await team.sql("select 1 from runs")).toEqual([]);
  expect(await team.events("run.refused")).toHaveLength(2);

  await team.asks(team.omar, "Refund it", payBack).plan();
});

test("a source with allow does not exist for anyone else", async () => {
  const team = await startTeam({ config: { code: { allow: ["finance"] } } });
  const compute = [step("Compute", [call("run_code", { code: "1 + 1" })], { tools: [] })];
  const forInes = await team.runs("Add up for Ines", compute);
  const forFelix = await team.runs("Add up for Felix", compute, team.felix);

  expect(await forInes.result("Compute")).toMatch(/^Forbidden/);
  expect(await forFelix.result("Compute")).toMatch(/^Result 1/);
  const offered = ({ requests }: typeof forInes.script) => requests.some(({ system }) => /^\W*run_code/m.test(system));
  expect([offered(forInes.script), offered(forFelix.script)]).toEqual([false, true]);
});

test("saying no, and pausing, work while Slack cannot say who is who", async () => {
  const team = await startTeam({ config: high() });
  const run = await team.runs("Refund it", payBack);
  const [card, home] = [await team.teamCard(), await team.ada.openHome()];
  await team.sql("update people set seen_at = now() - interval '1 hour'");
  team.playground.fail("users.info", 500, { times: Infinity });

  await team.omar.click(card, "Reject");
  await team.omar.submit("Reject");
  expect(await run.result("Pay back")).toMatch(/^Rejected/);
  await team.ada.click(home, "Pause all calls");
  expect(await team.sql("select paused from controls")).toEqual([{ paused: true }]);
});
