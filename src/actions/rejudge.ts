import { and, eq, gt, inArray } from "drizzle-orm";
import { actions, attachments } from "../db/schema.js";
import { totalsUsed } from "../policy/judge.js";
import { sameNeed } from "../policy/need.js";
import { REQUESTER, type Totals } from "../policy/policy.js";
import type { Lease } from "../queue/lease.js";
import { type Action, argsOf, OPEN } from "./action.js";
import { type Command, withScope } from "./command.js";
import { move } from "./move.js";
import { currentPolicy } from "./policies.js";
import { draft, enter } from "./propose.js";
import { judgeCall } from "./requirement.js";
import type { Services } from "./services.js";
import { tellAdmins } from "./signers.js";
import { actionsOf } from "./store.js";
import { countTotals } from "./totals.js";

function changeUnder(command: Command, action: Action, totals: Totals | null): string | null {
  const spec = command.tools.find(action.tool)?.spec;
  if (!spec) return null;
  if (spec.definition !== action.definition) return "The tool's definition changed while this waited.";
  const { tier, need } = judgeCall(command, spec, argsOf(action), totals);
  return tier === action.judged.tier && sameNeed(need, action.judged.need)
    ? null
    : "The policy for this call changed while it waited.";
}

/** What has changed since the action was judged, if anything has. */
async function changeSince(command: Command, inScope: Action[], action: Action): Promise<string | null> {
  const earlier = inScope.filter(({ number }) => number < action.number);
  return changeUnder(command, action, action.totals ?? (await countTotals(command, earlier, action)));
}

/** False when the action alone shows that `supersedeStale` would leave it be. */
export function mayBeStale(command: Command, action: Action): boolean {
  const { run, day } = totalsUsed(command.policy, action.tool);
  return (!action.totals && (run || day)) || changeUnder(command, action, action.totals) !== null;
}

/**
 * Judges the open actions again, and replaces those whose tier, seats or tool changed. The new ones have no votes
 * and always need a person. They are added to `inScope`.
 */
export async function supersedeStale(command: Command, inScope: Action[]): Promise<void> {
  const drafts: Action[] = [];
  for (const action of inScope.filter(({ status }) => OPEN.includes(status))) {
    const change = await changeSince(command, inScope, action);
    const spec = command.tools.find(action.tool)?.spec;
    if (!change || !spec) continue;
    await move(command, action, "superseded", { reason: change });
    const { batch, number, wakes, editedBy, totals, why, caution } = action;
    // A seat that the rules did not give, such as the one after an edit, is kept.
    const keepsRequester = action.requirement.need[REQUESTER] && (editedBy !== null || !action.judged.need[REQUESTER]);
    const origin = { batch, number, wakes, editedBy, totals, replaces: action.id };
    const reasons = keepsRequester ? { forRequester: [change] } : { forSomeone: [change] };
    const others = inScope.filter((other) => other.number < number || !OPEN.includes(other.status));
    const next = await draft(command, others, { spec, args: argsOf(action), why, caution }, { ...origin, ...reasons });
    await command.tx.db
      .update(attachments)
      .set({ owner: next.id })
      .where(and(eq(attachments.scopeId, command.scope.id), eq(attachments.owner, action.id)));
    inScope.push(next);
    drafts.push(next);
  }
  await enter(command, drafts);
}

/** Visits each scope that has actions in these states, a page at a time. */
export async function* scopesWith(services: Services, statuses: Action["status"][]): AsyncGenerator<string> {
  for (let after: string | undefined; ;) {
    const page = await services.database.db
      .selectDistinct({ id: actions.scopeId })
      .from(actions)
      .where(and(inArray(actions.status, statuses), after ? gt(actions.scopeId, after) : undefined))
      .orderBy(actions.scopeId)
      .limit(1000);
    yield* page.map(({ id }) => id);
    after = page.at(-1)?.id;
    if (!after) return;
  }
}

/** After a change of policy: tells the admins, and judges all that waits. */
export async function rejudgeAll(services: Services, change: string, lease: Lease): Promise<void> {
  await services.database.transact("tell-admins", async (tx) => {
    const text = `The policy changed (${change}). Waiting actions whose tier or seats differ now are being asked again.`;
    await tellAdmins(tx, await currentPolicy(tx.db), `policy ${change} ${new Date().toISOString().slice(0, 13)}`, text);
  });
  for await (const scope of scopesWith(services, OPEN)) {
    lease.signal.throwIfAborted();
    await withScope(services, "rejudge", { scope }, async (command) => {
      await supersedeStale(command, await actionsOf(command.tx.db, scope));
      // Who may sign can change while the seats do not.
      command.changed();
    });
  }
}
