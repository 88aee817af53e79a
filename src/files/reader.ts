// The entry point of the process that reads one file.
import { Worker } from "node:worker_threads";
import { storable } from "../base/text.js";
import { DAMAGED, type FileContent, MB, type NamedBytes, unreadable } from "./content.js";
import { parse } from "./parse.js";

export interface Job extends NamedBytes {
  timeoutMs: number;
  memoryMb: number;
}

// A parser can hold the main thread for as long as it likes, so the watch needs a thread of its own. The parent keeps
// the time; the later deadline here ends a process whose parent has died.
const WATCH = `
  const { mostBytes, deadline } = require("node:worker_threads").workerData;
  setInterval(() => {
    if (process.memoryUsage.rss() > mostBytes || Date.now() > deadline) process.kill(process.pid, "SIGKILL");
  }, 20);`;

function answer(content: FileContent): void {
  process.send?.(JSON.stringify(content, (_, value: unknown) => (typeof value === "string" ? storable(value) : value)));
}

/** Each library has its own errors for a broken file, and some throw them from a stream, outside any promise. */
function fail(error: NodeJS.ErrnoException | undefined): void {
  if (error?.code === "ERR_MODULE_NOT_FOUND" || !process.connected) process.exit(1);
  answer(unreadable(DAMAGED));
}

// The listener stays, which keeps the process alive until the parent has the whole answer and ends it.
process.on("message", (job: Job) => {
  const workerData = { mostBytes: job.memoryMb * MB, deadline: Date.now() + 2 * job.timeoutMs };
  new Worker(WATCH, { eval: true, workerData, execArgv: [] }).unref();
  process.on("uncaughtException", fail);
  parse(job).then(answer, fail);
});
