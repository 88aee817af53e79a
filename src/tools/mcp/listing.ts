import picomatch from "picomatch";
import { z } from "zod";
import { sha256 } from "../../base/text.js";
import { LEGAL_NAME, withDefinition, withoutCredentials } from "../definition.js";
import { forModel } from "../schema/for-model.js";
import type { Hide } from "../secrets.js";
import type { McpSettings, McpTransport } from "../settings.js";
import { isObject, type Json, type JsonObject, type ToolSpec } from "../tool.js";

const MOST_SCHEMA_CHARACTERS = 128 * 1024;
const hint = z.boolean().catch(false);

export const listedSchema = z.object({
  name: z.string().min(1),
  title: z.string().catch(""),
  description: z.string().catch(""),
  inputSchema: z.unknown().optional(),
  annotations: z
    .object({ readOnlyHint: hint, idempotentHint: hint })
    .catch({ readOnlyHint: false, idempotentHint: false }),
});
export type Listed = z.infer<typeof listedSchema>;

/** An adapted name always ends in a hash, so that `a.b` can never stand in for `a_b`, now or later. */
export function toolName(server: string, name: string): string {
  const whole = `${server}_${name}`;
  if (LEGAL_NAME.test(whole)) return whole;
  return `${whole.replace(/[^a-zA-Z0-9_-]/g, "_").slice(0, 55)}_${sha256(whole).slice(0, 8)}`;
}

export function schemaOf({ inputSchema }: Listed): JsonObject {
  const schema = inputSchema ?? {};
  if (!isObject(schema)) throw new Error("it is not an object");
  if (JSON.stringify(schema).length > MOST_SCHEMA_CHARACTERS) throw new Error("it is over the limit of 128 KB");
  return schema;
}

export function namesOf(server: string, { name }: Listed): string[] {
  return [name, `${server}_${name}`, toolName(server, name)];
}

/** Without secrets, and without the configuration's folder, which differs from one machine to the next. */
export function destination(transport: McpTransport, hide: Hide): Json {
  if ("url" in transport) return { url: hide(transport.url), headers: withoutCredentials(transport.headers, hide) };
  const { command, args, env, cwd } = transport;
  const portable = (text: string): string => hide(text === cwd ? "." : text.replaceAll(`${cwd}/`, "./"));
  return { command: [command, ...args].map(portable), env: withoutCredentials(env, portable) };
}

export function specOf(
  server: string,
  settings: McpSettings,
  listed: Listed,
  screen: Listed | null,
  hide: Hide,
): ToolSpec {
  const names = namesOf(server, listed);
  const among = (globs: string[]): boolean =>
    globs.some((glob) => names.includes(glob) || names.some((name) => picomatch.isMatch(name, glob, { bash: true })));
  const { readOnlyHint, idempotentHint } = listed.annotations;
  const schema = schemaOf(listed);
  return withDefinition(
    {
      name: toolName(server, listed.name),
      source: server,
      description: listed.description || listed.title,
      input: forModel(schema),
      readOnly: among(settings.readOnly) || listed === screen || (settings.trustHints && readOnlyHint),
      idempotent: among(settings.idempotent) || (settings.trustHints && idempotentHint),
      checkbox: among(settings.web) ? "web" : among(settings.code) ? "code" : null,
      allow: settings.allow,
      editable: true,
      screen: screen && toolName(server, screen.name),
      timeoutMs: settings.timeoutMs,
      ...(settings.oauth?.account === "person" && { account: server }),
    },
    {
      name: listed.name,
      schema,
      to: destination(settings.transport, hide),
      ...(settings.sendRequester && { sendRequester: true }),
      ...(settings.oauth && { oauth: settings.oauth.account }),
    },
  );
}
