// The thread's entry point. It imports little of ours, so it starts quickly.
import { parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  RELEASE_SYNC,
} from "quickjs-emscripten";
import { fileParts, type Question } from "./file-parts.js";
import { PRELUDE } from "./prelude.js";

export interface Job {
  code: string;
  inputs: Record<string, string>;
  fileNames: string[];
  memoryMb: number;
  mostCalls: number;
  mostCallBytes: number;
  mostFiles: number;
  mostFileBytes: number;
  /** Shared, so that what was printed survives the thread being terminated. */
  printed: SharedArrayBuffer;
  /** The bytes used in `printed`, and 1 if more did not fit. */
  counters: Int32Array;
  /** The parent sets it to 1 once it has posted the file that was asked for. */
  delivered: Int32Array;
}

/** Each proposed call is JSON text. */
export type Ending = { files: [name: string, text: string][]; proposed: string[] } | { error: string };
export type Message = Ending | { wantsFile: string };

declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => { buffer: ArrayBuffer } };

const PAGES_PER_MB = 16;
const SMALLEST_MB = 16;
/** QuickJS's flag for a script that may `await`. Its promise gives `{ value }`. */
const ASYNC_SCRIPT = 1 << 7;

const job = workerData as Job;
const files = new Map<string, string>();
const proposed: string[] = [];
const output = Buffer.from(job.printed);

function print(line: string): void {
  const [used = 0, full] = job.counters;
  if (full) return;
  const written = output.write(`${line}\n`, used);
  job.counters.set([used + written, written <= Buffer.byteLength(line) ? 1 : 0]);
}

function save(name: string, text: string): void {
  const others = [...files].filter(([other]) => other !== name);
  const bytes = others.reduce((sum, [, other]) => sum + Buffer.byteLength(other), Buffer.byteLength(text));
  if (others.length >= job.mostFiles || bytes > job.mostFileBytes)
    throw new RangeError(`saveFile is limited to ${job.mostFiles} files and ${job.mostFileBytes / 2 ** 20} MB in all`);
  files.set(name, text);
}

/** A script reads a file with no `await`, so the thread sleeps until its parent has fetched it. */
function loadFile(name: string): string | null {
  if (!parentPort || !job.fileNames.includes(name)) return null;
  Atomics.store(job.delivered, 0, 0);
  parentPort.postMessage({ wantsFile: name } satisfies Message);
  Atomics.wait(job.delivered, 0, 0);
  return receiveMessageOnPort(parentPort)?.message as string | null;
}

/** A script could catch an error and go on, and its batch would then lack a call without anyone knowing. */
function abandon(error: string): never {
  parentPort?.postMessage({ error } satisfies Message);
  throw new Error(error);
}

/** `json` is the call, or a string that says what is wrong with it. */
function propose(json: string): void {
  const call = `Proposed call ${proposed.length + 1}`;
  if (proposed.length >= job.mostCalls)
    abandon(`A script may propose at most ${job.mostCalls.toLocaleString("en-US")} calls. Use several scripts.`);
  if (Buffer.byteLength(json) > job.mostCallBytes) abandon(`${call}: its arguments are over the limit of 64 KB.`);
  if (json.startsWith('"')) abandon(`${call}: ${String(JSON.parse(json)).slice(0, 500)}.`);
  proposed.push(json);
}

/** All that the sandbox can reach. Text crosses as JSON, because a C string would end at the first NUL. */
function hostFunctions(vm: QuickJSContext): QuickJSHandle {
  const read = (handle: QuickJSHandle): string => String(JSON.parse(vm.getString(handle)));
  const partOf = fileParts(loadFile);
  let answer = "";
  const functions: Record<string, (...args: QuickJSHandle[]) => QuickJSHandle | void> = {
    print: (line) => print(read(line)),
    save: (name, text) => save(read(name), read(text)),
    propose: (call) => propose(vm.getString(call)),
    ask(question) {
      answer = JSON.stringify(partOf(JSON.parse(vm.getString(question)) as Question));
      return vm.newNumber(Buffer.byteLength(answer));
    },
    answer: () => vm.newString(answer),
  };
  const host = vm.newObject();
  for (const [name, run] of Object.entries(functions)) vm.setProp(host, name, vm.newFunction(name, run));
  return host;
}

function describe(vm: QuickJSContext, thrown: QuickJSHandle): Ending {
  const error: unknown = vm.dump(thrown);
  // With no memory left to make an error of, QuickJS throws null.
  if (error === null || error === "") return { error: "out of memory" };
  const { name = "Error", message, stack = "" } = Object(error) as Record<string, string | undefined>;
  const line = /code\.js:(\d+)/.exec(stack)?.[1];
  const text = message === undefined ? JSON.stringify(error) : `${name}: ${message}`;
  return { error: `${String(text).slice(0, 2000)}${line ? ` (line ${line})` : ""}` };
}

function evaluate(vm: QuickJSContext): Ending {
  const given = vm.newString(JSON.stringify({ inputs: job.inputs, fileNames: job.fileNames }));
  const finish = vm.callFunction(vm.evalCode(PRELUDE).unwrap(), vm.undefined, hostFunctions(vm), given).unwrap();

  let started = vm.evalCode(job.code, "code.js", ASYNC_SCRIPT);
  // Only a syntax error is thrown here, before anything has run. It may be a `return` at the top.
  if (started.error) {
    const asFunction = vm.evalCode(`(async () => {${job.code}\n})()`, "code.js", ASYNC_SCRIPT);
    if (!asFunction.error || /\breturn\b/.test(JSON.stringify(vm.dump(started.error)))) started = asFunction;
  }
  if (started.error) return describe(vm, started.error);
  const promise = vm.callFunction(finish, vm.undefined, started.value).unwrap();
  const { error } = vm.runtime.executePendingJobs();
  if (error) return describe(vm, error);
  const state = vm.getPromiseState(promise);
  if (state.type === "rejected") return describe(vm, state.error);
  if (state.type === "pending") return { error: "It awaits a promise that nothing resolves." };
  return { files: [...files], proposed };
}

// QuickJS's own memory limit lets a script take many times as much; the size of its memory cannot be argued with.
const wasmMemory = new WebAssembly.Memory({
  initial: SMALLEST_MB * PAGES_PER_MB,
  maximum: Math.ceil(Math.max(job.memoryMb, SMALLEST_MB) * PAGES_PER_MB),
});
// Nothing is disposed of: the thread ends after one job and takes its memory with it.
// A rejection ends it too, and reaches the parent as an error.
void newQuickJSWASMModuleFromVariant(newVariant(RELEASE_SYNC, { wasmMemory })).then((quickJs) => {
  const vm = quickJs.newContext();
  vm.runtime.setMaxStackSize(1024 * 1024);
  parentPort?.postMessage(evaluate(vm));
});
