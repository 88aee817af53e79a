import { expect, test } from "vitest";
import { buttonsOf, call, shows, startTeam, step, textOf } from "../support/team.js";

const refunds = (count: number, amount = 900) =>
  Array.from({ length: count }, (_, index) => call("refund", { order: `R-${100 + index}`, amount }));
const HIGH = { tool: "refund", when: "args.amount > 500", tier: "high" };

test("forty refunds take one card, are signed only where all are in view, and each has its own votes", async () => {
  const team = await startTeam({ config: { rules: [HIGH] } });
  const calls = refunds(40);
  const run = await team.runs("Refund them all", [step("Pay back", [calls])]);
  const card = await team.teamCard("Review");
  expect(buttonsOf(card)).toEqual(["Review", "Reject all", "Ask"]);

  await team.omar.click(card, "Review");
  for (const order of ["R-103", "R-127"]) await team.omar.untick(await team.omar.modal("Approve"), order);
  await team.omar.submit("Approve");
  await team.wen.click(card, "Review");
  expect(shows(await team.wen.modal("Approve"), "38 calls", "R-100", "R-139")).toBe(true);
  await team.wen.submit("Approve");

  await run.finished(/38 × refund/);
  await team.idle();
  const paid = team.shop.ledger.map(({ args }) => args.order);
  expect([paid.length, new Set(paid).size, paid.includes("R-103"), paid.includes("R-127")]).toEqual([
    38,
    38,
    false,
    false,
  ]);
  expect(await team.events("action.voted")).toHaveLength(78);
  expect([team.cards("#approvals").length, team.priya.dms().length]).toEqual([1, 1]);
  expect(textOf(team.latest(card))).toMatch(/38 done.*2 rejected|2 rejected.*38 done/);
});

test("a turn gets a card for each requirement", async () => {
  const team = await startTeam({ config: { rules: [HIGH] } });
  const run = await team.runs("Refund them all", [step("Pay back", [[...refunds(3), ...refunds(4, 10)]])]);

  await team.ines.click(await run.card("Approve all", "4 calls"), "Approve all");
  await team.omar.click(await team.teamCard("Reject all", "3 calls"), "Reject all");
  await team.omar.submit("Reject", "Too much");
  await run.finished();
  expect(team.shop.ledger.map(({ args }) => args.amount)).toEqual([10, 10, 10, 10]);
});

test("a batch too large for one modal is approved a page at a time, and never unseen", async () => {
  const team = await startTeam();
  const mails = ["a", "b", "c"].map((to) => call("send_email", { to, body: to.repeat(30_000) }));
  const run = await team.runs("Mail them", [step("Mail", [mails])]);
  const card = await run.card("Review");
  expect(buttonsOf(card)).toEqual(["Review", "Reject all"]);

  await team.ines.click(card, "Review");
  await team.ines.submit("Approve");
  await team.idle();
  expect(team.shop.ledger.map(({ args }) => args.to).sort()).toEqual(["a", "b"]);
  await team.ines.submit("Approve");
  await run.finished();
  expect(team.shop.ledger).toHaveLength(3);
});

test("what is ticked runs, and the form says what an untick will skip", async () => {
  const rules = [
    { tool: ["refund", "add_note"], tier: "high" },
    { tool: "send_email", tier: "low" },
  ];
  const team = await startTeam({ config: { rules } });
  const pair = (order: string) => [
    call("refund", { order, amount: 900 }),
    call("add_note", { order, text: `Paid ${order}` }),
  ];
  const run = await team.runs("Refund both", [
    step("Pay back", [[...pair("A"), ...pair("B"), call("send_email", { to: "x", body: "Done" })]]),
  ]);
  const card = await team.teamCard("Approve all");

  await team.omar.click(card, "Review");
  const form = await team.omar.modal("Approve");
  expect(textOf(form)).toContain("skips what follows it and needs no signature: send_email");
  await team.omar.untick(form, "Paid A");
  await team.omar.submit("Approve", "A has a note already");
  await run.shows("Waiting for approval", "3 calls", "Unticked by Omar: A has a note already");
  await team.wen.click(card, "Approve all");

  await run.finished();
  expect(team.shop.ledger.map(({ tool, args }) => `${tool} ${args.order}`)).toEqual([
    "refund A",
    "refund B",
    "add_note B",
  ]);
  expect(await run.result("Pay back", 1)).toContain("A has a note already");
});
