import { expect, test } from "vitest";
import { buttonsOf, FINAL, shows, startTeam, textOf, until } from "../support/team.js";
import { READ, REFUND, saved } from "./kit.js";

test("a plan shows its schedule in words, runs nothing when approved, and each call of a firing is judged", async () => {
  const team = await startTeam({ config: { plans: { approve: "writes" }, rules: [{ tool: "refund", tier: "high" }] } });
  const reading = team.asks(team.ines, "Look on weekdays", { steps: READ, schedule: { cron: "0 9 * * 1-5" } });
  const plan = await reading.card("Approve & Schedule", "At 09:00, Monday through Friday");
  expect(JSON.stringify(plan.blocks).match(/<!date/g)).toHaveLength(3);

  const schedule = await saved(team, { steps: REFUND });
  await team.idle();
  expect([team.shop.ledger, schedule.cards().length]).toEqual([[], 1]);

  const thread = await schedule.fires();
  const action = await team.teamCard("Approve", "1042");
  await team.omar.click(action, "Approve");
  await schedule.falls();
  await team.card(thread, "I skipped", "this run is unfinished");
  await team.updated(schedule.card, "is unfinished", "skipped 1 time");
  expect(team.shop.changes()).toEqual([]);

  await team.wen.click(action, "Approve");
  await team.card(thread, FINAL);
  await team.updated(schedule.card, /Its last run.* finished\./);
  expect([team.shop.changes().length, schedule.threads().length]).toEqual([1, 1]);
  expect(schedule.script.requests.filter(({ kind }) => kind === "plan")).toHaveLength(1);
});

test("missed times collapse into one run, which two processes start once though Slack's answer is lost", async () => {
  const team = await startTeam();
  await team.join();
  const schedule = await saved(team);
  team.playground.fail("chat.postMessage", "drop-reply", { when: ({ text }) => /Scheduled run/.test(`${text}`) });
  const thread = await schedule.fires("3 years");
  expect(textOf(thread)).toContain("also missed 3 later times");
  await team.card(thread, FINAL);
  expect([schedule.threads().length, team.shop.ledger.length]).toEqual([1, 1]);
  expect(await team.events("schedule.fired")).toMatchObject([{ data: { missed: 3 } }]);
});

test("three failures in a row pause it and tell its owner, who can resume it in Home", async () => {
  const team = await startTeam();
  const schedule = await saved(team);
  const fire = async (works: boolean) => {
    team.shop.set("get_order", () => (works ? "Fine." : Promise.reject(new Error("The shop is closed."))));
    await team.card(await schedule.fires(), FINAL);
    await team.idle();
  };
  for (const works of [false, true, false, false]) await fire(works);
  expect(buttonsOf(schedule.now())).toContain("Pause schedule");
  await fire(false);
  expect(team.ines.dms().map(textOf)).toEqual([expect.stringMatching(/paused your schedule.*3 failures in a row/)]);

  await team.ines.click(await team.ines.openHome("My schedules"), "My schedules");
  const home = await until(() => shows(team.ines.home(), "did not go through") && team.ines.home(), "the list");
  await team.ines.click(home, "Resume schedule");
  await team.updated(schedule.card, "Scheduled", "Next:");
  expect(await team.sql("select failures from schedules")).toEqual([{ failures: 0 }]);
});

test("only its owner or an admin may pause or delete it, and a second click does nothing", async () => {
  const team = await startTeam();
  const schedule = await saved(team);
  await team.omar.click(schedule.card, "Pause schedule");
  await team.omar.privateNote("Only the owner");
  team.ines.reply(schedule.mention, "cancel");
  await team.ines.privateNote("stops no schedule");

  await team.ada.click(schedule.card, "Pause schedule");
  await team.ada.click(schedule.card, "Pause schedule");
  await team.ada.privateNote("paused already");
  const paused = await team.updated(schedule.card, "Paused by Ada");
  await team.ines.click(paused, "Delete schedule");
  await team.ines.click(paused, "Resume schedule");
  await team.ines.privateNote("was deleted");
  await team.idle();
  expect(buttonsOf(schedule.now())).toEqual(["View plan"]);
  expect(team.ines.dms().map(textOf)).toEqual([expect.stringMatching(/^Ada.* paused your schedule/)]);
  expect(await team.sql("select from work where kind = 'schedule'")).toEqual([]);
});

test("it stops when its owner loses access, and cannot be resumed until they have it again", async () => {
  const team = await startTeam();
  const schedule = await saved(team);
  await team.restart({ config: { access: { groups: ["approvers"] } } });
  await schedule.falls();
  await team.ines.click(
    await team.updated(schedule.card, "lost access", "Only people in approvers"),
    "Resume schedule",
  );
  await team.ines.privateNote("stays paused");
  expect([schedule.threads(), team.shop.ledger]).toEqual([[], []]);
});
