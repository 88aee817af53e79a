// Every card, direct message and Home row shows the true state, and a click does only what it says.
import { expect, test } from "vitest";
import { reportActions } from "../../src/audit/report.js";
import { collect } from "../audit/office.js";
import { buttonsOf, call, shows, startTeam, step, textOf, until } from "../support/team.js";

const HIGH = { tool: "refund", when: "args.amount > 500", tier: "high" };
const refundOf = (order: string) => [step(`Pay back ${order}`, [call("refund", { order, amount: 900 })])];

test("a second click in Home lands on the signed row, and Unsign takes the vote back", async () => {
  const team = await startTeam({ config: { rules: [HIGH] } });
  for (const order of ["A", "B"]) {
    await team.runs(`Refund ${order}`, refundOf(order));
    await team.teamCard("Approve", `"${order}"`);
  }
  const home = await team.omar.openHome('"B"');
  const spot = home.blocks.findIndex((block) => buttonsOf({ blocks: [block] }).includes("Approve"));
  await team.omar.click(home, "Approve");
  await team.omar.click(home, "Approve");
  expect(textOf(await team.omar.modal())).toContain("signed that action already");
  await team.omar.closeModal();

  const redrawn = await until(() => shows(team.omar.home(), "✓ Signed") && team.omar.home(), "the signed row");
  expect(buttonsOf({ blocks: [redrawn.blocks[spot]] })).toEqual(["✓ Signed", "Unsign"]);
  await team.omar.click(redrawn, "Unsign");
  await team.wen.click(await team.teamCard("Approve", '"A"', "0 of 2 signed"), "Approve");
  const card = await team.teamCard("Unsign", '"A"', "1 of 2 signed: Wen");
  await team.priya.click(card, "Unsign");
  await team.priya.privateNote("You have not signed");
  expect(team.shop.changes()).toEqual([]);

  await team.priya.click(card, "Approve");
  await team.wen.click(card, "Unsign");
  await team.wen.privateNote("decided already");
  const [history] = await collect(reportActions(team.app().services.database));
  expect(history!.votes.map(({ name, counted }) => [name, counted])).toEqual([
    ["Omar", false],
    ["Wen", true],
    ["Priya", true],
  ]);
});

test("an open Home gets the pause's banner, lists what Resume releases, and says when it stops updating", async () => {
  const team = await startTeam({ config: { rules: [{ tool: "refund", tier: "low" }] } });
  await team.omar.openHome();
  await team.ada.click(await team.ada.openHome(), "Pause all calls");
  await until(() => shows(team.omar.home(), "All tool calls are paused"), "the banner");
  await team.runs("Refund it", refundOf("A"));
  await until(() => shows(team.ada.home(), "Resume will start", "1 call to refund for Ines"), "the list");
  expect(textOf(team.omar.home())).not.toContain("Resume will start");

  await team.sql("update people set home_opened_at = now() - interval '11 minutes' where id = 'U0OMAR'");
  await team.sql("update work set due_at = now(), sweep_at = now() where kind = 'home'");
  await team.omar.click(
    await until(() => shows(team.omar.home(), "stopped updating") && team.omar.home(), "the lapse"),
    "Refresh",
  );
  await until(() => shows(team.omar.home(), "Nothing is waiting"), "a fresh Home");
});

test("who escalated and why is on the card, in the admin's DM and Home, and in the report", async () => {
  const team = await startTeam({
    config: { rules: [HIGH], tiers: { high: { escalate: { after: "1d", to: "admins" } } } },
  });
  await team.runs("Refund it", refundOf("A"));
  const card = await team.teamCard();
  await team.omar.click(card, "Escalate now");
  await team.omar.submit("Escalate", "Wen is on a plane");

  const words = "Escalated to admins by Omar: Wen is on a plane";
  await Promise.all([team.updated(card, words), team.card(team.ada.dmChannel, words), team.ada.openHome(words)]);
  expect(await collect(reportActions(team.app().services.database))).toMatchObject([
    { escalatedBy: "U0OMAR", escalationReason: "Wen is on a plane" },
  ]);
});

test("after an edit below the threshold, the team's card follows the new call", async () => {
  const team = await startTeam({ config: { rules: [HIGH] } });
  const run = await team.runs("Refund it", refundOf("A"));
  const card = await team.teamCard();
  await team.omar.click(card, "Edit");
  await team.omar.submit("Save", { amount: 400 });

  await team.updated(card, "amount: 900 → 400", "needs only Ines");
  await team.ines.click(await run.card("Approve", "400"), "Approve");
  await team.updated(card, "is now: done");
});

test("the requester's Reject opens a form that says Withdraw, and a long reason can be read in full", async () => {
  const team = await startTeam({ config: { rules: [HIGH] } });
  await team.runs("Refund it", refundOf("A"));
  const card = await team.teamCard();
  await team.ines.click(card, "Reject");
  await team.ines.submit("Withdraw", `${"It was paid already. ".repeat(40)}Ask Felix.`);

  const closed = await team.updated(card, "Withdrawn by Ines");
  expect(textOf(closed)).not.toContain("Ask Felix.");
  await team.omar.click(closed, "Details");
  expect(textOf(await team.omar.modal())).toContain("Ask Felix.");
});

test("a task from a direct message is shown only to those who may sign", async () => {
  const team = await startTeam({ config: { rules: [{ tool: "send_email", tier: "high" }] } });
  const mail = call("send_email", { to: "x", body: "A line\n".repeat(30) });
  const run = team.asks(team.ines, "Write to my doctor", [step("Send it", [mail])], { channel: team.ines.dmChannel });
  await run.approvePlan();
  const card = await team.teamCard("Review");
  await team.card(team.omar.dmChannel, "my doctor");

  await Promise.all([team.omar.click(card, "Review"), team.sam.click(card, "Review")]);
  const seen = [card, await team.sam.modal(), await team.omar.modal("Approve")];
  expect(seen.map((surface) => shows(surface, "my doctor"))).toEqual([false, false, true]);
});

test("a signer's question reaches the requester, whose typed answer reaches the card and the signer", async () => {
  const team = await startTeam({ config: { rules: [HIGH] } });
  const run = await team.runs("Refund it", { steps: refundOf("A"), replies: { crushed: "answer" } });
  const card = await team.teamCard();
  await team.omar.click(card, "Approve");
  await team.sam.click(card, "Ask");
  await team.sam.privateNote("not one of the people");
  await team.wen.click(card, "Ask");
  await team.wen.submit("Ask", "Is there a photo?");

  const question = await run.card("Answer", "Wen asks: Is there a photo?");
  await team.omar.click(question, "Answer");
  await team.omar.privateNote("Only the person who asked");
  team.ines.reply(run.mention, "Yes, of a crushed box");
  await team.updated(card, "Wen asked: Is there a photo?", "Ines answered: Yes, of a crushed box", "1 of 2 signed");
  await team.card(team.wen.dmChannel, "Ines answered: Yes, of a crushed box");
  const [history] = await collect(reportActions(team.app().services.database));
  expect(history!.inquiries).toMatchObject([
    { asker: "U0WEN", question: "Is there a photo?", answer: "Yes, of a crushed box" },
  ]);
});
