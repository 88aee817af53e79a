import { readPerson } from "../people/people.js";
import { ADMINS } from "../policy/policy.js";
import { isEligible, type Signer } from "../policy/seats.js";
import type { Again } from "../queue/workers.js";
import { type Action, approversOf, escalationOf, isPastExpiry, nextDeadline, quorumOf } from "./action.js";
import { NO_RESULT, untilOverdue } from "./claim.js";
import { type Command, withScope } from "./command.js";
import { type Refusal, whyClosed } from "./decide-vote.js";
import { move } from "./move.js";
import { giveUpCall } from "./outcome.js";
import type { Services } from "./services.js";
import { activeMembers, signerOf, signersAmong } from "./signers.js";
import { actionsOf, changeAction, readAction } from "./store.js";
import { refuse, type Refused } from "./vote.js";

/** Reminders that fall due this close together reach a person as one message. */
const GATHER_MS = 1000;

async function escalate(command: Command, action: Action, by?: string, reason?: string): Promise<void> {
  const to = escalationOf(action)?.to;
  if (!to) return;
  await changeAction(command, action, { escalatedTo: to, audience: [...action.audience, to] });
  command.record({ kind: "action.escalated", actionId: action.id, actor: by, data: { tool: action.tool, to, reason } });
}

async function remind(command: Command, action: Action, everyMs: number): Promise<void> {
  const members = await activeMembers(command.tx.db, command.policy, action.audience);
  for (const signer of signersAmong(command.policy, [...members, command.requester])) {
    const isAwaited = isEligible(quorumOf(action), signer) && !approversOf(action).includes(signer.id);
    if (isAwaited) command.tx.schedule({ kind: "remind", subject: signer.id }, GATHER_MS);
  }
  await changeAction({ ...command, changed: () => {} }, action, {
    remindAt: new Date(command.now.getTime() + everyMs),
  });
}

/** An action's timer: expiry, escalation and reminders while it waits, and the end of a call that nobody holds. */
export function meetDeadline(services: Services, id: string): Promise<Again> {
  return withScope(services, "deadline", { action: id }, async (command): Promise<Again> => {
    const { now } = command;
    const action = await readAction(command.tx.db, id);
    if (action?.status === "running" && command.scope.closedAt) {
      const wait = untilOverdue(action, now);
      return wait > 0 ? wait : giveUpCall(command, action, NO_RESULT, false);
    }
    if (action?.status !== "pending") return;
    if (isPastExpiry(action, now))
      return move(command, action, "expired", { reason: "Nobody completed its approval in time." });

    const escalation = escalationOf(action);
    if (escalation && now.getTime() >= escalation.at) await escalate(command, action);
    const { remindMs } = action.requirement;
    if (remindMs !== null && action.remindAt && now >= action.remindAt) await remind(command, action, remindMs);
    const next = nextDeadline(action);
    return next === null ? undefined : next - now.getTime();
  });
}

export type EscalateRefusal = Refusal | "may_not_escalate" | "escalated";

export function whyNotEscalate(action: Action, signer: Signer | null, now: Date): EscalateRefusal | null {
  if (!signer) return "not_allowed";
  const isEntitled = signer.groups.includes(ADMINS) || isEligible(quorumOf(action), signer);
  if (signer.id === action.requester || !isEntitled) return "may_not_escalate";
  return whyClosed(action, now) ?? (escalationOf(action) ? null : "escalated");
}

/** Escalates an action, and any that share its card, ahead of time. */
export function escalateNow(
  services: Services,
  { id, bundle }: Action,
  by: string,
  reason: string,
): Promise<{ ok: true } | Refused<EscalateRefusal>> {
  return withScope(services, "escalate", { action: id }, async (command) => {
    const signer = signerOf(command.policy, await readPerson(command.tx.db, by));
    const inScope = await actionsOf(command.tx.db, command.scope.id);
    const together = inScope.filter((action) => action.id === id || (bundle && action.bundle === bundle));
    const refusals = together.map((action) => whyNotEscalate(action, signer, command.now));
    if (refusals[0] && !refusals.includes(null)) return refuse(command, by, "escalate", refusals[0], id);
    for (const action of together.filter((_, index) => !refusals[index])) await escalate(command, action, by, reason);
    return { ok: true };
  });
}
