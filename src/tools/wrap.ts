import { storable } from "../base/text.js";
import { within } from "../base/time.js";
import { argumentProblem, INEXACT } from "./arguments.js";
import { messageOf } from "./errors.js";
import { cleanImage, cleanResult, cutText } from "./results.js";
import type { Hide } from "./secrets.js";
import { type JsonObject, type Prepared, refusal, type Tool, type ToolContext, type ToolResult } from "./tool.js";

const MOST_PROBLEMS = 20;
const PROSE = new Set(["description", "title", "default"]);

export function cleanLine(text: string, hide: Hide): string {
  return cutText(storable(hide(text)), 2000);
}

function cleanPrepared(prepared: Prepared, hide: Hide): Prepared {
  if (!prepared.ok) {
    const problems = prepared.problems.slice(0, MOST_PROBLEMS).map(({ argument, message }) => ({
      argument: argument === null ? null : cleanLine(argument, hide),
      message: cleanLine(message, hide),
    }));
    return { ok: false, problems };
  }
  const picture = prepared.picture && cleanImage(prepared.picture, hide);
  return {
    ok: true,
    args: JSON.parse(JSON.stringify(prepared.args)) as JsonObject,
    ...(prepared.caution && { caution: cleanLine(prepared.caution, hide) }),
    ...(typeof picture === "object" && { picture }),
  };
}

/** "Send it as text" helps only if the tool takes text there, so that is tried first. */
async function refuseInexact(tool: Tool, args: unknown, argument: string, context: ToolContext): Promise<Prepared> {
  const isInexact = (value: unknown): value is number =>
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  const quoted: unknown = JSON.parse(
    JSON.stringify(args, (_, value: unknown) => (isInexact(value) ? value.toFixed() : value)),
  );
  const tried = argumentProblem(quoted) ? undefined : await within(context.signal, tool.prepare(quoted, context));
  const takesText = tried?.ok || tried?.problems.every((problem) => problem.argument !== argument);
  const advice = takesText
    ? "Send it as text."
    : "This tool does not take it as text, so the call cannot be made. Do not round it; tell the requester.";
  return refusal(`${INEXACT} ${advice}`, argument);
}

async function prepare(tool: Tool, args: unknown, context: ToolContext, hide: Hide): Promise<Prepared> {
  const before = argumentProblem(args);
  if (before?.message === INEXACT && before.argument) return refuseInexact(tool, args, before.argument, context);
  if (before) return { ok: false, problems: [before] };
  const prepared = await within(context.signal, tool.prepare(structuredClone(args), context));
  if (!prepared) return refusal("Checking the arguments took too long.");
  if (!prepared.ok) return prepared;

  // Defaults and transforms can add what the caller was not allowed to send.
  const after = argumentProblem(prepared.args);
  if (after) return { ok: false, problems: [after] };
  const holdsSecret = (value: unknown): boolean => hide(JSON.stringify(value)) !== JSON.stringify(value);
  if (tool.spec.editable && holdsSecret(prepared.args) && !holdsSecret(args))
    return refusal("A default of this tool holds a secret, which a card would show. Give that argument a value.");
  return prepared;
}

/** Every tool of every source passes through here, so that no source has to remember the limits. */
export function wrap(tool: Tool, source: string, hide: Hide): Tool {
  const input = JSON.parse(JSON.stringify(tool.spec.input), (key, value: unknown) =>
    typeof value === "string" ? storable(PROSE.has(key) ? hide(value) : value) : value,
  ) as JsonObject;
  return {
    spec: { ...tool.spec, source, input, description: cutText(storable(hide(tool.spec.description)), 8000) },
    async prepare(args, context): Promise<Prepared> {
      try {
        return cleanPrepared(await prepare(tool, args, context, hide), hide);
      } catch (error) {
        return refusal(cleanLine(`The arguments could not be checked: ${messageOf(error)}`, hide));
      }
    },
    async run(args, context): Promise<ToolResult> {
      if (context.signal.aborted) return { outcome: "failed", text: "The call was stopped before it started." };
      try {
        return cleanResult(await tool.run(structuredClone(args), context), hide);
      } catch (error) {
        // Sources return the failures that they understand, so nothing is known about this one.
        return { outcome: "in_doubt", text: cleanLine(messageOf(error), hide) };
      }
    },
  };
}
