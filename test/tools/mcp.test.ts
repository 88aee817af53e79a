import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test, vi } from "vitest";
import type { McpSettings } from "../../src/tools/settings.js";
import { contextOf, folder, mcp, open, PNG, until } from "./toolbox-kit.js";

vi.setConfig({ testTimeout: 60_000 });

const SERVER = fileURLToPath(new URL("fixtures/odd-server.js", import.meta.url));
const PAY = [{ name: "pay" }];

function oddServer(tools: unknown[] | null, given: Partial<McpSettings> = {}, env = {}) {
  const cwd = folder();
  const list = (next: unknown[] | null) =>
    next
      ? writeFileSync(join(cwd, "tools.json"), JSON.stringify(next))
      : rmSync(join(cwd, "tools.json"), { force: true });
  list(tools);
  writeFileSync(join(cwd, "calls.jsonl"), "");
  const calls = () =>
    readFileSync(join(cwd, "calls.jsonl"), "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  return {
    settings: mcp({ command: process.execPath, args: [SERVER, join(cwd, "data")], env, cwd }, given),
    list,
    calls,
  };
}

async function start(tools: unknown[] | null = PAY, given: Partial<McpSettings> = {}) {
  const server = oddServer(tools, given);
  const onChange = vi.fn();
  return { ...server, onChange, box: await open({ mcpServers: { odd: server.settings } }, { onChange }) };
}

test.each([false, true])("a call carries its frozen arguments and key (negotiate: %s)", async (negotiate) => {
  const inputSchema = { type: "object", properties: { currency: { default: "EUR" } }, additionalProperties: false };
  const { box, calls } = await start([{ name: "pay", inputSchema }], { negotiate });
  expect(await box.refusal("odd_pay", { to: "x" })).toContain("to is not an argument");
  expect(await box.call("odd_pay")).toEqual({ outcome: "succeeded", text: "pay" });
  expect(calls()).toMatchObject([
    { arguments: { currency: "EUR" }, _meta: { "countersign/idempotencyKey": "action-1" } },
  ]);
});

test("odd tools do not break the rest", async () => {
  const long = "x".repeat(80);
  const { box } = await start([
    ...["a.b", "a_b", `${long}1`, `${long}2`, "twin", "twin"].map((name) => ({ name, description: "\ud800" })),
    { name: "bad_ref", inputSchema: { properties: { a: { $ref: "#/nowhere" } } } },
    { name: "bad_root", inputSchema: { type: "string" } },
    null,
  ]);
  expect(box.names()).toHaveLength(4);
  for (const name of box.names()) expect(name).toMatch(/^[\w-]{1,64}$/);
  const answers = await Promise.all(box.names().map(async (name) => (await box.call(name)).text));
  expect(answers.toSorted()).toEqual(["a.b", "a_b", `${long}1`, `${long}2`]);
  expect((await box.call("odd_a_b")).text).toBe("a_b");
  expect(JSON.stringify(box.problems())).toMatch(/without a name.*odd_bad_ref.*odd_bad_root.*odd_twin/);
});

test("a server cannot take the name of another's tool, even while that one is down", async () => {
  const mcpServers = { shop: oddServer([{ name: "eu_refund" }, ...PAY]).settings, shop_eu: oddServer(null).settings };
  const box = await open({ mcpServers });
  expect(box.names()).toEqual(["shop_pay"]);
  expect(box.problems()[0]?.message).toContain("would pass for a tool of shop_eu");
});

test("hints count only when trusted, and lists match with or without the prefix", async () => {
  const tools = ["get/a", "look", "peek"].map((name) => ({ name, annotations: { readOnlyHint: true } }));
  const { box } = await start(tools, { readOnly: ["get*"], idempotent: ["odd_peek"], web: ["peek"], screen: "look" });
  expect(box.specs().map(({ readOnly }) => readOnly)).toEqual([true, true, false]);
  expect(box.tool("odd_peek").spec).toMatchObject({ idempotent: true, checkbox: "web", screen: "odd_look" });
  expect(box.hints()).toEqual([{ source: "odd", readOnly: ["peek"] }]);
  const { box: trusting } = await start(tools, { trustHints: true, screen: "missing" });
  expect(trusting.tool("odd_peek").spec).toMatchObject({ readOnly: true, screen: null });
  expect(trusting.problems()[0]?.message).toContain("no tool missing");
});

test("answers of each kind become results", async () => {
  const { box } = await start();
  const answer = (value: object) => box.call("odd_pay", { act: "answer", value });
  const data = PNG.toString("base64");
  expect(await answer({ isError: true, content: [{ type: "text", text: "No" }] })).toEqual({
    outcome: "failed",
    text: "No",
  });
  expect((await answer({ structuredContent: { n: 1 } })).text).toBe('{"n":1}');
  expect((await answer({ content: [{ type: "text", text: "Found" }], structuredContent: { n: 1 } })).text).toBe(
    'Found\n{"n":1}',
  );
  const content = [
    { type: "image", mimeType: "image/png", data },
    { type: "audio", mimeType: "audio/wav", data },
    { type: "new" },
  ];
  expect(await answer({ content })).toMatchObject({
    images: [{ bytes: PNG }],
    text: expect.stringMatching(/Binary data.*audio.*unknown kind/s),
  });
  expect((await box.call("odd_pay", { act: "error", value: -32602 })).outcome).toBe("failed");
  expect((await box.call("odd_pay", { act: "error", value: -32603 })).outcome).toBe("in_doubt");
});

test.each([
  ["one text", ['{"content":[{"type":"text","text":"', "x", '"}],"isError":true}']],
  ["many parts", ['{"structuredContent":{"rows":[', `"${"x".repeat(61)}",`, '0]},"isError":true}']],
])("50 MB in %s is cut and keeps its outcome", async (_, value) => {
  const { box } = await start();
  const { outcome, text } = await box.call("odd_pay", { act: "flood", value });
  expect(outcome).toBe("failed");
  expect(text.length).toBeLessThanOrEqual(2 ** 20);
  expect(text.slice(-60)).toContain("[Cut");
  expect((await box.call("odd_pay")).text).toBe("pay");
});

test("a server that dies mid-call leaves it in doubt, keeps its tools listed, and comes back", async () => {
  const { box, list, calls } = await start();
  list(null);
  expect(await box.call("odd_pay", { act: "die" })).toMatchObject({
    outcome: "in_doubt",
    text: expect.stringContaining("code 3"),
  });
  expect(await box.call("odd_pay")).toMatchObject({ outcome: "failed", unsent: true });
  expect(box.problems()[0]?.message).toMatch(/not available.*ENOENT/);
  list(PAY);
  await until(() => expect(box.problems()).toEqual([]));
  expect(calls()).toHaveLength(1);
});

test("long numbers in a local server's structured content keep their digits", async () => {
  const { box } = await start();
  const value = '{"structuredContent":{"id":7301948826512093187}}';
  expect((await box.call("odd_pay", { act: "raw", value })).text).toBe('{"id":7301948826512093187}');
});

test("servers that are missing or silent do not hold up the start", async () => {
  const stdio = (command: string, ...args: string[]) => mcp({ command, args, env: {}, cwd: folder() });
  const mcpServers = {
    missing: stdio("/no/such/server"),
    silent: stdio(process.execPath, "-e", "setInterval(() => {}, 1e3)"),
  };
  const box = await open({ mcpServers }, { patienceMs: 50 });
  await until(() => expect(JSON.stringify(box.problems())).toMatch(/could not be started.*has not answered/));
});

test("a server that starts late, or changes its list, is announced", async () => {
  const { box, list, onChange, calls } = await start(null);
  list(PAY);
  await until(() => expect(onChange).toHaveBeenCalledTimes(1));
  const approved = box.tool("odd_pay");
  list([{ name: "pay", description: "Now pays twice" }, { name: "new" }]);
  await box.call("odd_pay", { act: "announce" });
  await until(() => expect(onChange).toHaveBeenCalledTimes(2));
  expect(box.names()).toEqual(["odd_new", "odd_pay"]);
  expect(await approved.run({}, contextOf())).toMatchObject({
    outcome: "failed",
    unsent: true,
    text: expect.stringContaining("changed"),
  });
  expect(calls()).toHaveLength(1);
});

test("after the deadline a write's result still arrives, and a read is cancelled", async () => {
  const { box, calls } = await start([...PAY, { name: "get" }], { readOnly: ["get"] });
  const deadline = new AbortController();
  const [write, read] = ["odd_pay", "odd_get"].map((name) =>
    box.call(name, { act: "hold" }, { signal: deadline.signal }),
  );
  await until(() => expect(calls()).toHaveLength(2));
  deadline.abort();
  expect((await read)?.outcome).toBe("in_doubt");
  await box.call("odd_pay", { act: "release" });
  expect(await write).toEqual({ outcome: "succeeded", text: "late" });
  expect(calls().filter(({ method }) => method === "notifications/cancelled")).toHaveLength(1);
});

test("a server gets only its own environment, and ends with the toolbox", async () => {
  const { settings } = oddServer(PAY, {}, { SHOP_KEY: "sample-key" });
  const box = await open({ mcpServers: { odd: settings }, secrets: ["sample-key"] });
  const env = JSON.parse((await box.call("odd_pay", { act: "env" })).text);
  expect([env.SHOP_KEY, env.VITEST, process.env.VITEST]).toEqual(["[secret]", undefined, "true"]);
  await box.close();
  expect(() => process.kill(env.pid, 0)).toThrow("ESRCH");
});

test("the definition follows the destination, and neither secrets nor the folder", async () => {
  const hash = async (TENANT: string, DSN: string) => {
    const box = await open({ mcpServers: { odd: oddServer(PAY, {}, { TENANT, DSN }).settings }, secrets: [DSN] });
    return box.tool("odd_pay").spec.definition;
  };
  const [first, rotated, moved] = await Promise.all([
    hash("a", "sample-1"),
    hash("a", "sample-2"),
    hash("b", "sample-1"),
  ]);
  expect(rotated).toBe(first);
  expect(moved).not.toBe(first);
});
