import { resolve } from "node:path";
import type {
  DatabaseSettings,
  ExternalToolSettings,
  HttpToolSettings,
  McpSettings,
  SourceSettings,
  ToolSettings,
  WebSettings,
} from "../tools/settings.js";
import type { WrittenSource } from "./source-schema.js";
import type { WrittenTools } from "./tools-schema.js";

type Written<K extends keyof WrittenTools> = NonNullable<WrittenTools[K]>;

/** Fills in the defaults. Relative paths start from `folder`. */
export function toolsOf(written: WrittenTools, folder: string): Omit<ToolSettings, "secrets"> {
  const { mcpServers = {}, modules = [], httpTools = {}, databases = {}, web = {}, code = true } = written;
  const servers = Object.entries(mcpServers).filter(([, each]) => each.disabled !== true && each.enabled !== false);
  const sandbox = typeof code === "boolean" ? {} : code;
  const memory = { memoryMb: sandbox.memoryMb ?? 64, memoryWithFilesMb: sandbox.memoryMb ?? 256 };
  return {
    mcpServers: Object.fromEntries(servers.map(([name, server]) => [name, serverOf(server, folder)])),
    modules: modules
      .map((module) => (typeof module === "string" ? { path: module } : module))
      .map((module) => ({ ...sourceOf(module), path: resolve(folder, module.path) })),
    httpTools: Object.fromEntries(Object.entries(httpTools).map(([name, tool]) => [name, httpToolOf(tool)])),
    externalTools: Object.fromEntries(
      Object.entries(written.externalTools ?? {}).map(([name, tool]) => [name, externalToolOf(tool)]),
    ),
    databases: Object.fromEntries(Object.entries(databases).map(([name, each]) => [name, databaseOf(each)])),
    web: webOf(web, folder),
    code: code === false ? null : { ...sourceOf(sandbox), ...memory },
  };
}

function sourceOf({ allow, timeout, concurrency }: WrittenSource & { path?: string }): SourceSettings {
  return { allow: allow ?? null, timeoutMs: timeout ?? 60_000, concurrency: concurrency ?? 8 };
}

function serverOf(server: Written<"mcpServers">[string], folder: string): McpSettings {
  const { command = "", args = [], env = {}, cwd = ".", headers = {}, oauth, oauthClient, oauthScopes } = server;
  const url = server.url ?? server.serverUrl ?? server.httpUrl;
  return {
    ...sourceOf(server),
    transport: url === undefined ? { command, args, env, cwd: resolve(folder, cwd) } : { url, headers },
    trustHints: server.trustHints ?? false,
    readOnly: server.readOnly ?? [],
    idempotent: server.idempotent ?? [],
    web: server.web ?? [],
    code: server.code ?? [],
    screen: server.screen ?? null,
    negotiate: server.negotiate ?? false,
    sendRequester: server.sendRequester,
    oauth: oauth && {
      account: oauth,
      client: oauthClient ? { id: oauthClient.id, secret: oauthClient.secret ?? null } : null,
      scopes: oauthScopes ?? null,
    },
  };
}

function httpToolOf(tool: Written<"httpTools">[string]): HttpToolSettings {
  const method = tool.method ?? "GET";
  return {
    ...sourceOf(tool),
    description: tool.description,
    method,
    url: tool.url,
    headers: tool.headers ?? {},
    input: { type: "object", ...(tool.input ?? { properties: {}, additionalProperties: false }) },
    readOnly: tool.readOnly ?? method === "GET",
    idempotent: tool.idempotent ?? false,
    sendRequester: tool.sendRequester,
  };
}

function externalToolOf(tool: Written<"externalTools">[string]): ExternalToolSettings {
  const { description, input, readOnly = false, timeout = 10 * 60_000, allow = null } = tool;
  return { description, input: { type: "object", ...input }, readOnly, timeoutMs: timeout, allow };
}

function databaseOf(database: Written<"databases">[string]): DatabaseSettings {
  const { url, readUrl = url, maxRows = 1000 } = database;
  return { ...sourceOf(database), url, readUrl, maxRows };
}

function webOf(web: Written<"web">, folder: string): WebSettings | null {
  if (!web.sites?.length) return null;
  return {
    ...sourceOf(web),
    sites: web.sites.map((site) =>
      typeof site === "string" ? { host: site, secrets: {} } : { host: site.host, secrets: site.secrets ?? {} },
    ),
    browser: web.browser ?? true,
    chromium: web.chromium === undefined ? null : resolve(folder, web.chromium),
  };
}
