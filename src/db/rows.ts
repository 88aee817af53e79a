// Drizzle takes longer to build a wide insert or update than Postgres takes to run it. These prepare one statement for
// each set of columns that is written, of which the code has only a few.
import { eq, getTableColumns, getTableName, type SQL, sql } from "drizzle-orm";
import type { PgColumn, PgTable } from "drizzle-orm/pg-core";
import { sha256 } from "../base/text.js";
import { type Db, type Preparable, prepared, type Transaction } from "./transaction.js";

type Statement = (db: Db, values: Record<string, unknown>) => Promise<unknown>;
type Build<Result> = (db: Db, placeholders: Record<string, SQL>) => Preparable<Result>;

const statements = new Map<string, Statement>();

/** Sends what `build` makes of a placeholder for each column in `row`. One `verb` must always go with one `build`. */
export function writeRow<Result>(
  db: Db,
  verb: string,
  table: PgTable,
  row: object,
  build: Build<Result>,
  more = {},
): Promise<Result> {
  const columns = getTableColumns(table);
  const given = Object.entries(row).filter(([key, value]) => key in columns && value !== undefined);
  const shape = `${verb} ${getTableName(table)} ${given.map(([key]) => key).join()}`;
  const placeholders = (): Record<string, SQL> =>
    Object.fromEntries(given.map(([key]) => [key, sql`${sql.placeholder(key)}`]));
  const statement =
    statements.get(shape) ?? prepared(`row-${sha256(shape).slice(0, 24)}`, (each) => build(each, placeholders()));
  statements.set(shape, statement);
  const values = Object.fromEntries(
    given.map(([key, value]) => [key, value === null ? null : columns[key]?.mapToDriverValue(value)]),
  );
  return statement(db, { ...values, ...more }) as Promise<Result>;
}

/** Does nothing if the row's key is taken and `ifNew` is set. */
export function insertRow<Table extends PgTable>(
  tx: Transaction,
  table: Table,
  row: Table["$inferInsert"],
  { ifNew = false } = {},
): void {
  const build: Build<unknown> = (db, values) => {
    const insert = db.insert<PgTable>(table).values(values);
    return ifNew ? insert.onConflictDoNothing() : insert;
  };
  tx.write({ execute: () => writeRow(tx.db, `insert ${ifNew}`, table, row, build) });
}

export function updateRow<Table extends PgTable & { id: PgColumn }>(
  tx: Transaction,
  table: Table,
  id: string,
  changes: Partial<Table["$inferInsert"]>,
): void {
  const build: Build<unknown> = (db, values) =>
    db
      .update<PgTable>(table)
      .set(values)
      .where(eq(table.id, sql.placeholder("rowId")));
  tx.write({ execute: () => writeRow(tx.db, "update", table, changes, build, { rowId: id }) });
}
