import { expect, test } from "vitest";
import { z } from "zod";
import { applyRetention } from "../../src/runs/retention.js";
import { folderWith } from "../cli/cli.js";
import { buttonsOf, FINAL, shows, startTeam, textOf, until } from "../support/team.js";
import { READ, REFUND, saved, YEARLY } from "./kit.js";

test("a schedule that cannot be kept is answered with its cause, and feedback may change only the time", async () => {
  const team = await startTeam();
  const never = team.asks(team.ines, "On 30 February", { steps: READ, schedule: { cron: "0 9 30 2 *" } });
  await never.shows("I can't schedule that", "0 9 30 2 *", "never fires");

  const run = team.asks(team.ines, "Look later", {
    steps: READ,
    schedule: { at: "2099-01-01T09:00:00Z" },
    after: { yearly: { steps: READ, schedule: YEARLY } },
  });
  const plan = await run.card("Approve & Schedule", "Once, on");
  await team.sql(`update plans set timing = timing || '{"at": "2020-01-01T09:00:00Z"}'`);
  await team.ines.click(plan, "Approve & Schedule");
  await team.ines.privateNote("has passed");
  await team.ines.click(plan, "Request Changes");
  await team.ines.submit("Submit Feedback", "yearly");
  await run.card("Approve & Schedule", "version 2", "only in July");
  expect(await team.sql("select from schedules")).toEqual([]);
});

test("a person has at most 20 schedules", async () => {
  const team = await startTeam();
  const late = team.asks(team.ines, "One too many", { steps: READ, schedule: YEARLY });
  const plan = await late.card("Approve & Schedule");
  for (let count = 0; count < 20; count++) await saved(team, {}, `Check number ${count}.`);
  await team.ines.click(plan, "Approve & Schedule");
  await team.ines.privateNote("20 schedules, which is the limit");
  await team
    .asks(team.ines, "Yet another", { steps: READ, schedule: YEARLY })
    .shows("20 schedules, which is the limit");
  expect(await team.sql("select from schedules")).toHaveLength(20);
});

test("a firing goes back to the gate for a new tool, or for one that no longer only reads", async () => {
  const team = await startTeam();
  const replanned = await saved(team, { replan: REFUND }, "Look, and see");
  const gate = await team.card(await replanned.fires(), "what you have not approved yet", "refund");
  expect(buttonsOf(gate)).toContain("Approve & Run");

  const schedule = await saved(team);
  await team.restart({ tools: [{ name: "get_order", input: z.object({ order: z.string() }) }] });
  await team.card(await schedule.fires(), "what you have not approved yet", "get_order");
  expect(team.shop.ledger).toHaveLength(1);
});

test("a single time fires once, with the task's file however old it is, and then the schedule is finished", async () => {
  const team = await startTeam();
  const files = [{ name: "orders.txt", content: "Order 1042 is the one." }];
  const run = team.asks(team.ines, "Look later", { steps: READ, schedule: { at: "2099-01-01T09:00:00Z" } }, { files });
  await team.ines.click(await run.card("Approve & Schedule"), "Approve & Schedule");
  const card = await run.card("Delete schedule");
  const { database } = team.app().services;
  await applyRetention(database, 0);

  const [{ id }] = await team.sql(
    `update schedules set next_at = now(), timing = timing || jsonb_build_object('at', now()) returning id`,
  );
  await database.schedule({ kind: "schedule", subject: id });
  expect(buttonsOf(await team.updated(card, "Schedule finished", /Its last run.* finished/))).toEqual(["View plan"]);
  expect((await run.script.until(({ kind }) => kind === "step")).text).toContain("Order 1042 is the one.");
});

test("it pauses when Slack refuses its channel, and the admins hear when its owner has gone", async () => {
  const team = await startTeam();
  const schedule = await saved(team);
  const when = ({ text }: Record<string, unknown>) => /Scheduled run/.test(`${text}`);
  team.playground.fail("chat.postMessage", { error: "is_archived" }, { when });
  await schedule.falls();
  await until(() => team.ines.dms().some((dm) => shows(dm, "is_archived")), "a message to its owner");
  await team.ines.click(await team.updated(schedule.card, "Schedule paused"), "Resume schedule");

  team.playground.directory.deactivate("U0INES");
  await until(
    () => team.ada.dms().some((dm) => shows(dm, `schedules delete ${schedule.id}`)),
    "a message to the admin",
  );
  expect(textOf(await team.updated(schedule.card, "lost access"))).not.toContain("Next:");
  expect(schedule.threads()).toEqual([]);
});

test("the command line lists, pauses, resumes and deletes", async () => {
  const team = await startTeam();
  const { id, card } = await saved(team);
  const cli = folderWith({}, { DATABASE_URL: team.databaseUrl });
  expect(await cli.run("schedules", "pause", id)).toMatchObject({ code: 0, out: expect.stringMatching(/^Paused/) });
  await team.updated(card, "Paused by Operator");
  expect((await cli.run("schedules", "list")).out).toMatch(/paused +Ines.*only in July/);
  expect((await cli.run("schedules", "resume", id)).out).toMatch(/next time is \d{4}-07-01/);
  expect(await cli.run("schedules", "resume", id)).toMatchObject({ code: 1 });
  await cli.run("schedules", "delete", id);
  expect(await cli.json("schedules", "list", "--person", "U0INES")).toEqual({ schedules: [] });
  expect(await cli.run("schedules", "pause", "7")).toMatchObject({ code: 2, err: expect.stringContaining("UUID") });
}, 120_000);

test("Oversight shows admins what waits and what was paid, and shows nobody else anything", async () => {
  const team = await startTeam({ config: { rules: [{ tool: "refund", tier: "high", reason: "Money leaves." }] } });
  const paid = await team.runs("Refund the first", REFUND);
  const action = await team.teamCard();
  for (const person of [team.omar, team.wen]) await person.click(action, "Approve");
  await paid.finished(FINAL);
  await (await team.runs("Refund the second", REFUND)).shows("waiting for approval");

  const adminsHome = await team.ada.openHome("Oversight");
  await team.ada.click(adminsHome, "Oversight");
  const shown = textOf(await until(() => shows(team.ada.home(), "Money leaves.") && team.ada.home(), "the summary"));
  expect(shown).toMatch(/1 call to refund, the oldest for[^]*1 succeeded, 1 pending[^]*rejected 0%[^]*amount 9/);

  expect(buttonsOf(await team.omar.openHome())).not.toContain("Oversight");
  await team.restart({ config: { groups: { admins: ["U0WEN"] } } });
  await team.ada.click(adminsHome, "Oversight");
  await until(() => shows(team.ada.home(), "Only admins can see this."), "a refusal");
});
