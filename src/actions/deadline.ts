import { only } from "../db/database.js";
import { readPerson } from "../people/people.js";
import { ADMINS } from "../policy/policy.js";
import { isEligible, type Signer } from "../policy/seats.js";
import type { Again } from "../queue/workers.js";
import { audienceOf, escalationOf, isPastExpiry, nextDeadline, quorumOf, type Action } from "./action.js";
import { refuse, withScope, type Command, type Refused } from "./command.js";
import { whyClosed, type Refusal } from "./decide-vote.js";
import { move } from "./move.js";
import type { Services } from "./services.js";
import { readRoster, signerOf } from "./signers.js";
import { actionsOnCard, actionsWithIds, changeAction } from "./store.js";
import { bundleOf, toBeAsked, waitingOf, type Together } from "./view.js";

/** Reminders that fall due this close together reach a person as one message. */
const GATHER_MS = 1000;

function escalate(command: Command, action: Action, by: string | null = null, reason: string | null = null): void {
  const to = escalationOf(action)?.to;
  if (!to) return;
  changeAction(command, action, {
    escalatedTo: to,
    escalatedBy: by,
    escalationReason: reason,
    audience: audienceOf({ ...quorumOf(action), escalatedTo: to }),
  });
  command.record({
    kind: "action.escalated",
    actionId: action.id,
    actor: by,
    data: { tool: action.tool, to, reason: reason ?? undefined },
  });
}

async function remind(command: Command, due: Together): Promise<void> {
  const { tx, policy, now } = command;
  const roster = await readRoster(tx.db, policy, due);
  for (const person of toBeAsked(bundleOf(due, roster), roster))
    tx.schedule({ kind: "remind", subject: person }, GATHER_MS);
  for (const action of due) {
    const remindAt = new Date(now.getTime() + (action.requirement.remindMs ?? 0));
    changeAction({ ...command, changed: () => {} }, action, { remindAt });
  }
}

/** The timer of the actions on one card: expiry, escalation and reminders. */
export function meetDeadline(services: Services, id: string): Promise<Again> {
  return withScope(services, "deadline", { action: id }, async (command): Promise<Again> => {
    const { tx, now } = command;
    const onCard = await actionsOnCard(tx.db, only(await actionsWithIds(tx.db, [id])));
    for (const action of waitingOf(onCard)) {
      if (isPastExpiry(action, now))
        move(command, action, "expired", { reason: "Nobody completed its approval in time." });
      else if (now.getTime() >= (escalationOf(action)?.at ?? Infinity)) escalate(command, action);
    }
    const [first, ...rest] = waitingOf(onCard).filter(({ remindAt }) => remindAt !== null && now >= remindAt);
    if (first) await remind(command, [first, ...rest]);
    const next = Math.min(...waitingOf(onCard).map((action) => nextDeadline(action) ?? Infinity));
    return next === Infinity ? undefined : next - now.getTime();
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
  seen: Action,
  by: string,
  reason: string,
): Promise<{ ok: true } | Refused<EscalateRefusal>> {
  const { id } = seen;
  return withScope(services, "escalate", { action: id }, async (command) => {
    const signer = signerOf(command.policy, await readPerson(command.tx.db, by));
    const together = await actionsOnCard(command.tx.db, seen);
    const refusals = together.map((action) => whyNotEscalate(action, signer, command.now));
    if (refusals[0] && !refusals.includes(null)) return refuse(command, by, "escalate", refusals[0], id);
    for (const action of together.filter((_, index) => !refusals[index])) escalate(command, action, by, reason);
    return { ok: true };
  });
}
