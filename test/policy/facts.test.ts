import fc from "fast-check";
import { expect, test } from "vitest";
import { factsFor, gatherFacts, type LookUp, usesSame } from "../../src/policy/facts.js";
import { judge, totalsUsed } from "../../src/policy/judge.js";
import type { Call, Policy } from "../../src/policy/policy.js";
import { reach } from "../../src/policy/reach.js";
import { recallFacts } from "../../src/policy/recall.js";
import { parse } from "../config/samples.js";
import { call } from "./samples.js";

const ORDER = {
  customer: { name: "Marisol Vega", id: "C-7" },
  total: 864,
  refunded: 215,
  lines: [{ sku: "mug" }, { sku: "cup" }, {}],
  remark: "Keeps losing parcels",
};
const LOOKUP = "for: refund, tool: get_order, args: { id: args.order }";
const LEFT = "left: { for: refund, value: facts.order.total - facts.order.refunded }";

/** Refunds are low, and forbidden where one of the conditions holds. */
function policyOf(facts: string[], ...conditions: string[]): Policy {
  const rules = conditions.map((when) => `  - { tool: refund, tier: forbidden, when: ${JSON.stringify(when)} }`);
  return parse(
    ["facts:", ...facts.map((fact) => `  ${fact}`), "rules:", "  - { tool: refund, tier: low }", ...rules].join("\n"),
  ).policy;
}

const answering =
  (text: string): LookUp =>
  async () => ({ ok: true, text });

async function gathered(policy: Policy, result: unknown = ORDER, given: Partial<Call> = {}) {
  const facts = await gatherFacts(policy, call(given), answering(JSON.stringify(result)));
  if (!facts.ok) throw new Error(facts.problem);
  return { ...facts, ...judge(policy, call({ ...given, facts: facts.values })) };
}

test("lookups are made in order, and a later one may use an earlier", async () => {
  const policy = policyOf([
    `order: { ${LOOKUP} }`,
    "customer: { for: ref*, tool: get_customer, args: { id: facts.order.customer.id }, exclusive: false }",
    "stock: { for: restock, tool: get_stock }",
  ]);
  const asked: unknown[] = [];
  const facts = await gatherFacts(policy, call(), async (tool, args) => {
    asked.push([tool, args]);
    return { ok: true, text: JSON.stringify(ORDER) };
  });
  expect(factsFor(policy, "refund").map(({ name }) => name)).toEqual(["order", "customer"]);
  expect(asked).toEqual([
    ["get_order", { id: "A-1" }],
    ["get_customer", { id: "C-7" }],
  ]);
  expect(facts).toMatchObject({ locks: [expect.stringMatching(/^get_order /)] });
});

test("calls share a lock exactly when they share a lookup, whatever it is named", async () => {
  const one = policyOf(["order: { for: refund, tool: get_order, args: { id: args.order, full: 'true' } }"]);
  const other = policyOf(["sale: { for: refund, tool: get_order, args: { full: 'true', id: args.order } }"]);
  const locks = async (policy: Policy, order: string) => (await gathered(policy, ORDER, { args: { order } })).locks;
  expect(await locks(one, "A-1")).toEqual(await locks(other, "A-1"));
  expect(await locks(one, "A-1")).not.toEqual(await locks(one, "A-2"));
});

test("shown fields are labelled, and a missing one has no value", async () => {
  const show = "show: [customer.name, order_id, lines.sku, 'lines[1].sku', total.cents, constructor]";
  const policy = policyOf([
    `order: { ${LOOKUP}, ${show} }`,
    "leftToPay: { for: refund, value: '600 + 49', show: true }",
  ]);
  expect((await gathered(policy)).shown).toStrictEqual([
    { label: "Order customer name", path: "order.customer.name", value: "Marisol Vega" },
    { label: "Order id", path: "order.order_id" },
    { label: "Order lines sku", path: "order.lines.sku", value: ["mug", "cup", null] },
    { label: "Order lines 2 sku", path: "order.lines.1.sku", value: "cup" },
    { label: "Order total cents", path: "order.total.cents" },
    { label: "Order constructor", path: "order.constructor" },
    { label: "Left to pay", path: "leftToPay", value: 649 },
  ]);
});

test("the record holds what rules read, also through a named value, and nothing that they only test for", async () => {
  const policy = policyOf(
    [`order: { ${LOOKUP} }`, LEFT],
    "has(facts.order) && args.amount > facts.left",
    "has(facts.order.remark) && has(facts.order.coupon) && size(facts.order.lines) > 9",
  );
  const { read, tier } = await gathered(policy, { ...ORDER, lines: Array(900).fill({ sku: "mug" }) });
  expect(tier).toBe("forbidden");
  expect(read).toEqual({
    "has(order)": true,
    left: 649,
    "order.total": 864,
    "order.refunded": 215,
    "has(order.remark)": true,
    "has(order.coupon)": false,
    "sha256(order.lines)": expect.stringMatching(/^[0-9a-f]{64}$/),
  });
});

test("a fact is skipped only when its condition is plainly false", async () => {
  const policy = policyOf([`order: { ${LOOKUP}, show: total, when: args.amount > 50 }`], "has(facts.order)");
  const withAmount = (amount: unknown) => gathered(policy, ORDER, { args: { order: "A-1", amount } });
  expect(await withAmount(5)).toMatchObject({ tier: "low", shown: [], locks: [], notes: [] });
  expect(await withAmount("900")).toMatchObject({ tier: "forbidden", shown: [{ value: 864 }] });
});

test("has() does not excuse a fact that was never looked up, or a value that failed", async () => {
  const unlooked = policyOf([`order: { ${LOOKUP} }`], "has(facts.order) && facts.order.total < 5");
  expect(judge(unlooked, call())).toMatchObject({
    tier: "forbidden",
    notes: [expect.stringContaining("not looked up")],
  });
  const failing = policyOf([`order: { ${LOOKUP} }`, LEFT], "has(facts.left) && facts.left < 5");
  expect(await gathered(failing, { total: 9 })).toMatchObject({
    tier: "forbidden",
    notes: [expect.stringContaining("No such key: refunded")],
  });
});

test("a named value is judged on the totals of the judging, not those of the lookup", async () => {
  const policy = policyOf(["spent: { for: refund, value: totals.day.amount }"], "facts.spent > 2000");
  const { values, tier } = await gathered(policy);
  const later = call({ facts: values, totals: { run: {}, day: { amount: 2200 } } });
  expect([tier, judge(policy, later).tier]).toEqual(["low", "forbidden"]);
  expect(totalsUsed(policy, "refund")).toEqual({ run: false, day: true });
});

test("calls.same needs no totals, and is counted only for the tools whose rules read it", () => {
  const policy = policyOf([], "calls.same > 0");
  expect(totalsUsed(policy)).toEqual({ run: false, day: false });
  expect([usesSame(policy, "refund"), usesSame(policy, "restock")]).toEqual([true, false]);
  expect([0, 1, undefined].map((same) => judge(policy, call({ same })).tier)).toEqual([
    "low",
    "forbidden",
    "forbidden",
  ]);
});

test("what is left of an order can be refunded to the cent, and no more", async () => {
  const policy = policyOf([`order: { ${LOOKUP} }`, LEFT], "args.amount > facts.left");
  const cents = fc.integer({ min: 0, max: 1_000_000_000 });
  const property = fc.asyncProperty(cents, cents, fc.boolean(), async (refunded, left, isOver) => {
    const order = { total: (refunded + left) / 100, refunded: refunded / 100 };
    const args = { order: "A-1", amount: (left + Number(isOver)) / 100 };
    expect((await gathered(policy, order, { args })).tier).toBe(isOver ? "forbidden" : "low");
  });
  await fc.assert(property, { seed: 14, numRuns: 500 });
});

test.each([
  ["Order A-1: a mug", "Its result is not JSON."],
  ["", "Its result is not JSON."],
  [JSON.stringify({ remark: "x".repeat(600_000) }), "Its result is over the limit of 512 KB."],
  [`${"[".repeat(50_000)}${"]".repeat(50_000)}`, "nested over the limit of 32 deep"],
  ['{"total": 9007199254740993}', "order.total holds a number too large"],
  [JSON.stringify({ total: "9".repeat(20_000) }), "The largest is order.total."],
])("an unusable result is refused with its cause (%#)", async (text, problem) => {
  const facts = await gatherFacts(policyOf([`order: { ${LOOKUP}, show: [id, total] }`]), call(), answering(text));
  expect(facts).toEqual({ ok: false, problem: expect.stringContaining(problem) });
});

test("a lookup that fails, or lacks an argument, says which and why", async () => {
  const policy = policyOf([`order: { ${LOOKUP} }`]);
  const closed: LookUp = async () => ({ ok: false, problem: "Closed for stocktaking." });
  expect(await gatherFacts(policy, call(), closed)).toEqual({
    ok: false,
    problem: 'The fact "order" could not be looked up with get_order. Closed for stocktaking.',
  });
  expect(await gatherFacts(policy, call({ args: {} }), closed)).toMatchObject({
    problem: expect.stringContaining("Its argument id could not be evaluated"),
  });
});

test("what is shown can be stored", async () => {
  const { shown } = await gathered(policyOf([`order: { ${LOOKUP}, show: true }`]), { "a\0": "\ud800" });
  expect(shown).toEqual([{ label: "Order", path: "order", value: { "a\uFFFD": "\uFFFD" } }]);
});

test("a plan can tell the tiers of a tool with facts, without a lookup", () => {
  const policy = policyOf([`order: { ${LOOKUP} }`, LEFT], "args.amount > facts.left");
  expect(reach(policy, { name: "refund", readOnly: false }).map(({ tier }) => tier)).toEqual(["low", "forbidden"]);
});

test("the record is enough to judge a call again as it was judged", async () => {
  const policy = policyOf(
    [`order: { ${LOOKUP}, when: args.amount > 5, show: customer.name }`, LEFT],
    "has(facts.order) && args.amount > facts.left",
    "has(facts.order) && has(facts.order.customer) && facts.order.customer.?isBlocked.orValue(false)",
  );
  const number = fc.integer({ min: 0, max: 20 });
  const customer = fc.record({ name: fc.string(), isBlocked: fc.boolean() }, { requiredKeys: [] });
  const order = fc.record({ total: number, refunded: number, customer }, { requiredKeys: ["total"] });
  const property = fc.asyncProperty(order, number, async (result, amount) => {
    const args = { order: "A-1", amount };
    const { shown, read, tier } = await gathered(policy, result, { args });
    const { values, lacking } = recallFacts(policy, call({ args }), JSON.parse(JSON.stringify({ shown, read })));
    expect([judge(policy, call({ args, facts: values })).tier, lacking]).toEqual([tier, []]);
  });
  await fc.assert(property, { seed: 14, numRuns: 300 });
});

test("a new rule can use what was only shown, and is told what was never kept", async () => {
  const facts = [`order: { ${LOOKUP}, show: [customer, total] }`];
  const record = await gathered(policyOf(facts));
  const stricter = policyOf(facts, 'facts.order.customer.id == "C-7" && facts.order.remark != ""');
  expect(recallFacts(stricter, call(), record)).toEqual({
    values: { order: { customer: ORDER.customer } },
    lacking: ["facts.order.remark"],
  });
  expect(recallFacts(stricter, call(), null).lacking).toEqual(["facts.order.customer.id", "facts.order.remark"]);
});
