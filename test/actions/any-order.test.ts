// Real commands on real Postgres, several at once, in seeded orders. The checks use only the tool's own ledger,
// the commands' answers and a plain restatement of the policy, never the code under test.
import fc from "fast-check";
import { pino } from "pino";
import { afterAll, beforeAll, expect, test } from "vitest";
import { stringify } from "yaml";
import type { Action } from "../../src/actions/action.js";
import { meetDeadline } from "../../src/actions/deadline.js";
import { editAction } from "../../src/actions/edit.js";
import { setPolicy } from "../../src/actions/policy-change.js";
import { offlineServices } from "../../src/actions/services.js";
import { actionsOf } from "../../src/actions/store.js";
import { castVotes, unsign } from "../../src/actions/vote.js";
import { parseConfiguration } from "../../src/config/load.js";
import { Database } from "../../src/db/database.js";
import { savePeople } from "../../src/people/people.js";
import { Lease } from "../../src/queue/lease.js";
import { cancelRun } from "../../src/runs/end.js";
import { approvePlan } from "../../src/runs/gate.js";
import { commitDraft, commitReview } from "../../src/runs/plans.js";
import type { RunServices } from "../../src/runs/run.js";
import { startRun } from "../../src/runs/start.js";
import { readRunState, turnsOf } from "../../src/runs/state.js";
import { commitTurn } from "../../src/runs/turns.js";
import { openToolbox } from "../../src/tools/toolbox.js";
import { workBatch } from "../support/desk.js";
import { newMigratedDatabase } from "../support/postgres.js";
import { openShop } from "../support/shop.js";

const REQUESTER = "U0INES";
const GROUPS = { approvers: [REQUESTER, "U0OMAR", "U0WEN", "U0BOTH"], finance: ["U0FELIX", "U0BOTH"] };
const PEOPLE = [REQUESTER, "U0OMAR", "U0WEN", "U0BOTH", "U0FELIX", "U0SAM"];
/** What a refund over 500 needs under each policy. Any other needs the requester. */
const NEEDS = [{ approvers: 2 }, { approvers: 1, finance: 1 }];

const configurations = NEEDS.map((need) => {
  const rules = [{ tool: "refund", when: "args.amount > 500", tier: "high", need, expires: "1d" }];
  return parseConfiguration(stringify({ groups: GROUPS, rules, code: false }), { file: null, variables: {} });
});

const target = fc.nat(20);
const person = fc.constantFrom(...PEOPLE);
const amount = fc.constantFrom(100, 600, 900);
const of = <const Kind, Fields extends object>(
  weight: number,
  kind: Kind,
  fields: { [Key in keyof Fields]: fc.Arbitrary<Fields[Key]> },
) => ({
  weight,
  arbitrary: fc.record(fields).map((values) => ({ kind, ...(values as Fields) })),
});
const move = fc.oneof(
  of(30, "approve", { target, person }),
  of(3, "unsign", { target, person }),
  of(2, "reject", { target, person }),
  of(4, "edit", { target, person, amount }),
  of(3, "propose", { amount }),
  of(6, "work", {}),
  of(1, "expire", { target }),
  of(2, "policy", { policy: fc.nat(1) }),
  of(1, "replan", {}),
  of(1, "cancel", { person }),
);
type Move = typeof move extends fc.Arbitrary<infer Value> ? Value : never;

const shop = openShop();
let services: RunServices;
let runs = 0;

beforeAll(async () => {
  const database = new Database({ url: await newMigratedDatabase() });
  const tools = await openToolbox(configurations[0]!.tools, { extra: [shop.source()] });
  services = { ...offlineServices(database, tools, pino({ level: "silent" })), settings: configurations[0]! };
  const profiles = PEOPLE.map((id) => ({
    id,
    name: id,
    email: null,
    timeZone: null,
    standing: "member" as const,
    userGroups: [],
  }));
  await database.transact("people", (tx) => savePeople(tx, profiles));
});

afterAll(() => Promise.all([services.database.close(), services.tools.close()]));

/** Whether these people can each take a different one of these seats, by trying every way. */
function canFill(seats: string[], signers: string[]): boolean {
  const [seat, ...rest] = seats;
  if (!seat) return true;
  const fits = (id: string) =>
    seat === "requester" ? id === REQUESTER : id !== REQUESTER && GROUPS[seat as "finance"].includes(id);
  return signers.filter(fits).some((id) =>
    canFill(
      rest,
      signers.filter((other) => other !== id),
    ),
  );
}

const seatsOf = (need: object) => Object.entries(need).flatMap(([group, count]) => Array<string>(count).fill(group));

async function leaseOn(kind: "plan" | "step" | "review", subject: string) {
  await services.database.schedule({ kind, subject });
  return (await Lease.take(services.database, { kind, subject }))!;
}

/** A run whose one step may refund, and the ways to act on it. */
async function newRun() {
  const { database } = services;
  await setPolicy(database, configurations[0]!.policy);
  const task = {
    origin: `${++runs}`,
    requester: REQUESTER,
    channel: "C1",
    channelName: "#a",
    thread: "1.1",
    task: "x",
    context: "",
    files: [],
  };
  const { id } = (await startRun(services, task)) as { id: string };
  const planned = (key: string, tool: string) => [{ id: key, title: key, tools: [tool], needs: [] }];
  const nothing = { unseen: [], reasoning: "", question: null, answer: null };
  await commitDraft(
    services,
    await leaseOn("plan", id),
    (await readRunState(database.db, id))!.run,
    { ...nothing, description: "", lessons: [], steps: planned("1", "refund") },
    0,
  );
  await approvePlan(services, { run: id, version: 1 }, REQUESTER);
  const step = (await readRunState(database.db, id))!.steps[0]!;
  const [stepLease, reviewLease] = [await leaseOn("step", step.id), await leaseOn("review", id)];
  let turns = 0;
  const yes = new Map<string, Set<string>>();
  const signs = (action: string, by: string) => yes.set(action, (yes.get(action) ?? new Set()).add(by));
  const refused = new Set<string>();
  const unsigned: [action: string, by: string][] = [];

  async function act(next: Move, seen: Action[]) {
    // Mostly a card that is open, sometimes a stale one.
    const open = seen.filter(({ status }) => status === "pending");
    const pool = "target" in next && next.target < 17 && open.length > 0 ? open : seen;
    const action = pool["target" in next ? next.target % pool.length : 0]!;
    if (next.kind === "approve" || next.kind === "reject") {
      if (next.kind === "approve") signs(action.id, next.person);
      const [outcome] = await castVotes(services, next.person, [{ action: action.id, choice: next.kind }]);
      if (next.kind === "reject" && outcome?.ok) refused.add(action.id);
    } else if (next.kind === "unsign") {
      if ((await unsign(services, action, next.person)).ok) unsigned.push([action.id, next.person]);
    } else if (next.kind === "edit") {
      const outcome = await editAction(services, action, next.person, {
        args: { order: "A", amount: next.amount },
        isAllShown: true,
      });
      if (outcome.ok) signs(outcome.action!.id, next.person);
      if (outcome.ok) refused.add(action.id);
    } else if (next.kind === "propose") {
      const proposal = {
        spec: services.tools.find("refund")!.spec,
        args: { order: "A", amount: next.amount },
        why: "",
      };
      await commitTurn(services, stepLease, step, {
        number: ++turns,
        raw: "",
        calls: [{ name: "refund", proposal }],
        tokens: 0,
        ending: null,
      });
    } else if (next.kind === "work") {
      for (const turn of await turnsOf(database.db, step.id))
        await workBatch(services, { scopeId: id, batch: turn.id });
    } else if (next.kind === "expire") {
      await database.pool.query("update actions set created_at = created_at - interval '1 day' where id = $1", [
        action.id,
      ]);
      await meetDeadline(services, action.id);
    } else if (next.kind === "policy") await setPolicy(database, configurations[next.policy]!.policy);
    else if (next.kind === "cancel") await cancelRun(services, id, { id: next.person });
    else {
      const review = { ...nothing, reached: [], steps: planned(`r${++turns}`, "send_email") };
      await commitReview(services, reviewLease, (await readRunState(database.db, id))!, review, 0);
    }
  }
  return { id, act, yes, refused, unsigned };
}

test("no order of votes, edits, cancels, expiry, replans and policy changes runs a call twice or without its quorum", async () => {
  const seenInAll = new Set<string>();
  const property = fc.asyncProperty(
    fc.array(fc.array(move, { minLength: 1, maxLength: 5 }), { minLength: 6, maxLength: 10 }),
    async (rounds) => {
      const { db, pool } = services.database;
      const run = await newRun();
      shop.ledger.length = 0;
      await run.act({ kind: "propose", amount: 900 }, []);
      let policy = 0;
      try {
        for (const round of [...rounds, [{ kind: "work" }, { kind: "work" }] as Move[]]) {
          const before = await actionsOf(db, run.id);
          const called = shop.ledger.length;
          await Promise.all(round.map((next) => run.act(next, before)));
          // Whoever also said yes in this round may have said it last.
          for (const [action, by] of run.unsigned.splice(0))
            if (!round.some((next) => next.kind === "approve" && next.person === by)) run.yes.get(action)?.delete(by);
          const after = await actionsOf(db, run.id);
          const inForce = [policy, ...round.flatMap((next) => (next.kind === "policy" ? [next.policy] : []))];
          policy = (
            await pool.query("select body from policies join controls on id = policy_id")
          ).rows[0].body.includes('"finance":1')
            ? 1
            : 0;

          for (const { key, args } of shop.ledger.slice(called)) {
            const action = after.find(({ id }) => id === key)!;
            const signers = [...(run.yes.get(key) ?? [])];
            const needs = Number(args.amount) > 500 ? inForce.map((each) => NEEDS[each]!) : [{ requester: 1 }];
            expect(
              needs.some((need) => canFill(seatsOf(need), signers)),
              "the policy's quorum",
            ).toBe(true);
            if (action.editedBy) expect(signers, "the requester, after an edit").toContain(REQUESTER);
            expect(args, "what was shown").toEqual(JSON.parse(action.args));
            expect(["pending", "approved", undefined], "its status before").toContain(
              before.find(({ id }) => id === key)?.status,
            );
            const twins = before.filter((other) => other.args === action.args && other.status === "rejected");
            expect(twins, "rejected twins").toEqual([]);
          }
          for (const { status } of after) seenInAll.add(status);
        }

        const keys = shop.ledger.map(({ key }) => key);
        expect(new Set(keys).size, "each call once").toBe(keys.length);
        expect(
          keys.filter((key) => run.refused.has(key)),
          "calls that were refused",
        ).toEqual([]);
        const state = (await readRunState(db, run.id))!;
        const { rows: trail } = await pool.query(
          "select kind, action_id, data from events where scope_id = $1 order by id",
          [run.id],
        );
        for (const { id, status } of state.actions) {
          const last = trail.findLast((event) => event.action_id === id && !/voted|refused|unsigned/.test(event.kind));
          expect(
            last.kind === "action.proposed" ? JSON.parse(last.data).status : last.kind.slice(7),
            "the record",
          ).toBe(status);
          expect(status === "succeeded").toBe(keys.includes(id));
        }
        const cancel = trail.findIndex(({ kind }) => kind === "run.cancelled");
        if (cancel >= 0) expect(trail.slice(cancel).map(({ kind }) => kind)).not.toContain("action.running");
        expect(state.run.approvedTools, "tools that a replan brought in").toEqual(["refund"]);
        expect(state.steps.flatMap(({ tools }) => tools)).not.toContain("send_email");
      } finally {
        await cancelRun(services, run.id, { id: REQUESTER });
      }
    },
  );
  await fc.assert(property, { seed: 1042, endOnFailure: true, numRuns: process.env.TEST_FULL === "1" ? 300 : 40 });

  expect([...seenInAll]).toEqual(
    expect.arrayContaining(["succeeded", "rejected", "expired", "superseded", "withdrawn"]),
  );
});
