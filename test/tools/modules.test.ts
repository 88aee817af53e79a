import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import "../../src/base/network.js";
import { defineSource, defineTool, InDoubt, type ToolDefinition, z } from "../../src/index.js";
import { ToolSetupError } from "../../src/tools/toolbox.js";
import { folder, open, serve, usual } from "./toolbox-kit.js";

vi.setConfig({ testTimeout: 60_000 });

// The CommonJS build is another copy of zod than the one we import.
const ZOD = `const { z } = require(${JSON.stringify(createRequire(import.meta.url).resolve("zod"))});`;

function load(source: string | null) {
  const path = join(folder(), "sample.cjs");
  if (source !== null) writeFileSync(path, `${ZOD} const base = { input: z.object({}), run() {} }; ${source}`);
  return open({ modules: [{ ...usual, allow: ["finance"], path }] });
}

const inMemory = (given: Partial<ToolDefinition>) =>
  open({}, { extra: [defineSource("memory", [defineTool({ name: "it", input: z.object({}), run() {}, ...given })])] });

test("a module exports tools singly or in arrays, made with its own zod", async () => {
  const box = await load(`
    const input = z.object({ city: z.string().describe("Where") });
    exports.one = { name: "one", input, run: (args) => args, readOnly: true, timeout: "5s", checkbox: "web" };
    exports.many = [exports.one, { ...base, name: "two" }];
    exports.helper = { name: "not a tool" };`);
  expect(box.specs()).toMatchObject([
    { name: "one", source: "sample", readOnly: true, timeoutMs: 5000, checkbox: "web", allow: ["finance"] },
    { name: "two", readOnly: false, idempotent: false, timeoutMs: 60_000 },
  ]);
  expect(box.tool("one").spec.input).toMatchObject({ properties: { city: { description: "Where" } } });
  expect(await box.call("one", { city: "Oslo" })).toEqual({ outcome: "succeeded", text: '{"city":"Oslo"}' });
  expect(await box.prepare("one", { city: 1 })).toMatchObject({ problems: [{ argument: "city" }] });
});

test.each([
  [null, /no such file/],
  ["throw new Error('No database')", /No database/],
  ["exports.a = 1", /exports no tools/],
  ["exports.a = { ...base, name: 'a b' }", /tool a b: name must be/],
  ["exports.a = { ...base, name: 'a', readonly: true }", /readonly/],
  ["exports.a = { ...base, name: 'a', input: z.string() }", /z\.object/],
  ["exports.a = { ...base, name: 'a', timeout: 'soon' }", /timeout must be/],
  ["exports.a = { ...base, name: 'a', input: z.object({ at: z.date() }) }", /tool a: Date/],
])("the module %s stops the start", async (source, cause) => {
  const error = await load(source).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ToolSetupError);
  expect(error.message).toContain("sample.cjs");
  expect(error.message).toMatch(cause);
});

test("what is frozen is what runs", async () => {
  const input = z.object({ cents: z.number().transform((dollars) => dollars * 100), note: z.string().default("none") });
  const box = await inMemory({ input, run: (args) => args });
  const args = { cents: 900, note: "none" };
  expect(await box.prepare("it", { cents: 9, extra: true })).toEqual({ ok: true, args });
  expect(JSON.parse((await box.call("it", { cents: 9, extra: true })).text)).toEqual(args);
  expect(box.tool("it").spec.editable).toBe(false);
  expect((await inMemory({ input: z.object({ a: z.string().trim() }) })).tool("it").spec.editable).toBe(true);
});

test("a throw is a failure only if the call cannot have landed", async () => {
  const outcome = async (run: () => unknown, signal = new AbortController().signal) =>
    (await (await inMemory({ run })).call("it", {}, { signal })).outcome;
  const [broken, gone] = [await serve((request) => request.socket.destroy()), await serve(() => {})];
  await gone.stop();
  expect(await outcome(() => Promise.reject(new Error("No such order")))).toBe("failed");
  expect(await outcome(() => Promise.reject(null))).toBe("failed");
  expect(await outcome(() => fetch(gone.url))).toBe("failed");
  expect(await outcome(() => fetch(broken.url, { method: "POST" }))).toBe("in_doubt");
  expect(await outcome(() => Promise.reject(new InDoubt("The bank said maybe")))).toBe("in_doubt");
  const deadline = new AbortController();
  expect(await outcome(() => (deadline.abort(), Promise.reject(new Error("Stopped"))), deadline.signal)).toBe(
    "in_doubt",
  );
});

test("only an error that shows that nothing left makes a call unsent", async () => {
  const gone = await serve(() => {});
  await gone.stop();
  const unsent = async (run: () => unknown) => (await (await inMemory({ run })).call("it")).unsent;
  const inDoubt = (cause: unknown) => Promise.reject(new InDoubt("Half of it is done", { cause }));
  expect(await unsent(() => fetch(gone.url))).toBe(true);
  expect(await unsent(() => fetch(gone.url).catch(inDoubt))).toBeUndefined();
  expect(await unsent(() => Promise.reject(new Error("No such order")))).toBeUndefined();
});

test("a module may set Content-Length and read several cookies, though we replace the dispatcher behind fetch", async () => {
  const { url } = await serve(({ headers }, response) =>
    response.setHeader("set-cookie", ["a=1", `b=${headers["content-length"]}`]).end(),
  );
  const init = { method: "POST", body: "hello", headers: { "Content-Length": "5" } };
  const tools = await inMemory({ run: async () => (await fetch(url, init)).headers.getSetCookie().join(" ") });
  expect(await tools.call("it")).toMatchObject({ outcome: "succeeded", text: "a=1 b=5" });
});

test("a value that JSON cannot hold does not turn a success into a failure", async () => {
  const circle: Record<string, unknown> = {};
  circle.self = circle;
  expect((await (await inMemory({ run: () => circle })).call("it")).outcome).toBe("succeeded");
  expect((await (await inMemory({ run: () => ({ id: 2n ** 64n }) })).call("it")).text).toContain(
    "18446744073709551616",
  );
});

test("the definition follows what an approval relies on", async () => {
  const changes = [
    {},
    { description: "New" },
    { readOnly: true },
    { idempotent: true },
    { input: z.object({ a: z.int() }) },
  ];
  const hash = async (change: object) => (await inMemory(change)).tool("it").spec.definition;
  expect(new Set(await Promise.all(changes.map(hash))).size).toBe(changes.length);
  expect(await hash({ timeout: "1s" })).toBe(await hash({}));
});
