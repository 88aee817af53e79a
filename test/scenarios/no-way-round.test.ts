import { expect, test } from "vitest";
import { call, startTeam, step, textOf } from "../support/team.js";

const refundOf = (order: string, amount: number) => call("refund", { order, amount });
const payBack = [step("Pay back", [refundOf("1042", 900)])];
const LOW = { tool: "refund", tier: "low" };
const HIGH = { tool: "refund", tier: "high" };

test("of ten concurrent runs of 400 against a daily limit of 500, one runs unasked", async () => {
  const team = await startTeam({ config: { rules: [LOW, { ...HIGH, when: "totals.day.amount > 500" }] } });
  const hold = team.model.hold((request) => request.kind === "step");
  const runs = await Promise.all(
    Array.from({ length: 10 }, (_, index) =>
      team.runs(`Refund number ${index}`, [step("Pay back", [refundOf(`R${index}`, 400)])]),
    ),
  );
  await Promise.all(runs.map(({ script }) => script.until((request) => request.kind === "step")));

  hold.release();
  await team.idle();
  expect(team.shop.changes()).toHaveLength(1);
  expect(team.cards("#approvals")).toHaveLength(9);
});

test("splitting a refund does not get under a limit on the run's total", async () => {
  const team = await startTeam({ config: { rules: [LOW, { ...HIGH, when: "totals.run.amount > 500" }] } });
  await team.runs("Refund it", [step("Pay back", [[refundOf("A", 300), refundOf("B", 300)]])]);

  await team.teamCard("Approve", '"B"');
  await team.idle();
  expect(team.shop.changes()).toEqual([["refund", { order: "A", amount: 300 }]]);
});

test("a stricter policy supersedes what waits, is recorded, and the admins are told", async () => {
  const team = await startTeam();
  const run = await team.runs("Refund it", payBack);
  const old = await run.card("Approve");

  await team.restart({ config: { rules: [HIGH] } });
  await team.teamCard("Approve", "policy for this call changed");
  await team.ines.click(old, "Approve");
  await team.ines.privateNote("replaced");
  await team.card(team.ada.dmChannel, "The policy changed");
  expect(await team.events("policy.changed")).toHaveLength(2);
  expect(team.shop.changes()).toEqual([]);
});

test("a looser policy leaves what waits as it is, votes and all", async () => {
  const team = await startTeam({ config: { rules: [HIGH] } });
  const run = await team.runs("Refund it", payBack);
  const card = await team.teamCard();
  await team.omar.click(card, "Approve");

  await team.restart({ config: { rules: [LOW] } });
  await team.idle();
  await team.ines.click(card, "Approve");
  await team.ines.privateNote("your own request");
  expect(team.shop.changes()).toEqual([]);
  await team.wen.click(card, "Approve");
  await run.finished();
  expect(await team.events("action.superseded")).toEqual([]);
});

test("a worker judges by the policy in Postgres, not by its own file", async () => {
  const team = await startTeam({ config: { rules: [HIGH] }, app: { role: "slack" } });
  await team.join({ config: { rules: [LOW] }, app: { role: "worker" } });
  await team.runs("Refund it", payBack);

  await team.teamCard();
  expect(team.shop.changes()).toEqual([]);
});

test("an admin pauses all calls from the Home tab, and resumes them", async () => {
  const team = await startTeam({ config: { rules: [LOW] } });
  const home = await team.ada.openHome();
  expect(textOf(await team.sam.openHome())).not.toContain("Pause");
  await team.ada.click(home, "Pause all calls");

  const run = await team.runs("Refund it", payBack);
  await run.shows("an admin has paused all calls");
  await team.idle();
  expect(team.shop.changes()).toEqual([]);

  await team.ada.click(await team.ada.openHome("are paused"), "Resume calls");
  await run.finished();
  expect(team.shop.changes()).toHaveLength(1);
});

test("someone who is no longer an admin cannot pause from their old Home tab", async () => {
  const team = await startTeam();
  const home = await team.ada.openHome();
  await team.restart({ config: { groups: { admins: ["U0SAM"] } } });

  await team.ada.click(home, "Pause all calls");
  expect(textOf(await team.ada.modal())).toContain("Only an admin");
  expect(await team.sql("select paused from controls")).toEqual([{ paused: false }]);
});

test("a preview puts a lookup on the card, or says that it failed", async () => {
  const preview = { tool: "get_order", args: { order: "args.order" } };
  const team = await startTeam({ config: { rules: [{ ...HIGH, preview }] } });
  team.shop.set("get_order", ({ order }) =>
    order === "A" ? "Sample Ltd, in yen" : Promise.reject(new Error("No such order")),
  );
  await team.runs("Refund them", [step("Pay back", [[refundOf("A", 900), refundOf("B", 900)]])]);

  await team.teamCard("Approve", '"A"', "Sample Ltd, in yen");
  await team.teamCard("Approve", '"B"', /failed: .*No such order/);
  expect(await team.events("lookup.made")).toHaveLength(2);
});

test("a preview that is not a low read is not made", async () => {
  const preview = { tool: "add_note", args: { order: "args.order", text: "'x'" } };
  const team = await startTeam({
    config: {
      rules: [
        { ...HIGH, preview },
        { tool: "add_note", tier: "low" },
      ],
    },
  });
  await team.runs("Refund it", payBack);

  await team.teamCard("Approve", "is not a low read");
  expect(team.shop.ledger).toEqual([]);
});
