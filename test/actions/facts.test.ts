// Facts and memory, at the level of commands.
import { expect, test } from "vitest";
import { z } from "zod";
import { editAction, finishEdit } from "../../src/actions/edit.js";
import { setPolicy } from "../../src/actions/policy-change.js";
import { actionsOf } from "../../src/actions/store.js";
import { submit } from "../../src/actions/submit.js";
import { parseConfiguration } from "../../src/config/load.js";
import { FELIX, INES, OMAR, openDesk, WEN } from "../support/desk.js";

const FACTS = {
  order: { for: ["refund"], tool: "get_order", args: { order: "args.order" }, show: ["total", "refunded"] },
};
const TOO_MUCH = { tool: "refund", when: "args.amount > facts.order.total - facts.order.refunded", tier: "forbidden" };
const LOW = { tool: "refund", tier: "low" };
const HIGH = { tool: "refund", tier: "high" };

async function shopWith(...rules: object[]) {
  const desk = await openDesk(rules, [], { facts: FACTS });
  const order = { total: 900, refunded: 0, remark: "private" };
  desk.shop.set("get_order", (args) => (args.order === "1042" ? order : { total: 5000, refunded: 0 }));
  desk.shop.set("refund", ({ amount }) => void (order.refunded += Number(amount)));
  const all = (scope: string = desk.scope) => actionsOf(desk.database.db, scope);
  const statuses = async (scope?: string) => (await all(scope)).map(({ status }) => status);
  return { ...desk, order, all, statuses };
}

test("a signed call whose shown fact has changed does not start, and is asked again with no votes", async () => {
  const desk = await shopWith(HIGH);
  const action = await desk.refund(100);
  for (const voter of [OMAR, WEN]) await desk.vote(voter, action);
  desk.order.refunded = 50;
  await desk.advance(action);

  expect(desk.shop.changes()).toEqual([]);
  const [old, next] = await desk.all();
  expect([old!.status, next!.status, next!.votes, next!.facts!.shown[1]!.value]).toEqual([
    "superseded",
    "pending",
    [],
    50,
  ]);
  expect(JSON.stringify(await desk.sql("select * from actions, events"))).not.toContain("private");
});

test("a call that nobody has seen is judged again on what the recheck finds", async () => {
  const desk = await shopWith(LOW, TOO_MUCH);
  const [first] = await desk.refunds([400, 401, 402]);
  await desk.advance(first);

  expect(await desk.statuses()).toEqual(["succeeded", "succeeded", "superseded", "forbidden"]);
  // Equal lookups are made once at proposal, and never shared at the recheck.
  expect(desk.shop.ledger.map(({ tool }) => tool).join()).toBe("get_order,get_order,refund,get_order,refund,get_order");
});

test("writes that share a lookup run one at a time, also from different scopes", async () => {
  const desk = await shopWith(LOW, TOO_MUCH);
  const elsewhere = await desk.newScope();
  const [first, second] = [await desk.refund(600), await desk.refund(500, elsewhere)];
  const release = desk.shop.hold("refund");
  const paying = desk.advance(first);
  await desk.shop.receives("refund");

  desk.shop.set("refund", () => "Paid");
  expect(await desk.advance(second)).toBeGreaterThan(0);
  expect(desk.shop.changes()).toHaveLength(1);
  desk.order.refunded = 600;
  release("Paid");
  await paying;
  await desk.advance(second);
  expect(await desk.statuses(elsewhere)).toEqual(["superseded", "forbidden"]);
});

test("a recheck that outlasted its lock is made again", async () => {
  const desk = await shopWith(LOW, TOO_MUCH);
  const [slow, quick] = [await desk.refund(600), await desk.refund(500, await desk.newScope())];
  const release = desk.shop.hold("get_order");
  const frozen = desk.advance(slow);
  await desk.shop.receives("get_order", 3);
  desk.shop.set("get_order", () => desk.order);
  await desk.sql("update fact_locks set until = now() - interval '1 second'");
  await desk.advance(quick);

  release(JSON.stringify({ total: 900, refunded: 0 }));
  await frozen;
  await desk.advance(slow);
  expect(desk.shop.changes()).toEqual([["refund", { order: "1042", amount: 500 }]]);
});

test("a failing lookup refuses a proposal, and only delays a signed call, ever longer, for an hour", async () => {
  const desk = await shopWith(HIGH);
  const action = await desk.refund(100);
  for (const voter of [OMAR, WEN]) await desk.vote(voter, action);
  desk.shop.set("get_order", () => "<html>");
  const scope = { id: desk.scope, requester: INES, title: "", channel: "C0", channelName: "" };
  const refused = await submit(desk.services, scope, [{ tool: "refund", args: { order: "7", amount: 1 }, why: "" }]);
  expect(refused).toMatchObject({ refusal: "lookup_failed", problem: expect.stringContaining("not JSON") });

  const after = async (waited: string) => {
    await desk.sql("update actions set delayed_since = now() - $1::interval, retry_at = null", [waited]);
    return desk.advance(action);
  };
  expect(await desk.advance(action)).toBe(2000);
  expect(await after("6 seconds")).toBeGreaterThanOrEqual(8000);
  expect(await after("59 minutes")).toBe(60_000);
  expect(await desk.all()).toMatchObject([{ status: "approved", cause: "lookup_failed", votes: [{}, {}] }]);
  await after("61 minutes");
  expect([await desk.statuses(), desk.shop.changes()]).toEqual([["withdrawn"], []]);
});

test.each([
  ["the same", "1042", [OMAR]],
  ["different", "7", []],
])("saving an edit is a vote only if the facts are the same: they are %s", async (_, order, voters) => {
  const desk = await shopWith(HIGH);
  await editAction(desk.services, await desk.refund(100), OMAR, { args: { order, amount: 90 }, isAllShown: true });
  expect((await desk.all())[1]!.votes.map(({ voter }) => voter)).toEqual(voters);
});

test("an edit whose lookup is slow is stored, keeps the old call from being approved, and is finished later", async () => {
  const desk = await shopWith(HIGH);
  const action = await desk.refund(100);
  const release = desk.shop.hold("get_order");
  const edit = { args: { order: "1042", amount: 90 }, isAllShown: true };
  expect(await editAction(desk.services, action, OMAR, edit, 0)).toEqual({ ok: true, action: null });
  expect(await desk.vote(WEN, action)).toEqual({ ok: false, refusal: "being_edited" });

  release(JSON.stringify(desk.order));
  await finishEdit(desk.services, action.id);
  expect(await desk.all()).toMatchObject([{ status: "superseded" }, { status: "pending", votes: [{ voter: OMAR }] }]);
});

const BY_FINANCE = { tool: "refund", when: "calls.run == 1 && args.amount > 500", tier: "high", need: { finance: 1 } };

test("a rejected call needs the same seats in another scope, for seven days", async () => {
  const desk = await openDesk([LOW, BY_FINANCE]);
  await desk.vote(FELIX, await desk.refund(900), "reject");
  const again = async () => (await desk.refunds([1, 900], await desk.newScope()))[1];

  const second = await again();
  expect([second.status, second.requirement.need]).toEqual(["pending", { finance: 1 }]);
  expect(second.earlier).toMatchObject([{ requester: INES, status: "rejected", endedBy: FELIX }]);
  await desk.sql("update actions set changed_at = now() - interval '8 days'");
  expect(await again()).toMatchObject({ status: "approved", earlier: null });
});

test("an untick is no rejection while its ticked twin stands", async () => {
  const desk = await openDesk([{ ...HIGH, need: { finance: 1 } }]);
  const [original, twin, other] = await desk.refunds([900, 900, 800]);
  for (const action of [twin, other]) await desk.vote(FELIX, action, "untick");
  await desk.vote(FELIX, original);
  await desk.advance(original);

  expect(desk.shop.changes()).toHaveLength(1);
  expect((await desk.refunds([900, 800])).map(({ status }) => status)).toEqual(["pending", "rejected"]);
});

test("rules can count the same call in any scope, even when they come at once, and a repeated read needs nobody", async () => {
  const desk = await openDesk([LOW, { tool: "*", when: "calls.same > 0", tier: "forbidden" }]);
  const scopes = await Promise.all([1, 2, 3, 4].map(desk.newScope));
  const asked = await Promise.all(scopes.map((scope) => desk.refund(900, scope)));
  expect(asked.map(({ status }) => status).sort()).toEqual(["approved", "forbidden", "forbidden", "forbidden"]);
  const reads = await desk.asks([
    ["get_order", { order: "1" }],
    ["get_order", { order: "1" }],
  ]);
  expect(reads.map(({ status }) => status)).toEqual(["approved", "approved"]);
});

test.each([
  ["nothing", "rules: []", null],
  ["fewer of them", "rules: [{ tool: refund, tier: high, need: { approvers: 1 } }]", null],
  [
    "fewer, from another group",
    "rules: [{ tool: refund, tier: high, need: { finance: 1 } }]",
    { approvers: 2, finance: 1 },
  ],
  [
    "as many, from other groups",
    "rules: [{ tool: refund, tier: high, need: { finance: 1, admins: 1 } }]",
    { admins: 1, finance: 1 },
  ],
])("a call that waits for two approvers is never lowered by a policy that asks for %s", async (_, rules, need) => {
  const desk = await openDesk([HIGH]);
  const action = await desk.refund(900);
  await desk.vote(OMAR, action);
  const yaml = `groups: { approvers: [${OMAR}, ${WEN}], finance: [${FELIX}], admins: [${WEN}] }\n${rules}`;
  await setPolicy(desk.database, parseConfiguration(yaml, { file: null, variables: {} }).policy);

  expect((await desk.vote(INES, action)).ok).toBe(false);
  const last = (await actionsOf(desk.database.db, desk.scope)).at(-1)!;
  expect([last.status, last.requirement.need, last.votes.length]).toEqual([
    "pending",
    need ?? { approvers: 2 },
    need ? 0 : 1,
  ]);
});

test("the round trips of a batch under a daily total do not grow with its calls", async () => {
  const desk = await openDesk(
    [LOW, { ...HIGH, when: "totals.day.amount > 500" }],
    [{ name: "refund", input: z.object({ order: z.string(), amount: z.number() }) }],
  );
  let statements = 0;
  const counted = new WeakSet();
  desk.database.pool.on("acquire", (client: any) => {
    if (counted.has(client)) return;
    counted.add(client);
    const query = client.query.bind(client);
    client.query = (...args: unknown[]) => (statements++, query(...args));
  });
  const costOf = async (calls: number) => {
    const scope = await desk.newScope();
    statements = 0;
    const asked = await desk.refunds(
      Array.from({ length: calls }, (_, index) => calls + index),
      scope,
    );
    return [statements, asked.at(-1)!.totals!.calls.day];
  };
  await costOf(1);
  const [few] = await costOf(3);
  expect(await costOf(150)).toEqual([few, 154]);
});

test("a fact that changes for a whole signed batch brings it back on one card", async () => {
  const rate = { for: ["refund"], tool: "get_order", args: { order: '"rate"' }, show: ["rate"], exclusive: false };
  const desk = await openDesk([{ ...HIGH, need: { finance: 1 } }], [], { facts: { rate } });
  desk.shop.set("get_order", () => ({ rate: 1 }));
  const batch = await desk.refunds(Array.from({ length: 40 }, (_, index) => index + 1));
  for (const action of batch) await desk.vote(FELIX, action);
  desk.shop.set("get_order", () => ({ rate: 2 }));
  await desk.advance(batch[0]);

  expect(desk.shop.changes()).toEqual([]);
  expect(
    await desk.sql("select count(*)::int from actions where status = 'pending' group by coalesce(bundle, id)"),
  ).toEqual([{ count: 40 }]);
});

test("the time that a lookup was away does not count against the wait for the tool", async () => {
  const desk = await shopWith(LOW);
  const action = await desk.refund(100);
  await desk.sql("update actions set cause = 'lookup_failed', delayed_since = now() - interval '11 minutes'");
  await desk.advance(action);
  expect(await desk.sql("select status, delayed_since from actions")).toEqual([
    { status: "succeeded", delayed_since: null },
  ]);
});
