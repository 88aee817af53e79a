import { cut } from "../base/text.js";
import { seatCount } from "../policy/need.js";
import type { Tool } from "../tools/tool.js";
import { missingAccount } from "./account.js";
import { approversOf, digestOf, type Action } from "./action.js";
import { whyClientMayNot } from "./clients.js";
import type { Command } from "./command.js";
import { keepLookups, lockLookups, locksOf } from "./fact-locks.js";
import { dependsOnFacts, keptOf, recordOf, type Found } from "./facts.js";
import { move } from "./move.js";
import { giveUpCall } from "./outcome.js";
import { retryAfterMs } from "./services.js";
import { signerOf } from "./signers.js";
import { changeAction } from "./store.js";

// The last checks on an approved action, and the commit that spends its approval.

/** Time for the worker that made a call to record its end before another gives it up. */
export const GRACE_MS = 2000;
const MOST_SENDS = 3;
const BUSY_MS = 250;

/** A call that is on record as running, and must now be made. */
export interface StartedCall {
  action: Action;
  tool: Tool;
  /** The requester's, for tools that are told who asks. */
  email: string | null;
  /** Gives its source's slot back. */
  release: () => void;
}

/** Facts that were looked up under the locks that `token` names. */
export interface Recheck {
  token: string;
  found: Found;
}

export type Claim =
  | ({ kind: "started" } & StartedCall)
  /** Its lookups are locked. They must be made, and the action claimed again with what they found. */
  | { kind: "needs_recheck"; action: Action; tool: Tool; token: string }
  /** Without `againMs`, whatever ends the wait wakes the batch. */
  | { kind: "waiting"; againMs?: number }
  | { kind: "ended" };

/** Takes one of a source's slots, if one is free. */
export type Reserve = (tool: Tool) => StartedCall["release"] | null;

/** Why an approved action must not start after all. */
function whyNot(command: Command, action: Action): string | null {
  if (!signerOf(command.policy, command.requester)) return "The requester may no longer use Countersign.";
  const lapse = whyClientMayNot(command, action.tool);
  if (lapse) return lapse;
  const seats = seatCount(action.requirement.need);
  const isAsSigned = digestOf(action) === action.digest && approversOf(action).length >= seats;
  return isAsSigned ? null : "The stored call is not the one that was signed.";
}

function withdraw(command: Command, action: Action, reason: string): Claim {
  move(command, action, "withdrawn", { reason });
  return { kind: "ended" };
}

/** An outage only delays: the action keeps its votes and is tried again, until our patience runs out. */
export function delayAction(
  command: Command,
  action: Action,
  cause: "unsent" | "lookup_failed",
  problem: string,
): Claim {
  const { now, patience, scope } = command;
  const delayedSince = action.delayedSince ?? now;
  const waitedMs = now.getTime() - delayedSince.getTime();
  const againMs = retryAfterMs(patience, waitedMs);
  const [changes, reason] = [{ sends: 0, delayedSince, retryAt: new Date(now.getTime() + againMs) }, cut(problem, 600)];
  if (action.status === "running") move(command, action, "approved", { cause, reason, changes });
  else {
    if (action.cause !== cause)
      command.record({ kind: "action.delayed", actionId: action.id, data: { tool: action.tool, reason } });
    changeAction(command, action, { cause, reason, ...changes });
  }
  const isHopeless =
    scope.closedAt !== null || waitedMs >= (cause === "unsent" ? patience.sourceMs : patience.lookupMs);
  return isHopeless ? withdraw(command, action, `It never started. ${reason}`) : { kind: "waiting", againMs };
}

/** Null if the requester has the account that the call runs under. Connecting one wakes the batch. */
async function awaitAccount(command: Command, action: Action): Promise<Claim | null> {
  const { now, patience, requester, scope } = command;
  const server = await missingAccount(command, action);
  const wasWaiting = action.cause === "no_account";
  if (!server) {
    if (wasWaiting) changeAction(command, action, { cause: null, reason: null, delayedSince: null });
    return null;
  }
  if (!wasWaiting) {
    const reason = `${requester.name} has not connected their ${server} account.`;
    command.record({ kind: "action.delayed", actionId: action.id, data: { tool: action.tool, reason } });
    changeAction(command, action, { cause: "no_account", reason, delayedSince: now, retryAt: null });
    // A big batch is read a part at a time, so the rest must be looked at before anything waits for a day.
    return { kind: "waiting", againMs: 0 };
  }
  const againMs = (action.delayedSince ?? now).getTime() + patience.accountMs - now.getTime();
  if (againMs > 0 && !scope.closedAt) return { kind: "waiting", againMs };
  return withdraw(command, action, `It never started. ${action.reason}`);
}

function deadlineFor({ now }: Command, { spec }: Tool): Date {
  return new Date(now.getTime() + spec.timeoutMs);
}

/** When a call that starts now has certainly been recorded or given up. */
function lockedUntil(command: Command, tool: Tool): Date {
  return new Date(deadlineFor(command, tool).getTime() + GRACE_MS);
}

/** Null if the recheck lets the call start. The caller has judged the action on what it found. */
async function afterRecheck(
  command: Command,
  action: Action,
  tool: Tool,
  { found, token }: Recheck,
): Promise<Claim | null> {
  if (!found.ok) return delayAction(command, action, "lookup_failed", found.problem);
  // The wait for a tool that cannot be reached has its own limit, and starts afresh.
  if (action.cause === "lookup_failed")
    changeAction(command, action, { cause: null, reason: null, delayedSince: null });
  const wasLocked = action.readOnly || found.locks.every((key) => locksOf(action).includes(key));
  if (wasLocked)
    return (await keepLookups(command, action, lockedUntil(command, tool), token))
      ? null
      : { kind: "waiting", againMs: 0 };
  // One lookup led to another that we had not locked, so they are all made again.
  changeAction(command, action, { facts: keptOf(found) });
  return { kind: "waiting", againMs: 0 };
}

// The claim commits before the tool is called. If the worker dies after it, nobody can tell whether the call
// landed, and a person has to check. Sending it again would spare them that, but could spend one approval twice.
export async function claim(command: Command, action: Action, reserve: Reserve, recheck?: Recheck): Promise<Claim> {
  const { paused, scope, tools, now } = command;
  const forAccount = await awaitAccount(command, action);
  if (forAccount) return forAccount;
  if (paused || scope.holds.length > 0) return { kind: "waiting" };
  if (action.retryAt && action.retryAt > now)
    return { kind: "waiting", againMs: action.retryAt.getTime() - now.getTime() };
  const tool = tools.find(action.tool);
  if (!tool && tools.problems().length > 0)
    return delayAction(command, action, "unsent", `${action.tool} cannot be reached.`);
  if (!tool) return withdraw(command, action, `${action.tool} is no longer available.`);
  const reason = whyNot(command, action);
  if (reason) return withdraw(command, action, reason);

  if (!recheck && dependsOnFacts(command.policy, action)) {
    const token = await lockLookups(command, action);
    return token ? { kind: "needs_recheck", action, tool, token } : { kind: "waiting", againMs: BUSY_MS };
  }
  const obstacle = recheck && (await afterRecheck(command, action, tool, recheck));
  if (obstacle) return obstacle;
  const release = reserve(tool);
  if (!release) return { kind: "waiting", againMs: BUSY_MS };
  const facts = recheck?.found.ok ? keptOf(recheck.found) : null;
  move(command, action, "running", {
    changes: { sends: 1, callDeadline: deadlineFor(command, tool), ...(facts && { facts }) },
    data: { facts: recordOf(facts) },
  });
  return { kind: "started", action, tool, release, email: command.requester.email };
}

/** For a call that left and brought no result: sends it again if that is safe, or else gives it up. */
export async function resolveDoubt(command: Command, action: Action, reason: string, reserve: Reserve): Promise<Claim> {
  const tool = command.tools.find(action.tool);
  const isSafe = tool?.spec.idempotent && tool.spec.definition === action.definition && !action.readOnly;
  const mayResend = tool && isSafe && action.sends < MOST_SENDS && !command.scope.closedAt && !command.paused;
  // Its facts cannot be checked again, as the first send may have changed them. They stand while no other write came between.
  if (!mayResend || !(await keepLookups(command, action, lockedUntil(command, tool)))) {
    giveUpCall(command, action, reason);
    return { kind: "ended" };
  }
  if (command.scope.holds.length > 0) return { kind: "waiting", againMs: GRACE_MS };
  const release = reserve(tool);
  if (!release) return { kind: "waiting", againMs: BUSY_MS };
  changeAction(command, action, { sends: action.sends + 1, callDeadline: deadlineFor(command, tool), retryAt: null });
  command.record({
    kind: "action.resent",
    actionId: action.id,
    data: { tool: action.tool, send: action.sends, reason },
  });
  return { kind: "started", action, tool, release, email: command.requester.email };
}

/** Milliseconds until a running call that this worker did not make counts as lost. */
export function untilOverdue(command: Command, action: Action): number {
  const now = command.now.getTime();
  const wait = (action.retryAt?.getTime() ?? (action.callDeadline?.getTime() ?? 0) + GRACE_MS) - now;
  if (wait > -GRACE_MS || action.retryAt) return wait;
  // Nobody looked when it fell due, so Postgres may have been away, and its worker may still have the result in hand.
  changeAction({ ...command, changed: () => {} }, action, { retryAt: new Date(now + GRACE_MS) });
  return GRACE_MS;
}
