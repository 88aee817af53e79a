import { types } from "pg";
import { distinctNames } from "../../base/lists.js";
import { plural } from "../../base/text.js";
import type { Json, JsonObject } from "../tool.js";
import type { Answer, Connection } from "./connection.js";
import { firstWord } from "./statement.js";

/** Leaves room in a 1 MB result, since a cut would leave JSON that nothing can read. */
const MOST_BYTES = 900_000;

const { BOOL, INT2, INT4, FLOAT4, FLOAT8 } = types.builtins;
const NUMBERS = new Set<number>([INT2, INT4, FLOAT4, FLOAT8]);

/** Only types that JSON carries exactly are converted. The rest stay text, JSON too, as it may hold a long number. */
function valueOf(text: string | null, type: number): Json {
  if (text === null) return null;
  if (type === (BOOL as number)) return text === "t";
  return NUMBERS.has(type) && Number.isFinite(Number(text)) ? Number(text) : text;
}

/** The rows that fit, as objects. The remark comes first because the model sees only the start of a long result. */
export function rowsOf({ fields, rows }: Answer, maxRows: number): { incomplete?: string; rows: JsonObject[] } {
  const names = distinctNames(fields.map(({ name }) => name));
  const kept: JsonObject[] = [];
  let bytes = 0;
  for (const values of rows.slice(0, maxRows)) {
    const row = Object.fromEntries(
      fields.map(({ dataTypeID }, at) => [names[at] ?? "", valueOf(values[at] ?? null, dataTypeID)]),
    );
    bytes += Buffer.byteLength(JSON.stringify(row)) + 1;
    if (bytes > MOST_BYTES) break;
    kept.push(row);
  }
  if (kept.length === rows.length) return { rows: kept };
  const limit = bytes > MOST_BYTES ? "1 MB" : plural(maxRows, "row");
  const incomplete = `There are more rows than these ${kept.length}: the limit is ${limit}. Filter or aggregate in SQL.`;
  return { incomplete, rows: kept };
}

export async function query(connection: Connection, sql: string, maxRows: number): Promise<string> {
  if (["explain", "show"].includes(firstWord(sql))) return JSON.stringify(rowsOf(await connection.run(sql), maxRows));
  // A cursor lets the server stop at the cap, and it can be declared for nothing but a query.
  await connection.run(`declare answer no scroll cursor for ${sql}`);
  return JSON.stringify(rowsOf(await connection.run(`fetch ${maxRows + 1} from answer`), maxRows));
}
