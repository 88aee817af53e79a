import { randomUUID } from "node:crypto";
import type { WorkKey } from "../db/schema.js";
import type { ArgumentProblem } from "../tools/tool.js";
import type { Action } from "./action.js";
import { attach } from "./attachments.js";
import { lockScope, type Command } from "./command.js";
import { draft, enter, frozen, type Proposal } from "./draft.js";
import { factFinder, type Asker } from "./facts.js";
import { lookUpGrantors, UsableGrants } from "./grant-use.js";
import { currentPolicy } from "./policies.js";
import { Precedents } from "./precedents.js";
import { changeScope, openScope, type NewScope } from "./scope.js";
import type { Services } from "./services.js";
import { toolContext } from "./tool-context.js";

// The one way in. Whoever submits calls has nothing more to do: work of the kind `batch` takes them from there.

/** A call as it was asked for. Nothing about it has been checked. */
export interface AskedCall {
  tool: string;
  args: unknown;
  why: string;
}

/** Why a call cannot even be judged. */
export type Unfit =
  | { ok: false; refusal: "unknown_tool" }
  | { ok: false; refusal: "invalid"; problems: ArgumentProblem[] }
  | { ok: false; refusal: "lookup_failed"; problem: string };

export type Checked = { ok: true; proposal: Proposal } | Unfit;

export interface Submission {
  /** The batch's id, for a caller that needs to know it beforehand. */
  batch?: string;
  /** The work to make due when every call has ended. */
  wakes?: WorkKey;
  /** Whether the calls may run in any order. Otherwise a call to another tool waits for all before it to succeed. */
  areIndependent?: boolean;
}

async function prepareAll(
  services: Services,
  scope: Asker,
  calls: AskedCall[],
  signal: AbortSignal,
): Promise<Checked[]> {
  const prepared: Checked[] = [];
  // One at a time, because preparing a click drives the browser.
  for (const { tool: name, args, why } of calls) {
    const found = services.tools.find(name);
    // Only a client can run an external tool, so for anyone else it does not exist.
    const tool = found?.spec.external && !scope.client ? undefined : found;
    const inTime = AbortSignal.any([signal, AbortSignal.timeout(tool?.spec.timeoutMs ?? 0)]);
    const result = await tool?.prepare(args, toolContext(services, scope, inTime));
    if (!tool || !result) prepared.push({ ok: false, refusal: "unknown_tool" });
    else if (result.ok) prepared.push({ ok: true, proposal: { ...result, spec: tool.spec, why } });
    else prepared.push({ ...result, refusal: "invalid" });
  }
  return prepared;
}

async function withFacts(
  services: Services,
  scope: Asker,
  prepared: Checked[],
  signal: AbortSignal,
): Promise<Checked[]> {
  const policy = await currentPolicy(services.database.db);
  const tools = prepared.flatMap((call) => (call.ok ? call.proposal.spec.name : []));
  const grants = await lookUpGrantors(services, policy, scope.requester, tools);
  const lookUpFacts = await factFinder(services, scope, signal, policy);
  return Promise.all(
    prepared.map(async (call): Promise<Checked> => {
      if (!call.ok) return call;
      const facts = await lookUpFacts(call.proposal.spec, call.proposal.args);
      return facts.ok
        ? { ok: true, proposal: { ...call.proposal, facts, grants } }
        : { ...facts, refusal: "lookup_failed" };
    }),
  );
}

/** Validates calls and looks up their facts. It talks to tools, so it runs outside any transaction. */
export async function checkCalls(
  services: Services,
  scope: Asker,
  calls: AskedCall[],
  signal: AbortSignal,
): Promise<Checked[]> {
  return withFacts(services, scope, await prepareAll(services, scope, calls, signal), signal);
}

/** The same for calls that go together or not at all. Nothing is looked up for a batch in which one is invalid. */
export async function checkAll(
  services: Services,
  scope: Asker,
  calls: AskedCall[],
  signal: AbortSignal,
): Promise<{ ok: true; proposals: Proposal[] } | (Unfit & { index: number })> {
  const prepared = await prepareAll(services, scope, calls, signal);
  const all = prepared.every(({ ok }) => ok) ? await withFacts(services, scope, prepared, signal) : prepared;
  const proposals: Proposal[] = [];
  for (const [index, checked] of all.entries()) {
    if (!checked.ok) return { ...checked, index };
    proposals.push(checked.proposal);
  }
  return { ok: true, proposals };
}

/** The second half of `submit`, for a caller that commits something of its own with the batch. */
export async function submitChecked(
  command: Command,
  proposals: Proposal[],
  submission: Submission = {},
): Promise<Action[]> {
  const { scope } = command;
  const { batch = randomUUID(), wakes = null, areIndependent = false } = submission;
  if (scope.closedAt) throw new Error("A closed scope takes no calls.");
  if (proposals.length === 0) return [];
  const grants = await UsableGrants.read(command, proposals);
  const precedents = await Precedents.read(command, proposals.map(frozen));
  const drafts: Action[] = [];
  for (const proposal of proposals) {
    const last = drafts.at(-1);
    const stage = last && !areIndependent ? last.stage + Number(last.tool !== proposal.spec.name) : 0;
    const origin = { batch, stage, wakes, grants, number: scope.actionCount + drafts.length + 1 };
    const action = draft(command, proposal, precedents.of(frozen(proposal)), origin);
    if (proposal.picture) await attach(command, action.id, "picture", [proposal.picture]);
    precedents.add(action);
    drafts.push(action);
  }
  // A scope with a thread is a run's, and is closed when that ends. Nobody closes the others.
  const idle = scope.thread ? {} : { idleFrom: command.now, prunedAt: null };
  changeScope({ ...command, changed: () => {} }, { actionCount: scope.actionCount + drafts.length, ...idle });
  enter(command, drafts);
  await grants.save();
  return drafts;
}

/**
 * Validates, looks up, judges and freezes a batch of calls, in a scope that is opened if need be. If one call is unfit,
 * none is submitted, and `index` says which.
 */
export async function submit(
  services: Services,
  scope: NewScope,
  calls: AskedCall[],
  submission: Submission & { signal?: AbortSignal } = {},
): Promise<{ ok: true; actions: Action[] } | (Unfit & { index: number })> {
  const checked = await checkAll(services, scope, calls, submission.signal ?? new AbortController().signal);
  if (!checked.ok) return checked;
  const { proposals } = checked;
  return services.database.transact("submit", async (tx) => {
    openScope(tx, scope);
    return {
      ok: true,
      actions: await submitChecked(await lockScope(services, tx, { scope: scope.id }), proposals, submission),
    };
  });
}
