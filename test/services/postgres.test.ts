// Postgres as companies have it: pooled, shared, behind a private authority, and with defaults of their own.
import { describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/db/connection.js";
import { Database } from "../../src/db/database.js";
import { freePort } from "../../src/db/local/port.js";
import { migrate } from "../../src/db/migrate.js";
import { connectionProblem } from "../../src/db/unreachable.js";
import { type TestSite, testSite } from "../faults/kit.js";
import { newDatabase, newMigratedDatabase, startPostgres } from "../support/postgres.js";
import { has } from "../support/programs.js";
import { certificates, doctorOn, runServer } from "./kit.js";

async function expectToWork(site: TestSite, DATABASE_URL: string) {
  const bot = await site.start([], { DATABASE_URL });
  expect(await bot.readiness()).toMatchObject({ status: 200, queue: true });
  await site.play(site.begin("whole"));
  expect(site.called()).toEqual(["get_order", "refund", "add_note"]);
  expect(bot.logs.filter((line) => !line.includes('"level":"info"'))).toEqual([]);
  expect(await doctorOn(site, "queue", { DATABASE_URL })).toEqual([expect.stringMatching(/^ok: A job got through/)]);
}

/** `start` and `doctor` both refuse, in the same words. */
async function expectRefusal(site: TestSite, DATABASE_URL: string, words: RegExp) {
  const { code, err } = await site.command(["start"], { DATABASE_URL });
  expect([code, err]).toEqual([2, expect.stringMatching(words)]);
  expect(await doctorOn(site, "database", { DATABASE_URL })).toEqual([`failed: ${err}`]);
}

async function pooled(direct: string, settings: string[]) {
  const [url, port] = [new URL(direct), await freePort()];
  const ini = [
    "[databases]",
    `${url.pathname.slice(1)} = host=127.0.0.1 port=${url.port}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "pidfile = pid",
    "auth_type = plain",
    "auth_file = users",
    "default_pool_size = 40",
    ...settings,
  ];
  const files = { ini: `${ini.join("\n")}\n`, users: `"${url.username}" "${url.password}"\n` };
  await runServer("pgbouncer", () => files, ["ini"], "process up");
  return Object.assign(url, { port }).href;
}

describe.skipIf(!has("pgbouncer"))("PgBouncer", () => {
  test("in session mode a run goes through, from an empty database", async () => {
    const site = await testSite({ databaseUrl: await newDatabase() });
    const url = await pooled(site.databaseUrl, ["pool_mode = session"]);
    await expectToWork(site, url);

    const database = new Database({ url });
    onTestFinished(() => database.close());
    expect((await database.pool.query("show lock_timeout")).rows).toEqual([{ lock_timeout: "15s" }]);
    expect(await connectionProblem(`${url}?options=-c%20geqo%3Doff`)).toMatch(/Take it out of DATABASE_URL/);
    expect(await connectionProblem(url.replace(/:\w+@/, ":wrong@"))).toMatch(/Check the user and password/);
  });

  test("transaction mode is refused before anything is written, with what it lacks", async () => {
    const site = await testSite({ databaseUrl: await newDatabase() });
    const url = await pooled(site.databaseUrl, ["pool_mode = transaction"]);
    await expectRefusal(site, url, /transaction mode.*LISTEN.*pool_mode=session/);
    expect(await site.sql("select from pg_tables where schemaname = 'public'")).toEqual([]);
  });

  test.each([
    [["pool_mode = transaction", "default_pool_size = 1"], /pool_mode=session/],
    [["pool_mode = transaction", "server_round_robin = 1", "min_pool_size = 5"], /pool_mode=session/],
    [["pool_mode = statement"], /pool_mode=session/],
    [["pool_mode = session", "default_pool_size = 1", "query_wait_timeout = 0.2"], /raise its pool size/],
  ])("%j is named", async (settings, fix) => {
    const url = await pooled(await newDatabase(), settings);
    // The second time, the pooler has server connections to choose from.
    for (const _ of [1, 2]) expect(await connectionProblem(url)).toMatch(fix);
  });
});

test("a run goes through whatever the database's defaults and the URL's options", async () => {
  const site = await testSite({ databaseUrl: await newDatabase() });
  await site.sql("create schema postgres; create schema app");
  const name = new URL(site.databaseUrl).pathname.slice(1);
  for (const setting of ["datestyle = 'SQL, DMY'", "default_transaction_isolation = 'repeatable read'"]) {
    await site.sql(`alter database ${name} set ${setting}`);
  }
  const url = `${site.databaseUrl}?options=${encodeURIComponent("-c search_path=app,postgres")}`;
  await expectToWork(site, url);

  const client = await connect(url);
  onTestFinished(() => client.end());
  expect((await client.query("show transaction_isolation")).rows).toEqual([
    { transaction_isolation: "read committed" },
  ]);
});

test("a queue that answers queries but takes no job fails /readyz and doctor", async () => {
  const site = await testSite();
  const bot = await site.start(["--role", "slack"]);
  expect(await bot.readiness()).toMatchObject({ status: 200 });
  await site.sql("alter table bullmq.job rename to away");
  expect(await bot.readiness()).toMatchObject({ status: 503, postgres: true, queue: false });
  expect(await doctorOn(site, "queue")).toEqual([expect.stringMatching(/^failed: No job gets through/)]);
  await site.sql("alter table bullmq.away rename to job");
  expect(await bot.readiness()).toMatchObject({ status: 200 });
  expect(await site.sql("select from bullmq.job where queue = 'probe'")).toEqual([]);
});

const LEDGER = `create schema drizzle;
  create table drizzle.__drizzle_migrations (id serial primary key, hash text not null, created_at bigint)`;
const theirs = (at: number) => `insert into drizzle.__drizzle_migrations (hash, created_at) values ('theirs', ${at})`;

test.each([
  ["a newer Drizzle app", `${LEDGER}; ${theirs(9e12)}`, /^Another app keeps.*database of its own/],
  ["an older Drizzle app", `${LEDGER}; ${theirs(1e12)}`, /^Another app keeps.*database of its own/],
  ["a table with one of our names", "create table events ()", /table named events.*database of its own/],
  ["no schema public", "drop schema public", /Create that schema/],
])("a database with %s is refused, and left alone", async (_, sql, words) => {
  const site = await testSite({ databaseUrl: await newDatabase() });
  await site.sql(sql);
  await expectRefusal(site, site.databaseUrl, words);
  expect(await site.sql("select from pg_tables where tablename = 'work'")).toEqual([]);
});

test("a database that was already shared with an older Drizzle app goes on working", async () => {
  const url = await newMigratedDatabase();
  const client = await connect(url);
  onTestFinished(() => client.end());
  await client.query(theirs(1e12));
  await expect(migrate(url)).resolves.toBeUndefined();
});

test.skipIf(!has("openssl"))("a private authority is named with its cures, and each cure works", async () => {
  const { ca, cert, key } = certificates("localhost");
  const server = await startPostgres({ more: ["ssl=on", `ssl_cert_file=${cert}`, `ssl_key_file=${key}`] });
  onTestFinished(server.destroy);
  const problem = (query: string) => connectionProblem(`${server.url}?${query}`);
  const cures = /not trusted.*sslmode=verify-full&sslrootcert=FILE.*sslmode=require&uselibpqcompat=true/;
  expect(await problem("sslmode=require")).toMatch(cures);
  expect(await problem("sslrootcert=system")).toMatch(cures);
  expect(await problem(`sslrootcert=${ca}.absent`)).toMatch(/ENOENT.*Check the files that sslrootcert/);
  expect(await problem("sslmode=require&uselibpqcompat=true")).toBeNull();

  const site = await testSite({ databaseUrl: server.url });
  await expectRefusal(site, `${server.url}?sslmode=verify-full`, cures);
  await expectToWork(site, `${server.url}?sslmode=verify-full&sslrootcert=${ca}`);
  expect(
    await doctorOn(site, "database", { DATABASE_URL: `${server.url}?sslrootcert=system`, NODE_EXTRA_CA_CERTS: ca }),
  ).toEqual([expect.stringMatching(/^ok/)]);
});

test("other failures to connect each have their own fix", async () => {
  const url = await newDatabase();
  expect(await connectionProblem(url.replace(/:\w+@/, ":wrong@"))).toMatch(/Check the user and password/);
  expect(await connectionProblem(url.replace(/:\w+@/, "@"))).toMatch(/Check the user and password/);
  expect(await connectionProblem(`${url}_absent`)).toMatch(/createdb/);
  expect(await connectionProblem(`${url}?sslmode=verify-full`)).toMatch(/take sslmode out/);
  expect(await connectionProblem(`postgres://127.0.0.1:${await freePort()}/x`)).toMatch(/refused.*is running/);
});
