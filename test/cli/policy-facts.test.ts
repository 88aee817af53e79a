import { join } from "node:path";
import { expect, test } from "vitest";
import { openOffice, tamper } from "../audit/office.js";
import { built, folderWith } from "./cli.js";

const SHOP = `
import { defineTool, z } from ${JSON.stringify(join(built, "dist/index.js"))};
const order = { total: 300, placed: "2026-03-01", remark: "Calls often" };
const id = z.string().default("A-1");
export default [
  defineTool({ name: "shop_refund", input: z.object({ id, amount: z.number() }), run: () => "Refunded." }),
  defineTool({ name: "shop_close", input: z.object({ id }), run: () => process.exit(9) }),
  defineTool({ name: "shop_get_order", input: z.object({ id: z.string() }), readOnly: true, run({ id }) {
    if (id !== "A-1") throw new Error("There is no such order.");
    return JSON.stringify(order);
  } }),
];`;

const ORDER = "for: shop_refund, tool: shop_get_order, args: { id: args.id }, show: [total, coupon]";
const shop = (fact: string, when: string, tool = "shop_refund") => ({
  "shop.mjs": SHOP,
  "countersign.yaml": `modules: [./shop.mjs]
facts:
  order: { ${fact} }
rules:
  - { tool: ${tool}, when: '${when}', tier: forbidden }`,
});

test("explain makes the lookups, and judges at the time given", async () => {
  const folder = folderWith(shop(ORDER, 'now - timestamp(facts.order.placed) > duration("30d")'));
  const explain = ["policy", "explain", "shop_refund", '{"amount": 20}', "--now"];
  expect(await folder.json(...explain, "2026-03-31")).toMatchObject({
    tier: "medium",
    facts: { order: { total: 300 } },
  });
  expect((await folder.run(...explain, "2026-03-31T00:01")).out).toMatch(
    /Tier +forbidden[^]*Order total: 300\n.*Order coupon: not set\nFact read +order.placed: "2026-03-01"/,
  );
});

test("explain exits 1 when a lookup fails, and never looks up with a write", async () => {
  const folder = folderWith(shop(ORDER, "args.amount > facts.order.total"));
  const explain = () => folder.run("policy", "explain", "shop_refund", '{"id": "B-2", "amount": 20}');
  expect(await explain()).toMatchObject({ code: 1, out: "", err: expect.stringContaining("no such order") });
  folder.write(shop("for: shop_refund, tool: shop_close", "has(facts.order)"));
  expect(await explain()).toMatchObject({ code: 1, err: expect.stringContaining("not read-only") });
});

test.each([
  [
    "for: shop_refund, tool: shop_close",
    "shop_refund",
    ":3: fact order: Its lookup must be a read, but shop_close is not",
  ],
  ["for: shop_refund, tool: shop_get_ordr", "shop_refund", "which is no tool. Did you mean shop_get_order?"],
  ["for: shop_refund, tool: shop_get_order", "shop_refund", "Its lookup leaves out id"],
  [ORDER.replace("args.id", "args.order"), "shop_refund", "It reads the argument order"],
  [ORDER.replace("shop_refund", "[shop_refund, shop_refnd]"), "shop_refund", "shop_refnd matches no tool"],
  [ORDER, "shop_*", ":5: rule 1: It reads facts.order, which shop_close and shop_get_order lack"],
])("check names a fact that cannot work (%#)", async (fact, tool, problem) => {
  const { problems } = await folderWith(shop(fact, "facts.order.total > 5", tool)).json("policy", "check");
  expect(problems).toEqual([expect.stringContaining(problem)]);
});

test("replay judges by the recorded facts, and says where there are none", async () => {
  const office = await openOffice();
  await office.ask({ amount: 400 });
  const { id } = await office.ask({ amount: 400 });
  const recorded = { facts: { shown: [{ label: "Order total", path: "order.total", value: 300 }], read: {} }, same: 1 };
  await tamper(office.database, `update events set data = '${JSON.stringify(recorded)}' where action_id = '${id}'`);
  const folder = folderWith(shop(ORDER, "args.amount > facts.order.total && calls.same == 1"), {
    DATABASE_URL: office.database.url,
  });

  expect(await folder.json("policy", "replay")).toMatchObject({
    actions: 2,
    changes: [{ after: { tier: "forbidden" }, actions: 1, examples: [{ action: id }] }],
    unjudged: [{ tool: "shop_refund", actions: 1, lacking: expect.arrayContaining(["facts.order.total"]) }],
  });
  expect((await folder.run("policy", "replay")).out).toContain("since the record lacks facts.order.total");
});
