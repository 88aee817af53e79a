import { z } from "zod";
import { Connection, describeError } from "../../tools/database/connection.js";
import type { DatabaseSettings } from "../../tools/settings.js";
import { type Finding, findingsFor, PATIENCE_MS } from "./finding.js";

const { ok, warning, failed } = findingsFor("databases");

const account = z.object({
  user: z.string(),
  isSuperuser: z.boolean(),
  isReplica: z.boolean(),
  isCounting: z.boolean(),
  powers: z.array(z.string()),
  writable: z.array(z.string()),
  truncatable: z.array(z.string()),
  foreign: z.array(z.string()),
});
type Account = z.output<typeof account>;

// Rights are gathered over every role that the account may become, since a statement can change its own role.
const ACCOUNT = `
  with roles as (select * from pg_roles where pg_has_role(session_user, oid, 'member')),
  tables as (
    select c.oid::regclass::text as name, c.relkind,
      bool_or(has_any_column_privilege(roles.oid, c.oid, 'insert, update')
        or has_table_privilege(roles.oid, c.oid, 'delete, truncate')) as writable,
      bool_or(has_table_privilege(roles.oid, c.oid, 'truncate')) as truncatable
    from pg_class c join pg_namespace n on n.oid = c.relnamespace cross join roles
    where c.relkind in ('r', 'p', 'v', 'f') and n.nspname !~ '^(pg_|information_schema$)'
    group by c.oid, c.relkind order by 1
  )
  select session_user as user, pg_is_in_recovery() as "isReplica",
    current_setting('track_counts') = 'on' as "isCounting",
    exists(select from roles where rolsuper or rolname ~ '^(rds_superuser|cloudsqlsuperuser|azure_pg_admin)$')
      as "isSuperuser",
    array(select rolname::text from roles
      where rolname ~ '^pg_(execute_server_program|(read|write)_server_files|signal_backend)$' order by 1) as powers,
    array(select name from tables where writable) as writable,
    array(select name from tables where truncatable and relkind in ('r', 'p')) as truncatable,
    array(select name from tables where writable and relkind = 'f') as foreign`;

/** A string says why the account could not be examined. */
async function examine(url: string): Promise<Account | string> {
  const limits = { timeoutMs: PATIENCE_MS, signal: new AbortController().signal };
  try {
    const [found] = await Connection.transact(url, "read only", limits, (open) => open.select(account, ACCOUNT));
    return found ?? "It gave no answer.";
  } catch (error) {
    return describeError(error);
  }
}

function some(names: string[]): string {
  return names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");
}

function checkPowers(key: string, { user, isSuperuser, powers }: Account): Finding[] {
  const danger = "A statement can then act on the server in ways that no transaction or row count stops.";
  if (isSuperuser) return [warning(`${key}: ${user} is a superuser. ${danger} Use an account with table rights only.`)];
  return powers.length > 0 ? [warning(`${key}: ${user} has ${some(powers)}. ${danger} Revoke that.`)] : [];
}

function checkWriter(key: string, writer: Account): Finding[] {
  const { user, isSuperuser, isReplica, isCounting, truncatable, foreign } = writer;
  const findings = checkPowers(key, writer);
  if (!isCounting) findings.push(failed(`${key}: track_counts is off, so no write can be counted. Turn it on.`));
  if (isReplica) findings.push(warning(`${key} is a replica, so every write fails. Point it at the primary.`));
  if (isSuperuser || isReplica) return findings;
  const unseen = "The row count cannot see a function or trigger do that.";
  if (truncatable.length > 0)
    findings.push(
      warning(`${key}: ${user} may truncate ${some(truncatable)}. ${unseen} Use an account that does not own them.`),
    );
  if (foreign.length > 0)
    findings.push(warning(`${key}: ${user} may write to the foreign ${some(foreign)}. ${unseen} Revoke that.`));
  return findings;
}

function checkReader(name: string, { user, isReplica, writable }: Account, isShared: boolean): Finding[] {
  if (isReplica || writable.length === 0) return [];
  const subject = isShared ? `${name} has no readUrl of its own, and ${user}` : `${name}.readUrl: ${user}`;
  const fix = "Queries run unasked, so give readUrl an account that can only read.";
  return [warning(`${subject} can write to ${some(writable)}. ${fix}`)];
}

async function check(name: string, { url, readUrl }: DatabaseSettings): Promise<Finding[]> {
  const isShared = readUrl === url;
  const [writer, ownReader] = await Promise.all([examine(url), isShared ? null : examine(readUrl)]);
  const findings = typeof writer === "string" ? [failed(`${name}.url: ${writer}`)] : checkWriter(`${name}.url`, writer);
  if (typeof ownReader === "string") findings.push(failed(`${name}.readUrl: ${ownReader}`));
  else if (ownReader) findings.push(...checkPowers(`${name}.readUrl`, ownReader));
  const reader = ownReader ?? writer;
  if (typeof reader !== "string") findings.push(...checkReader(name, reader, isShared));
  return findings.length > 0 ? findings : [ok(`${name} answers, and the account for its queries cannot write.`)];
}

/** The databases that tools work on. Their accounts' rights are all that stops what a row count cannot see. */
export async function checkDatabases(databases: Record<string, DatabaseSettings>): Promise<Finding[]> {
  return (await Promise.all(Object.entries(databases).map(([name, each]) => check(name, each)))).flat();
}
