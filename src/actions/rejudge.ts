// An action is judged again when someone votes, when the policy changes, and just before it starts. That can only ask
// for more: whatever changes, an action that waits is never made easier to approve.
import { isDeepStrictEqual } from "node:util";
import { and, eq, inArray } from "drizzle-orm";
import { only } from "../db/database.js";
import { actions, attachments, grants, scopes } from "../db/schema.js";
import { computeMembers, membersKey } from "../policy/computed-groups.js";
import type { GatheredFacts } from "../policy/facts.js";
import { mergeNeeds } from "../policy/need.js";
import { REQUESTER, type Call, type Requirement } from "../policy/policy.js";
import { Lease } from "../queue/lease.js";
import type { ToolSpec } from "../tools/tool.js";
import { argsOf, needsPeople, OPEN, type Action } from "./action.js";
import { whyClientMayNot } from "./clients.js";
import { withScope, type Command } from "./command.js";
import { draft, enter, type Proposal } from "./draft.js";
import { dependsOnFacts, factFinder, showsTheSame } from "./facts.js";
import { endGrants } from "./grant-store.js";
import { noLongerGranted } from "./grant-use.js";
import { move } from "./move.js";
import { currentPolicy } from "./policies.js";
import { Precedents, type Past } from "./precedents.js";
import { asCall, asksLess, asksMore, judgeCall } from "./requirement.js";
import type { Services } from "./services.js";
import { actionsIn, changeAction, scopesWith } from "./store.js";
import { readTotals, totalsWith } from "./totals.js";

/** Facts that were looked up just now, by action. */
export type FreshFacts = Map<string, GatheredFacts>;

const KEPT = "It was asked for under stricter terms, and keeps them.";

/** Who a computed group names, and what a grant would cover, are shown on the card, and so must still hold. */
function changeOfSigners({ policy }: Command, action: Action, judged: Requirement, call: Call): string | null {
  const { need, escalate, members, grant } = action.requirement;
  const asked = { need: mergeNeeds(need, action.judged.need), escalate };
  if (membersKey(computeMembers(policy, call, asked)) !== membersKey(members))
    return "Who must sign this call has changed.";
  const reliesOnOffer = grant && (action.underGrant || (action.status === "pending" && !action.bundle));
  return reliesOnOffer && !isDeepStrictEqual(judged.grant, grant) ? "The rules no longer offer the same grant." : null;
}

/** What has changed since the action was judged, as a sentence for its successor's card. */
function changeTo(command: Command, action: Action, spec: ToolSpec, facts: GatheredFacts | undefined): string | null {
  if (spec.definition !== action.definition) return "The tool's definition changed while this waited.";
  if (facts && needsPeople(action) && !showsTheSame(facts, action.facts))
    return "The facts changed after this was shown.";
  const evidence = { totals: action.totals, same: action.judged.same, facts: facts?.values };
  const judged = judgeCall(command, spec, argsOf(action), evidence);
  if (!asksMore(judged, action.judged))
    return changeOfSigners(command, action, judged, asCall(command, spec, argsOf(action), evidence));
  const isTheWorld = facts && !isDeepStrictEqual(facts.read, action.facts?.read ?? {});
  return isTheWorld
    ? "What the rules read about this call has changed."
    : "The policy for this call changed while it waited.";
}

/** Totals are frozen with an action. One that was judged before any rule read them gets them now. */
async function countMissingTotals(command: Command, open: Action[]): Promise<void> {
  const uncounted = open.filter(({ totals }) => totals === null);
  const tools = [...new Set(uncounted.map(({ tool }) => tool))];
  const soFar = await readTotals(
    command,
    tools,
    uncounted.map(({ id }) => id),
  );
  for (const action of uncounted) {
    const before = soFar.get(action.tool);
    if (!before) continue;
    const totals = totalsWith(before, action);
    soFar.set(action.tool, totals);
    changeAction(command, action, { totals });
  }
}

function successorOf(command: Command, old: Action, proposal: Proposal, past: Past, change: string): Action {
  const { batch, stage, number, wakes, editedBy, totals, repeat, judged } = old;
  // A grant stood in for the seats that the rules gave.
  const requirement = old.underGrant ? { ...old.requirement, need: judged.need } : old.requirement;
  // A seat that the rules did not give, such as the one after an edit, is kept.
  const keepsRequester = requirement.need[REQUESTER] && (editedBy !== null || !judged.need[REQUESTER]);
  const origin = {
    batch,
    stage,
    number,
    wakes,
    editedBy,
    replaces: old,
    [keepsRequester ? "forRequester" : "forSomeone"]: [change],
  };
  // What was asked after it does not count against it.
  const asBefore = { ...past, totals, same: judged.same ?? 0, isRepeat: repeat };
  const next = draft(command, proposal, asBefore, origin);
  if (!asksLess(next.requirement, requirement)) return next;
  return draft(command, proposal, asBefore, { ...origin, floors: [{ requirement, note: KEPT }] });
}

/**
 * Replaces those of these actions that have gone stale. Their successors have no votes, and always need a person.
 * An action that depends on facts is judged only if `fresh` has them, as it always does before a claim.
 */
export async function supersedeStale(
  command: Command,
  candidates: Action[],
  fresh: FreshFacts = new Map(),
): Promise<void> {
  const open = candidates.filter(
    (action) => OPEN.includes(action.status) && (fresh.has(action.id) || !dependsOnFacts(command.policy, action)),
  );
  await countMissingTotals(command, open);
  const ungranted = await noLongerGranted(command, open);
  const stale = open.flatMap((old) => {
    const [spec, facts] = [command.tools.find(old.tool)?.spec, fresh.get(old.id)];
    const change = spec && (ungranted.get(old.id) ?? changeTo(command, old, spec, facts));
    return change
      ? [{ old, change, proposal: { spec, args: argsOf(old), why: old.why, caution: old.caution, facts } }]
      : [];
  });
  if (stale.length === 0) return;

  const olds = stale.map(({ old }) => old);
  // A grant was given on the same card as its call, so it is as stale as that is.
  const givers = olds.filter(({ votes }) => votes.some(({ isForGrant }) => isForGrant)).map(({ id }) => id);
  if (givers.length > 0) {
    // Whoever spends a grant takes this lock before the grant's row, so we must too.
    await command.tx.lock(`totals ${command.scope.requester}`);
    await endGrants(command.tx, inArray(grants.id, givers), "call_changed");
  }
  const precedents = await Precedents.read(
    command,
    olds,
    olds.map(({ id }) => id),
  );
  const successors = stale.map(({ old, change, proposal }) => {
    const next = successorOf(command, old, proposal, precedents.of(old), change);
    move(command, old, "superseded", { reason: change, data: { by: next.id } });
    const isItsOwn = and(eq(attachments.scopeId, old.scopeId), eq(attachments.owner, old.id));
    command.tx.write(command.tx.db.update(attachments).set({ owner: next.id }).where(isItsOwn));
    return next;
  });
  enter(command, successors);
}

/** The facts of a scope's open actions under the current policy. Those that cannot be had are left to the recheck. */
async function lookUpAgain(services: Services, scopeId: string, signal: AbortSignal): Promise<FreshFacts> {
  const { db } = services.database;
  const policy = await currentPolicy(db);
  const open = (await actionsIn(db, scopeId, OPEN)).filter((action) => dependsOnFacts(policy, action));
  const fresh: FreshFacts = new Map();
  if (open.length === 0) return fresh;
  const lookUpFacts = await factFinder(
    services,
    only(await db.select().from(scopes).where(eq(scopes.id, scopeId))),
    signal,
  );
  await Promise.all(
    open.map(async (action) => {
      const spec = services.tools.find(action.tool)?.spec;
      const found = spec && (await lookUpFacts(spec, argsOf(action)));
      if (found?.ok) fresh.set(action.id, found);
    }),
  );
  return fresh;
}

/** Judges all that waits in one scope, on fresh facts. */
export async function rejudgeScope(services: Services, scope: string, signal: AbortSignal): Promise<void> {
  const fresh = await lookUpAgain(services, scope, signal);
  await withScope(services, "rejudge", { scope }, async (command) => {
    const open = await actionsIn(command.tx.db, scope, OPEN);
    for (const action of open) {
      const reason = whyClientMayNot(command, action.tool);
      if (reason) move(command, action, "withdrawn", { reason });
    }
    await supersedeStale(command, open, fresh);
    // Who may sign can change while the seats do not.
    command.changed();
  });
}

/** After a change of policy, or of what its rules can match. */
export async function rejudgeAll(services: Services, lease: Lease): Promise<void> {
  for await (const scope of scopesWith(services.database.db, inArray(actions.status, OPEN))) {
    lease.signal.throwIfAborted();
    await rejudgeScope(services, scope, lease.signal);
  }
}
