import { expect, test, vi } from "vitest";
import { parseConfiguration } from "../../src/config/load.js";
import type { FileContent } from "../../src/files/read.js";
import { open } from "./toolbox-kit.js";

const LATE = {
  name: "Late",
  columns: ["order", "amount"],
  rows: [
    ["007", "12.5"],
    ["008", "3"],
  ],
};
const FILES: Record<string, FileContent> = {
  "late.xlsx": { kind: "table", text: "", sheets: [LATE, { name: "Odd", columns: ["__proto__"], rows: [["kept"]] }] },
  // The emoji lies across the border between two of the pieces in which text is handed over.
  "terms.pdf": { kind: "text", text: `${"x".repeat(256 * 1024 - 1)}😀 end` },
  "scan.pdf": { kind: "unreadable", cause: "it has no text" },
};

async function sandbox(contents = FILES, yaml = "") {
  const box = await open(parseConfiguration(yaml, { file: null, variables: {} }).tools);
  const read = vi.fn(async (name: string): Promise<string | null> => JSON.stringify(contents[name]));
  const files = { names: async () => Object.keys(contents), read };
  return {
    read,
    run: (code: string, signal?: AbortSignal) => box.call("run_code", { code }, { files, ...(signal && { signal }) }),
  };
}

const failed = (text: RegExp) => ({ outcome: "failed", text: expect.stringMatching(text) });

test("a script reads rows, sheets and text, and only the files that it reads are loaded", async () => {
  const { run, read } = await sandbox();
  const { text } = await run(`
    const late = files["late.xlsx"];
    console.log(Object.keys(files), "scan.pdf" in files, files["scan.pdf"]);
    console.log(late.columns, late.rows, late.rows === late.sheets.Late, late.sheets.Odd);
    console.log(files["terms.pdf"].text.slice(-7))`);
  expect(text.split("\n")).toEqual([
    '["late.xlsx","terms.pdf","scan.pdf"] true {"name":"scan.pdf"}',
    '["order","amount"] [{"order":"007","amount":"12.5"},{"order":"008","amount":"3"}] true [{"__proto__":"kept"}]',
    "x😀 end",
  ]);
  expect(read.mock.calls).toEqual([["late.xlsx"], ["terms.pdf"]]);
});

test("what cannot be read says why", async () => {
  const { text } = await (
    await sandbox()
  ).run(`
    const reads = [() => files["late.csv"], () => files["late.xlsx"].sheets.Early, () => files["scan.pdf"].text,
      () => files["terms.pdf"].rows];
    for (const read of reads) try { read() } catch (error) { console.log(error.message) }`);
  expect(text.split("\n")).toEqual([
    'There is no file named "late.csv". There are: ["late.xlsx","terms.pdf","scan.pdf"]',
    'There is no sheet named "Early". There are: ["Late","Odd"]',
    'The file "scan.pdf" could not be read: it has no text.',
    'The file "terms.pdf" is not a table, so it has no rows. Read its .text instead.',
  ]);
});

test("a script that waits for a file ends when loading fails or it is stopped", async () => {
  const [{ run, read }, stop] = [await sandbox(), new AbortController()];
  read.mockRejectedValueOnce(new Error("The database is away"));
  expect(await run('try { files["terms.pdf"].text } catch {}')).toEqual(failed(/terms.pdf could not be loaded/));
  read.mockImplementationOnce(() => new Promise(() => stop.abort()));
  expect(await run('files["terms.pdf"].text', stop.signal)).toEqual(failed(/stopped/));
});

test("100,000 rows are summed with the default settings, and a configured cap on memory still holds", async () => {
  const columns = ["order", "customer", "email", "cents", "date", "remark"];
  const rows = Array.from({ length: 100_000 }, (_, n) => [
    `R-${n}`,
    `Customer ${n}`,
    `c${n}@example.com`,
    `${n}`,
    "2026-03-01",
    "Left at the depot over the long weekend",
  ]);
  const contents: typeof FILES = {
    "late.csv": { kind: "table", text: rows.join("\n"), sheets: [{ name: "late", columns, rows }] },
  };
  const sum = 'const { rows, text } = files["late.csv"]; rows.reduce((sum, row) => sum + Number(row.cents), 0)';
  expect(await (await sandbox(contents)).run(sum)).toEqual({ outcome: "succeeded", text: "4999950000" });
  expect(await (await sandbox(contents, "code: { memoryMb: 16 }")).run(sum)).toEqual(failed(/out of memory.*16 MB/));
});

test("proposed calls come back in order, as they were when proposed, and storable", async () => {
  const result = await (
    await sandbox()
  ).run(`
    const args = {};
    for (const row of files["late.xlsx"].rows) propose("shop_refund", Object.assign(args, row), "Late: " + row.order);
    propose("shop_add_note", { notes: ["nul\\0", "\\ud83d"] })`);
  expect(result).toEqual({
    outcome: "succeeded",
    text: "[Proposed 3 calls.]",
    proposed: [
      { tool: "shop_refund", args: { order: "007", amount: "12.5" }, why: "Late: 007" },
      { tool: "shop_refund", args: { order: "008", amount: "3" }, why: "Late: 008" },
      { tool: "shop_add_note", args: { notes: ["nul\uFFFD", "\uFFFD"] }, why: null },
    ],
  });
});

test.each([
  ["null.x", /TypeError/],
  ['try { propose("a", { amount: Number("tbc") }) } catch {}', /call 2: args.amount is NaN/],
  ['propose("a", { lines: [{ id: undefined }] })', /call 2: args.lines.0.id is undefined/],
  ['propose("a", { at: new Date() })', /call 2: args.at is a Date/],
  ['propose("a", [1])', /call 2: its arguments must be an object/],
  ['propose("a", { text: "x".repeat(1e5) })', /call 2.*64 KB/],
  ['for (;;) try { propose("a", {}) } catch {}', /at most 1,000 calls/],
])("nothing is proposed after %s", async (code, text) => {
  expect(await (await sandbox()).run(`propose("a", {}); ${code}`)).toEqual(failed(text));
});

test("a script may propose 1,000 calls, and may have a variable of its own named files", async () => {
  const code = 'const files = Array(1000).fill("a"); for (const tool of files) propose(tool, {})';
  expect((await (await sandbox({})).run(code)).proposed).toHaveLength(1000);
});
