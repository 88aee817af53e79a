import { distinctNames } from "../base/lists.js";
import { cut, plural, storable } from "../base/text.js";
import { EMPTY, type FileContent, MOST_ROWS, type Sheet, tooLarge, unreadable } from "./content.js";
import { findHeader, isFilled, type Row } from "./header.js";

const MOST_CELLS = 5_000_000;
const TOTAL = /^((grand |sub-?)?totals?|sum):?$/i;
const NO_HEADER = "it has no clear header. Put a row that names each column directly above the data";

/** Cells as they lie in the file, with titles and empty rows. */
export interface Grid {
  name: string;
  cells: string[][];
}

/** The places of the columns that have a name or a value. A trailing delimiter or an empty margin makes no column. */
function columnsInUse(rows: Row[]): number[] {
  const used = new Set<number>();
  for (const { cells } of rows) cells.forEach((cell, at) => used.has(at) || (isFilled(cell) && used.add(at)));
  return [...used].sort((a, b) => a - b);
}

function notesOn(titles: Row[], header: Row, body: Row[]): string[] {
  const notes: string[] = [];
  const title = titles.map(({ cells }) => cells.filter(isFilled).join(" ")).join(" / ");
  if (title) notes.push(`Above the header, and not among the rows: ${JSON.stringify(cut(title, 300))}.`);
  const overlong = body.filter(({ cells }) => cells.findLastIndex(isFilled) >= header.cells.length);
  if (overlong[0]) {
    notes.push(
      `There are more cells than the header has in ${plural(overlong.length, "row")}, first in row ${overlong[0].number} of the file. A delimiter inside a cell may have moved values to the wrong column.`,
    );
  }
  const total = body.findLast(({ cells }) => TOTAL.test(cells.find(isFilled)?.trim() ?? ""));
  if (total)
    notes.push(`Row ${total.number} of the file looks like a total. It is among the rows, so leave it out of sums.`);
  return notes;
}

/** Finds each grid's header. A sheet that has none is left out with a note, as long as another has one. */
export function tableOf(text: string, grids: Grid[]): FileContent {
  const sheets: Sheet[] = [];
  const notes: string[] = [];
  let [rowCount, cellCount] = [0, 0];
  for (const grid of grids) {
    const rows = grid.cells.map((cells, at) => ({ number: at + 1, cells })).filter(({ cells }) => cells.some(isFilled));
    if (rows.length === 0) continue;
    const at = findHeader(rows);
    const header = at === null ? undefined : rows[at];
    if (at === null || !header) {
      notes.push(`The sheet "${grid.name}" is only in the text, since it has no clear header.`);
      continue;
    }
    const body = rows.slice(at + 1);
    const places = columnsInUse(rows.slice(at));
    rowCount += body.length;
    cellCount += body.length * places.length;
    if (rowCount > MOST_ROWS) return tooLarge(`the limit is ${plural(MOST_ROWS, "row")}`);
    if (cellCount > MOST_CELLS) return tooLarge(`the limit is ${plural(MOST_CELLS, "cell")}`);

    const names = places.map((place, column) => storable(header.cells[place]?.trim() || `column_${column + 1}`));
    sheets.push({
      name: grid.name,
      columns: distinctNames(names),
      rows: body.map(({ cells }) => places.map((place) => cells[place] ?? "")),
    });
    const where = grids.length > 1 ? `Sheet "${grid.name}": ` : "";
    notes.push(...notesOn(rows.slice(0, at), header, body).map((note) => where + note));
  }
  if (sheets.length === 0) return unreadable(notes.length > 0 ? NO_HEADER : EMPTY);
  return { kind: "table", text, sheets, ...(notes.length > 0 && { notes }) };
}
