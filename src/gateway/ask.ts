// How a client's calls become actions. All the judging is `submit`'s. This adds what a caller across a network needs:
// a request that comes twice finds the calls that it made the first time.
import { randomUUID } from "node:crypto";
import { and, count, desc, eq, gt, inArray, ne, not, or, sql } from "drizzle-orm";
import { digestOf, freeze, UNENDED } from "../actions/action.js";
import { lockScope } from "../actions/command.js";
import { type NewScope, openScope } from "../actions/scope.js";
import { mayUse } from "../actions/signers.js";
import { checkAll, submitChecked, type Unfit } from "../actions/submit.js";
import { sha256, storable } from "../base/text.js";
import { only } from "../db/database.js";
import { insertRow } from "../db/rows.js";
import { actions, clientCalls, scopes } from "../db/schema.js";
import { type Db, prepared } from "../db/transaction.js";
import { listsTool } from "../policy/clients.js";
import { argumentProblem } from "../tools/arguments.js";
import { EXTERNAL_SOURCE } from "../tools/external.js";
import type { JsonObject, ToolSpec } from "../tools/tool.js";
import type { ClientCall } from "./calls.js";
import { type Caller, type Gateway, LIMITS } from "./gateway.js";
import { invalidArguments, problem, type Problem } from "./problems.js";

export interface Asking {
  calls: { tool: string; args: unknown; why?: string | null }[];
  task?: string | null;
  /** If given, only tools that the client runs will do or, if false, only those that we run. */
  external?: boolean;
  /** The `Idempotency-Key`. */
  key?: string;
  /** For a client that has no keys, such as a model: a call joins the same one if that is open or uncollected. */
  joins?: boolean;
}

export type Asked = { ok: true; calls: ClientCall[]; isNew: boolean } | Problem;

const NO_WHY = "No reason was given.";

/** The tools that exist for this client. */
export function toolsOf({ tools }: Gateway, { client, owner, policy }: Caller): ToolSpec[] {
  return tools.specs().filter((spec) => listsTool(client, spec.name) && mayUse(policy, owner, spec));
}

/**
 * A hook lets a call through when it hears `unknown_tool`. So that is not said of a tool that is meant to be there but
 * is missing, nor of an external one that `allow` keeps from the owner, which is submitted and comes back forbidden.
 */
function whyNoTool({ tools }: Gateway, caller: Caller, name: string, external?: boolean): Problem | null {
  const unknown = problem("unknown_tool", `${name} is not among the tools of ${caller.client.name}.`);
  if (!listsTool(caller.client, name)) return unknown;
  const spec = tools.find(name)?.spec;
  if (spec) {
    const isOfThatKind = external === undefined || external === (spec.external ?? false);
    return isOfThatKind && (spec.external || mayUse(caller.policy, caller.owner, spec)) ? null : unknown;
  }
  const mayBeWithheld = tools
    .problems()
    .some(({ source }) => source === EXTERNAL_SOURCE || name.startsWith(`${source}_`));
  if (!mayBeWithheld && !caller.client.tools.includes(name)) return unknown;
  return problem(
    "tool_unavailable",
    `${name} is listed for ${caller.client.name}, but is not declared or not reachable.`,
  );
}

function problemOf(unfit: Unfit): Problem {
  if (unfit.refusal === "invalid") return invalidArguments(unfit.problems);
  if (unfit.refusal === "lookup_failed") return problem("lookup_failed", unfit.problem);
  return problem("tool_unavailable", "The tool went away while the call was being checked.");
}

/** Calls that name the same task share a scope, whichever process takes them. Any other call has its own. */
function scopeOf({ client, owner }: Caller, task: string): NewScope {
  const hash = sha256(JSON.stringify([client.name, owner.id, task]));
  const id = task ? hash.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5") : randomUUID();
  return {
    id,
    client: client.name,
    requester: owner.id,
    title: task,
    channel: owner.id,
    channelName: "",
    isPublic: true,
  };
}

async function withKey(db: Db, client: string, key: string, bodyHash: string): Promise<Asked | null> {
  const calls = await db
    .select()
    .from(clientCalls)
    .where(and(eq(clientCalls.client, client), eq(clientCalls.key, key)))
    .orderBy(clientCalls.number);
  if (calls.length === 0) return null;
  if (only(calls).bodyHash === bodyHash) return { ok: true, calls, isNew: false };
  return problem("key_reused", "This Idempotency-Key came before with another body. Give each request its own.");
}

/** A model that has timed out calls again, and a second refund is not what it means. */
async function joinable(db: Db, client: string, digest: string): Promise<Asked | null> {
  const endedLately = gt(actions.changedAt, sql`now() - interval '10 minutes'`);
  const [found] = await db
    .select({ call: clientCalls })
    .from(clientCalls)
    .innerJoin(actions, and(eq(actions.scopeId, clientCalls.scopeId), eq(actions.number, clientCalls.number)))
    .where(
      and(
        eq(clientCalls.client, client),
        eq(clientCalls.digest, digest),
        ne(actions.status, "superseded"),
        or(
          inArray(actions.status, UNENDED),
          and(clientCalls.isUncollected.getSQL(), not(actions.readOnly), endedLately),
        ),
      ),
    )
    .orderBy(desc(actions.createdAt))
    .limit(1);
  if (!found) return null;
  if (!found.call.isUncollected)
    await db.update(clientCalls).set({ isUncollected: true }).where(eq(clientCalls.id, found.call.id));
  return { ok: true, calls: [found.call], isNew: false };
}

const countOpen = prepared("gateway-count-open", (db) =>
  db
    .select({ open: count() })
    .from(actions)
    .innerJoin(scopes, eq(scopes.id, actions.scopeId))
    .where(
      and(
        eq(actions.requester, sql.placeholder("owner")),
        // Spelled out, so that it matches the partial index.
        sql`${actions.status} in ('pending', 'approved')`,
        eq(scopes.client, sql.placeholder("client")),
      ),
    ),
);

async function whyNoRoom(db: Db, { client, owner }: Caller, more: number): Promise<Problem | null> {
  const { open } = only(await countOpen(db, { owner: owner.id, client: client.name }));
  if (open + more <= LIMITS.openActions) return null;
  const limit = LIMITS.openActions.toLocaleString("en-US");
  return problem("too_many_open", `${client.name} is at the limit of ${limit} open actions. Withdraw some, or wait.`);
}

/** Submits the calls as one batch of independent ones. If one of them is unfit, none is submitted. */
export async function ask(gateway: Gateway, caller: Caller, asking: Asking, signal: AbortSignal): Promise<Asked> {
  const { database } = gateway;
  const { key, joins = false } = asking;
  const client = caller.client.name;
  for (const [index, { tool, args }] of asking.calls.entries()) {
    const fault = argumentProblem(args);
    const refusal = whyNoTool(gateway, caller, tool, asking.external) ?? (fault && invalidArguments([fault]));
    if (refusal) return { ...refusal, index };
  }
  const calls = asking.calls.map((call) => ({ ...call, why: storable(call.why?.trim() || NO_WHY) }));
  const task = storable(asking.task?.trim() ?? "");
  const digests = calls.map(({ tool, args }) => digestOf({ tool, args: freeze(args as JsonObject) }));
  const bodyHash = sha256(JSON.stringify([digests, calls.map(({ why }) => why), task]));
  const askedBefore = async (db: Db): Promise<Asked | null> =>
    key !== undefined ? withKey(db, client, key, bodyHash) : joins ? joinable(db, client, only(digests)) : null;

  // Before the lookups too, since a call that has run may have changed what they find.
  const known = await askedBefore(database.db);
  if (known) return known;
  const scope = scopeOf(caller, task);
  const checked = await checkAll(gateway, scope, calls, signal);
  if (!checked.ok) return (await askedBefore(database.db)) ?? { ...problemOf(checked), index: checked.index };
  // A client that has hung up would never learn the id, so it could not withdraw the call.
  signal.throwIfAborted();

  return database.transact("ask", async (tx): Promise<Asked> => {
    // One client's requests take turns here, so neither a key nor the limit can be raced. Nothing takes this lock
    // after a scope's, so it cannot deadlock.
    await tx.lock(`client ${client}`);
    const [twin, noRoom] = await Promise.all([askedBefore(tx.db), whyNoRoom(tx.db, caller, calls.length)]);
    const instead = twin ?? noRoom;
    if (instead) return instead;
    openScope(tx, scope);
    const command = await lockScope(gateway, tx, { scope: scope.id });
    const submitted = await submitChecked(command, checked.proposals, { areIndependent: true });
    const shared = { client, scopeId: scope.id, key: key ?? null, bodyHash, isUncollected: joins };
    const rows = submitted.map(({ id, number }, index) => ({ ...shared, id, number, digest: digests[index] ?? "" }));
    for (const row of rows) insertRow(tx, clientCalls, row);
    return { ok: true, calls: rows, isNew: true };
  });
}
