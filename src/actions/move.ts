import { cut } from "../base/text.js";
import type { ActionCause, ActionStatus } from "../db/schema.js";
import { batchWork, clientDeadline, type Action } from "./action.js";
import { announce } from "./clients.js";
import type { Command } from "./command.js";
import { changeAction } from "./store.js";

type Next = Exclude<ActionStatus, "pending" | "forbidden">;

// The only way out of `succeeded` or `failed` is a late result that overrides a person's word. The only way back to
// `approved` is a call that provably never left.
const MAY_FOLLOW: Partial<Record<ActionStatus, Next[]>> = {
  pending: ["approved", "rejected", "expired", "withdrawn", "superseded"],
  approved: ["running", "expired", "withdrawn", "superseded"],
  running: ["succeeded", "failed", "unknown", "released", "approved"],
  unknown: ["succeeded", "failed"],
  succeeded: ["succeeded", "failed"],
  failed: ["succeeded", "failed"],
};

export interface Move {
  /** The person who ended it. */
  by?: string;
  cause?: ActionCause;
  reason?: string | null;
  changes?: Pick<
    Parameters<typeof changeAction>[2],
    "result" | "audience" | "sends" | "callDeadline" | "delayedSince" | "retryAt" | "facts"
  >;
  /** More for the event. */
  data?: object;
}

/** Every change of an action's status: checked, recorded, and told to the work that moves its batch. */
export function move(command: Command, action: Action, status: Next, details: Move = {}): void {
  if (!MAY_FOLLOW[action.status]?.includes(status))
    throw new Error(`An action cannot go from ${action.status} to ${status}.`);
  const reason = details.reason ? cut(details.reason, 3200) : null;
  const kind = action.status === "running" && status === "approved" ? "delayed" : status;
  const decidedAt = action.decidedAt ?? command.now;
  changeAction(command, action, {
    status,
    cause: details.cause ?? null,
    reason,
    decidedAt,
    retryAt: null,
    endedBy: details.by ?? null,
    ...details.changes,
  });
  const data = { tool: action.tool, ...(reason && { reason }), ...details.data };
  command.record({ kind: `action.${kind}`, actionId: action.id, actor: details.by, data });
  scheduleNext(command, action);
  // Nobody waits to hear that a call has started.
  if (status !== "running") announce(command, action.number);
}

/** Makes due whatever takes an action on from its new status: its batch's work, or the timer on its client. */
export function scheduleNext({ tx, now }: Command, action: Action): void {
  if (!action.external || action.wakes) tx.schedule(batchWork(action));
  const deadline = action.external ? clientDeadline(action) : null;
  if (deadline !== null) tx.schedule({ kind: "handover", subject: action.id }, deadline - now.getTime());
}
