import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { join, resolve } from "node:path";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createServer } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { folder, mcp, open, PNG, serve, until } from "./toolbox-kit.js";

vi.setConfig({ testTimeout: 60_000 });

function official(name: string, cwd: string, argument: string) {
  const args = [resolve(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), argument];
  return mcp({ command: process.execPath, args, env: {}, cwd });
}

/** The everything server's own HTTP entry point listens on every interface, so it is mounted on loopback here. */
async function hosted() {
  const sessions = new Map<unknown, StreamableHTTPServerTransport>();
  const faults: ((response: ServerResponse) => void)[] = [];
  async function handle(request: IncomingMessage, response: ServerResponse) {
    if (request.headers.authorization !== "Bearer sample-token") return void response.writeHead(401).end();
    const fault = request.method === "POST" && faults.shift();
    if (fault) return fault(response);
    const id = request.headers["mcp-session-id"];
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? void response.writeHead(404).end();
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => void sessions.set(made, transport),
    });
    const { server, cleanup } = createServer();
    onTestFinished(() => cleanup(transport.sessionId));
    await server.connect(transport);
    await transport.handleRequest(request, response);
  }
  const { url, stop } = await serve((request, response) => void handle(request, response));
  return { url, stop, sessions, faults, settings: mcp({ url, headers: { Authorization: "Bearer sample-token" } }) };
}

test("the filesystem server reads, writes and refuses", async () => {
  const root = folder();
  writeFileSync(join(root, "dot.png"), PNG);
  const box = await open({ mcpServers: { files: official("filesystem", root, root) } });
  expect(box.problems()).toEqual([]);
  expect(box.hints()[0]?.readOnly).toContain("read_text_file");
  const path = join(root, "a.csv");
  await box.call("files_write_file", { path, content: "a,b\n1,2" });
  expect(readFileSync(path, "utf8")).toBe("a,b\n1,2");
  expect(await box.call("files_read_text_file", { path })).toEqual({ outcome: "succeeded", text: "a,b\n1,2" });
  expect(await box.call("files_read_media_file", { path: join(root, "dot.png") })).toMatchObject({
    text: "[Image 1]",
    images: [{ bytes: PNG }],
  });
  expect((await box.call("files_read_text_file", { path: join(root, "absent") })).outcome).toBe("failed");
});

test.each(["stdio", "HTTP"])("the everything server works over %s", async (kind) => {
  const all = kind === "stdio" ? official("everything", folder(), "stdio") : (await hosted()).settings;
  const box = await open({ mcpServers: { all } });
  expect(box.problems()).toEqual([]);
  expect((await box.call("all_get-sum", { a: 2, b: 3 })).text).toContain("5");
  expect(await box.refusal("all_get-sum", { a: "2", b: 3 })).toBe("a must be a number.");
  expect((await box.call("all_get-tiny-image")).images).toMatchObject([{ mediaType: "image/png" }]);
  expect(JSON.parse((await box.call("all_get-structured-content", { location: "Chicago" })).text)).toHaveProperty(
    "humidity",
  );
  expect((await box.call("all_get-resource-links", { count: 1 })).text).toContain("://");
});

test("a hosted server: a lost session, a refusal, a break, and an outage", async () => {
  const { settings, sessions, faults, stop } = await hosted();
  const box = await open({ mcpServers: { all: settings } });
  const echo = async (fault?: (response: ServerResponse) => void) => {
    // A call waits for any listing that is under way, which would otherwise take the fault.
    if (fault) await box.call("all_echo", { message: "settle" }).then(() => faults.push(fault));
    return (await box.call("all_echo", { message: "hi" })).outcome;
  };
  expect(await echo()).toBe("succeeded");
  sessions.clear();
  expect(await echo()).toBe("succeeded");
  expect(await echo((response) => response.writeHead(429).end())).toBe("failed");
  expect(await echo((response) => response.writeHead(502).end())).toBe("in_doubt");
  expect(await echo((response) => response.destroy())).toBe("in_doubt");
  expect(await echo((response) => response.writeHead(200, { "content-type": "text/event-stream" }).end())).toBe(
    "in_doubt",
  );
  await stop();
  await until(() => expect(box.problems()).toHaveLength(1));
  expect(await echo()).toBe("failed");
});

test("a wrong token is named, and headers follow no redirect to another origin", async () => {
  const elsewhere = vi.fn((_, response: ServerResponse) => void response.end());
  const location = (await serve(elsewhere)).url;
  const { url } = await serve((_, response) => response.writeHead(307, { location }).end());
  const headers = { "X-Key": "sample" };
  const box = await open({ mcpServers: { a: mcp({ url: (await hosted()).url, headers }), b: mcp({ url, headers }) } });
  expect(JSON.stringify(box.problems())).toMatch(/HTTP 401.*HTTP 307/);
  expect(elsewhere).not.toHaveBeenCalled();
});

test("a server that speaks only the newer protocol needs negotiate", async () => {
  const args = [resolve("test/tools/fixtures/modern-server.js")];
  const transport = { command: process.execPath, args, env: {}, cwd: folder() };
  const box = await open({ mcpServers: { plain: mcp(transport), newer: mcp(transport, { negotiate: true }) } });
  expect(box.problems()).toMatchObject([{ source: "plain", message: expect.stringContaining("negotiate: true") }]);
  expect((await box.call("newer_greet", { name: "Sample" })).text).toBe("Hello, Sample");
});
