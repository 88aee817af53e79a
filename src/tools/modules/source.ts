import { z } from "zod";
import { LEGAL_NAME, withDefinition } from "../definition.js";
import { brokeAfterLeaving, causes, messageOf, neverLeft } from "../errors.js";
import { describeBinary } from "../results.js";
import { forModel } from "../schema/for-model.js";
import { zodFault } from "../schema/wording.js";
import type { SourceSettings } from "../settings.js";
import { isObject, type JsonObject, type Prepared, type Source, type Tool, type ToolResult } from "../tool.js";
import { ATTACHED, type Attached, IN_DOUBT, type ToolDefinition } from "./define.js";

const UNITS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const BAD_TIMEOUT = 'must be a duration such as "30s", or milliseconds, up to 24 days';

function toMs(value: unknown): unknown {
  const [, count, unit = ""] = (typeof value === "string" && /^([\d.]+)([smhd])$/.exec(value)) || [];
  return count ? Math.ceil(Number(count) * (UNITS[unit] ?? NaN)) : value;
}

const definitionSchema = z.strictObject({
  name: z.string().regex(LEGAL_NAME, 'must be 1 to 64 letters, digits, "_" or "-"'),
  description: z.string().default(""),
  input: z.custom(
    (input) => isObject(input) && "_zod" in input && "safeParseAsync" in input && input.type === "object",
    "must be a z.object(…) of zod 4, which countersign exports as z",
  ),
  run: z.custom((run) => typeof run === "function", "must be a function"),
  readOnly: z.boolean().default(false),
  idempotent: z.boolean().default(false),
  checkbox: z.enum(["web", "code"]).nullable().default(null),
  timeout: z.preprocess(
    toMs,
    z
      .number(BAD_TIMEOUT)
      .positive(BAD_TIMEOUT)
      .max(24 * 86_400_000, BAD_TIMEOUT)
      .optional(),
  ),
});

/** The call has taken effect by now, so an odd value must not turn it into a failure. */
function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  if (value instanceof Uint8Array) return describeBinary("unknown type", value.length);
  try {
    const json = JSON.stringify(value, function (this: Record<string, unknown>, key, part: unknown) {
      const original = this[key];
      if (original instanceof Uint8Array) return describeBinary("unknown type", original.length);
      if (part instanceof Map || part instanceof Set) return [...part];
      return typeof part === "bigint" ? part.toString() : part;
    });
    return json ?? "Done.";
  } catch (error) {
    return `Done, but the result cannot be written as JSON: ${messageOf(error)}`;
  }
}

function success(value: unknown): ToolResult {
  if (!isObject(value) || !(ATTACHED in value)) return { outcome: "succeeded", text: textOf(value) };
  const { result, files, images } = value as unknown as Attached;
  return { outcome: "succeeded", text: textOf(result), files, images };
}

function describeInput(input: z.ZodObject): { schema: JsonObject; transforms: boolean } {
  let transforms = false;
  const schema = z.toJSONSchema(input, {
    io: "input",
    override: ({ zodSchema }) => void (transforms ||= zodSchema._zod.def.type === "pipe"),
  });
  return { schema: JSON.parse(JSON.stringify(schema)) as JsonObject, transforms };
}

export function toolFrom(definition: ToolDefinition, source: string, settings: SourceSettings): Tool {
  const checked = definitionSchema.safeParse(definition);
  if (!checked.success) {
    throw new Error(checked.error.issues.map(({ path, message }) => [...path, message].join(" ")).join("; "));
  }
  const { input: _input, run: _run, timeout, ...declared } = checked.data;
  const { schema, transforms } = describeInput(definition.input);
  const spec = {
    ...declared,
    source,
    input: forModel(schema),
    allow: settings.allow,
    // An edit starts from the frozen values, and would put them through the transform again.
    editable: !transforms,
    screen: null,
    timeoutMs: timeout ?? settings.timeoutMs,
  };
  return {
    spec: withDefinition(spec, { module: source }),
    async prepare(args): Promise<Prepared> {
      const parsed = await definition.input.safeParseAsync(args, {
        error: (issue) => {
          const fault = zodFault(issue);
          return fault && `${issue.path?.map(String).join(".") || "The arguments"} ${fault}.`;
        },
      });
      if (parsed.success) return { ok: true, args: parsed.data as JsonObject };
      const problems = parsed.error.issues.map(({ path, message }) => ({
        argument: path.length > 0 ? String(path[0]) : null,
        message:
          path.length > 1 && !message.startsWith(String(path[0]))
            ? `${path.map(String).join(".")}: ${message}`
            : message,
      }));
      return { ok: false, problems };
    },
    async run(args, context): Promise<ToolResult> {
      try {
        return success(await definition.run(args, context));
      } catch (error) {
        const said = causes(error).some((cause) => IN_DOUBT in cause);
        const inDoubt = said || context.signal.aborted || brokeAfterLeaving(error);
        if (inDoubt) return { outcome: "in_doubt", text: messageOf(error) };
        return { outcome: "failed", ...(neverLeft(error) && { unsent: true }), text: messageOf(error) };
      }
    },
  };
}

/** A source made of tools that are already in memory. Throws if a definition is wrong. */
export function defineSource(name: string, definitions: ToolDefinition[], given: Partial<SourceSettings> = {}): Source {
  const settings = { allow: null, timeoutMs: 60_000, concurrency: 8, ...given };
  const tools = definitions.map((definition) => {
    try {
      return toolFrom(definition, name, settings);
    } catch (error) {
      throw new Error(`the tool ${definition.name ?? "without a name"}: ${messageOf(error)}`);
    }
  });
  return {
    name,
    concurrency: settings.concurrency,
    tools: () => tools,
    problems: () => [],
    close: () => Promise.resolve(),
  };
}
