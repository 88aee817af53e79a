import { expect, test } from "vitest";
import { editAction } from "../../src/actions/edit.js";
import { freePort } from "../../src/db/local/port.js";
import { openOffice, POLICY } from "../audit/office.js";
import { folderWith, shopWith } from "./cli.js";

const GROUPS = POLICY.slice(0, POLICY.indexOf("rules:"));
const rules = (...lines: string[]) => `${GROUPS}rules:\n${lines.map((line) => `  - { ${line} }\n`).join("")}`;
const daily = (limit: number) =>
  rules("tool: shop_refund, tier: low", `tool: shop_refund, when: totals.day.amount > ${limit}, tier: high`);

const MAIL_SERVER = `
import { createInterface } from "node:readline";
const tool = (name, readOnlyHint) => ({ name, inputSchema: { type: "object" }, annotations: { readOnlyHint } });
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const hello = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "mail", version: "1" } };
  const result = method === "initialize" ? hello : { tools: [tool("search", true), tool("send", false)] };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}`;

test("check lists each tool's tiers, and the sample configuration passes", async () => {
  const folder = folderWith(shopWith(POLICY));
  expect((await folder.json("policy", "check")).tools).toMatchObject([
    { name: "shop_get_order", tiers: ["low"] },
    { name: "shop_refund", tiers: ["medium", "high"] },
  ]);
  expect((await folder.run("policy", "check")).out).toMatch(
    /shop_refund +writes +medium \(the requester\), or high \(2 from approvers\)/,
  );
  expect(await folderWith().json("policy", "check")).toMatchObject({ ok: true, problems: [], warnings: [] });
});

test("check names each rule that cannot do what it says, with its line", async () => {
  const cases = {
    "tool: [shop_refund, shop_refnud], tier: high": "shop_refnud matches no tool. Did you mean shop_refund?",
    "tool: shop_*, except: shop_refnd, tier: low": "Its exception shop_refnd matches no tool.",
    "tool: shop_refund, except: shop_*, tier: high": "leave no tool",
    "tool: shop_refund, when: args.amont > 5, tier: high":
      "argument amont, which is not one of shop_refund. Did you mean amount?",
    "tool: shop_refund, when: totals.day.sum > 5, tier: high": "argument sum",
    "tool: shop_refund, tier: high, preview: { tool: shop_refund }": "shop_refund is not read-only",
    "tool: shop_refund, tier: high, preview: { tool: gone }": "gone, which is no tool",
    "tool: shop_refund, tier: high, preview: { tool: shop_get_order }": "leaves out id",
  };
  const folder = folderWith(shopWith(rules(...Object.keys(cases))));
  const { problems } = await folder.json("policy", "check");
  expect(problems).toEqual(Object.values(cases).map((words) => expect.stringContaining(words)));
  expect(problems[1]).toContain("countersign.yaml:8: rule 2:");
  expect((await folder.run("policy", "check")).code).toBe(1);
});

test("check fails a preview that needs approval, and warns of an argument that only some tools have", async () => {
  const yaml = rules(
    "tool: shop_get_order, tier: medium",
    "tool: shop_*, when: args.amount > 5, tier: high, preview: { tool: shop_get_order, args: { id: channel } }",
    "tool: shop_*, when: has(args.amount) && args.amount > 9, tier: high",
  );
  expect(await folderWith(shopWith(yaml)).json("policy", "check")).toMatchObject({
    problems: [expect.stringContaining("must be a low read, but shop_get_order can be medium or high")],
    warnings: [expect.stringMatching(/rule 2: .*has\(args.amount\)/)],
  });
});

test("check suggests a readOnly list without trusting it, and fails for a server that is down", async () => {
  const folder = folderWith({
    "mail.mjs": MAIL_SERVER,
    "countersign.yaml": "mcpServers: { mail: { command: node, args: [mail.mjs] } }",
  });
  const { code, out } = await folder.run("policy", "check");
  expect([code, out]).toEqual([0, expect.stringMatching(/mail_search +writes +medium[^]*readOnly: \[search\]/)]);
  folder.write({ "mail.mjs": "process.exit(3)" });
  expect(await folder.run("policy", "check")).toMatchObject({ code: 1, out: expect.stringMatching(/^mail: /m) });
});

test("explain judges the arguments that would run, and needs no database for that", async () => {
  const folder = folderWith(shopWith(POLICY), { DATABASE_URL: `postgres://127.0.0.1:${await freePort()}/down` });
  const explain = (...args: string[]) => folder.run("policy", "explain", ...args);
  expect(await folder.json("policy", "explain", "shop_refund", "{}", "--requester", "U0INES")).toMatchObject({
    args: { amount: 900 },
    tier: "high",
    need: { approvers: 2 },
    rule: 1,
  });
  expect((await explain("shop_refund")).out).toContain("rule 1 (shop_refund when args.amount > 500)");
  expect((await explain("shop_refund", '{"amount": 5}')).out).toMatch(
    /Tier +medium\nSigned by +the requester\nDecided by +no rule/,
  );
  expect(await explain("shop_refund", '{"amount": "5"}')).toMatchObject({
    code: 2,
    err: expect.stringContaining("amount"),
  });
  expect(await explain("shop_refnd", "{}")).toMatchObject({
    code: 2,
    err: expect.stringContaining("Did you mean shop_refund?"),
  });
});

test("explain looks up the requester's groups and daily total when a rule reads them", async () => {
  const office = await openOffice(daily(500));
  await office.ask({ amount: 400 });
  const finance = `  - { tool: shop_get_order, when: '!("finance" in requester.groups) || channelName == "#all"', tier: forbidden }`;
  const folder = folderWith(shopWith(daily(500) + finance), { DATABASE_URL: office.database.url });
  const refund = (...flags: string[]) => folder.json("policy", "explain", "shop_refund", '{"amount": 200}', ...flags);
  const read = (...flags: string[]) => folder.json("policy", "explain", "shop_get_order", '{"id": "1"}', ...flags);

  expect(await refund("--requester", "ines@example.com")).toMatchObject({
    tier: "high",
    totals: { totals: { day: { amount: 600 } } },
  });
  expect(await refund()).toMatchObject({ tier: "low", notes: [expect.stringContaining("--requester")] });
  expect((await read("--requester", "U0WEN")).tier).toBe("low");
  expect((await read("--requester", "U0WEN", "--channel", "all")).tier).toBe("forbidden");
  expect(await read("--requester", "U0NEW")).toMatchObject({
    tier: "forbidden",
    notes: [expect.stringContaining("not seen U0NEW")],
  });
});

test("replay recomputes totals in order, and finds no change under the same policy", async () => {
  const office = await openOffice(daily(500));
  await office.ask({ amount: 300 });
  const rejected = await office.ask({ amount: 300 });
  await office.ask({ amount: 100 }); // 700, as the second still waited
  await office.reject("U0OMAR", rejected);
  await office.ask({ amount: 50 }); // 450
  await editAction(office.services, await office.ask({ amount: 900 }), "U0INES", {
    args: { amount: 40 },
    isAllShown: true,
  }); // 490
  await office.ask({ amount: 450 }, { by: "U0WEN" });
  const folder = folderWith({}, { DATABASE_URL: office.database.url });
  const replay = (yaml: string) => (folder.write(shopWith(yaml)), folder.json("policy", "replay"));

  expect(await replay(daily(500))).toMatchObject({ actions: 6, changed: 0, approvals: { before: 5, after: 5 } });
  expect(await replay(daily(650))).toMatchObject({
    approvals: { difference: -2 },
    changes: [{ before: { tier: "high" }, after: { tier: "low" }, actions: 1, examples: [{ action: rejected.id }] }],
  });
  expect(await replay(daily(400))).toMatchObject({ changed: 3, approvals: { before: 5, after: 10 } });
  expect((await folder.run("policy", "replay")).out).toMatch(
    /3 actions from low to high \(2 from approvers\), by rule 2[^]*5 more/,
  );
});

test("replay counts calls before the period towards totals, but not calls that would be forbidden", async () => {
  const office = await openOffice(daily(5000));
  const earlier = await office.ask({ amount: 400 });
  await office.database.pool.query("update actions set created_at = created_at - interval '2 hours' where id = $1", [
    earlier.id,
  ]);
  await office.ask({ amount: 200 });
  const folder = folderWith(shopWith(daily(500)), { DATABASE_URL: office.database.url });
  expect(await folder.json("policy", "replay", "--since", "1h")).toMatchObject({ actions: 1, changed: 1 });
  folder.write(shopWith(`${daily(500)}  - { tool: shop_refund, when: args.amount > 300, tier: forbidden }`));
  expect(await folder.json("policy", "replay", "--since", "1h")).toMatchObject({ actions: 1, changed: 0 });
});

test("check warns when a negative amount would run unasked, and of an empty file", async () => {
  const small = (when: string) => rules(`tool: shop_refund, when: ${when}, tier: low`);
  const warningsOf = async (files: Record<string, string>) =>
    (await folderWith(files).json("policy", "check")).warnings;
  for (const yaml of [small("args.amount <= 50"), daily(500)]) {
    expect(await warningsOf(shopWith(yaml))).toEqual([expect.stringContaining("unasked with a negative amount")]);
  }
  expect(await warningsOf(shopWith(small("args.amount > 0 && args.amount <= 50")))).toEqual([]);
  expect(await warningsOf({ "countersign.yaml": "# rules:\n" })).toEqual([expect.stringContaining("is empty")]);
});
