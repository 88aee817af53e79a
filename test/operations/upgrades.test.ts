import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { testSite } from "../faults/kit.js";
import { APPROVERS } from "../faults/site.js";
import { STORIES } from "../faults/stories.js";
import { WAITING } from "../fixtures/waiting.js";
import { newDatabase } from "../support/postgres.js";
import { serverFolder } from "../support/programs.js";
import { buttonsOf, shows } from "../support/slack.js";

const fixtures = fileURLToPath(new URL("../fixtures", import.meta.url));
const VERSIONS = readdirSync(fixtures).flatMap((name) => /^(.*)\.sql$/.exec(name)?.[1] ?? []);
const journal = readFileSync(new URL("../../migrations/meta/_journal.json", import.meta.url), "utf8");
const MIGRATIONS: number = JSON.parse(journal).entries.length;
const APPLIED = "select from drizzle.__drizzle_migrations";

test.each(VERSIONS)("runs that waited under version %s finish, from the cards that it posted", async (version) => {
  const { folder, remove } = serverFolder("slack", "none");
  onTestFinished(remove);
  const file = join(folder, "slack.jsonl");
  copyFileSync(join(fixtures, `${version}.jsonl`), file);
  const site = await testSite({ databaseUrl: await newDatabase(), playground: { file } });
  await site.sql(readFileSync(join(fixtures, `${version}.sql`), "utf8"));
  const [{ hash }] = await site.sql("select hash from events where seq is not null order by seq desc limit 1");
  const { slack, model } = site;
  // The first fixture has no batch.
  const [gate, halfSigned, question, batch] = WAITING.map(({ story, order }) => {
    model.script(`Handle order ${order}.`, STORIES[story]!(order, APPROVERS).steps);
    return slack.channel("#general").find(({ text }) => text.includes(order))!;
  });
  const press = (by: string, where: Parameters<typeof slack.cards>[0], button: string) =>
    slack.person(by).click(
      slack.cards(where).find((card) => buttonsOf(card).includes(button))!,
      button,
    );

  await site.start();
  expect(await site.sql(APPLIED)).toHaveLength(MIGRATIONS);
  await press("U0INES", gate!, "Approve & Run");
  await press("U0WEN", "#approvals", "Approve");
  await press("U0INES", question!, "Office");
  if (batch) await press("U0WEN", "#approvals", "Approve all");

  for (const mention of [gate, halfSigned, question, batch])
    if (mention) await slack.card(mention, "That is everything.");
  expect(site.called().sort()).toEqual(["get_order", ...Array(batch ? 4 : 1).fill("refund")]);
  // The direct messages that the old version sent stop asking.
  await slack.until(
    () => slack.priya.dms().every((message) => buttonsOf(message).length === 0),
    "Priya's DMs to close",
  );
  expect(slack.priya.dms()).toHaveLength(batch ? 2 : 1);
  expect(shows(await slack.card(halfSigned!, "What ran"), "Omar", "Wen")).toBe(true);
  expect(await site.command(["audit", "verify", "--head", hash])).toMatchObject({ code: 0 });
});

test("several processes that start at once on an empty database migrate it once", async () => {
  const site = await testSite({ databaseUrl: await newDatabase() });
  // Holding the lock until all wait for it makes sure that they meet.
  const LOCK = "hashtextextended('countersign migrations', 0)";
  await site.sql(`select pg_advisory_lock(${LOCK})`);
  const starting = Promise.all([site.start(), site.start(), site.start(["--role", "worker"])]);
  const QUEUED = "select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
  await expect.poll(() => site.sql(QUEUED)).toHaveLength(3);
  await site.sql(`select pg_advisory_unlock(${LOCK})`);
  await starting;

  expect(await site.sql(APPLIED)).toHaveLength(MIGRATIONS);
  expect(await site.sql("select from events where kind = 'policy.changed'")).toHaveLength(1);
  await site.play(site.begin("read"));
  await site.expectPromisesKept();
});

test("a database with a newer schema is refused in one line, and left alone", async () => {
  const site = await testSite();
  await site.sql(`insert into drizzle.__drizzle_migrations (hash, created_at)
    select 'newer', max(created_at) + 1 from drizzle.__drizzle_migrations`);

  const { code, err } = await site.command(["start"]);
  expect(code).toBe(2);
  expect(err).toMatch(/^.*upgraded by a newer version of Countersign.*$/);
  expect(await site.sql("select from events union all select from work")).toEqual([]);
  expect(site.slack.playground.calls).toEqual([]);
});
