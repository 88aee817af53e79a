import { fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { decode } from "../base/text.js";
import { within } from "../base/time.js";
import { type FileContent, MB, MOST_BYTES, type NamedBytes, NOT_FETCHED, tooLarge, unreadable } from "./content.js";
import type { Job } from "./reader.js";

export type { FileContent, Sheet } from "./content.js";
export { preview } from "./preview.js";

export interface ReadLimits {
  timeoutMs: number;
  memoryMb: number;
}

const LIMITS: ReadLimits = { timeoutMs: 30_000, memoryMb: 768 };
const MOST_AT_ONCE = 2;

/** Each settles when its process has gone. */
const reading = new Set<Promise<unknown>>();

/**
 * A process, not a thread, because a thread's memory limit leaves out the buffers that a compressed file unpacks into.
 * The price is a start of about a tenth of a second for each file.
 */
async function readInProcess(job: Job, signal: AbortSignal | undefined): Promise<FileContent> {
  const isSource = import.meta.url.endsWith(".ts");
  const loader = isSource ? ["--import", pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href] : [];
  const child = fork(new URL(isSource ? "reader.ts" : "reader.js", import.meta.url), {
    // The heap's limit is lower, so that garbage is collected before the whole process reaches its own.
    execArgv: [...loader, `--max-old-space-size=${Math.round(job.memoryMb * 0.6)}`],
    env: {},
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    serialization: "advanced",
  });
  const closed = once(child, "close") as Promise<[code: number | null, killedBy: NodeJS.Signals | null]>;
  const answered = new Promise<FileContent>((resolve, reject) => {
    child.once("message", (json: string) => resolve(JSON.parse(json) as FileContent));
    closed.then(([code, killedBy]) => {
      if (killedBy === "SIGKILL" || killedBy === "SIGABRT" || killedBy === "SIGTRAP")
        resolve(tooLarge(`reading it takes over ${job.memoryMb} MB of memory`));
      else reject(new Error(`The process that reads files ended without an answer (${killedBy ?? code}).`));
    }, reject);
  });
  // If the job cannot be sent, the process has ended, and that is reported above.
  child.send(job, () => {});
  try {
    const content = await within(job.timeoutMs, signal ? within(signal, answered) : answered);
    signal?.throwIfAborted();
    const fix = "Split it, or save it in a simpler form such as CSV";
    return content ?? unreadable(`it is too slow to read: the limit is ${job.timeoutMs / 1000} s. ${fix}`);
  } finally {
    child.kill("SIGKILL");
    await closed;
  }
}

/**
 * Whatever is wrong with the file comes back as `unreadable`. It throws only when the file is not at fault, so that
 * trying again makes sense: when the signal aborts, or when no process can be run.
 */
export async function readFile(file: NamedBytes, signal?: AbortSignal, limits = LIMITS): Promise<FileContent> {
  const { name, mediaType, bytes } = file;
  if (mediaType === NOT_FETCHED) return unreadable(decode(bytes));
  if (bytes.length > MOST_BYTES) return tooLarge(`the limit is ${MOST_BYTES / MB} MB`);
  signal?.throwIfAborted();
  while (reading.size >= MOST_AT_ONCE) {
    await (signal ? within(signal, Promise.race(reading)) : Promise.race(reading));
    signal?.throwIfAborted();
  }
  const content = readInProcess({ name, mediaType, bytes, ...limits }, signal);
  const place: Promise<unknown> = content.catch(() => {}).then(() => reading.delete(place));
  reading.add(place);
  return content;
}
