import type { ChildProcess } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { expect, onTestFinished, test } from "vitest";
import { readFile } from "../../src/files/read.js";
import { workbook } from "./samples.js";

const file = (name: string, bytes: string | Buffer) => ({ name, mediaType: "", bytes: Buffer.from(bytes) });
const unreadable = (cause: RegExp) => ({ kind: "unreadable", cause: expect.stringMatching(cause) });
const SMALL = file("late.csv", "order,amount\nA-1,5");

/** The processes that are started from now on. */
function watchProcesses() {
  const started: ChildProcess[] = [];
  const note = (message: unknown) => void started.push((message as { process: ChildProcess }).process);
  subscribe("child_process", note);
  onTestFinished(() => void unsubscribe("child_process", note));
  return started;
}

test("files are read two at a time, as storable text, and no process is left", async () => {
  const started = watchProcesses();
  const contents = Promise.all([
    readFile(file("late.csv", "order,note\nA-1,nul\0here")),
    readFile(file("cut.xlsx", workbook({ Late: [["order"]] }).subarray(0, 300))),
    readFile(file("broken.pdf", "%PDF-1.4\nnothing")),
  ]);
  expect(started).toHaveLength(2);
  expect(await contents).toEqual([
    {
      kind: "table",
      text: "order,note\nA-1,nul\uFFFDhere",
      sheets: [{ name: "late", columns: ["order", "note"], rows: [["A-1", "nul\uFFFDhere"]] }],
    },
    unreadable(/damaged/),
    unreadable(/damaged/),
  ]);
  expect(started.map(({ signalCode }) => signalCode)).toEqual(["SIGKILL", "SIGKILL", "SIGKILL"]);
});

test("each limit is named", async () => {
  expect(await readFile(file("big.txt", Buffer.alloc(20 * 1024 * 1024 + 1)))).toEqual(unreadable(/limit is 20 MB/));
  expect(await readFile(SMALL, undefined, { timeoutMs: 1, memoryMb: 768 })).toEqual(unreadable(/too slow/));
  const swelling = file("swells.xlsx", workbook({ Late: [["note"], ["x".repeat(60e6)]] }));
  expect(await readFile(swelling, undefined, { timeoutMs: 60_000, memoryMb: 160 })).toEqual(unreadable(/over 160 MB/));
});

test("an abort ends the process and throws, since the file is not at fault", async () => {
  const [started, stop] = [watchProcesses(), new AbortController()];
  const content = readFile(SMALL, stop.signal);
  stop.abort(new Error("Shutting down"));
  await expect(content).rejects.toThrow("Shutting down");
  expect(started.map(({ signalCode }) => signalCode)).toEqual(["SIGKILL"]);
});
