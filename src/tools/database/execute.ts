import { setTimeout as pause } from "node:timers/promises";
import { z } from "zod";
import { plural } from "../../base/text.js";
import type { DatabaseSettings } from "../settings.js";
import type { ToolResult } from "../tool.js";
import { type Answer, Connection, describeError, failure, IDLE_MS, type Limits } from "./connection.js";
import { rowsOf } from "./query.js";

const WRITES = ["INSERT", "UPDATE", "DELETE", "MERGE"];
const KINDS = ["inserted", "updated", "deleted"] as const;
/** How long an answer to COMMIT may take. One that comes after the call's time-out still settles the action. */
const COMMIT_MS = 30_000;
/** Long enough for the server to give up on a transaction whose COMMIT never arrived. */
const INQUIRY_MS = IDLE_MS + 5000;

const change = z.object({ table: z.string(), inserted: z.number(), updated: z.number(), deleted: z.number() });
type Change = z.output<typeof change>;

// Postgres counts every row that a transaction writes, whatever statement, cascade or trigger wrote it.
const COUNTERS = `
  select pg_catalog.format('%I.%I', schemaname, relname) as table,
    n_tup_ins as inserted, n_tup_upd as updated, n_tup_del as deleted
  from pg_catalog.pg_stat_xact_user_tables
  where n_tup_ins + n_tup_upd + n_tup_del > 0 and schemaname !~ '^pg_temp_'
  order by 1`;

// A transaction's id can be given out again after a crash or a failover. A crash resets the statistics, and another
// server has another start time, so together they tell whether the id still means the same transaction.
const SERVER_LIFE = `pg_catalog.concat(extract(epoch from pg_catalog.pg_postmaster_start_time()), ' ',
  (select extract(epoch from stats_reset) from pg_catalog.pg_stat_bgwriter))`;

const identity = z.object({ id: z.string(), serverLife: z.string(), isCounting: z.boolean() });
type Identity = z.output<typeof identity>;

const IDENTITY = `select pg_catalog.txid_current()::pg_catalog.text as id, ${SERVER_LIFE} as "serverLife",
  pg_catalog.current_setting('track_counts') = 'on' as "isCounting"`;

function total(changes: Change[]): number {
  return changes.reduce((sum, { inserted, updated, deleted }) => sum + inserted + updated + deleted, 0);
}

/** Behind a pooler, the counters may still hold earlier transactions of the same server process. */
function since(before: Change[], now: Change[]): Change[] {
  const changes = now.map((each) => {
    const earlier = before.find(({ table }) => table === each.table);
    const [inserted = 0, updated = 0, deleted = 0] = KINDS.map((kind) => each[kind] - (earlier?.[kind] ?? 0));
    return { table: each.table, inserted, updated, deleted };
  });
  return changes.filter((each) => total([each]) > 0);
}

function describe(changes: Change[]): string {
  const parts = changes.flatMap((each) =>
    KINDS.filter((kind) => each[kind] > 0).map((kind) => `${each[kind]} ${kind} in ${each.table}`),
  );
  return `${plural(total(changes), "row")}${parts.length > 0 ? ` (${parts.join(", ")})` : ""}`;
}

/** Deferred triggers would otherwise run during the commit, after the count. One of them can defer another again. */
async function countWithDeferred(connection: Connection): Promise<Change[]> {
  let counters = await connection.select(change, COUNTERS);
  for (;;) {
    await connection.run("set constraints all immediate");
    const next = await connection.select(change, COUNTERS);
    if (total(next) === total(counters)) return next;
    counters = next;
  }
}

/** Why the transaction must not commit, if it must not. */
function objection({ command, rowCount }: Answer, changes: Change[], rows: number): string | null {
  if (!WRITES.includes(command)) return "The main statement must be an INSERT, UPDATE, DELETE or MERGE.";
  if ((rowCount ?? 0) > total(changes))
    return `The statement reports ${plural(rowCount ?? 0, "row")}, but only ${total(changes)} changed in this database's own tables. Changes to a foreign table cannot be counted.`;
  if (total(changes) !== rows) return `It would have changed ${describe(changes)}, not the ${rows} given in rows.`;
  return null;
}

/** Asks the server, on new connections, how a transaction ended. Null means that it cannot tell us. */
async function didCommit(url: string, { id, serverLife }: Identity, signal: AbortSignal): Promise<boolean | null> {
  const status = z.object({ status: z.string().nullable() });
  const query = `select case when ${SERVER_LIFE} = $2 then pg_catalog.txid_status($1) end as status`;
  const deadline = performance.now() + INQUIRY_MS;
  while (!signal.aborted && performance.now() < deadline) {
    const limits = { timeoutMs: deadline - performance.now(), signal };
    const [found] = await Connection.transact(url, "read only", limits, (connection) =>
      connection.select(status, query, [id, serverLife]),
    ).catch(() => []);
    if (found && found.status !== "in progress") return found.status === null ? null : found.status === "committed";
    await pause(250);
  }
  return null;
}

type Attempt =
  | { kind: "refused"; reason: string }
  | { kind: "committed"; report: string }
  | { kind: "commit_failed"; report: string; transaction: Identity; error: unknown };

async function attempt(connection: Connection, sql: string, rows: number, maxRows: number): Promise<Attempt> {
  const [transaction] = await connection.select(identity, IDENTITY);
  if (!transaction?.isCounting)
    return { kind: "refused", reason: "Rows cannot be counted while the server's track_counts setting is off." };
  const before = await connection.select(change, COUNTERS);
  const answer = await connection.run(sql);
  const changes = since(before, await countWithDeferred(connection));
  const reason = objection(answer, changes, rows);
  if (reason) return { kind: "refused", reason };

  const returned = answer.fields.length > 0 ? `\n${JSON.stringify(rowsOf(answer, maxRows))}` : "";
  const report = `Committed. It changed ${describe(changes)}.${returned}`;
  connection.extend(COMMIT_MS);
  return connection.run("commit").then(
    () => ({ kind: "committed", report }),
    (error: unknown) => ({ kind: "commit_failed", report, transaction, error }),
  );
}

/** Commits the statement only if it changes exactly `rows` rows. `closing` aborts when the process shuts down. */
export async function execute(
  { url, maxRows }: DatabaseSettings,
  { sql, rows }: { sql: string; rows: number },
  limits: Limits,
  closing: AbortSignal,
): Promise<ToolResult> {
  const unchanged = (result: ToolResult): ToolResult => ({ ...result, text: `Nothing was changed. ${result.text}` });
  let ended: Attempt;
  try {
    ended = await Connection.transact(url, "read write", limits, (open) => attempt(open, sql, rows, maxRows));
  } catch (error) {
    return unchanged(failure(error));
  }
  if (ended.kind === "refused") return unchanged({ outcome: "failed", text: ended.reason });
  const isCommitted = ended.kind === "committed" || (await didCommit(url, ended.transaction, closing));
  if (ended.kind === "committed" || isCommitted) return { outcome: "succeeded", text: ended.report };
  if (isCommitted === false) return unchanged(failure(ended.error));
  const text = `The commit got no answer, and the database could not say how it ended. ${describeError(ended.error)}`;
  return { outcome: "in_doubt", text };
}
