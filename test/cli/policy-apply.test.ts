import { expect, test } from "vitest";
import { currentPolicy } from "../../src/actions/policies.js";
import { setPolicy, startWithPolicy } from "../../src/actions/policy-change.js";
import { parseConfiguration } from "../../src/config/load.js";
import { openDatabase, openOffice, POLICY } from "../audit/office.js";
import { folderWith, shopWith } from "./cli.js";

const parse = (yaml: string) => parseConfiguration(yaml, { file: null, variables: {} });
const STRICTER = POLICY.replace("> 500", "> 100");

/** Starts the bot, and stops it once it is up. */
async function startOnce(folder: ReturnType<typeof folderWith>, ...flags: string[]) {
  const { child, output, ended } = folder.begin("start", ...flags);
  await expect.poll(() => child.exitCode !== null || output.out.includes("The playground is at")).toBe(true);
  child.kill("SIGTERM");
  return ended;
}

test("only --reset-policy lets no file, or an empty one, replace a policy from a file", async () => {
  const database = await openDatabase();
  await startWithPolicy(database, parse(POLICY), false);
  const env = { PORT: "0", DATABASE_URL: database.url };
  const empty = folderWith({ "countersign.yaml": "# rules:\ngroups:\n" }, env);
  const slack = { SLACK_BOT_TOKEN: "xoxb-1", SLACK_APP_TOKEN: "xapp-1", SLACK_API_URL: "http://127.0.0.1:1/api/" };
  const worker = folderWith({}, { ...env, ...slack, OPENAI_API_KEY: "sample" });

  expect(await startOnce(empty)).toMatchObject({ code: 2, err: expect.stringContaining("countersign.yaml is empty") });
  expect(await worker.run("start", "--role", "worker")).toMatchObject({
    code: 2,
    err: expect.stringContaining("--reset-policy"),
  });
  expect(await startWithPolicy(database, parse(""), false)).toBe("refused");
  expect((await currentPolicy(database.db)).rules).toHaveLength(1);

  expect(await startOnce(empty, "--reset-policy")).toMatchObject({ code: 0, out: expect.stringContaining("is empty") });
  expect((await currentPolicy(database.db)).rules).toEqual([]);
  expect((await startOnce(folderWith({}, env))).code).toBe(0);
});

test("a database from before origins were recorded is guarded unless its policy is the default", async () => {
  const database = await openDatabase();
  await setPolicy(database, parse(POLICY).policy);
  expect(await startWithPolicy(database, parse(""), false)).toBe("refused");
  await setPolicy(database, parse("").policy);
  expect(await startWithPolicy(database, parse(""), false)).toBe("current");
});

test("apply says what becomes looser and what happens to what waits, and a dry run changes nothing", async () => {
  const office = await openOffice();
  await startWithPolicy(office.database, parse(POLICY), false);
  for (const amount of [5, 200, 300, 900, 20_000]) await office.ask({ amount });
  const yaml = `${POLICY.replace("> 500", "> 100 && args.amount < 800")}  - { tool: shop_refund, when: args.amount > 9000, tier: forbidden }`;
  const lenient = "\n  - { tool: shop_refund, when: args.amount > 800, tier: low }";
  const folder = folderWith(shopWith(yaml + lenient), { DATABASE_URL: office.database.url });

  expect(await folder.json("policy", "apply", "--dry-run")).toMatchObject({
    looser: expect.arrayContaining([expect.stringContaining("`args.amount > 500` was high")]),
    waiting: [
      { effect: "unchanged", actions: 1 },
      { effect: "asked_again", actions: 2 },
      { effect: "kept", actions: 1 },
      { effect: "forbidden", actions: 1 },
    ],
    needsRestart: ["modules"],
  });
  expect((await currentPolicy(office.database.db)).rules).toHaveLength(1);
  expect((await folder.run("policy", "apply")).out).toMatch(
    /2 calls to shop_refund: asked again as high[^]*Applied[^]*modules needs a restart/,
  );
  expect((await currentPolicy(office.database.db)).rules).toHaveLength(3);
  expect((await folder.run("policy", "apply")).out).toContain("current one already");
});

test("a broken, empty or missing file changes nothing", async () => {
  const { database } = await openOffice();
  const apply = (files: Record<string, string>) =>
    folderWith(files, { DATABASE_URL: database.url }).run("policy", "apply");
  expect(await apply(shopWith(`${STRICTER}rulez: []`))).toMatchObject({
    code: 2,
    err: expect.stringContaining("rulez"),
  });
  expect(await apply(shopWith(STRICTER.replace("shop_refund", "shop_refnd")))).toMatchObject({
    code: 1,
    err: expect.stringContaining("matches no tool"),
  });
  expect(await apply({ "countersign.yaml": "" })).toMatchObject({ code: 2, err: expect.stringContaining("is empty") });
  expect(await apply({})).toMatchObject({ code: 2, err: expect.stringContaining("no countersign.yaml") });
  expect(await currentPolicy(database.db)).toEqual(parse(POLICY).policy);
});

test("a process that starts with the policy that apply replaced leaves the current one, and says so", async () => {
  const { database } = await openOffice();
  const env = { PORT: "0", DATABASE_URL: database.url };
  const lastWeek = folderWith(shopWith(POLICY), env);
  await folderWith(shopWith(STRICTER), env).run("policy", "apply");

  expect(await startOnce(lastWeek)).toMatchObject({ code: 0, out: expect.stringContaining("the current one stays") });
  expect(await currentPolicy(database.db)).toEqual(parse(STRICTER).policy);
  await lastWeek.run("policy", "apply");
  expect(await currentPolicy(database.db)).toEqual(parse(POLICY).policy);
});
