import { stringify } from "csv-stringify/sync";
import { cut, visible } from "../base/text.js";

/** A number is written as it is, so a negative one stays a number. The text "-1" is escaped like any formula. */
export type Cell = string | number | null;

/** Excel reads a file as UTF-8 only if it starts with this. */
export const BOM = "\uFEFF";
/** Excel's limit is 32,767 characters; past it, the rest of a cell spills into the next rows. */
const LONGEST_CELL = 32_000;

// The library guards only a cell's first character. A spreadsheet may skip spaces before a formula, and where the
// locale's separator is a semicolon it starts a new cell at each one, in spite of the quotes.
const FORMULA = /(^|;)(?=[\s"]*[=+\-@＝＋－＠])/gu;

function escaped(cell: Cell): Cell {
  return typeof cell === "string" ? cut(visible(cell).replace(FORMULA, "$1'"), LONGEST_CELL) : cell;
}

/** One row with its line end, for a file that is written piece by piece. */
export function csvLine(cells: Cell[]): string {
  return stringify([cells.map(escaped)], { record_delimiter: "windows" });
}

/** A file that a spreadsheet opens correctly, and in which no cell runs as a formula. */
export function toCsv(rows: Cell[][]): Buffer {
  return Buffer.from(BOM + rows.map(csvLine).join(""));
}
