/** A row that is not empty. `number` counts from 1, as a spreadsheet does. */
export interface Row {
  number: number;
  cells: string[];
}

const SAMPLE = 100;

const YEAR = /^(19|20)\d\d$/;
const NUMBER = /^[-+−(]?\p{Sc}?\s?\d[\d.,'\s]*[%)]?\s?\p{Sc}?$/u;
const EMAIL = /^[^\s@]+@[^\s@]+\.\w+$/;

export const isFilled = (cell: string): boolean => cell.trim() !== "";

const filled = ({ cells }: Row): number => cells.filter(isFilled).length;
const reach = ({ cells }: Row): number => cells.findLastIndex(isFilled) + 1;
const shapeOf = (cell: string): string => (YEAR.test(cell) ? "year" : cell.replace(/\d+/g, "9"));

/** A value that three quarters of the rows do not exceed, so neither titles nor a few stray cells decide it. */
function typical(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * 0.75)] ?? 0;
}

/**
 * Names stand above values, and values above values like them. A year or a date can be either, so the cell below decides.
 * A table of nothing but words gives no evidence.
 */
function roleOf(row: Row | undefined, next: Row | undefined): "names" | "values" | "words" {
  let [names, values] = [0, 0];
  for (const [column, written] of row?.cells.entries() ?? []) {
    const [cell, below] = [written.trim(), next?.cells[column]?.trim() ?? ""];
    const isLikeBelow = /\d/.test(cell) && shapeOf(cell) === shapeOf(below);
    if (isLikeBelow || EMAIL.test(cell) || (NUMBER.test(cell) && !YEAR.test(cell))) values++;
    else if (cell !== "" && /[\d@]/.test(below)) names++;
  }
  if (names > values) return "names";
  return values > 0 ? "values" : "words";
}

/** The header's place among the rows, below any titles. It is null where a guess could turn a row of data into names. */
export function findHeader(all: Row[]): number | null {
  const rows = all.slice(0, SAMPLE);
  const [width, rightEdge] = [typical(rows.map(filled)), typical(rows.map(reach))];
  const role = (at: number): string => roleOf(rows[at], rows[at + 1]);
  const followsGap = (at: number): boolean => at > 0 && rows[at]?.number !== (rows[at - 1]?.number ?? 0) + 1;
  const isNarrow = (row: Row): boolean => filled(row) * 2 <= width;

  // In a single column, only an empty row sets a title apart.
  if (width === 1 && rows.slice(0, 3).every((row) => filled(row) === 1)) {
    const at = rows.slice(0, 5).findIndex((_, place) => followsGap(place) && role(place) === "names");
    return at > 0 ? at : role(0) === "values" ? null : 0;
  }

  const firstWide = rows.findIndex((row) => !isNarrow(row) && reach(row) >= rightEdge);
  const firstSeveral = rows.findIndex((row) => filled(row) > 1);
  const several = rows[firstSeveral];
  if (!several) return null;
  // A header may leave columns unnamed, so a short row counts if the rows below it are plainly data.
  if (role(firstSeveral) === "names" && role(firstSeveral + 1) === "values" && !followsGap(firstSeveral + 1))
    return firstSeveral;
  if (role(firstWide) === "names" || (followsGap(firstWide) && role(firstWide) === "words")) return firstWide;
  if (role(firstSeveral) !== "values") return isNarrow(several) && role(firstSeveral) === "words" ? null : firstSeveral;
  // What looked like a title is a header with a single name, if it has a cell above each value.
  const above = rows[firstSeveral - 1];
  return above && !followsGap(firstSeveral) && above.cells.length >= reach(several) ? firstSeveral - 1 : null;
}
