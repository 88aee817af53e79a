import { expect, test } from "vitest";
import { editAction } from "../../src/actions/edit.js";
import { type ReportFilter, reportActions } from "../../src/audit/report.js";
import { sha256 } from "../../src/base/text.js";
import { collect, openOffice, POLICY, sample, tamper } from "./office.js";

test("a row says who signed as they were then, and outlives the action's own records", async () => {
  const office = await openOffice();
  const refund = await office.ask({ amount: 900 });
  await office.approve("U0INES", refund);
  await office.approve("U0OMAR", refund);
  await office.approve("U0WEN", refund);
  await office.carryOut(refund);
  await office.meet(sample("Wen", { name: "Wen Married", email: "new@example.com" }));
  await office.database.pool.query("truncate scopes, people cascade");

  expect(await collect(reportActions(office.database))).toMatchObject([
    {
      action: refund.id,
      run: refund.scopeId,
      requester: { id: "U0INES", name: "Ines", email: "ines@example.com" },
      tool: "shop_refund",
      args: '{"amount":900}',
      tier: "high",
      rule: 1,
      ruleReason: "Large refunds need two people.",
      need: { approvers: 2 },
      votes: [
        { name: "Omar", groups: ["approvers"], choice: "approve", counted: true },
        { name: "Wen", email: "wen@example.com", groups: ["approvers", "finance"], counted: true },
      ],
      refusedClicks: 1,
      decidedAt: expect.stringMatching(/Z$/),
      outcome: "succeeded",
    },
  ]);
});

test("every way for an action to end has its row, though their events are interleaved", async () => {
  const office = await openOffice(`${POLICY}  - { tool: shop_refund, when: args.amount > 5000, tier: forbidden }`);
  const rejected = await office.ask({ amount: 600 });
  const edited = await office.ask({ amount: 50 });
  await office.ask({ amount: 9000 });
  await office.carryOut(await office.ask({ id: "1" }, { tool: "shop_get_order" }));
  await editAction(office.services, edited, "U0INES", { args: { amount: 700 }, isAllShown: true });
  await office.reject("U0WEN", rejected, "Too much.");

  expect(await collect(reportActions(office.database))).toMatchObject([
    { outcome: "rejected", outcomeBy: "U0WEN", outcomeReason: "Too much.", votes: [{ choice: "reject" }] },
    { outcome: "superseded", rule: null, tier: "medium" },
    { outcome: "forbidden", rule: 2, votes: [] },
    { outcome: "succeeded", tier: "low", votes: [] },
    { outcome: "pending", replaces: edited.id, editedBy: "U0INES", decidedAt: null },
  ]);
});

test("the approval of someone who left before the last vote is shown as not counted", async () => {
  const office = await openOffice();
  const refund = await office.ask({ amount: 900 });
  await office.approve("U0OMAR", refund);
  await office.meet(sample("Omar", { standing: "deactivated" }));
  await office.approve("U0WEN", refund);
  await office.approve("U0FELIX", refund);
  const [row] = await collect(reportActions(office.database));
  expect(row?.votes.map(({ name, counted }) => `${name} ${counted}`)).toEqual(["Omar false", "Wen true", "Felix true"]);
});

test("filters choose by period, person and tool", async () => {
  const office = await openOffice();
  const first = await office.ask({ amount: 900 });
  await tamper(office.database, "update events set at = '2026-03-31T23:59:59.999Z'");
  await office.approve("U0OMAR", first);
  const second = await office.ask({ id: "1" }, { tool: "shop_get_order", by: "U0WEN" });
  const found = async (filter: ReportFilter) =>
    (await collect(reportActions(office.database, filter))).map((row) => row.action);

  const april = new Date("2026-04-01");
  expect(await collect(reportActions(office.database, { before: april }))).toMatchObject([
    { action: first.id, votes: [{ name: "Omar" }] },
  ]);
  expect(await found({ from: april })).toEqual([second.id]);
  for (const person of ["U0OMAR", "OMAR@example.com", "@omar", "Ines"])
    expect(await found({ person })).toEqual([first.id]);
  expect(await found({ tool: "shop_get_*" })).toEqual([second.id]);
  expect(await found({ tool: "shop_refund", person: "Wen" })).toEqual([]);
});

test("an event that cannot be read stops the report, and is named", async () => {
  const office = await openOffice();
  await office.ask({ amount: 900 });
  await tamper(office.database, "update events set data = '{}' where kind = 'action.proposed'");
  await expect(collect(reportActions(office.database))).rejects.toThrow(/id 2 \(action.proposed\) cannot be read/);
});

test("a write's result is shown while it is stored and unchanged, and its digest for ever", async () => {
  const office = await openOffice();
  const refund = await office.ask({ amount: 50 });
  await office.approve("U0INES", refund);
  await office.carryOut(refund);
  await office.carryOut(await office.ask({ id: "1" }, { tool: "shop_get_order" }));
  const resultsAfter = async (change: string) => {
    await office.database.pool.query(`update actions set result = ${change}`);
    return (await collect(reportActions(office.database))).map(({ result, resultDigest }) => [result, resultDigest]);
  };

  const [digest, ofTheRead] = [sha256("Refunded."), [null, null]];
  expect(await resultsAfter("result")).toEqual([["Refunded.", digest], ofTheRead]);
  expect(await resultsAfter("'Declined.'")).toEqual([[expect.stringContaining("does not match"), digest], ofTheRead]);
  expect(await resultsAfter("null")).toEqual([[null, digest], ofTheRead]);
});
