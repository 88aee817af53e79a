import { cut, plural, storable } from "../base/text.js";
import { type FileContent, MB, type Sheet } from "./content.js";

const SMALL = 8 * 1024;
/** A compressed file under 8 KB can hold any amount of text. */
const MOST_WHOLE = 4 * SMALL;
const FIRST_CHARACTERS = 4000;
const FIRST_ROWS = 5;
const MOST_SHEETS = 5;
const MOST_COLUMNS = 100;
const MOST_NOTES = 10;
const LONGEST_CELL = 100;
const LONGEST_ROW = 600;

export interface Preview {
  text: string;
  /** Whether the text holds everything that is in the file. */
  isWhole: boolean;
}

function describeSize(bytes: number): string {
  if (bytes < 1024) return plural(bytes, "byte");
  return bytes < MB ? `${Math.round(bytes / 1024)} KB` : `${(bytes / MB).toFixed(1)} MB`;
}

/** As JSON, so that the model sees the very keys and cells that a script gets. */
function listed(cells: string[]): string {
  return JSON.stringify(cells.slice(0, MOST_COLUMNS).map((cell) => cut(cell, LONGEST_CELL)));
}

function outline({ name, columns, rows }: Sheet, isNamed: boolean): string {
  const more = columns.length > MOST_COLUMNS ? ` and ${columns.length - MOST_COLUMNS} more` : "";
  const sheet = isNamed ? `Sheet ${JSON.stringify(cut(name, LONGEST_CELL))}` : "It";
  return `${sheet} has ${plural(rows.length, "row")}, with the columns ${listed(columns)}${more}.`;
}

/** The last row is shown too: if it is a total, a sum over all rows would count everything twice. */
function sample({ rows }: Sheet): string[] {
  const line = (row: string[]): string => cut(listed(row), LONGEST_ROW);
  if (rows.length <= FIRST_ROWS + 1) return rows.map(line);
  const hidden = `[${plural(rows.length - FIRST_ROWS - 1, "row")} not shown]`;
  return [...rows.slice(0, FIRST_ROWS).map(line), hidden, ...rows.slice(-1).map(line)];
}

function describeTable({ sheets, notes = [] }: FileContent & { kind: "table" }, withSample: boolean): string[] {
  const others = sheets.slice(MOST_SHEETS).map(({ name }) => name);
  return [
    ...sheets
      .slice(0, MOST_SHEETS)
      .flatMap((sheet) => [outline(sheet, sheets.length > 1), ...(withSample ? sample(sheet) : [])]),
    ...(others.length > 0 ? [`It has ${plural(others.length, "more sheet")}: ${listed(others)}.`] : []),
    ...notes.slice(0, MOST_NOTES),
  ];
}

/** What the model is told of a file. `size` is in bytes. */
export function preview(name: string, size: number, content: FileContent): Preview {
  const named = `The file ${JSON.stringify(storable(name))}`;
  if (content.kind === "unreadable") return { text: `${named} could not be read: ${content.cause}.`, isWhole: false };

  const { text } = content;
  const isWhole = text.length <= (size < SMALL ? MOST_WHOLE : SMALL);
  const lines = [`${named} (${describeSize(size)}) is ${content.kind === "table" ? "a table" : "text"}.`];
  if (content.kind === "table") lines.push(...describeTable(content, !isWhole));
  if (isWhole) lines.push("This is all of it:", text.trimEnd());
  else if (content.kind === "table")
    lines.push("You have seen only these rows, with long cells cut. Do not count, sum or conclude from them alone.");
  else {
    const rest = plural(text.length - FIRST_CHARACTERS, "character");
    lines.push("It starts:", cut(text, FIRST_CHARACTERS + 1), `You have not seen the other ${rest}.`);
  }
  return { text: lines.join("\n"), isWhole };
}
