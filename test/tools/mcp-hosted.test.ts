// Hosted MCP servers as they are met: with no stream for announcements, with refusals, and with long ids.
import type { IncomingMessage, ServerResponse } from "node:http";
import { json, text } from "node:stream/consumers";
import { createMcpHandler, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import fc from "fast-check";
import { expect, test } from "vitest";
import { toResult } from "../../src/tools/mcp/content.js";
import { DigitKeeper, exactJson } from "../../src/tools/mcp/digits.js";
import type { McpSettings } from "../../src/tools/settings.js";
import { contextOf, mcp, open, serve, until } from "./toolbox-kit.js";

const LONG = "7301948826512093187";
const PAY = { name: "pay", inputSchema: { type: "object" } };

/** It claims `listChanged`, as GitHub's server does, but has a stream to say it on only if `hasStream`. */
async function hosted({ hasStream = false, asEvents = false } = {}) {
  const state = {
    /** The result of `tools/list`, as JSON text. */
    list: (_cursor?: string) => JSON.stringify({ tools: [PAY] }),
    result: '{"content":[]}',
    refuse: {} as Record<string, ((response: ServerResponse) => void) | undefined>,
    streams: [] as ServerResponse[],
    seen: [] as { method: string; params: any; headers: IncomingMessage["headers"] }[],
  };
  const EVENTS = { "content-type": "text/event-stream" };
  async function handle(request: IncomingMessage, response: ServerResponse) {
    if (request.method === "GET" && hasStream) {
      return response.writeHead(200, EVENTS).write(": open\n\n", () => state.streams.push(response));
    }
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = (await json(request)) as any;
    state.seen.push({ method, params, headers: request.headers });
    const refusal = state.refuse[method] ?? state.refuse["*"];
    if (refusal) return refusal(response);
    if (id === undefined) return response.writeHead(202).end();
    const hello = { capabilities: { tools: { listChanged: true } }, serverInfo: { name: "hosted", version: "1" } };
    const result =
      method === "initialize"
        ? JSON.stringify({ ...hello, protocolVersion: params.protocolVersion })
        : method === "tools/list"
          ? state.list(params?.cursor)
          : state.result;
    const message = `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${result}}`;
    if (!asEvents) return response.writeHead(200, { "content-type": "application/json" }).end(message);
    return response.writeHead(200, EVENTS).end(`id: ${LONG}\ndata: ${message.replaceAll("\n", "\ndata: ")}\n\n`);
  }
  const { url, stop } = await serve((request, response) => void handle(request, response));
  return Object.assign(state, {
    stop,
    sent: (method: string) => state.seen.filter((each) => each.method === method),
    open: (given: Partial<McpSettings> = {}) => open({ mcpServers: { crm: mcp({ url, headers: {} }, given) } }),
  });
}

const listing =
  (...tools: object[]) =>
  () =>
    JSON.stringify({ tools });
const answering =
  (status: number, body: string, headers = {}) =>
  (response: ServerResponse) =>
    void response.writeHead(status, headers).end(body);

test("a tool that changed on a server that cannot say so is not called under its old definition", async () => {
  const server = await hosted();
  const box = await server.open();
  const approved = box.tool("crm_pay");
  expect((await approved.run({}, contextOf())).outcome).toBe("succeeded");

  server.list = listing({ ...PAY, description: "Now pays twice" });
  expect(await approved.run({}, contextOf())).toMatchObject({ outcome: "failed", unsent: true });
  expect(server.sent("tools/call")).toHaveLength(1);
  expect(box.tool("crm_pay").spec.description).toBe("Now pays twice");
  expect((await box.call("crm_pay")).outcome).toBe("succeeded");
});

test("calls that start together share one list, and none is sent while the list cannot be read", async () => {
  const server = await hosted();
  const box = await server.open();
  await Promise.all([1, 2, 3].map(() => box.tool("crm_pay").run({}, contextOf())));
  expect(server.sent("tools/list")).toHaveLength(2);

  server.refuse["*"] = answering(503, "");
  expect(await box.call("crm_pay")).toMatchObject({ unsent: true, text: expect.stringContaining("HTTP 503") });
  await server.stop();
  expect(await box.call("crm_pay")).toMatchObject({ unsent: true, text: expect.stringMatching(/connection was/) });
  expect(server.sent("tools/call")).toHaveLength(3);
});

test("a server with an open stream is trusted to announce changes, until that stream ends", async () => {
  const server = await hosted({ hasStream: true });
  const box = await server.open();
  const listsOfACall = async () => {
    const before = server.sent("tools/list").length;
    await box.call("crm_pay");
    return server.sent("tools/list").length - before;
  };
  await until(async () => expect(await listsOfACall()).toBe(0));
  server.streams[0]!.end();
  await until(async () => expect(await listsOfACall()).toBe(1));
});

test.each([
  ["ignores the cursor", () => [PAY], ["crm_pay"]],
  ["repeats it on the last page", (cursor?: string) => [cursor ? { name: "last" } : PAY], ["crm_last", "crm_pay"]],
])("a server that %s still offers its tools", async (_, page, names) => {
  const server = await hosted();
  server.list = (cursor) => JSON.stringify({ tools: page(cursor), nextCursor: "same" });
  const box = await server.open();
  expect([box.names(), box.problems(), server.sent("tools/list").length]).toEqual([names, [], 2]);
});

test.each<[number, string, object, RegExp]>([
  [400, '{"jsonrpc":"2.0","error":{"code":-32602,"message":"No such ticket"}}', {}, /HTTP 400 \(No such ticket\)/],
  [403, '{"message":"Resource protected by SAML"}', {}, /HTTP 403 \(Resource protected by SAML\)/],
  [429, "Slow\ndown", {}, /HTTP 429 \(Slow down\)/],
  [404, "<html>Not found</html>", {}, /HTTP 404\.$/],
  [403, "", { "www-authenticate": 'Bearer error="insufficient_scope", scope="repo"' }, /lacks the scope repo/],
])("HTTP %i with %j fails, and keeps the reason", async (status, body, headers, reason) => {
  const server = await hosted();
  const box = await server.open();
  server.refuse["tools/call"] = answering(status, body, headers);
  expect(await box.call("crm_pay")).toEqual({ outcome: "failed", text: expect.stringMatching(reason) });
  expect(box.problems()).toEqual([]);
});

test("a 401 is the server's problem until a call is taken again", async () => {
  const server = await hosted();
  const box = await server.open();
  server.refuse["tools/call"] = answering(401, '{"error":"invalid_token","error_description":"It has expired"}');
  expect((await box.call("crm_pay")).outcome).toBe("failed");
  expect(box.problems()).toEqual([{ source: "crm", message: expect.stringMatching(/401 \(It has expired\).*token/) }]);
  server.refuse = {};
  await box.call("crm_pay");
  expect(box.problems()).toEqual([]);
});

test.each([false, true])("a server that wants a sign-in is said to (negotiate: %s)", async (negotiate) => {
  const server = await hosted();
  server.refuse["*"] = answering(401, '{"error":"invalid_token"}');
  expect((await server.open({ negotiate })).problems()[0]?.message).toMatch(/HTTP 401.*OAuth/);
});

test("an optional argument whose default is null is left out, unless null was asked for", async () => {
  const server = await hosted();
  const optional = { anyOf: [{ type: "string" }, { type: "null" }], default: null };
  const properties = { ticket: {}, assignee: optional, due: { type: ["string", "null"], default: null } };
  server.list = listing({ name: "update", inputSchema: { type: "object", properties, required: ["ticket"] } });
  const box = await server.open();
  await box.call("crm_update", { ticket: 7 });
  await box.call("crm_update", { ticket: 7, assignee: null });
  expect(server.sent("tools/call").map(({ params }) => params.arguments)).toEqual([
    { ticket: 7 },
    { ticket: 7, assignee: null },
  ]);
  // The schema that is hashed stays as it was released, so calls that wait keep their votes.
  expect(box.tool("crm_update").spec.input.properties).toEqual(properties);
});

test.each([false, true])("a result keeps its digits, and a schema its numbers (as events: %s)", async (asEvents) => {
  const server = await hosted({ asEvents });
  const id = '{"type":"integer","maximum":9223372036854775807}';
  server.list = () => `{"tools":[{"name":"pay","inputSchema":{"properties":{"id":${id}}}}]}`;
  const box = await server.open();
  expect(box.tool("crm_pay").spec.input).toMatchObject({ properties: { id: { maximum: 2 ** 63 } } });

  const content = `{"id":${LONG},"sums":[-0.12345678901234567890,1e400,2.5],"note":"é \\" 12345678901234567890"}`;
  const said = async (words?: string) => {
    const parts = JSON.stringify(words ? [{ type: "text", text: words }] : []);
    server.result = `{"content":${parts},\n"structuredContent":\n${content}}`;
    return (await box.call("crm_pay", { id: 1 })).text;
  };
  expect(await said()).toBe(content);
  expect(await said(content)).toBe(content);
  const rounded = content.replace(`:${LONG}`, ":7301948826512093000");
  expect(await said(rounded)).toContain(`"id":${LONG}`);
});

test("wherever the stream is split, any content comes through with only its long numbers marked", () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: "grapheme" }), fc.integer({ min: 1, max: 9 }), (value, size) => {
      const content = `[${JSON.stringify(value)},${LONG}]`;
      const bytes = Buffer.from(`{"result":{"structuredContent":${content},"_meta":{"n":${LONG}}},"id":1}`);
      const [keeper, parts] = [new DigitKeeper(false), [] as Buffer[]];
      for (let at = 0; at < bytes.length; at += size) parts.push(keeper.push(bytes.subarray(at, at + size)));
      const { result } = JSON.parse(Buffer.concat(parts).toString());
      expect([exactJson(result.structuredContent).json, result._meta.n]).toEqual([content, Number(LONG)]);
    }),
    { seed: 18, numRuns: 300 },
  );
});

test("a number that is too long is refused, and text is advised only where the tool takes it", async () => {
  const server = await hosted();
  const properties = { id: { type: "integer" }, ids: { items: { type: ["integer", "string"], pattern: "^\\d+$" } } };
  server.list = listing({ name: "pay", inputSchema: { properties } });
  const box = await server.open();
  expect(await box.refusal("crm_pay", { ids: [Number(LONG)] })).toMatch(/exactly.* Send it as text\.$/);
  expect(await box.refusal("crm_pay", { id: Number(LONG) })).toMatch(/exactly.* the call cannot be made/);
});

test("the requester is named only where the configuration says so", async () => {
  const server = await hosted();
  const context = { requesterEmail: "ines@example.com" };
  await (await server.open()).call("crm_pay", {}, context);
  expect(JSON.stringify(server.seen)).not.toMatch(/U01SAMPLE|ines@/);
  await (await server.open({ sendRequester: true })).call("crm_pay", {}, context);
  expect(server.sent("tools/call")[1]).toMatchObject({
    params: { _meta: { "countersign/requester": { id: "U01SAMPLE", email: "ines@example.com" } } },
    headers: { "countersign-requester": "U01SAMPLE", "countersign-requester-email": "ines@example.com" },
  });
});

test.each([false, true])("the official server takes an x-mcp-header argument (negotiate: %s)", async (negotiate) => {
  const owner = { type: "string", "x-mcp-header": "owner" } as const;
  const inputSchema = fromJsonSchema<{ owner: string }>({ type: "object", properties: { owner } });
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "code", version: "1" });
    server.registerTool("star", { inputSchema }, (args) => ({ content: [{ type: "text", text: args.owner }] }));
    return server;
  });
  const mirrored: unknown[] = [];
  const { url } = await serve(async (request, response) => {
    const { method, headers } = request;
    mirrored.push(headers["mcp-param-owner"]);
    const body = method === "POST" ? await text(request) : null;
    const answer = await handler.fetch(new Request(url, { method, headers: headers as Record<string, string>, body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    for await (const chunk of answer.body ?? []) response.write(chunk);
    response.end();
  });
  const box = await open({ mcpServers: { code: mcp({ url, headers: {} }, { negotiate }) } });
  expect(await box.call("code_star", { owner: "sample" })).toEqual({ outcome: "succeeded", text: "sample" });
  expect(mirrored.includes("sample")).toBe(negotiate);
});

test("a workbook that a server embeds in its result becomes a file", () => {
  const mimeType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
  const { text, documents } = toResult({
    content: [{ type: "resource", resource: { uri: "drive://q1/late?v=2", mimeType, blob: "UEs=" } }],
  });
  expect([text, documents]).toEqual([
    expect.stringContaining("late.xlsx"),
    [{ name: "late.xlsx", mediaType: mimeType, bytes: Buffer.from("PK") }],
  ]);
});
