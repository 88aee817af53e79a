import { seatCount } from "../policy/need.js";
import type { Tool } from "../tools/tool.js";
import { type Action, approversOf, digestOf, hasEnded, OPEN } from "./action.js";
import type { Command } from "./command.js";
import { move } from "./move.js";
import { giveUpCall } from "./outcome.js";
import { signerOf } from "./signers.js";
import { changeAction } from "./store.js";

/** Time for the worker that made a call to record its end before another gives it up. */
export const GRACE_MS = 2000;
export const SKIPPED = "Skipped: an earlier call of the same turn did not succeed.";
export const NO_RESULT = "The call started, but no result came back in time.";

const MOST_SENDS = 3;
const BUSY_MS = 250;
/** How long an approved call waits for a source that is down before it is withdrawn. */
const WAIT_FOR_SOURCE_MS = 120_000;

export interface Claim {
  action: Action;
  tool: Tool;
  /** Gives its source's slot back. */
  release: () => void;
}

/** A call to start, a time to look again, or nothing to do. */
export type Next = Claim | number | null;

/**
 * The actions of a batch that may start, and those that never will. Consecutive calls to one tool are independent;
 * a call to another tool waits for all before it.
 */
export function turnOrder(batch: Action[]): { ready: Action[]; skipped: Action[] } {
  for (let start = 0, end = 0; start < batch.length; start = end) {
    while (end < batch.length && batch[end]?.tool === batch[start]?.tool) end++;
    const group = batch.slice(start, end);
    if (group.every(({ status }) => status === "succeeded")) continue;
    const isDoomed = group.some((action) => hasEnded(action) && action.status !== "succeeded");
    return {
      ready: group.filter(({ status }) => status === "approved"),
      skipped: isDoomed ? batch.slice(end).filter(({ status }) => OPEN.includes(status)) : [],
    };
  }
  return { ready: [], skipped: [] };
}

/** Why an approved action must not start after all. */
function whyNot(command: Command, action: Action): string | null {
  if (!signerOf(command.policy, command.requester)) return "The requester may no longer use Countersign.";
  const seats = seatCount(action.requirement.need);
  const isAsSigned = digestOf(action) === action.digest && approversOf(action).length >= seats;
  return isAsSigned ? null : "The stored call is not the one that was signed.";
}

function deadlineFor({ now }: Command, { spec }: Tool): Date {
  return new Date(now.getTime() + spec.timeoutMs);
}

// The claim commits before the tool is called. If the worker dies after it, nobody can tell whether the call
// landed, and a person has to check. Sending it again would spare them that, but could spend one approval twice.
export async function claim(
  command: Command,
  action: Action,
  reserve: (tool: Tool) => Claim["release"] | null,
): Promise<Next> {
  if (command.paused || command.scope.holds.length > 0) return null;
  const tool = command.tools.find(action.tool);
  const hasWaited = command.now.getTime() - action.changedAt.getTime() > WAIT_FOR_SOURCE_MS;
  if (!tool && !hasWaited && command.tools.problems().length > 0) return 2000;
  const reason = tool ? whyNot(command, action) : `${action.tool} is no longer available.`;
  if (reason || !tool) {
    await move(command, action, "withdrawn", { reason });
    return null;
  }
  const release = reserve(tool);
  if (!release) return BUSY_MS;
  await move(command, action, "running", {
    changes: { sends: 1, callDeadline: deadlineFor(command, tool) },
    isAwake: true,
  });
  return { action, tool, release };
}

/** For a call that left and brought no result: sends it again if that is safe, or else gives it up. */
export async function resolveDoubt(
  command: Command,
  action: Action,
  reason: string,
  reserve: (tool: Tool) => Claim["release"] | null,
): Promise<Next> {
  const tool = command.tools.find(action.tool);
  const isSafe = tool?.spec.idempotent && tool.spec.definition === action.definition && !action.readOnly;
  if (!tool || !isSafe || action.sends >= MOST_SENDS || command.scope.closedAt || command.paused) {
    await giveUpCall(command, action, reason, true);
    return null;
  }
  if (command.scope.holds.length > 0) return GRACE_MS;
  const release = reserve(tool);
  if (!release) return BUSY_MS;
  await changeAction(command, action, { sends: action.sends + 1, callDeadline: deadlineFor(command, tool) });
  command.record({
    kind: "action.resent",
    actionId: action.id,
    data: { tool: action.tool, send: action.sends, reason },
  });
  return { action, tool, release };
}

/** Milliseconds until a running call that we do not hold counts as lost. */
export function untilOverdue(action: Action, now: Date): number {
  return (action.callDeadline?.getTime() ?? 0) + GRACE_MS - now.getTime();
}
