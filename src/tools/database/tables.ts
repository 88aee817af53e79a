import { z } from "zod";
import { plural } from "../../base/text.js";
import type { Connection } from "./connection.js";

/** Past this many tables, only their names are given. */
const MOST_DESCRIBED = 30;
const MOST_NAMED = 2000;

const KINDS: Record<string, string> = { v: "view", m: "materialized view", f: "foreign table" };

const listed = z.object({ id: z.string(), name: z.string(), isExact: z.boolean() });

// A partition is reached through its parent, so it is listed only when it is asked for by name.
const LIST = `
  select * from (
    select c.oid::text as id, c.oid::regclass::text as name, c.relispartition,
      lower($1) in (lower(c.relname), lower(n.nspname || '.' || c.relname), lower(c.oid::regclass::text)) as "isExact",
      strpos(lower(n.nspname || '.' || c.relname), lower($1)) > 0 as matches
    from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.relkind in ('r', 'p', 'v', 'm', 'f') and n.nspname !~ '^(pg_|information_schema$)'
      and has_schema_privilege(n.oid, 'usage') and has_any_column_privilege(c.oid, 'select')
  ) as tables
  where "isExact" or (matches and not relispartition)
  order by "isExact" desc, name limit ${MOST_NAMED + 1}`;

const described = z.object({
  name: z.string(),
  kind: z.string(),
  estimate: z.number(),
  comment: z.string().nullable(),
  lines: z.array(z.string()),
});

// What points at a table and what its triggers are tell the model how many rows a change will reach.
const DESCRIBE = `
  select c.oid::regclass::text as name, c.relkind as kind, c.reltuples::bigint as estimate,
    obj_description(c.oid, 'pg_class') as comment,
    array(
      select concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod),
        (select '(' || string_agg(quote_literal(enumlabel), ', ' order by enumsortorder) || ')'
          from pg_enum where enumtypid = atttypid),
        case when attnotnull then 'NOT NULL' end, 'DEFAULT ' || pg_get_expr(adbin, adrelid),
        '-- ' || col_description(c.oid, attnum))
      from pg_attribute left join pg_attrdef on adrelid = attrelid and adnum = attnum
      where attrelid = c.oid and attnum > 0 and not attisdropped and has_column_privilege(c.oid, attnum, 'select')
      order by attnum
    ) || array(
      select pg_get_constraintdef(oid) from pg_constraint
      where conrelid = c.oid and contype in ('p', 'u', 'f', 'c', 'x') order by conname
    ) || array(
      select format('Referenced by %s: %s', conrelid::regclass, pg_get_constraintdef(oid)) from pg_constraint
      where confrelid = c.oid order by conname
    ) || array(
      select pg_get_triggerdef(oid, true) from pg_trigger
      where tgrelid = c.oid and not tgisinternal and tgenabled <> 'D' order by tgname
    ) as lines
  from pg_class c where c.oid = any($1::oid[]) order by 1`;

function describe({ name, kind, estimate, comment, lines }: z.output<typeof described>): string {
  const size = estimate > 0 ? `, about ${plural(estimate, "row")}` : "";
  const heading = `${name} (${KINDS[kind] ?? "table"}${size})${comment ? ` -- ${comment}` : ""}`;
  return [heading, ...lines].join("\n  ");
}

/** The tables that the account may read: the one called `name`, or else those whose names contain it. */
export async function showTables(connection: Connection, name: string): Promise<string> {
  const found = await connection.select(listed, LIST, [name]);
  const tables = found[0]?.isExact ? found.filter(({ isExact }) => isExact) : found;
  if (tables.length === 0) return `This account can read no table${name ? ` whose name contains "${name}"` : ""}.`;
  if (tables.length > MOST_DESCRIBED) {
    const count = tables.length > MOST_NAMED ? `over ${plural(MOST_NAMED, "table")}` : plural(tables.length, "table");
    const names = tables.slice(0, MOST_NAMED).map((table) => table.name);
    return `There are ${count}. Give a name, or part of one, to see columns.\n${names.join(", ")}`;
  }
  const ids = `{${tables.map(({ id }) => id).join(",")}}`;
  return (await connection.select(described, DESCRIBE, [ids])).map(describe).join("\n\n");
}
