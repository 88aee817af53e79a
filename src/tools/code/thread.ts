import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { Worker, type WorkerOptions } from "node:worker_threads";
import { z } from "zod";
import { plural } from "../../base/text.js";
import { within } from "../../base/time.js";
import { messageOf } from "../errors.js";
import { withFiles } from "../modules/define.js";
import { MOST_FILE_BYTES, MOST_FILES } from "../results.js";
import { isObject, type JsonObject, type ToolResult } from "../tool.js";
import type { Ending, Job, Message } from "./worker.js";

// The start of a cell that a spreadsheet would run, unless all of it is a signed number. We do not know which delimiter
// the script meant, nor which the reader's spreadsheet will take, so each of them counts.
const FORMULA = /((?:^\uFEFF?|[,;\t])"?)(?= {0,50}[=+\-@＝＋－＠])(?! {0,50}[+-]\d[\d.]{0,50}"?(?:[,;\t]|$))/gmu;

/** A script copies people's words into the tables that it saves, and those must stay text. */
function withoutFormulas(name: string, content: string): string {
  return /\.[ct]sv\s*$/i.test(name) ? content.replace(FORMULA, "$1'") : content;
}

/** Leaves room in a 1 MB result for an error and the names of files. */
const MOST_PRINTED = 1_000_000;
export const MOST_CALLS = 1000;

const LIMITS = {
  mostFiles: MOST_FILES,
  mostFileBytes: MOST_FILE_BYTES,
  mostCalls: MOST_CALLS,
  // This is the 64 KB of arguments and room for the rest. The exact limit is checked when the call is submitted.
  mostCallBytes: 72 * 1024,
};

const proposedCall = z.object({ tool: z.string(), args: z.custom<JsonObject>(isObject), why: z.string().nullable() });

export interface Script extends Pick<Job, "code" | "inputs" | "fileNames" | "memoryMb"> {
  timeoutMs: number;
  readFile(this: void, name: string): Promise<string | null>;
}

function startWorker(job: Job): Worker {
  const options: WorkerOptions = {
    workerData: job,
    env: {},
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: 128 + 2 * job.memoryMb, stackSizeMb: 16 },
  };
  if (!import.meta.url.endsWith(".ts")) return new Worker(new URL("worker.js", import.meta.url), options);
  // Run from source, a thread does not inherit the TypeScript loader.
  const loader = JSON.stringify(createRequire(import.meta.url).resolve("tsx/cjs"));
  const entry = JSON.stringify(fileURLToPath(new URL("worker.ts", import.meta.url)));
  return new Worker(`require(${loader}); require(${entry});`, { ...options, eval: true });
}

function explain(error: string, { memoryMb }: Script): string {
  if (/out of memory|string too long|memory limit|memory access out of bounds/i.test(error))
    return `The code ran out of memory (the limit is ${memoryMb} MB).`;
  return `The code failed: ${error}`;
}

/** Resolves only once the thread is gone. QuickJS's own interrupt cannot stop a slow built-in; this can. */
export async function runScript(script: Script, signal: AbortSignal): Promise<ToolResult> {
  const { timeoutMs, readFile, ...given } = script;
  const printed = new SharedArrayBuffer(MOST_PRINTED);
  const counters = new Int32Array(new SharedArrayBuffer(8));
  const delivered = new Int32Array(new SharedArrayBuffer(4));
  const worker = startWorker({ ...given, ...LIMITS, printed, counters, delivered });
  async function deliver(name: string): Promise<void> {
    worker.postMessage(await readFile(name));
    Atomics.store(delivered, 0, 1);
    Atomics.notify(delivered, 0);
  }
  const ended = new Promise<Ending>((resolve) => {
    worker.on("message", (message: Message) => {
      if (!("wantsFile" in message)) return resolve(message);
      // The cause is an error of our own storage, whose message may quote what is stored.
      deliver(message.wantsFile).catch(() =>
        resolve({ error: `${message.wantsFile} could not be loaded. Try again.` }),
      );
    });
    worker.on("error", (error) => resolve({ error: messageOf(error) }));
    worker.on("exit", () => resolve({ error: "Its thread ended without a result." }));
  });
  // A little before the caller's deadline, so that the model hears why, and what was printed.
  const ending = await within(timeoutMs - Math.min(250, timeoutMs / 10), within(signal, ended));
  await worker.terminate();

  const lines = [Buffer.from(printed, 0, counters[0]).toString().trimEnd()];
  if (counters[1]) lines.push("[Cut: the output was over the limit of 1 MB.]");
  const text = (): string => lines.filter(Boolean).join("\n");
  if (ending && "files" in ending) {
    const { files } = withFiles(null, {
      files: ending.files.map(([name, content]) => ({ name, content: withoutFormulas(name, content) })),
    });
    lines.push(...files.map(({ name, bytes }) => `[Saved ${name} (${bytes.length} bytes) for the thread.]`));
    const proposed = ending.proposed.map((json) => proposedCall.parse(JSON.parse(json)));
    if (proposed.length > 0) lines.push(`[Proposed ${plural(proposed.length, "call")}.]`);
    return { outcome: "succeeded", text: text() || "The code ran and printed nothing.", files, proposed };
  }
  // The reason comes first, as the model sees only the start of a long result.
  if (ending) lines.unshift(explain(ending.error, script));
  else if (signal.aborted) lines.unshift("The code was stopped before it finished.");
  else lines.unshift(`The code ran out of time (the limit is ${timeoutMs / 1000} s).`);
  return { outcome: "failed", text: text() };
}
