// Statements are sent without waiting for each other. None of that may cost a guarantee.
import { expect, onTestFinished, test, vi } from "vitest";
import { batchWork } from "../../src/actions/action.js";
import { moveBatch } from "../../src/actions/batch.js";
import { setPaused } from "../../src/actions/pause.js";
import { Jobs, laneOf } from "../../src/queue/jobs.js";
import type { Lease } from "../../src/queue/lease.js";
import { INES, log, OMAR, openDesk, WEN } from "../support/desk.js";
import { has } from "../support/programs.js";
import { startRedis } from "../support/redis.js";
import { probeAgain, until } from "../support/slack.js";

type Desk = Awaited<ReturnType<typeof openDesk>>;

const circular: Record<string, unknown> = {};
circular.self = circular;

test.each([
  ["Postgres refuses", ["not a number"], /invalid input syntax/],
  ["never leaves the driver", [circular], /circular/i],
])("after a write that %s, nothing commits and the cause is named", async (_, values, cause) => {
  const { database, sql } = await openDesk();
  const pause = (last: unknown[]) =>
    database.transact("test", (tx) => {
      tx.write({ text: "update controls set paused = true" });
      tx.write({ text: "select $1::int", values: last });
      tx.schedule({ kind: "resume", subject: "all" });
    });
  const state = () => sql("select paused, (select count(*)::int from work) as work from controls");

  await expect(pause(values)).rejects.toThrow(cause);
  expect(await state()).toEqual([{ paused: false, work: 0 }]);

  // The statements that were first sent into the aborted transaction still work on that connection.
  await pause([1]);
  expect(await state()).toEqual([{ paused: true, work: 1 }]);
});

test("a read after a failed write reports the write's error", async () => {
  const { database } = await openDesk();
  const failing = database.transact("test", async (tx) => {
    tx.write({ text: "select 1 / 0" });
    await tx.lock("anything");
  });
  await expect(failing).rejects.toThrow("division by zero");
});

test("a body that swallows an error is not reported as committed", async () => {
  const { database } = await openDesk();
  const swallowing = database.transact("test", (tx) => tx.db.$client.query("select 1 / 0").catch(() => "fine"));
  await expect(swallowing).rejects.toThrow("rolled back");
});

test("a connection that breaks in mid-flight fails its command, and the next one works", async () => {
  const { database, sql } = await openDesk();
  const breaking = database.transact("test", (tx) => {
    tx.write({ text: "update controls set paused = true" });
    tx.write({ text: "select pg_terminate_backend(pg_backend_pid()), pg_sleep(10)" });
  });
  await expect(breaking).rejects.toThrow("terminating connection");
  await database.schedule({ kind: "resume", subject: "all" });
  expect(await sql("select paused from controls, work")).toEqual([{ paused: false }]);
});

/** Starts the tasks while the scope is locked, and lets go once all of them wait for it and `meanwhile` is done. */
async function behindTheLock<T>(desk: Desk, tasks: (() => Promise<T>)[], meanwhile?: () => Promise<unknown>) {
  const blocked = "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
  const started = await desk.database.transact("block", async (tx) => {
    await tx.db.$client.query("select from scopes for no key update");
    const running = tasks.map((task) => task());
    await vi.waitUntil(async () => (await desk.sql(blocked)).length === tasks.length, { timeout: 8000 });
    await meanwhile?.();
    return running;
  });
  return Promise.all(started);
}

test("claims and votes read only once they hold the lock", async () => {
  const desk = await openDesk([{ tool: "refund", tier: "high" }]);
  const action = await desk.refund(900);

  await behindTheLock(desk, [() => desk.vote(OMAR, action), () => desk.vote(WEN, action)]);
  expect(await desk.statusOf(action)).toBe("approved");

  // Two workers that each believe the work to be theirs.
  const lease = {
    key: batchWork(action),
    signal: new AbortController().signal,
    stands: async () => true,
    finishWith: () => {},
  } as unknown as Lease;
  await behindTheLock(desk, [() => moveBatch(desk.services, lease), () => moveBatch(desk.services, lease)]);
  expect(desk.shop.ledger).toHaveLength(1);
});

test("a claim that waited for the lock sees a pause made meanwhile", async () => {
  const desk = await openDesk([{ tool: "refund", tier: "low" }]);
  const action = await desk.refund(900);

  await behindTheLock(desk, [() => desk.advance(action)], () => setPaused(desk.database, true, { id: null, name: "" }));
  expect(await desk.statusOf(action)).toBe("approved");
});

test("a call approved while its sibling is in flight does not wait for it", async () => {
  const desk = await openDesk();
  const [slow, sibling] = await desk.refunds([1, 2]);
  const release = desk.shop.hold("refund");
  await desk.vote(INES, slow);
  const advancing = desk.advance(slow);
  await desk.shop.receives("refund");

  await desk.vote(INES, sibling);
  await desk.shop.receives("refund", 2);
  release("Done");
  await advancing;
  expect([await desk.statusOf(slow), await desk.statusOf(sibling)]).toEqual(["succeeded", "succeeded"]);
});

test.each(has("redis") ? ["postgres", "redis"] : ["postgres"])("on %s, fresh work passes swept work", async (queue) => {
  const { database } = await openDesk();
  const redis = queue === "redis" ? await startRedis() : undefined;
  const jobs = new Jobs({ databaseUrl: database.url, redisUrl: redis?.url ?? null, poolSize: 2, log });
  onTestFinished(async () => {
    await jobs.stopWorking();
    await jobs.close();
    await redis?.destroy();
  });
  jobs.add(["a", "b"].map((subject) => ({ kind: "note", subject, afterMs: 0, isSwept: true })));
  await jobs.flush();
  jobs.add([{ kind: "show", subject: "click", afterMs: 0 }]);
  await jobs.flush();

  const order: string[] = [];
  jobs.work("delivery", 1, async (data: any) => {
    order.push(data.subject);
    probeAgain();
  });
  await until(() => order.length === 3, "three jobs");
  expect(order[0]).toBe("click");
});

test("work that waits gets its job when it is due, and no second one if it was made due sooner", async () => {
  const { database } = await openDesk();
  const jobs = new Jobs({ databaseUrl: database.url, redisUrl: null, poolSize: 2, log });
  onTestFinished(async () => {
    await jobs.stopWorking();
    await jobs.close();
  });
  const carried: string[] = [];
  jobs.work("delivery", 1, async (data: any) => {
    carried.push(data.subject);
    probeAgain();
  });
  const show = (subject: string, afterMs: number) => ({ kind: "show" as const, subject, afterMs });
  jobs.add([show("sooner", 10), show("waits", 200), show("sooner", 0)]);

  await until(() => carried.includes("waits"), "the job that waited");
  expect(carried).toEqual(["sooner", "waits"]);
});

test("timers and postponed cards that fall due together do not share a queue with clicks", () => {
  const kinds = ["show", "deadline", "step"] as const;
  expect(kinds.map((kind) => laneOf({ kind }))).toEqual(["delivery", "work", "work"]);
  expect(kinds.map((kind) => laneOf({ kind, isSwept: true }))).toEqual(["background", "background", "work"]);
});
