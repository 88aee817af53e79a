import { z } from "zod";
import { headers, sendRequester, sourceShape, verbatim } from "./source-schema.js";
import { address, choice, duration, flag, listOf, section, text, toolPattern } from "./values.js";

/** Other clients write a bare number, some in seconds and some in milliseconds. Between the two we don't guess. */
function withUnit(value: unknown): unknown {
  if (typeof value !== "string" || !/^\d+$/.test(value)) return value;
  return Number(value) < 1000 ? `${value}s` : Number(value) >= 5000 ? `${value}ms` : value;
}

const url = address("https", "http").optional();
const tools = listOf(toolPattern).optional();
const type = choice(["stdio", "local", "http", "streamable-http", "streamableHttp", "streamable_http", "sse"])
  .refine(
    (name) => name !== "sse",
    "is sse, which is not supported. Use the server's streamable HTTP URL and type: http",
  )
  .optional()
  .describe("As other clients write it. Having command or url is what decides.");
const ignored = z.unknown().optional().describe("From other clients, and ignored: only rules lower a tier.");

export const mcpServer = section({
  command: text.optional().describe("The program that serves over stdio. It is run without a shell."),
  args: z.array(verbatim).optional().describe("The program's arguments."),
  env: z.record(z.string(), verbatim).optional().describe("The program's environment. It does not inherit ours."),
  cwd: text.optional().describe("The folder that it runs in. By default, this file's."),
  url: url.describe("A hosted server's streamable HTTP address, in place of command."),
  headers,
  oauth: choice(["shared", "person"])
    .optional()
    .describe("Sign in with OAuth: once for everybody, or each person to their own account."),
  oauthClient: section({
    id: text.describe("Its client id."),
    secret: text.optional().describe("Its client secret, if it has one."),
  })
    .optional()
    .describe("An app that you made at the service. By default, a client is registered."),
  oauthScopes: listOf(text).optional().describe("The scopes to ask for. By default, those that the server names."),
  ...sourceShape,
  timeout: z
    .preprocess(withUnit, duration(1))
    .meta({ type: ["string", "number"], description: sourceShape.timeout.description })
    .optional(),
  trustHints: flag.optional().describe("Whether to believe the server's own hints about its tools. False by default."),
  readOnly: tools.describe("Tools that change nothing: names or globs, with or without the server's prefix."),
  idempotent: tools.describe("Tools that are safe to send again when the outcome is unknown."),
  web: tools.describe('Tools that the "web action" checkbox covers.'),
  code: tools.describe('Tools that the "coding step" checkbox covers.'),
  screen: text.optional().describe("The server's read-only tool that returns a picture of its screen."),
  negotiate: flag.optional().describe("Whether to try the newer protocol handshake first. False by default."),
  sendRequester,
  disabled: flag.optional().describe("True leaves the server out."),
  enabled: flag.optional().describe("False leaves the server out."),
  type,
  transport: type,
  transportType: type,
  serverUrl: url.describe("Another client's name for url."),
  httpUrl: url.describe("Another client's name for url."),
  description: z.string().optional().describe("A note for readers of this file."),
  autoApprove: ignored,
  alwaysAllow: ignored,
  trust: ignored,
  disabledTools: z
    .array(z.string())
    .max(0, "would not stop these tools here. Write a rule for them with tier: forbidden")
    .optional()
    .describe("From other clients. It must be empty: forbid tools with a rule."),
}).superRefine((server, context) => {
  const refuse = (path: string[], message: string): void => context.addIssue({ code: "custom", path, message });
  const ways = [server.command, server.url, server.serverUrl, server.httpUrl].filter((way) => way !== undefined);
  if (ways.length !== 1) return refuse([], "needs either a command or a url, and only one");

  const [foreign, kind] = server.command
    ? [["headers", "oauth"] as const, "url"]
    : [["args", "env", "cwd"] as const, "command"];
  for (const key of foreign) {
    if (Object.keys(server[key] ?? {}).length > 0) refuse([key], `is only for a server with a ${kind}`);
  }
  for (const key of ["oauthClient", "oauthScopes"] as const) {
    if (server[key] && !server.oauth) refuse([key], "needs oauth: shared or oauth: person beside it");
  }
  if (server.oauth && Object.keys(server.headers ?? {}).some((name) => name.toLowerCase() === "authorization"))
    refuse(["headers"], "has Authorization, which oauth would replace. Keep one of the two");
});
