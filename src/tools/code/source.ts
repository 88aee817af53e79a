import { z } from "zod";
import { plural } from "../../base/text.js";
import { toolFrom } from "../modules/source.js";
import type { CodeSettings } from "../settings.js";
import { type Prepared, refusal, type Source, type Tool, type ToolContext, type ToolResult } from "../tool.js";
import { MOST_CALLS, runScript } from "./thread.js";

const MOST_INPUTS = 20;

const input = z.object({
  code: z.string().min(1).describe("The JavaScript to run."),
  inputs: z
    .record(z.string(), z.int().min(0).max(1e6))
    .refine((inputs) => Object.keys(inputs).length <= MOST_INPUTS, `The limit is ${MOST_INPUTS} inputs.`)
    .optional()
    .describe('Earlier results to read, as a name for each result\'s number: {"orders": 3}.'),
});

function describe({ timeoutMs, memoryMb, memoryWithFilesMb }: CodeSettings): string {
  const memory = memoryWithFilesMb === memoryMb ? "" : ` (${memoryWithFilesMb} MB if the task has files)`;
  return [
    "Runs JavaScript in a sandbox. Use it for all arithmetic and dates, for anything over about ten rows, and to make",
    "files such as CSV. The result is what console.log prints, followed by the value of the last expression.",
    'Never paste data into the code. files["late.csv"].text is the whole text of a file of this task. For CSV and Excel,',
    '.rows has an object per row, keyed by the header, with every cell a string, and .sheets["Name"] has each sheet\'s.',
    'Pass inputs: {"orders": 3}, and inputs.orders is the whole text of result number 3, even if you saw it cut.',
    "It is always a string: use JSON.parse or split it.",
    'propose("tool_name", args, why) asks for a call to another tool of this step, a read or a write; why is optional.',
    "Use it in a loop instead of typing many calls. It returns nothing: the calls are submitted together once the",
    "script has ended, and none is if it fails. You then get counts and sums. A later script that takes this one's",
    "result number as an input gets the JSON text [{tool, args, status, result}], with an entry for each call.",
    'saveFile("totals.csv", text) posts a text file to the thread.',
    "Only the language itself is there: no network, disk, import, require, timers or Intl. Nothing is kept between calls.",
    `The limits are ${timeoutMs / 1000} s, ${memoryMb} MB of memory${memory}, ${plural(MOST_CALLS, "proposed call")},`,
    "1 MB of output, and 10 saved files of 10 MB in all.",
  ].join(" ");
}

/** A string says which one is missing. */
async function readInputs(args: unknown, context: ToolContext): Promise<Record<string, string> | string> {
  const texts: [string, string][] = [];
  for (const [name, number] of Object.entries(input.parse(args).inputs ?? {})) {
    const text = await context.result(number);
    if (text === null) return `inputs.${name} asks for result ${number}, but no call with that number has succeeded.`;
    texts.push([name, text]);
  }
  return Object.fromEntries(texts);
}

export function openCode(settings: CodeSettings): Source {
  const running = new Set<{ scope: string; stop: AbortController; ended: Promise<unknown> }>();
  // Only its spec and its check of the arguments are used.
  const defined = toolFrom(
    { name: "run_code", description: describe(settings), input, readOnly: true, checkbox: "code", run: () => {} },
    "code",
    settings,
  );

  async function execute(args: unknown, context: ToolContext, signal: AbortSignal): Promise<ToolResult> {
    const inputs = await readInputs(args, context);
    if (typeof inputs === "string") return { outcome: "failed", text: inputs };
    const fileNames = (await context.files?.names()) ?? [];
    const readFile = async (name: string): Promise<string | null> => (await context.files?.read(name)) ?? null;
    const memoryMb = fileNames.length > 0 ? settings.memoryWithFilesMb : settings.memoryMb;
    const { code } = input.parse(args);
    return runScript({ code, inputs, fileNames, readFile, memoryMb, timeoutMs: settings.timeoutMs }, signal);
  }

  const tool: Tool = {
    spec: defined.spec,
    async prepare(args, context): Promise<Prepared> {
      const prepared = await defined.prepare(args, context);
      const inputs = prepared.ok && (await readInputs(prepared.args, context));
      return typeof inputs === "string" ? refusal(inputs, "inputs") : prepared;
    },
    run(args, context): Promise<ToolResult> {
      const stop = new AbortController();
      const abort = (): void => stop.abort();
      context.signal.addEventListener("abort", abort);
      const call = { scope: context.scope, stop, ended: execute(args, context, stop.signal) };
      running.add(call);
      return call.ended.finally(() => {
        running.delete(call);
        context.signal.removeEventListener("abort", abort);
      });
    },
  };

  async function stop(scope?: string): Promise<void> {
    const calls = [...running].filter((call) => scope === undefined || call.scope === scope);
    for (const call of calls) call.stop.abort();
    await Promise.allSettled(calls.map(({ ended }) => ended));
  }

  const { concurrency } = settings;
  return { name: "code", concurrency, tools: () => [tool], problems: () => [], closeScope: stop, close: () => stop() };
}
