import { expect, onTestFinished, test } from "vitest";
import { Database } from "../../src/db/database.js";
import { untilNextAsk } from "../../src/queue/budget.js";
import { Lease } from "../../src/queue/lease.js";
import { newMigratedDatabase } from "../support/postgres.js";

const key = (subject: string) => ({ kind: "show" as const, subject });

async function withWork(...subjects: string[]) {
  const database = new Database({ url: await newMigratedDatabase() });
  onTestFinished(() => database.close());
  await database.transact("schedule", (tx) => subjects.forEach((subject) => tx.schedule(key(subject))));
  const sql = async (text: string) => (await database.pool.query(text)).rows;
  return { database, sql, take: (subject: string) => Lease.take(database, key(subject)) };
}

test("leases that are asked for together each get their own row", async () => {
  const { database, sql, take } = await withWork("a", "b", "c");
  await database.schedule(key("b"));
  const leases = await Promise.all(["c", "b", "a"].map(take));

  expect(leases.map((lease) => lease!.version)).toEqual([1, 2, 1]);
  expect(await sql("select subject, lease from work order by subject desc")).toEqual(
    leases.map((lease) => ({ subject: lease!.key.subject, lease: lease!.token })),
  );
});

test("of jobs that come together, one takes each work, and none takes what is held, gone or not due", async () => {
  const { database, sql, take } = await withWork("twice", "held");
  await database.schedule(key("later"), 60_000);
  await take("held");
  const leases = (await Promise.all(["twice", "held", "twice", "gone", "later"].map(take))).filter((it) => it !== null);

  expect(leases.map((lease) => lease.key.subject)).toEqual(["twice"]);
  expect(await sql("select lease, attempts from work where subject = 'twice'")).toEqual([
    { lease: leases[0]!.token, attempts: 1 },
  ]);
});

test("a row that a command has locked holds up only its own job, which still takes it", async () => {
  const { database, take } = await withWork("locked", "free");
  let locked!: Promise<Lease | null>;
  await database.transact("slow", async (tx) => {
    await tx.db.$client.query("select from work where subject = 'locked' for update");
    locked = take("locked");
    expect(await take("free")).not.toBeNull();
  });

  expect(await locked).not.toBeNull();
});

test("finishing removes only work that is still held and was not scheduled again", async () => {
  const { database, sql, take } = await withWork("done", "moved", "lost");
  const leases = await Promise.all(["done", "moved", "lost"].map(take));
  await database.schedule(key("moved"));
  await sql("update work set lease = gen_random_uuid() where subject = 'lost'");
  await Promise.all(leases.map((lease) => lease!.finish()));

  expect(await sql("select subject, lease is null as free from work order by subject")).toEqual([
    { subject: "lost", free: false },
    { subject: "moved", free: true },
  ]);
});

test("work finished in a handler's own transaction is gone only if that commits and nobody has scheduled it again", async () => {
  const { database, sql, take } = await withWork("done", "moved", "rolled back");
  const [done, moved, rolledBack] = await Promise.all(["done", "moved", "rolled back"].map(take));
  await database.schedule(key("moved"));
  await database.transact("last", (tx) => [done, moved].forEach((lease) => lease!.finishWith(tx)));
  const failing = database.transact("last", async (tx) => {
    rolledBack!.finishWith(tx);
    await tx.db.$client.query("select 1 / 0");
  });
  await expect(failing).rejects.toThrow("division by zero");
  expect(await sql("select subject from work order by subject")).toEqual([
    { subject: "moved" },
    { subject: "rolled back" },
  ]);

  for (const lease of [done, moved, rolledBack]) await lease!.finish();
  expect(await sql("select subject, lease from work")).toEqual([{ subject: "moved", lease: null }]);
});

test("when taking a lease fails, its job hears of it and the next ones work", async () => {
  const { sql, take } = await withWork("a", "b");
  await sql("alter table work rename to away");
  const failed = await Promise.allSettled(["a", "b"].map(take));
  await sql("alter table away rename to work");

  expect(failed.map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  expect(await Promise.all(["a", "b"].map(take))).not.toContain(null);
});

test.each([
  [1, 3000],
  [400, 300_000],
])("with %i in line for a budget of 20 a minute, each asks again after about %i ms", async (count, ms) => {
  const { database } = await withWork(...Array.from({ length: count }, (_, index) => `run ${index}`));
  const wait = await untilNextAsk(database, { name: "progress", perMinute: 20, burst: 1 }, "show");

  expect(wait).toBeGreaterThanOrEqual(ms / 2);
  expect(wait).toBeLessThanOrEqual(ms * 1.5);
});
