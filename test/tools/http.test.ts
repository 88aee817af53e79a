import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import type { HttpToolSettings } from "../../src/tools/settings.js";
import { open, PNG, serve, usual } from "./toolbox-kit.js";

vi.setConfig({ testTimeout: 60_000 });

type Reply = (response: ServerResponse, request: IncomingMessage) => unknown;
const input = { type: "object", properties: { id: {}, q: {}, tags: {}, account: {} } };

async function start(
  method: HttpToolSettings["method"],
  path: string,
  reply: Reply = (response) => response.end("ok"),
) {
  const seen: { url?: string; headers: IncomingMessage["headers"]; body: string }[] = [];
  const server = await serve(async (request, response) => {
    seen.push({ url: request.url, headers: request.headers, body: await text(request) });
    reply(response, request);
  });
  const headers = { "X-Key": "sample-key" };
  const api = {
    ...usual,
    description: "",
    method,
    url: server.url + path,
    headers,
    input,
    readOnly: method === "GET",
    idempotent: false,
  };
  return { ...server, seen, api, box: await open({ httpTools: { api }, secrets: ["sample-key"] }) };
}

test("a read puts the rest in the query, and a write in the body with its key", async () => {
  const args = { id: "a/b?c#d", tags: ["x&y", 2] };
  const read = await start("GET", "/orders/{id}?account=1&search={q}");
  expect(await read.box.call("api", args)).toEqual({ outcome: "succeeded", text: "ok" });
  expect(read.seen[0]?.url).toBe("/orders/a%2Fb%3Fc%23d?account=1&tags=x%26y&tags=2");
  expect(read.seen[0]?.headers).not.toHaveProperty("idempotency-key");
  expect(await read.box.refusal("api", { id: 1, account: 2 })).toContain("set by the tool's URL");
  expect(await read.box.refusal("api", { id: 1, _method: "DELETE" })).toContain("not an argument");

  const write = await start("POST", "/orders/{id}");
  await write.box.call("api", args);
  const headers = { "idempotency-key": "action-1", "x-key": "sample-key", "content-type": "application/json" };
  expect(write.seen).toMatchObject([{ body: '{"tags":["x&y",2]}', headers }]);
});

test("an argument stays inside its own path segment", async () => {
  const { box, seen } = await start("DELETE", "/orders/{id}/note");
  for (const id of ["..", ".", "", "../admin", "a\\..", "%2e%2e", "..;x", null, undefined])
    expect(await box.refusal("api", { id })).toContain("URL's path");
  await fc.assert(
    fc.asyncProperty(
      fc.string({ unit: fc.constantFrom(..."/\\?#%2e.&{}$ é\n".split("")), minLength: 1 }),
      async (id) => {
        fc.pre((await box.prepare("api", { id })).ok);
        await box.call("api", { id });
        expect(seen.at(-1)?.url?.split("/").map(decodeURIComponent)).toEqual(["", "orders", id, "note"]);
      },
    ),
    { seed: 5, numRuns: 50 },
  );
});

test.each<[string, Reply, string, string]>([
  ["204", (response) => response.writeHead(204).end(), "succeeded", "succeeded"],
  ["422", (response) => response.writeHead(422).end(), "failed", "failed"],
  ["503", (response) => response.writeHead(503).end(), "failed", "in_doubt"],
  ["303", (response) => response.writeHead(303).end(), "failed", "in_doubt"],
  ["a reset", (response) => response.destroy(), "failed", "in_doubt"],
  ["half a body", (response) => response.write("half", () => response.socket?.end()), "succeeded", "succeeded"],
])("after %s", async (_, reply, read, write) => {
  expect((await (await start("GET", "/", reply)).box.call("api")).outcome).toBe(read);
  expect((await (await start("PUT", "/", reply)).box.call("api")).outcome).toBe(write);
});

test("a write is in doubt at the deadline, and failed if it could not connect", async () => {
  const deadline = new AbortController();
  const { box } = await start("POST", "/", () => deadline.abort());
  expect((await box.call("api", {}, { signal: deadline.signal })).outcome).toBe("in_doubt");
  const down = await start("POST", "/");
  await down.stop();
  expect(await down.box.call("api")).toEqual({
    outcome: "failed",
    unsent: true,
    text: expect.stringMatching(/not sent to 127.0.0.1:\d+: the connection was refused .* check the tool's url/),
  });
});

test("a request that reached the server is never called unsent", async () => {
  for (const reply of [(response) => response.destroy(), (response) => response.writeHead(429).end()] as Reply[]) {
    expect(await (await start("GET", "/", reply)).box.call("api")).not.toHaveProperty("unsent");
  }
});

test("the requester is named only where the configuration says so", async () => {
  const { api, box, seen } = await start("POST", "/");
  const context = { requesterEmail: "zoë+1@example.com" };
  await box.call("api", {}, context);
  expect(JSON.stringify(seen)).not.toMatch(/U01SAMPLE|example.com/);
  await (await open({ httpTools: { api: { ...api, sendRequester: true } } })).call("api", {}, context);
  expect(seen[1]?.headers).toMatchObject({
    "countersign-requester": "U01SAMPLE",
    "countersign-requester-email": "zo%C3%AB+1@example.com",
  });
});

test("a read follows redirects only within its origin, and a write follows none", async () => {
  const elsewhere = await start("GET", "/");
  const reply: Reply = (response, { url }) =>
    response.writeHead(307, { location: url === "/" ? "/next" : elsewhere.url }).end();
  const [read, write] = [await start("GET", "/", reply), await start("POST", "/", reply)];
  for (const { box } of [read, write]) expect((await box.call("api")).text).toContain("not followed");
  expect([read, write, elsewhere].map(({ seen }) => seen.length)).toEqual([2, 1, 0]);
});

test("an endless body is cut, binary data described, and an echoed key removed", async () => {
  const resultOf = async (reply: Reply) => (await start("GET", "/", reply)).box.call("api");
  const pour = (response: ServerResponse): boolean =>
    response.write("x".repeat(65_536), (error) => error || pour(response));
  expect((await resultOf(pour)).text.slice(-60)).toContain("[Cut");
  expect((await resultOf((response) => response.end(Buffer.alloc(999)))).text).toContain("Binary data");
  expect((await resultOf((response) => response.end(PNG))).images).toHaveLength(1);
  expect((await resultOf((response, { headers }) => response.end(headers["x-key"]))).text).toBe("[secret]");
});

test("a declaration that cannot work stops the start, and a new URL is a new definition", async () => {
  const { api, url, box } = await start("GET", "/");
  const changed = (change: object) => open({ httpTools: { api: { ...api, ...change } } });
  await expect(changed({ url: "https://{id}.example.com/" })).rejects.toThrow(/api.*not in its host/);
  await expect(changed({ url: `${url}/{typo}` })).rejects.toThrow("{typo}");
  await expect(changed({ headers: { "X-Key": "a\nb" } })).rejects.toThrow("header X-Key");
  const { definition } = box.tool("api").spec;
  expect((await changed({ headers: { "X-Key": "rotated" } })).tool("api").spec.definition).toBe(definition);
  expect((await changed({ url: `${url}/v2` })).tool("api").spec.definition).not.toBe(definition);
});
