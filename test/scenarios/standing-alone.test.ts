// The approval queue with no run, thread or model: whoever calls `submit` gets all of it.
import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { submit } from "../../src/actions/submit.js";
import { applyRetention } from "../../src/runs/retention.js";
import { buttonsOf, shows, startTeam, textOf, until } from "../support/team.js";

test("a call with no run gets cards, DMs, Home, a reminder, escalation, an edit, votes, its result and retention", async () => {
  const high = { remind: "1h", escalate: { after: "1d", to: "admins" } };
  const team = await startTeam({ config: { tiers: { high }, rules: [{ tool: "refund", tier: "high" }] } });
  const { services } = team.app();
  await services.directory.refresh([team.ines.id]);
  const scope = {
    id: randomUUID(),
    requester: team.ines.id,
    title: "Close ticket 77",
    channel: team.ines.id,
    channelName: "",
  };
  const timePasses = async (by: string) => {
    await team.sql("update actions set created_at = created_at - $1::interval, remind_at = remind_at - $1::interval", [
      by,
    ]);
    await team.sql("update work set due_at = now(), sweep_at = now() where kind = 'deadline'");
  };

  const asked = { tool: "refund", args: { order: "1042", amount: 900 }, why: "It came broken." };
  expect(await submit(services, scope, [asked, { ...asked, args: {} }])).toMatchObject({
    refusal: "invalid",
    index: 1,
  });
  await submit(services, scope, [asked]);
  const card = await team.teamCard("Approve", "900", "It came broken.");
  await team.card(team.ines.dmChannel, "Waiting for approval", "#approvals");
  await team.card(team.wen.dmChannel, "needs your approval", "Close ticket 77");
  await team.wen.openHome("900", "0 of 2 signed");

  await timePasses("2 hours");
  const reminder = await team.card(team.wen.dmChannel, "Reminder: 1 request", "amount: 900");
  await timePasses("1 day");
  await team.card(team.ada.dmChannel, "Escalated to you", "nobody completed it in time");

  await team.ada.click(card, "Edit");
  await team.ada.submit("Save", { amount: 700 });
  const edited = await team.teamCard("Approve", "700", "1 of 3 signed: Ada", "Escalated to admins");
  await team.ines.click(await team.card(team.ines.dmChannel, "Approval needed", "700"), "Approve");
  await team.omar.click(edited, "Approve");
  await team.updated(edited, "Done", "Signed by Ada, Ines, Omar");
  await team.card(team.wen.dmChannel, "Done", "amount: 700");
  await team.updated(reminder, "Nothing in this reminder waits");
  await until(() => !buttonsOf(team.wen.home()!).includes("Approve"), "Wen's Home to stop asking");
  expect(shows(await team.updated(card, "Replaced"), "Edited by Ada")).toBe(true);
  expect(team.shop.changes()).toEqual([["refund", { order: "1042", amount: 700 }]]);
  expect([await team.sql("select from runs"), team.model.requests]).toEqual([[], []]);

  const results = async () => (await team.sql("select result from actions where status = 'succeeded'"))[0].result;
  await applyRetention(services.database, 3_600_000);
  expect(await results()).toBe("Confirmed: refund");
  await team.sql("update scopes set idle_from = now() - interval '2 hours'");
  await team.sql("update actions set changed_at = now() - interval '2 hours'");
  await applyRetention(services.database, 3_600_000);
  expect(await results()).toBeNull();
  expect(textOf(team.latest(edited))).not.toContain("Close ticket 77");
});
