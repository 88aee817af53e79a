import { z } from "zod";
import { mcpServer } from "./mcp-schema.js";
import { headers, sendRequester, sourceShape, verbatim } from "./source-schema.js";
import { isMapping } from "./substitute.js";
import { address, choice, count, duration, flag, listOf, section, spelt, text } from "./values.js";

const toolName = z
  .string()
  .regex(/^[\w-]{1,64}$/, "needs a name of up to 64 letters, digits, _ and -")
  .refine((name) => name !== "ask_user" && name !== "replan", "is one of the agent's own functions. Rename it");

const inputSchema = z
  .record(z.string(), z.json())
  .refine((schema) => (schema.type ?? "object") === "object", { error: "must be object", path: ["type"] });

const externalTool = section({
  description: text.describe("What the tool does."),
  input: inputSchema.optional().describe("A JSON Schema for the arguments. By default, any object."),
  readOnly: flag.optional().describe("Whether it changes nothing. False by default."),
  timeout: duration(1).optional().describe("How long after its claim the client's result is due. 10m by default."),
  allow: listOf(text).optional().describe("Only clients whose owner is in these groups may use it."),
});

const httpTool = section({
  description: text.describe("What the tool does, for the model and the card."),
  method: choice(["GET", "POST", "PUT", "PATCH", "DELETE"]).optional().describe("GET by default."),
  url: address("https", "http").describe("May hold {argument} in its path and query."),
  headers,
  input: inputSchema.optional().describe("A JSON Schema for the arguments. By default there are none."),
  readOnly: flag.optional().describe("Whether it changes nothing. By default, true for GET only."),
  idempotent: flag.optional().describe("Whether the server honours Idempotency-Key. False by default."),
  sendRequester,
  ...sourceShape,
}).superRefine(({ url, input }, context) => {
  const refuse = (message: string): void => context.addIssue({ code: "custom", path: ["url"], message });
  if (typeof url !== "string") return;
  if (/^[^/]*\/\/[^/?]*\{/.test(url)) refuse("may hold an {argument} only in its path and query, not in its host");
  const declared = isMapping(input?.properties) ? input.properties : {};
  for (const [, name = ""] of url.matchAll(/(?<!\$)\{([^{}]*)\}/g)) {
    if (!Object.hasOwn(declared, name)) refuse(`holds {${name}}, which is not in input.properties`);
  }
});

const databaseName = z.string().regex(/^[\w-]{1,56}$/, "needs a name of up to 56 letters, digits, _ and -");

const database = section({
  url: address("postgres", "postgresql").describe("The database, and the account that changes it."),
  readUrl: address("postgres", "postgresql").optional().describe("An account that can only read. url by default."),
  maxRows: count(1, 100_000).optional().describe("The most rows that one query returns. 1000 by default."),
  ...sourceShape,
});

const host = spelt('a host with no path, such as example.com, "*.example.com" or localhost:8080', (written) => {
  const name = written.toLowerCase().replace(/^https?:\/\/|\/$/g, "");
  const fits = /^((\*\.)?[\p{L}\p{N}_.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/u.test(name);
  return fits && URL.canParse(`http://${name.replace("*.", "")}`) ? name : null;
});

const site = section({
  host: host.describe('Such as example.com, "*.example.com" or localhost:8080.'),
  secrets: z
    .record(z.string().regex(/^[\w.-]+$/, "needs a name of letters, digits, _ and -"), verbatim.min(1, "is empty"))
    .optional()
    .describe("Named values that may be typed on this site only. The model sees only the names."),
});

const module = section({ path: text.describe("The file, relative to this one."), ...sourceShape });

const code = section({
  ...sourceShape,
  memoryMb: count(16, 2048)
    .optional()
    .describe("The most memory that one script may take. 64 by default, or 256 in a run that has files."),
});

export const toolsShape = {
  mcpServers: z
    .record(z.string().regex(/^\S(.{0,62}\S)?$/, "needs a name of 1 to 64 characters"), mcpServer)
    .optional()
    .describe("MCP servers, as in other clients. Their tools are named <server>_<tool>."),
  modules: z
    .array(z.union([text, module]))
    .optional()
    .describe("Files that export tools made with defineTool."),
  httpTools: z.record(toolName, httpTool).optional().describe("Tools that each make one HTTP request."),
  externalTools: z
    .record(toolName, externalTool)
    .optional()
    .describe("Tools that a client runs itself, once they are approved. The agent never sees them."),
  databases: z
    .record(databaseName, database)
    .optional()
    .describe("Postgres databases. Each gives <name>_tables, <name>_query and <name>_execute."),
  web: section({
    sites: z
      .array(z.union([host, site]))
      .optional()
      .describe("Hosts that may be read without asking. The web tools are off until one is listed."),
    browser: flag.optional().describe("Whether to offer the browser as well as web_fetch. True by default."),
    chromium: text.optional().describe("Chromium's path. By default it is looked for."),
    ...sourceShape,
  })
    .optional()
    .describe("Reading the web, and the browser."),
  code: z.union([flag, code]).optional().describe("The run_code sandbox. It is on unless this is false."),
};

export type WrittenTools = z.output<z.ZodObject<typeof toolsShape>>;
