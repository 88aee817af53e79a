import Papa from "papaparse";
import { groupBy } from "../base/lists.js";
import { type FileContent, unreadable } from "./content.js";
import { tableOf } from "./table.js";

/** In the order that breaks a tie: a comma is the likeliest to be part of a cell. */
const DELIMITERS = ["\t", ";", ","];

/**
 * The one that splits the most rows into the same number of cells. The library's own guess compares neighbours among
 * the first ten rows, which a title or a decimal comma throws off.
 */
function delimiterOf(text: string): string {
  const scores = DELIMITERS.map((delimiter) => {
    const { data } = Papa.parse<string[]>(text, { delimiter, newline: "\n", preview: 200, skipEmptyLines: true });
    const split = data.filter((row) => row.length > 1);
    const alike = [...groupBy(split, (row) => row.length)].map(([cells, { length }]) => ({ cells, rows: length }));
    const { cells = 0, rows = 0 } = alike.sort((a, b) => b.rows - a.rows)[0] ?? {};
    // A table of one column may have a semicolon in a cell here and there.
    const isRule = split.length === data.length || (split.length > 1 && split.length * 4 >= data.length);
    return { delimiter, rows: isRule ? split.length + rows : 0, cells };
  });
  const [best] = scores.filter(({ rows }) => rows > 0).sort((a, b) => b.rows - a.rows || b.cells - a.cells);
  return best?.delimiter ?? ",";
}

/** `text` has only "\n" for line ends. */
export function readDelimited(name: string, text: string): FileContent {
  // Some exports tell Excel their delimiter in a first line. Its line end stays, so that rows keep their numbers.
  const [hint = "", declared] = /^"?sep=(.)"?(?=\n)/i.exec(text) ?? [];
  const body = text.slice(hint.length);
  const { data, errors } = Papa.parse<string[]>(body, { delimiter: declared ?? delimiterOf(body), newline: "\n" });
  // After a quote that is not closed, the following rows would silently become one cell.
  const broken = errors.find(({ type }) => type === "Quotes");
  if (!broken) return tableOf(text, [{ name, cells: data }]);
  return unreadable(
    `it is damaged: a quotation mark in row ${(broken.row ?? 0) + 1} is not closed at the end of its cell. Correct that row, or save the file again from a spreadsheet`,
  );
}
