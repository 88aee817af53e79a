// The gateway's commands on real Postgres, with no HTTP, Slack or workers.
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { editAction } from "../../src/actions/edit.js";
import { meetClientDeadline } from "../../src/actions/handover.js";
import { readActions } from "../../src/actions/store.js";
import { submit } from "../../src/actions/submit.js";
import { parseConfiguration } from "../../src/config/load.js";
import { Database } from "../../src/db/database.js";
import { identify, whyOwnerMayNot } from "../../src/gateway/admission.js";
import { ask, type Asking } from "../../src/gateway/ask.js";
import { claim, report, show, withdraw, type ClientCall } from "../../src/gateway/calls.js";
import type { Caller, Gateway } from "../../src/gateway/gateway.js";
import { Waiters } from "../../src/gateway/waiters.js";
import { describeLoosening } from "../../src/policy/loosening.js";
import { FELIX, INES, OMAR, openDesk, WEN } from "../support/desk.js";
import { TOKEN } from "./kit.js";

const NEVER = new AbortController().signal;
const HIGH = [{ tool: "pay*", tier: "high", need: { approvers: 1 } }];
const LOW = [{ tool: "pay*", tier: "low" }];
const ORDER = { for: ["pay"], tool: "get_order", args: { order: "args.order" }, show: ["paid"] };

async function openCounter(rules: object[], more: object = {}) {
  const desk = await openDesk(rules, [], {
    clients: { bot: { token: TOKEN, owner: INES, tools: ["pay*"] } },
    externalTools: { pay: { description: "Pays." }, pay_unchecked: { description: "Pays, with no facts." } },
    facts: { order: ORDER },
    ...more,
  });
  const world = { paid: 0 };
  desk.shop.set("get_order", () => JSON.stringify(world));
  const waiters = new Waiters(desk.database.url);
  onTestFinished(() => waiters.stop());
  const directory = { ...desk.services.directory, lookUpEmail: () => Promise.resolve() };
  const gateway: Gateway = {
    ...desk.services,
    directory,
    waiters,
    hide: (text) => text,
    mcpHoldMs: 0,
    publicUrl: null,
  };
  const caller = (await identify(gateway, `Bearer ${TOKEN}`)) as Caller;
  const asks = (asking: Asking) => ask(gateway, caller, asking, NEVER);
  async function pay(args: object, tool = "pay", more: Partial<Asking> = {}) {
    const asked = await asks({ calls: [{ tool, args }], ...more });
    if (!asked.ok) throw new Error(asked.detail);
    return asked.calls[0]!;
  }
  const current = async ({ scopeId, number }: ClientCall) =>
    (await readActions(desk.database.db, undefined)).findLast(
      (action) => action.scopeId === scopeId && action.number === number && action.status !== "superseded",
    )!;
  return {
    ...desk,
    world,
    gateway,
    caller,
    asks,
    pay,
    current,
    sign: async (call: ClientCall, by = OMAR) => desk.vote(by, await current(call)),
    claims: async (call: ClientCall, willReport = true) => {
      const answer = await claim(gateway, call, willReport, NEVER);
      return answer.ok ? answer.action.status : answer.code;
    },
  };
}

test("a claim rechecks the facts, and waits for a write that shares them", async () => {
  const { pay, sign, claims, world, gateway, sql, current, advance } = await openCounter(HIGH);
  const [first, second] = [await pay({ order: "1", amount: 5 }), await pay({ order: "1", amount: 6 })];
  for (const call of [first, second]) await sign(call);
  await advance(await current(first));
  expect((await current(first)).status, "our own work leaves it alone").toBe("approved");

  const together = await Promise.all([1, 2, 3, 4].map(() => claims(first, false)));
  expect(together.filter((each) => each === "running")).toHaveLength(1);
  expect(await claims(second)).toBe("not_yet");
  world.paid = 5;
  await sql("update actions set call_deadline = now() where status = 'running'");
  await meetClientDeadline(gateway, first.id);
  expect((await show(gateway, first)).status).toBe("released");

  expect(await claims(second)).toBe("not_claimable");
  expect(await show(gateway, second)).toMatchObject({ id: second.id, status: "pending", signedBy: [] });
  await sign(second);
  expect(await claims(second)).toBe("running");
  expect(await withdraw(gateway, second)).toMatchObject({ code: "already_started" });
});

test("an approval lasts an hour, even if the timer is late, and a late result still counts", async () => {
  const { pay, claims, gateway, sql } = await openCounter(LOW);
  const [stale, slow] = [await pay({ order: "1" }), await pay({ order: "2" })];
  expect(await sql("select from work where kind = 'handover' and due_at > now() + interval '59 min'")).toHaveLength(2);
  await sql("update actions set decided_at = now() - interval '1 hour' where id = $1", [stale.id]);
  expect([await claims(stale), (await show(gateway, stale)).status]).toEqual(["not_claimable", "expired"]);

  await claims(slow);
  await sql("update actions set call_deadline = now()");
  await meetClientDeadline(gateway, slow.id);
  expect((await show(gateway, slow)).status).toBe("unknown");
  expect(await report(gateway, slow, { ok: true, text: "Paid" })).toMatchObject({
    action: { status: "succeeded", result: "Paid" },
  });
  expect(await report(gateway, slow, { ok: false, text: "No" })).toMatchObject({ code: "no_result_expected" });
});

test("a condition on the channel counts as failed, and released calls count towards the day", async () => {
  const rules = [
    { tool: "pay", tier: "low" },
    { tool: "pay", when: 'channelName == "#ops"', tier: "high" },
    { tool: "pay_unchecked", tier: "low" },
    { tool: "pay_unchecked", when: "totals.day.amount > 10", tier: "high" },
  ];
  const { pay, claims, gateway } = await openCounter(rules);
  expect((await show(gateway, await pay({ order: "1" }))).tier).toBe("high");
  expect(await claims(await pay({ amount: 6 }, "pay_unchecked"), false)).toBe("released");
  expect((await show(gateway, await pay({ amount: 5 }, "pay_unchecked"))).tier).toBe("high");
});

test("only a client's scope takes an external tool, and only while the client lists it", async () => {
  const clients = { bot: { token: TOKEN, owner: INES, tools: ["pay"] } };
  const { services, caller, gateway, claims } = await openCounter(LOW, { clients, access: { groups: ["approvers"] } });
  expect(whyOwnerMayNot(caller)).toMatchObject({ code: "owner_refused" });
  const scope = { id: crypto.randomUUID(), requester: INES, title: "", channel: "C0", channelName: "" };
  expect(await submit(services, scope, [{ tool: "pay_unchecked", args: {}, why: "" }])).toMatchObject({
    refusal: "unknown_tool",
  });

  // As if the policy had changed between a request's admission and its commit.
  const before = { ...caller, client: { ...caller.client, tools: ["*"] } };
  const asked = await ask(gateway, before, { calls: [{ tool: "pay_unchecked", args: {} }] }, NEVER);
  expect(asked.ok && (await claims(asked.calls[0]!))).toBe("not_claimable");
});

test("a client has at most 1,000 open actions", async () => {
  const { asks, gateway } = await openCounter(HIGH);
  const calls = Array.from({ length: 999 }, (_, amount) => ({ tool: "pay_unchecked", args: { amount } }));
  const many = await asks({ calls });
  const more = await Promise.all([1, 2, 3].map(() => asks({ calls: calls.slice(0, 1) })));
  expect(more.map((each) => (each.ok ? "asked" : each.code)).sort()).toEqual([
    "asked",
    "too_many_open",
    "too_many_open",
  ]);
  if (many.ok) await withdraw(gateway, many.calls[0]!);
  expect((await asks({ calls: calls.slice(0, 1) })).ok).toBe(true);
});

test("the policy holds only a token's hash, and says what a client gains", () => {
  const policyOf = (clients: object) =>
    parseConfiguration(JSON.stringify({ clients }), { file: null, variables: {} }).policy;
  const bot = { token: TOKEN, owner: INES, tools: ["shop_*"] };
  expect(policyOf({})).not.toHaveProperty("clients");
  expect(JSON.stringify(policyOf({ bot }))).not.toContain(TOKEN);
  expect(() => policyOf({ bot, twin: bot })).toThrow("is also the token of bot");
  expect(() => policyOf({ bot: { ...bot, token: "short" } })).toThrow("at least 32 characters");
  expect(() => policyOf({ bot: { ...bot, owner: "@ops" } })).toThrow("one person");
  expect(describeLoosening(policyOf({ bot }), policyOf({ bot: { ...bot, tools: ["shop_refund", "exec"] } }))).toEqual([
    "The client `bot` can now ask for `exec`.",
  ]);
});

test("no order of requests, retries, edits, claims and restarts hands out one approval twice", async () => {
  const counter = await openCounter(HIGH, { groups: { approvers: [OMAR, WEN], finance: [FELIX] } });
  const { world, sql, pay, current, sign } = counter;
  let gateway = counter.gateway;
  const deeds = fc.constantFrom(
    ..."ask sign sign sign claim claim claim release edit withdraw report overdue drift restart".split(" "),
  );
  // The deeds of one inner list happen at the same moment.
  const stories = fc.array(fc.array(deeds, { minLength: 1, maxLength: 4 }), { minLength: 3, maxLength: 7 });
  let [round, handedInAll] = [0, 0];
  const opened: Database[] = [];
  onTestFinished(() => opened.at(-1)?.close());

  await fc.assert(
    fc.asyncProperty(stories, fc.constantFrom("pay", "pay_unchecked"), async (story, tool) => {
      const args = { order: `order ${++round}`, amount: 1 };
      const asking = () => pay(args, tool, { key: args.order });
      const asked = await Promise.all([asking(), asking()]);
      const [call] = asked;
      const handed: unknown[] = [];
      const take = async (willReport: boolean) => {
        const answer = await claim(gateway, call, willReport, NEVER);
        if (answer.ok) handed.push(answer.action.args);
      };
      const DO: Record<string, () => Promise<unknown>> = {
        ask: async () => asked.push(await asking()),
        sign: () => sign(call).then(() => sign(call, INES)),
        claim: () => take(true),
        release: () => take(false),
        async edit() {
          const seen = await current(call);
          const edited = { ...args, amount: JSON.parse(seen.args).amount + 1 };
          await editAction(gateway, seen, WEN, { args: edited, isAllShown: true }, 60_000);
        },
        withdraw: () => withdraw(gateway, call),
        report: () => report(gateway, call, { ok: false, text: "It failed." }),
        async overdue() {
          await sql("update actions set call_deadline = now() where scope_id = $1 and status = 'running'", [
            call.scopeId,
          ]);
          await meetClientDeadline(gateway, (await current(call)).id);
        },
        drift: () => Promise.resolve(world.paid++),
        // Another process, which shares nothing with the last but Postgres.
        restart() {
          const database = new Database({ url: counter.database.url, poolSize: 4 });
          opened.push(database);
          return Promise.resolve((gateway = { ...gateway, database }));
        },
      };
      for (const moment of story) await Promise.all(moment.map((deed) => DO[deed]!()));
      // Hundreds of stories would otherwise use up Postgres's connections.
      await Promise.all(opened.splice(0, opened.length - 1).map((database) => database.close()));

      expect(new Set(asked.map(({ id }) => id)).size).toBe(1);
      expect(handed.length).toBeLessThanOrEqual(1);
      const started = await sql(
        `select args, exists (select from votes where action_id = a.id and digest = a.digest and choice = 'approve'
          and voter <> requester) as "isSigned" from actions a join events e on e.action_id = a.id
          where a.scope_id = $1 and e.kind = 'action.running'`,
        [call.scopeId],
      );
      expect(started.map((row) => [JSON.parse(row.args), row.isSigned])).toEqual(handed.map((each) => [each, true]));
      handedInAll += handed.length;
    }),
    { seed: 16, numRuns: process.env.TEST_FULL ? 300 : 20, endOnFailure: true },
  );
  expect(handedInAll).toBeGreaterThan(3);
});
