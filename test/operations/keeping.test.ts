import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { testSite } from "../faults/kit.js";
import { newDatabase } from "../support/postgres.js";
import { need } from "../support/programs.js";

const postgres = (program: string, ...args: string[]) => promisify(execFile)(join(need("postgres"), program), args);

test("retention removes old transcripts and pictures, spares the rest, and keeps the trail verifiable", async () => {
  const site = await testSite({ config: { retention: "30d" } });
  await site.start();
  const [old, recent, waiting] = await Promise.all([
    site.play(site.begin("note")),
    site.play(site.begin("note")),
    site.play(site.begin("race"), 1),
  ]);
  await site.sql(`insert into attachments (scope_id, owner, role, position, name, media_type, bytes)
    select id, id, 'picture', 0, 'page.png', 'image/png', 'sample' from runs`);
  await site.sql("update scopes set idle_from = idle_from - interval '31 days' where id <> $1", [recent.run]);
  await site.expectPromisesKept([old, recent]);
  const [{ hash }] = await site.sql("select hash from events where seq is not null order by seq desc limit 1");
  async function reported() {
    const { code, out, err } = await site.command(["audit", "report", "--json"]);
    expect({ code, err }).toEqual({ code: 0, err: "" });
    return JSON.parse(out) as { run: string }[];
  }
  const report = await reported();

  const hourPasses = "update work set due_at = now(), sweep_at = now() where kind = 'retention'";
  await site.sql(hourPasses);
  await expect.poll(() => site.sql("select from events where kind = 'retention.applied'")).toHaveLength(1);

  const KEPT = `select (select count(*)::int from turns join steps on steps.id = step_id where run_id = $1) as turns,
    (select count(*)::int from attachments where scope_id = $1) as pictures,
    (select count(result)::int from actions where scope_id = $1) as results`;
  const kept = await Promise.all([old, recent, waiting].map(({ run }) => site.sql(KEPT, [run])));
  expect(kept.flat()).toEqual([
    { turns: 0, pictures: 0, results: 0 },
    { turns: 1, pictures: 1, results: 1 },
    { turns: 1, pictures: 1, results: 0 },
  ]);
  expect(await site.command(["audit", "verify", "--head", hash])).toMatchObject({ code: 0 });
  expect(await reported()).toEqual(report.map((row) => (row.run === old.run ? { ...row, result: null } : row)));
  await site.play(waiting);
  await site.expectPromisesKept();
});

test("a restored backup has forgotten a call that ran, and --paused keeps it from running again", async () => {
  const site = await testSite({ env: { COUNTERSIGN_LEASE_SECONDS: "2" } });
  const [front, worker] = await Promise.all([site.start(["--role", "slack"]), site.start(["--role", "worker"])]);
  const [forgotten, waiting] = await Promise.all([site.play(site.begin("note"), 0), site.play(site.begin("race"), 1)]);
  await worker.end("SIGTERM");
  await site.clickThrough(forgotten, 1);
  const backup = join(site.folder, "backup");
  await postgres("pg_dump", "--format=custom", "--file", backup, site.databaseUrl);
  const later = await site.start(["--role", "worker"]);
  await site.play(forgotten);
  await Promise.all([front.end(), later.end()]);

  const DATABASE_URL = await newDatabase();
  await postgres("pg_restore", "--no-owner", "--exit-on-error", "--dbname", DATABASE_URL, backup);
  const ask = async (query: string) => (await postgres("psql", "-XAtc", query, DATABASE_URL)).stdout.trim();
  await site.start(["--paused"], { DATABASE_URL });
  await site.clickThrough(waiting, 2);
  await expect.poll(() => ask("select count(*) from work where kind = 'batch'")).toBe("0");
  expect(await ask("select string_agg(status, ' ') from actions")).toBe("approved approved");
  expect(site.called()).toEqual(["add_note"]);

  for (const command of [["runs", "cancel", forgotten.run!], ["resume"], ["audit", "verify"]])
    expect(await site.command(command, { DATABASE_URL })).toMatchObject({ code: 0 });
  await site.slack.card(waiting.mention, "What ran");
  expect(site.called()).toEqual(["add_note", "refund"]);
});
