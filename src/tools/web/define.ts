import { z } from "zod";
import { sha256 } from "../../base/text.js";
import type { WebSettings } from "../settings.js";
import type { CallContext, JsonObject, Prepared, Tool, ToolContext, ToolResult } from "../tool.js";
import { plainWords } from "./failure.js";
import type { Guard } from "./guard.js";
import type { Secrets } from "./secrets.js";

/** What all web tools share. */
export interface Web {
  settings: WebSettings;
  guard: Guard;
  secrets: Secrets;
}

export type Frozen = Omit<Extract<Prepared, { ok: true }>, "ok">;

interface WebTool<Input, Args> {
  name: string;
  description: string;
  /** What the model sends. */
  input: z.ZodType<Input>;
  /** What `freeze` makes of it, and `run` gets. Where that is not `input`, it cannot be edited. */
  frozen: z.ZodType<Args>;
  writes?: boolean;
  freeze(input: Input, context: ToolContext): Frozen | Promise<Frozen>;
  run(args: Args, context: CallContext): Promise<ToolResult>;
}

export function asJson(value: object): JsonObject {
  return z.record(z.string(), z.json()).parse(JSON.parse(JSON.stringify(value)));
}

export function defineWebTool<Input, Args>({ settings, secrets }: Web, tool: WebTool<Input, Args>): Tool {
  const { $schema: _, ...input } = asJson(z.toJSONSchema(tool.input, { io: "input" }));
  // Whether a call needed a person depends on the list of sites, so a new list voids waiting calls.
  const sites = settings.sites.map((site) => [site.host, ...Object.keys(site.secrets).sort()].join(" ")).sort();
  return {
    spec: {
      name: tool.name,
      source: "web",
      description: tool.description,
      input,
      readOnly: !tool.writes,
      idempotent: false,
      checkbox: "web",
      allow: settings.allow,
      editable: Object.is(tool.input, tool.frozen),
      screen: tool.name.startsWith("browser_") ? "browser_look" : null,
      timeoutMs: settings.timeoutMs,
      definition: sha256(JSON.stringify([tool.name, input, sites])),
    },
    async prepare(args, context) {
      const parsed = tool.input.safeParse(args);
      if (!parsed.success) {
        const problems = parsed.error.issues.map(({ path, message }) => ({
          argument: path.length > 0 ? String(path[0]) : null,
          message,
        }));
        return { ok: false, problems };
      }
      try {
        return { ok: true, ...(await tool.freeze(parsed.data, context)) };
      } catch (error) {
        return { ok: false, problems: [{ argument: null, message: secrets.hide(plainWords(error)) }] };
      }
    },
    async run(args, context) {
      const parsed = tool.frozen.safeParse(args);
      if (!parsed.success) return { outcome: "failed", text: `These are not arguments that ${tool.name} prepared.` };
      try {
        const result = await tool.run(parsed.data, context);
        return { ...result, text: secrets.hide(result.text) };
      } catch (error) {
        return { outcome: "failed", text: secrets.hide(plainWords(error)) };
      }
    },
  };
}
