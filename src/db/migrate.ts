import { fileURLToPath } from "node:url";
import { runMigrations } from "bullmq";
import { getTableName, isTable } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { drizzle } from "drizzle-orm/node-postgres";
import { migrate as applyMigrations } from "drizzle-orm/node-postgres/migrator";
import type { Pool } from "pg";
import { connect } from "./connection.js";
import { only } from "./database.js";
import { OLDEST_MAJOR } from "./local/binaries.js";
import * as schema from "./schema.js";

const migrationsFolder = fileURLToPath(new URL("../../migrations", import.meta.url));
const OWN_DATABASE = "Countersign needs a database of its own: make one with createdb, and point DATABASE_URL at it.";

/** The database answers, but this version cannot keep its tables there. The message says what to do. */
export class SchemaError extends Error {}

export interface Survey {
  major: number;
  encoding: string;
  tables: "none" | "older" | "current";
}

interface Server extends Omit<Survey, "tables"> {
  isReadOnly: boolean;
  /** Null if there is no schema `public`. */
  mayCreate: boolean | null;
  hasLedger: boolean;
  /** A table in `public` that has the name of one of ours. */
  namesake: string | null;
}

const SERVER = `
  select current_setting('server_version_num')::int / 10000 as major, current_setting('server_encoding') as encoding,
    current_setting('transaction_read_only') = 'on' as "isReadOnly",
    (select has_schema_privilege(oid, 'create') and has_database_privilege(current_database(), 'create')
      from pg_namespace where nspname = 'public') as "mayCreate",
    exists (select from pg_tables where schemaname = 'drizzle' and tablename = '__drizzle_migrations') as "hasLedger",
    (select min(tablename::text) from pg_tables where schemaname = 'public' and tablename = any($1)) as namesake`;

type Queryable = Pick<Pool, "query">;

/** When each applied migration was written. Every app that uses Drizzle keeps that in this one table. */
async function readLedger(client: Queryable): Promise<number[]> {
  try {
    const { rows } = await client.query<{ at: string }>("select created_at as at from drizzle.__drizzle_migrations");
    return rows.map(({ at }) => Number(at));
  } catch (error) {
    if (!(error instanceof Error && "code" in error && error.code === "42501")) throw error;
    const fix = `If another app made it, ${OWN_DATABASE} Otherwise connect as the user that first ran Countersign.`;
    throw new SchemaError(`The user in DATABASE_URL may not read drizzle.__drizzle_migrations. ${fix}`);
  }
}

function tablesBy(applied: number[]): Survey["tables"] {
  const ours = readMigrationFiles({ migrationsFolder }).map((file) => file.folderMillis);
  const pending = ours.filter((at) => !applied.includes(at));
  const [isNew, newest] = [pending.length === ours.length, Math.max(...applied)];
  if (!isNew && newest > Math.max(...ours)) {
    throw new SchemaError(
      "This database was upgraded by a newer version of Countersign. Run that version, or restore an older backup. " +
        `If instead another app keeps its Drizzle migrations here, ${OWN_DATABASE}`,
    );
  }
  // Drizzle applies only what is newer than the newest row, so each app would skip migrations because of the other.
  if (isNew ? applied.length > 0 : pending.some((at) => at < newest)) {
    throw new SchemaError(`Another app keeps its Drizzle migrations in this database. ${OWN_DATABASE}`);
  }
  return isNew ? "none" : pending.length > 0 ? "older" : "current";
}

/** What a start would find. It changes nothing, and throws `SchemaError` if migrating could not work. */
export async function survey(client: Queryable): Promise<Survey> {
  const names = Object.values(schema).flatMap((each) => (isTable(each) ? getTableName(each) : []));
  const { major, encoding, ...server } = only((await client.query<Server>(SERVER, [names])).rows);
  if (major < OLDEST_MAJOR) throw new SchemaError(`Postgres ${major} is too old. Use ${OLDEST_MAJOR} or later.`);
  if (server.isReadOnly) throw new SchemaError("The database is read-only. Point DATABASE_URL at the primary.");
  const tables = tablesBy(server.hasLedger ? await readLedger(client) : []);
  if (tables === "none" && server.namesake) {
    throw new SchemaError(`The database already has a table named ${server.namesake}. ${OWN_DATABASE}`);
  }
  if (tables === "none" && !server.mayCreate) {
    const fix = server.mayCreate === null ? "Create that schema." : "Make it the database's owner.";
    throw new SchemaError(`The user in DATABASE_URL may not create tables in the schema public. ${fix}`);
  }
  return { major, encoding, tables };
}

/** Brings our tables and BullMQ's up to date. Any number of processes may call it at once. */
export async function migrate(url: string): Promise<void> {
  // Managed databases often limit both, and a process may have to wait out another's migration.
  const client = await connect(url, { statement_timeout: "0", lock_timeout: "0" });
  try {
    await client.query("select pg_advisory_lock(hashtextextended('countersign migrations', 0))");
    await survey(client);
    await applyMigrations(drizzle({ client }), { migrationsFolder });
    await runMigrations(client);
  } finally {
    await client.end();
  }
}
