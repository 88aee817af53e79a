import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import type { McpSettings, ToolSettings } from "../../src/tools/settings.js";
import type { CallContext } from "../../src/tools/tool.js";
import { openToolbox, type ToolboxOptions } from "../../src/tools/toolbox.js";

export const usual = { allow: null, timeoutMs: 60_000, concurrency: 4 };
export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

export function contextOf(given: Partial<CallContext> = {}): CallContext {
  return {
    scope: "scope-1",
    requester: "U01SAMPLE",
    idempotencyKey: "action-1",
    signal: new AbortController().signal,
    store: { get: async () => null, set: async () => {} },
    result: async () => null,
    ...given,
  };
}

export async function open(given: Partial<ToolSettings>, options: ToolboxOptions = {}) {
  const settings = {
    mcpServers: {},
    modules: [],
    httpTools: {},
    databases: {},
    web: null,
    code: null,
    secrets: [],
    ...given,
  };
  const toolbox = await openToolbox(settings, { patienceMs: 50_000, ...options });
  onTestFinished(() => toolbox.close());
  const tool = (name: string) => {
    const found = toolbox.find(name);
    if (!found) throw new Error(`No tool ${name}. Problems: ${JSON.stringify(toolbox.problems())}`);
    return found;
  };
  const prepare = (name: string, args: unknown, context?: Partial<CallContext>) =>
    tool(name).prepare(args, contextOf(context));
  return {
    ...toolbox,
    tool,
    prepare,
    names: () => toolbox.specs().map(({ name }) => name),
    async refusal(name: string, args: unknown) {
      const prepared = await prepare(name, args);
      if (prepared.ok) throw new Error(`Not refused: ${JSON.stringify(prepared.args).slice(0, 200)}`);
      return prepared.problems.map(({ message }) => message).join(" ");
    },
    async call(name: string, args: unknown = {}, context?: Partial<CallContext>) {
      const prepared = await prepare(name, args, context);
      if (!prepared.ok) throw new Error(`Refused: ${JSON.stringify(prepared.problems)}`);
      return tool(name).run(prepared.args, contextOf(context));
    },
  };
}

export function mcp(transport: McpSettings["transport"], given: Partial<McpSettings> = {}): McpSettings {
  const lists = { readOnly: [], idempotent: [], web: [], code: [] };
  return { ...usual, ...lists, transport, trustHints: false, screen: null, negotiate: false, ...given };
}

export function folder() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "countersign-tools-")));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

export async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const stop = () => new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections());
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, stop };
}

export function until<T>(check: () => T | Promise<T>) {
  return vi.waitFor(check, { timeout: 30_000, interval: 20 });
}
