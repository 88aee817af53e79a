// What a client can do with a call that it has asked for: look, wait, withdraw, claim, and report its result.
import { and, eq, ne, sql } from "drizzle-orm";
import { z } from "zod";
import { answerableFor, argsOf, hasEnded, OPEN, type Action } from "../actions/action.js";
import { withScope } from "../actions/command.js";
import { handOver } from "../actions/handover.js";
import { move } from "../actions/move.js";
import { recordResult } from "../actions/outcome.js";
import { currentPolicy } from "../actions/policies.js";
import { readRoster } from "../actions/signers.js";
import { selectActions } from "../actions/store.js";
import { bundleOf } from "../actions/view.js";
import { only } from "../db/database.js";
import { actions, clientCalls, controls, scopes } from "../db/schema.js";
import { prepared, type Db } from "../db/transaction.js";
import { describeNeed } from "../policy/need.js";
import { cleanResult } from "../tools/results.js";
import type { Caller, Gateway } from "./gateway.js";
import { problem, type Problem } from "./problems.js";
import type { ActionBody } from "./shapes.js";

export type ClientCall = typeof clientCalls.$inferSelect;

export type Answer = { ok: true; action: ActionBody } | Problem;

const IS_CURRENT = and(
  eq(actions.scopeId, sql.placeholder("scopeId")),
  eq(actions.number, sql.placeholder("number")),
  ne(actions.status, "superseded"),
);
const readCurrent = prepared("gateway-current", (db) => selectActions(db, IS_CURRENT));
const readAround = prepared("gateway-around", (db) =>
  db
    .select({ result: actions.result, task: scopes.title, paused: controls.paused })
    .from(actions)
    .innerJoin(scopes, eq(scopes.id, actions.scopeId))
    .crossJoin(controls)
    .where(eq(actions.id, sql.placeholder("id"))),
);
const readOwn = prepared("gateway-own", (db) =>
  db
    .select()
    .from(clientCalls)
    .where(and(eq(clientCalls.id, sql.placeholder("id")), eq(clientCalls.client, sql.placeholder("client")))),
);

/** Another client's call is as unknown as one that does not exist. */
export async function findCall(
  { database }: Gateway,
  { client }: Caller,
  id: string,
): Promise<({ ok: true } & ClientCall) | Problem> {
  const [call] = z.guid().safeParse(id).success ? await readOwn(database.db, { id, client: client.name }) : [];
  return call ? { ok: true, ...call } : problem("unknown_action", `${client.name} has no action with that id.`);
}

/** The action that stands for the call now, after any edits and supersessions. */
async function currentAction(db: Db, { scopeId, number }: ClientCall): Promise<Action> {
  return only((await readCurrent(db, { scopeId, number })) as Action[]);
}

/** From the same view as the cards, so that the two cannot disagree about who is awaited. */
async function signingOf(db: Db, action: Action): Promise<Pick<ActionBody, "needs" | "waitingFor" | "signedBy">> {
  if (action.status !== "pending" && answerableFor(action).length === 0)
    return { needs: null, waitingFor: [], signedBy: [] };
  const roster = await readRoster(db, await currentPolicy(db), [action]);
  const { standing, awaited } = bundleOf([action], roster);
  const nameOf = (id: string): string => roster.people.get(id)?.name ?? id;
  return {
    needs: standing && describeNeed(standing.open),
    waitingFor: [...awaited.keys()].map(nameOf),
    signedBy: answerableFor(action).map(nameOf),
  };
}

async function bodyOf(db: Db, { id }: ClientCall, action: Action): Promise<ActionBody> {
  const { tool, status, requirement, why, external } = action;
  if (status === "superseded") throw new Error("A superseded action stands for no call.");
  const [around, signing] = await Promise.all([readAround(db, { id: action.id }), signingOf(db, action)]);
  const { result, task, paused } = only(around);
  return {
    id,
    tool,
    args: argsOf(action),
    status,
    tier: requirement.tier,
    reason: action.reason ?? (status === "pending" ? requirement.reason : null),
    result: hasEnded(action) ? result : null,
    why,
    task: task || null,
    external,
    claimable: external && status === "approved" && !paused,
    ...signing,
  };
}

/** Whether a client has anything to gain by waiting. */
export function isWorthWaitingFor({ status, claimable }: Pick<ActionBody, "status" | "claimable">): boolean {
  return !claimable && ["pending", "approved", "running"].includes(status);
}

export async function show({ database: { db } }: Gateway, call: ClientCall): Promise<ActionBody> {
  return bodyOf(db, call, await currentAction(db, call));
}

/** Answers once the call has ended, is unknown or can be claimed, or when the time is up. It holds no connection. */
export function waitFor(gateway: Gateway, call: ClientCall, ms: number, signal: AbortSignal): Promise<ActionBody> {
  const look = (): Promise<ActionBody> => show(gateway, call);
  return gateway.waiters.until(call, { ms, signal }, look, (seen) => !isWorthWaitingFor(seen));
}

/** A call that has ended without running is left as it is, so this is safe to send twice. */
export async function withdraw(gateway: Gateway, call: ClientCall): Promise<Answer> {
  const action = await withScope(gateway, "withdraw", { scope: call.scopeId }, async (command) => {
    const current = await currentAction(command.tx.db, call);
    const details = { reason: `${call.client} no longer asks for it.`, data: { client: call.client } };
    if (OPEN.includes(current.status)) move(command, current, "withdrawn", details);
    return current;
  });
  if (action.sends > 0) return problem("already_started", "The call has started, so it cannot be withdrawn.");
  return { ok: true, action: await bodyOf(gateway.database.db, call, action) };
}

export async function claim(
  gateway: Gateway,
  call: ClientCall,
  willReport: boolean,
  signal: AbortSignal,
): Promise<Answer> {
  const { db } = gateway.database;
  const { id, external, tool } = await currentAction(db, call);
  if (!external) return problem("not_claimable", `${tool} is not an external tool. Countersign runs it.`);
  const handover = await handOver(gateway, id, willReport, signal);
  if (handover.kind === "handed_over") return { ok: true, action: await bodyOf(db, call, handover.action) };
  const { status, reason } = await currentAction(db, call);
  if (handover.kind === "not_approved")
    return problem("not_claimable", `The call is ${status}. ${reason ?? ""}`.trim());
  const detail = reason ?? "Calls are paused, or another call about the same thing is running.";
  return problem("not_yet", detail, { retryAfterMs: handover.againMs ?? 0 });
}

/** A result that comes late still counts, as a tool's does. The same result may be sent twice. */
export async function report(
  gateway: Gateway,
  call: ClientCall,
  { ok, text }: { ok: boolean; text: string },
): Promise<Answer> {
  const outcome = ok ? "succeeded" : "failed";
  const result = cleanResult({ outcome, text }, gateway.hide);
  const action = await withScope(gateway, "report", { scope: call.scopeId }, async (command) => {
    const current = await currentAction(command.tx.db, call);
    if (current.external) await recordResult(command, current, result);
    return current;
  });
  if (action.external && action.status === outcome)
    return { ok: true, action: await bodyOf(gateway.database.db, call, action) };
  return problem(
    "no_result_expected",
    action.external ? `The call is ${action.status}.` : "Countersign runs this call.",
  );
}

/** From now on, the same call through `/mcp` is a new one. */
export async function markCollected({ database: { db } }: Gateway, { id }: ClientCall): Promise<void> {
  await db.update(clientCalls).set({ isUncollected: false }).where(eq(clientCalls.id, id));
}
