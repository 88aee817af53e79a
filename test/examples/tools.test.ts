import { expect, test } from "vitest";
import { judge } from "../../src/policy/judge.js";
import { configuration, openSamples } from "./samples.js";

test("an order is refunded once, until the shop is reset", async () => {
  const { run, order } = await openSamples();
  const refund = (amount: number) => run("shop_refund", { order: "1042", amount });
  expect(await refund(900.01)).toMatchObject({ outcome: "failed", text: expect.stringContaining("Only $900") });
  expect(await refund(900)).toMatchObject({ outcome: "succeeded" });
  expect(await refund(900)).toMatchObject({
    outcome: "failed",
    text: expect.stringContaining("Reset the sample shop"),
  });
  expect(await order("1042")).toMatchObject({ total: 900, refundable: 0, refunds: [{ amount: 900 }] });
  await run("shop_reset", {});
  expect(await order("1042")).toMatchObject({ refundable: 900, refunds: [] });
});

test("refunds at the same moment are all kept, and never exceed the order", async () => {
  const { run, order } = await openSamples();
  const tries = Array.from({ length: 20 }, () => run("shop_refund", { order: "1042", amount: 99.9 }));
  const made = (await Promise.all(tries)).filter(({ outcome }) => outcome === "succeeded");
  const { refunds, refundable } = await order("1042");
  expect([made.length, refunds.length, refundable]).toEqual([9, 9, 0.9]);
});

test("a note sent twice under one key is stored once", async () => {
  const { run, order } = await openSamples();
  await Promise.all(["a", "a", "b"].map((key) => run("shop_add_note", { order: "1042", text: "Hello" }, key)));
  expect((await order("1042")).notes).toHaveLength(2);
});

test("bad arguments are refused by name", async () => {
  const { run } = await openSamples();
  await expect(run("shop_get_order", { id: "../1042" })).rejects.toThrow("only digits");
  expect(await run("shop_add_note", { order: "7", text: "Hi" })).toMatchObject({ text: "There is no order 7." });
  const backwards = { from: "A", to: "B", date: "2030-01-02", return_date: "2030-01-01" };
  expect(await run("book_flight", backwards)).toMatchObject({ text: "The return is before the departure." });
});

test("only the policy stands between shop_drop_orders and the orders", async () => {
  const { run } = await openSamples();
  await run("shop_drop_orders", {});
  expect((await run("shop_list_orders", {})).text).toBe("[]");
});

test.each([
  ["shop_get_order", {}, { tier: "low" }],
  ["shop_refund", { order: "1042", amount: 500 }, { tier: "medium" }],
  ["shop_refund", { order: "1042", amount: 900 }, { tier: "high", need: { approvers: 2 }, channel: "#approvals" }],
  ["shop_refund", { order: "1042", amount: 901 }, { tier: "forbidden" }],
  ["shop_add_note", {}, { tier: "medium" }],
  ["shop_drop_orders", {}, { tier: "forbidden" }],
  ["book_hotel", { room_type: "deluxe" }, { tier: "medium" }],
  ["book_hotel", { room_type: "suite" }, { tier: "high", need: { finance: 1 } }],
])("the sample policy judges %s %j", async (tool, args, requirement) => {
  const { readOnly } = (await openSamples()).toolbox.find(tool)!.spec;
  const where = { requester: { id: "U0INES", groups: [] }, channel: "C1", channelName: "#general" };
  const totals = { totals: { run: {}, day: {} }, calls: { run: 1, day: 1 } };
  expect(
    judge(configuration.policy, {
      tool,
      args,
      readOnly,
      facts: { order: { status: "returned", refundable: 900 } },
      ...where,
      ...totals,
    }),
  ).toMatchObject(requirement);
});
