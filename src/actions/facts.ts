// The lookups behind an action's facts.
import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import canonicalize from "canonicalize";
import pLimit from "p-limit";
import { cut } from "../base/text.js";
import { causeOf } from "../db/errors.js";
import { point } from "../db/point.js";
import { readPerson } from "../people/people.js";
import type { FactRecord } from "../policy/fact-record.js";
import { factsFor, type GatheredFacts, gatherFacts, type LookUp } from "../policy/facts.js";
import type { Policy } from "../policy/policy.js";
import type { JsonObject, ToolSpec } from "../tools/tool.js";
import { type Action, type ActionFacts, argsOf, type Scope } from "./action.js";
import { send, type Sending } from "./call.js";
import type { StartedCall } from "./claim.js";
import { currentPolicy } from "./policies.js";
import { asCall } from "./requirement.js";
import type { Services } from "./services.js";
import { toolContext } from "./tool-context.js";

/** The most that one lookup may take. */
export const LOOKUP_MS = 20_000;
const LOOKUPS_AT_ONCE = 8;
const BUSY_MS = 25;

/** As much of a scope as lookups need. */
export type Asker = Pick<Scope, "id" | "requester" | "channel" | "channelName"> & Partial<Pick<Scope, "client">>;

export type Found = GatheredFacts | { ok: false; problem: string };

/** What is stored with an action. Whole results are not, because they may hold what nobody was meant to see. */
export function keptOf(facts: GatheredFacts | undefined): ActionFacts | null {
  if (!facts || Object.keys(facts.values).length + Object.keys(facts.read).length === 0) return null;
  return { shown: facts.shown, read: facts.read, locks: facts.locks };
}

/** What goes on the audit trail. */
export function recordOf(facts: ActionFacts | null): FactRecord | undefined {
  return facts ? { shown: facts.shown, read: facts.read } : undefined;
}

export function showsTheSame(a: FactRecord | null, b: FactRecord | null): boolean {
  const [left, right] = [a, b].map((facts) =>
    canonicalize(facts?.shown.map(({ path, value }) => ({ path, value })) ?? []),
  );
  return left === right;
}

/** Whether the action can be judged only with lookups, which no command may make. */
export function dependsOnFacts(policy: Policy, action: Action): boolean {
  return action.facts !== null || factsFor(policy, action.tool).length > 0;
}

/** These lookups are the operator's, so neither the rules nor `allow` apply to them. */
async function lookUpOnce(
  services: Services,
  scope: Sending["scope"],
  name: string,
  args: unknown,
  stop: AbortSignal,
): ReturnType<LookUp> {
  const failed = (problem: string): { ok: false; problem: string } => ({ ok: false, problem: cut(problem, 600) });
  const tool = services.tools.find(name);
  if (!tool?.spec.readOnly) return failed(tool ? "That tool is not read-only." : "That tool is not available.");
  const timeoutMs = Math.min(tool.spec.timeoutMs, LOOKUP_MS);
  const signal = AbortSignal.any([stop, AbortSignal.timeout(timeoutMs)]);
  const prepared = await tool.prepare(args, toolContext(services, scope, signal));
  if (!prepared.ok) return failed(prepared.problems.map(({ message }) => message).join(" "));
  let release = null;
  while (!signal.aborted && !(release = services.tools.reserve(tool.spec.source))) await delay(BUSY_MS);
  if (!release) return failed("Its source stayed busy.");
  const sending = { tool, scope, args: prepared.args, idempotencyKey: randomUUID(), timeoutMs };
  const { outcome, text } = await send(services, sending).finally(release);
  return outcome === "succeeded" ? { ok: true, text } : failed(text);
}

/** Gives a function that looks up a call's facts under the current policy. It makes equal lookups only once. */
export async function factFinder(
  services: Services,
  scope: Asker,
  signal: AbortSignal,
  current?: Policy,
): Promise<(spec: ToolSpec, args: JsonObject) => Promise<Found>> {
  const { db } = services.database;
  const policy = current ?? (await currentPolicy(db));
  const requester = policy.facts ? await readPerson(db, scope.requester) : undefined;
  if (!requester) return () => Promise.resolve({ ok: true, values: {}, shown: [], read: {}, locks: [] });

  const setting = { policy, scope, requester, now: await services.database.now() };
  const made = new Map<string, ReturnType<LookUp>>();
  const lookUp: LookUp = (tool, args) => {
    const key = `${tool} ${canonicalize(args)}`;
    const result = made.get(key) ?? lookUpOnce(services, { ...scope, email: requester.email }, tool, args, signal);
    made.set(key, result);
    return result;
  };
  const inTurn = pLimit(LOOKUPS_AT_ONCE);
  return (spec, args) => inTurn(() => gatherFacts(policy, asCall(setting, spec, args, { totals: null }), lookUp));
}

/** Looks an approved action's facts up again. */
export async function recheck(
  services: Services,
  scope: Scope,
  { action, tool }: Pick<StartedCall, "action" | "tool">,
  signal: AbortSignal,
): Promise<Found> {
  point("before:recheck", action.tool);
  const found = await factFinder(services, scope, signal)
    .then((lookUpFacts) => lookUpFacts(tool.spec, argsOf(action)))
    .catch((error: unknown): Found => ({ ok: false, problem: causeOf(error) }));
  point("after:recheck", action.tool);
  return found;
}
