// Rows copied from a spreadsheet. Free of the DOM, as the stand-in checks the same limits.
import type { Cell } from "./shapes.js";

const CELL = /(?:"((?:[^"]|"")*)"|([^\t\n]*))(\t|\n)/gy;

/** Slack's limits for the table of one message. */
export function fitsSlack(rows: Cell[][]): boolean {
  const isSmall = rows.length <= 100 && rows.flat().join("").length <= 10_000;
  return isSmall && rows.length > 0 && rows.every((row) => row.length > 0 && row.length <= 20);
}

/** "007" and "1.50" stay text, as a number would not give them back as they were. */
const cellOf = (text: string): Cell => (Number.isFinite(Number(text)) && String(Number(text)) === text ? +text : text);

/** Undefined unless the text is several rows of the same columns, which code that is indented with tabs is not. */
export function tableIn(pasted: string): Cell[][] | undefined {
  const rows: Cell[][] = [];
  let row: Cell[] = [];
  for (const [, quoted, bare = "", end] of `${pasted.replace(/\r\n?/g, "\n").replace(/\n+$/, "")}\n`.matchAll(CELL)) {
    row.push(cellOf(quoted?.replaceAll('""', '"') ?? bare));
    if (end === "\t") continue;
    rows.push(row);
    row = [];
  }
  const width = rows[0]?.length ?? 0;
  const isGrid = rows.length > 1 && width > 1 && rows.every((it) => it.length === width);
  return isGrid && rows.some(([first]) => first !== "") && fitsSlack(rows) ? rows : undefined;
}
