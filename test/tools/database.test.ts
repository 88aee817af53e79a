import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { Client } from "pg";
import { expect, onTestFinished, test } from "vitest";
import { checkDatabases } from "../../src/cli/doctor/databases.js";
import { parseConfiguration } from "../../src/config/load.js";
import type { DatabaseSettings } from "../../src/tools/settings.js";
import { newDatabase, startPostgres } from "../support/postgres.js";
import { open, until, usual } from "./toolbox-kit.js";

const SHOP = `
  create table customers (id int primary key, name text not null, notes text);
  create table orders (id serial primary key, customer int references customers on delete cascade);
  insert into customers values (1, 'Marisol'), (2, 'Tomas');
  insert into orders (customer) select case when n <= 37 then 1 else 2 end from generate_series(1, 42) as n;`;
const FORGET = "delete from customers where name = 'Marisol'";

const settingsFor = (url: string, given = {}): DatabaseSettings => ({
  ...usual,
  url,
  readUrl: url,
  maxRows: 1000,
  ...given,
});

async function shop(more = "", at?: string) {
  const url = at ?? (await newDatabase());
  const owner = new Client(url).on("error", () => {});
  await owner.connect();
  onTestFinished(() => owner.end());
  await owner.query(SHOP + more);
  const one = async (sql: string) => Object.values((await owner.query(sql)).rows[0] ?? {})[0];

  async function tools(given: Partial<DatabaseSettings> = {}) {
    const box = await open({ databases: { prod: settingsFor(url, given) } });
    const query = (sql: string) => box.call("prod_query", { sql });
    const execute = (sql: string, rows: number) => box.call("prod_execute", { sql, rows });
    return { box, query, execute, json: async (sql: string) => JSON.parse((await query(sql)).text) };
  }
  async function account(rights: string) {
    const place = new URL(url);
    place.username = place.password = `sample_${randomUUID().slice(0, 8)}`;
    await owner.query(`create role ${place.username} login password '${place.password}'`);
    await owner.query(rights.replaceAll("$role", place.username));
    return place.href;
  }
  return { url, owner, one, tools, account, orders: () => one("select count(*)::int from orders"), ...(await tools()) };
}

/** A way to the database that hands the first COMMIT to `onCommit` and does not pass it on. */
async function relay(url: string, onCommit: (message: Buffer, client: Socket, server: Socket) => unknown) {
  const target = new URL(url);
  const listener = createServer((client) => {
    const server = connect(Number(target.port), target.hostname);
    for (const socket of [client, server]) socket.on("error", () => {});
    server.on("data", (data) => client.write(data)).on("close", () => client.destroy());
    client.on("end", () => server.end());
    client.on("data", (data) => (data.includes("\0commit\0") ? onCommit(data, client, server) : server.write(data)));
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void listener.close());
  return Object.assign(new URL(url), { port: (listener.address() as AddressInfo).port }).href;
}

const failed = (text: RegExp) => ({ outcome: "failed", text: expect.stringMatching(text) });

test("a query gives exact values, and loses no column", async () => {
  const { json } = await shop();
  const { rows } = await json(`/* why */ select 9007199254740993 as id, 7 as id, 0.10000000000000000001 as share,
    timestamp '2026-03-29 02:30:00.123456' as at, date '2026-01-02' as day, '{"n": 9007199254740993}'::jsonb as data,
    true as paid, null as gone, 0.1::float8 as float, 'NaN'::float8 as odd; -- done`);
  expect(rows).toEqual([
    {
      id: "9007199254740993",
      id_2: 7,
      share: "0.10000000000000000001",
      at: "2026-03-29 02:30:00.123456",
      day: "2026-01-02",
      data: '{"n": 9007199254740993}',
      paid: true,
      gone: null,
      float: 0.1,
      odd: "NaN",
    },
  ]);
  expect((await json("explain select * from orders")).rows[0]["QUERY PLAN"]).toContain("Seq Scan");
});

test("a query is capped in rows and bytes, and says so", async () => {
  const { json, query } = await (await shop()).tools({ maxRows: 5 });
  expect(await json("select 1 as n from orders limit 5")).toEqual({ rows: Array(5).fill({ n: 1 }) });
  expect(await json("select 1 as n, generate_series(1, 1e12)::int * 0 as m")).toEqual({
    incomplete: expect.stringContaining("the limit is 5 rows"),
    rows: Array(5).fill({ n: 1, m: 0 }),
  });
  const wide = await json("select repeat('x', 400000) from orders");
  expect([wide.rows.length, wide.incomplete]).toEqual([2, expect.stringContaining("1 MB")]);
  expect(await query("select repeat('x', 30000000) from orders")).toEqual(failed(/limit of 16 MB/));
});

test("a query cannot write, and leaves nothing for the next", async () => {
  const { box, query, json, orders } = await shop(
    "create function purge() returns void language sql as 'delete from orders'",
  );
  for (const sql of ["delete from orders", "commit; delete from orders", "/* /* */ select */ truncate orders", ""])
    expect(await box.refusal("prod_query", { sql })).toContain("one SELECT");
  expect(await query("select 1; commit; delete from orders")).toEqual(failed(/one statement/));
  expect(await query("show all; commit; delete from orders")).toEqual(failed(/one statement/));
  expect(await query("with gone as (delete from orders returning 1) select * from gone")).toEqual(failed(/modifying/));
  for (const sql of ["select purge()", "explain analyze delete from orders", "select nextval('orders_id_seq')"])
    expect(await query(sql)).toEqual(failed(/read-only/));
  await query("select set_config('search_path', 'nowhere', false)");
  expect(await json("select count(*) from orders")).toEqual({ rows: [{ count: "42" }] });
  expect(await orders()).toBe(42);
});

test("reads use readUrl, and the tables shown are those that it may read", async () => {
  const { tools, account } = await shop("create table salaries (amount int)");
  const { box, query } = await tools({ readUrl: await account("grant select on customers, orders to $role") });
  expect(await query("table salaries")).toEqual(failed(/permission denied/));
  const { text } = await box.call("prod_tables");
  expect(text).toContain("customers (table)\n  id integer NOT NULL\n  name text NOT NULL\n");
  expect(text).toContain("Referenced by orders: FOREIGN KEY (customer) REFERENCES customers(id) ON DELETE CASCADE");
  expect(text).not.toContain("salaries");
});

test("many tables are only named, until one is asked for", async () => {
  const { box } = await shop(Array.from({ length: 30 }, (_, n) => `create table orders_${n} (n${n} int);`).join(""));
  const show = async (table?: string) => (await box.call("prod_tables", { table })).text;
  expect(await show()).toMatch(/^There are 32 tables.*\ncustomers, orders, orders_0,/);
  expect((await show("Orders")).match(/^\S+/gm)).toEqual(["orders"]);
  expect((await show("rs_2")).match(/^\S+/gm)).toHaveLength(11);
  expect(await show("nothing")).toContain("no table");
});

test("a write commits only with the true count, cascades included", async () => {
  const { tools, account, orders } = await shop();
  const { execute } = await tools({ url: await account("grant select, delete on customers to $role") });
  for (const rows of [1, 39]) {
    expect(await execute(FORGET, rows)).toEqual(
      failed(/^Nothing was changed.* 38 rows \(1 deleted in public.customers, 37 deleted in public.orders\)/),
    );
  }
  expect(await orders()).toBe(42);
  expect(await execute(`${FORGET} returning name`, 38)).toEqual({
    outcome: "succeeded",
    text: expect.stringMatching(/^Committed.*38 rows.*\n\{"rows":\[\{"name":"Marisol"\}\]\}$/),
  });
  expect(await orders()).toBe(5);
});

test("deferred triggers count, also one that another defers again, and a long value counts once", async () => {
  const { execute, orders } = await shop(`
    create table log (line text);
    create function log_it() returns trigger language plpgsql as
      'begin set constraints all deferred; insert into log values (new.name); return null; end';
    create function purge() returns trigger language plpgsql as
      'begin delete from orders where customer = 2; return null; end';
    create constraint trigger logs after update on customers initially deferred for each row execute function log_it();
    create constraint trigger purges after insert on log initially deferred for each row execute function purge()`);
  const sql = `update customers set notes = (select string_agg(md5(n::text), '') from generate_series(1, 999) as n)
    where id = 2`;
  for (const rows of [1, 2]) expect(await execute(sql, rows)).toEqual(failed(/changed 7 rows/));
  expect(await orders()).toBe(42);
  expect((await execute(sql, 7)).outcome).toBe("succeeded");
  expect(await orders()).toBe(37);
});

test("only one statement that writes rows is run", async () => {
  const { box, execute, orders } = await shop();
  for (const sql of ["truncate orders", "select 1; alter table orders drop customer", "do 'begin end'", "commit"])
    expect(await box.refusal("prod_execute", { sql, rows: 0 })).toContain("one INSERT");
  expect(await execute("delete from orders where false; truncate orders", 0)).toEqual(failed(/one statement/));
  expect(await execute("with a as (select 1) select * into copied from a", 1)).toEqual(failed(/main statement/));
  expect(await execute("insert into customers values (1, 'Twin')", 1)).toEqual(failed(/\(id\)=\(1\) already exists/));
  const hidden = "with gone as (delete from orders) update customers set name = '' where id = 1";
  expect(await execute(hidden, 1)).toEqual(failed(/43 rows/));
  expect(await orders()).toBe(42);
});

test("a write that cannot be counted is refused", async () => {
  const { execute, tools, account, orders } = await shop(`
    create view elsewhere as select 1 as id;
    create function pretend() returns trigger language plpgsql as 'begin return old; end';
    create trigger pretends instead of delete on elsewhere for each row execute function pretend()`);
  expect(await execute("delete from elsewhere", 0)).toEqual(failed(/reports 1 row, but only 0/));
  const blind = await tools({
    url: await account("grant all on orders, customers to $role; alter role $role set track_counts = off"),
  });
  expect(await blind.execute(FORGET, 0)).toEqual(failed(/track_counts/));
  expect(await orders()).toBe(42);
});

test("a write that runs out of time has failed, and the server stops too", async () => {
  const { owner, one, tools, orders } = await shop();
  await owner.query("begin; lock orders");
  const { execute } = await tools({ timeoutMs: 1500 });
  expect(await execute(FORGET, 38)).toEqual(failed(/^Nothing was changed.*time/));
  const waiting = "select count(*)::int from pg_locks where not granted and relation = 'orders'::regclass";
  await until(async () => expect(await one(waiting)).toBe(0));
  await owner.query("rollback");
  expect(await orders()).toBe(42);
});

test("a database that is away leaves the call unsent, and a wrong password does not", async () => {
  const { url, tools } = await shop();
  const listener = createServer((socket) => socket.destroy());
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void listener.close());
  const away = await tools({ url: `postgres://sample@127.0.0.1:${(listener.address() as AddressInfo).port}/shop` });
  expect(await away.execute(FORGET, 38)).toEqual({ ...failed(/could not be reached/), unsent: true });
  const refused = await tools({ url: Object.assign(new URL(url), { password: "wrong" }).href });
  expect(await refused.execute(FORGET, 38)).toEqual(failed(/password authentication failed/));
});

test.each([
  { lost: "the commit", outcome: "failed", left: 42 },
  { lost: "its answer", outcome: "succeeded", left: 5 },
])("when $lost is lost, the server is asked, and the call has $outcome", async ({ lost, outcome, left }) => {
  const { url, tools, orders } = await shop();
  const through = await relay(url, (message, client, server) => {
    client.destroy();
    server.end(lost === "its answer" ? message : "");
  });
  expect((await (await tools({ url: through })).execute(FORGET, 38)).outcome).toBe(outcome);
  expect(await orders()).toBe(left);
});

test("a commit whose server has restarted since is in doubt", async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.destroy);
  const { url, tools } = await shop("", postgres.url);
  const through = await relay(url, () => postgres.stop({ crash: true }).then(postgres.start));
  expect((await (await tools({ url: through })).execute(FORGET, 38)).outcome).toBe("in_doubt");
});

test("passwords are secrets, and only a new destination voids approvals", async () => {
  const toolsAt = (url: string) =>
    parseConfiguration("databases: { prod: { url: '${PROD_URL}' } }", { file: null, variables: { PROD_URL: url } })
      .tools;
  const definition = async (url: string) => (await open(toolsAt(url))).tool("prod_execute").spec.definition;
  const first = "postgres://bot:sample%2Fone@db.example.com/shop";
  const rotated = "postgres://bot@db.example.com/shop?password=sample-two";
  expect(toolsAt(first).secrets).toContain("sample/one");
  expect(toolsAt(rotated).secrets).toEqual(["sample-two"]);
  expect(await definition(rotated)).toBe(await definition(first));
  expect(await definition(first.replace("/shop", "/other"))).not.toBe(await definition(first));
  const unknownGroup = `databases: { prod: { url: "${first}", allow: [dba] } }`;
  expect(() => parseConfiguration(unknownGroup, { file: null, variables: {} })).toThrow('no group "dba"');
});

test("doctor names rights that no count can check", async () => {
  const { url, account } = await shop();
  const reader = await account("grant select on orders to $role");
  const writer = await account("grant select, update (customer) on orders to $role");
  const mighty = await account("grant all on orders to $role; grant pg_signal_backend to $role");
  const check = async (url: string, readUrl: string) =>
    (await checkDatabases({ prod: settingsFor(url, { readUrl }) })).map((each) => `${each.status} ${each.message}`);
  const lines = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

  expect(await check(writer, reader)).toEqual(lines(/^ok/));
  expect(await check(url, reader)).toEqual(lines(/^warning prod.url: postgres is a superuser/));
  expect(await check(writer, writer)).toEqual(lines(/^warning prod has no readUrl.*can write to orders/));
  expect(await check(mighty, writer)).toEqual(
    lines(/pg_signal_backend/, /may truncate orders/, /^warning prod.readUrl.*can write to orders/),
  );
  expect(await check(writer, `${reader}_missing`)).toEqual(lines(/^failed prod.readUrl.*does not exist/));
});
