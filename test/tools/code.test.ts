import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import { expect, test, vi } from "vitest";
import { open, usual } from "./toolbox-kit.js";

vi.setConfig({ testTimeout: 60_000 });

const start = (timeoutMs = 50_000) => open({ code: { ...usual, timeoutMs, memoryMb: 32, memoryWithFilesMb: 32 } });
const run = async (code: string) => (await start()).call("run_code", { code });
const nextThread = async () => (await once(process, "worker"))[0] as Worker;

test("it totals an earlier result and saves a CSV", async () => {
  const box = await start();
  expect(box.specs()).toMatchObject([{ name: "run_code", source: "code", readOnly: true, checkbox: "code" }]);
  const code = `
    const total = inputs.sales.split("\\n").slice(1).reduce((sum, row) => sum + Number(row.split(",")[1]), 0);
    saveFile("total.csv", "total\\n" + total);
    console.log("rows:", [2]);
    ({ total })`;
  const result = async (number: number) => (number === 3 ? "item,price\ntea,4\nbun,2.5" : null);
  expect(await box.call("run_code", { code, inputs: { sales: 3 } }, { result })).toEqual({
    outcome: "succeeded",
    text: 'rows: [2]\n{"total":6.5}\n[Saved total.csv (9 bytes) for the thread.]',
    files: [{ name: "total.csv", mediaType: "text/csv", bytes: Buffer.from("total\n6.5") }],
  });
  expect(await box.refusal("run_code", { code, inputs: { sales: 4 } })).toContain("result 4");
});

test.each([
  ["const a = await Promise.resolve(2); a * 2", "succeeded", /^4$/],
  ["console.log('once'); return 5", "succeeded", /^once\n5$/],
  ["[typeof process, typeof require, typeof fetch, typeof std, typeof os].join()", "succeeded", /^(undefined,?){5}$/],
  ["await import('node:fs')", "failed", /could not load module/],
  ["console.log('before');\nnull.x", "failed", /TypeError.*line 2\)\nbefore$/],
  ["let = = 1", "failed", /SyntaxError/],
  ["await new Promise(() => {})", "failed", /nothing resolves/],
  ["(function f() { f() })()", "failed", /stack/],
  ["const all = []; for (let i = 0; i < 100; i++) all.push(new Uint8Array(1e6))", "failed", /out of memory.*32 MB/],
  ["const all = []; for (;;) all.push({ n: all.length })", "failed", /out of memory.*32 MB/],
  ["for (let i = 0; i < 11; i++) saveFile('f' + i, '')", "failed", /10 files/],
  ["for (let i = 0; i < 20; i++) console.log('x'.repeat(1e5))", "succeeded", /x\n\[Cut.*\]$/],
])("%s", async (code, outcome, text) => {
  expect(await run(code)).toEqual(expect.objectContaining({ outcome, text: expect.stringMatching(text) }));
});

test("an endless loop runs out of time and its thread ends", async () => {
  const [box, thread] = [await start(1000), nextThread()];
  const result = await box.call("run_code", { code: "for (;;) 'x'.repeat(1e6).toUpperCase()" });
  expect(result).toEqual({ outcome: "failed", text: "The code ran out of time (the limit is 1 s)." });
  expect((await thread).threadId).toBe(-1);
});

test("closing a scope ends its thread and no other, and an abort ends the other", async () => {
  const [box, deadline] = [await start(), new AbortController()];
  const first = box.call("run_code", { code: "for (;;);" }, { scope: "one" });
  const one = await nextThread();
  const second = box.call("run_code", { code: "for (;;);" }, { scope: "two", signal: deadline.signal });
  const two = await nextThread();
  await box.closeScope("one");
  expect([one.threadId === -1, two.threadId === -1]).toEqual([true, false]);
  deadline.abort();
  for (const result of await Promise.all([first, second])) expect(result.text).toContain("stopped");
  expect(two.threadId).toBe(-1);
});

test("in a table that a script saves, a cell that starts like a formula stays text, and a number a number", async () => {
  const table = 'a,b\n=1+1,"@x"\n-5.5,+cmd\n-2+3;-7\r\n';
  const code = `for (const name of ["t.CSV", "t.txt"]) saveFile(name, ${JSON.stringify(table)})`;
  const { files } = await (await start()).call("run_code", { code });
  expect(files!.map(({ bytes }) => bytes.toString())).toEqual([`a,b\n'=1+1,"'@x"\n-5.5,'+cmd\n'-2+3;-7\r\n`, table]);
});
