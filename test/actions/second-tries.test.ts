// Ways in which a later or delayed call could get round what people said about an earlier one.
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { escalateNow, meetDeadline } from "../../src/actions/deadline.js";
import { settleUnknown } from "../../src/actions/outcome.js";
import { FELIX, INES, onPoint, openDesk, WEN } from "../support/desk.js";

const LOW = { tool: "refund", tier: "low" };
const LARGE = { tool: "refund", when: "args.amount > 500", tier: "high", need: { finance: 1 } };

test("a worker that was frozen past the deadline does not send its call", async () => {
  const desk = await openDesk([LOW]);
  const action = await desk.refund(900);
  onPoint((name, detail) => {
    if (name === "after:commit" && detail === "claim")
      vi.spyOn(performance, "now").mockReturnValue(performance.now() + 61_000);
  });
  onTestFinished(() => void vi.restoreAllMocks());

  await desk.advance(action);
  expect(desk.shop.ledger).toEqual([]);
  expect(await desk.sql("select status, reason from actions")).toEqual([
    { status: "approved", reason: "The call was not sent: its deadline passed first." },
  ]);
});

test.each([
  ["withdraws a retry that is open", false, "withdrawn", []],
  ["tells the requester of a retry that ran", true, "succeeded", [{ person: INES }]],
])("a late success %s", async (_, isRetried, status, notes) => {
  const input = z.object({ order: z.string(), amount: z.number() });
  const desk = await openDesk([LOW], [{ name: "refund", input, timeout: "2s" }]);
  const release = desk.shop.hold("refund");
  const first = await desk.refund(900);
  await desk.advance(first);
  await settleUnknown(desk.services, INES, new Map([[first.id, false]]));
  const retry = await desk.refund(900);
  desk.shop.set("refund", () => "Done");
  if (isRetried) await desk.advance(retry);

  release("Done after all");
  await vi.waitUntil(async () => (await desk.statusOf(first)) === "succeeded", { timeout: 20_000 });
  expect(await desk.statusOf(retry)).toBe(status);
  expect(await desk.sql("select person from notes")).toEqual(notes);
});

test("a rejecter's seat cannot be escalated away by another rule", async () => {
  const escalate = { after: "1d", to: "admins" };
  const desk = await openDesk([LARGE, { ...LARGE, when: "args.amount <= 500", need: { approvers: 1 }, escalate }]);
  expect((await desk.refund(400)).requirement.escalate?.to).toBe("admins");
  await desk.vote(FELIX, await desk.refund(900), "reject");

  const smaller = await desk.refund(450);
  expect(smaller.requirement.need).toEqual({ approvers: 1, finance: 1 });
  expect(await escalateNow(desk.services, smaller, WEN, "")).toMatchObject({ ok: false });
});

test("after an expiry, a smaller call needs the same people", async () => {
  const desk = await openDesk([LOW, { ...LARGE, expires: "1h" }]);
  const { id } = await desk.refund(900);
  await desk.sql("update actions set created_at = created_at - interval '2 hours'");
  await meetDeadline(desk.services, id);

  const notes = ["An earlier call to this tool expired in this run."];
  expect((await desk.refund(450)).requirement).toMatchObject({ need: { finance: 1 }, notes });
});

test("after the requester takes a call back, a smaller one does not run unasked", async () => {
  const desk = await openDesk([LOW, LARGE]);
  expect(await desk.vote(INES, await desk.refund(900), "reject")).toMatchObject({ status: "withdrawn" });

  expect((await desk.refund(450)).requirement.need).toEqual({ requester: 1 });
});

test.each(["this", "another"])("a call parked for days in %s run counts towards the day it runs", async (which) => {
  const desk = await openDesk([{ ...LARGE, when: "totals.day.amount > 500" }]);
  const parked = await desk.refund(400, which === "this" ? desk.scope : await desk.newScope());
  const age = () =>
    desk.sql("update actions set created_at = now() - interval '3 days', changed_at = now() - interval '3 days'");
  const dayOf = async (amount: number) => {
    const { id, totals } = await desk.refund(amount);
    await desk.sql("delete from actions where id = $1", [id]);
    return totals?.totals.day.amount;
  };

  await age();
  expect(await dayOf(200)).toBe(600);
  await desk.vote(INES, parked);
  await desk.advance(parked);
  expect(await dayOf(200)).toBe(600);
  await age();
  expect(await dayOf(200)).toBe(200);
});
