// An external action is run by its client. We hand it over once, through the same claim that starts our own calls, and
// then wait for the client's word.
import { isDeepStrictEqual } from "node:util";
import { only } from "../db/database.js";
import type { Again } from "../queue/workers.js";
import { type Action, clientDeadline, type Scope } from "./action.js";
import { claim, type Claim, type Recheck, type Reserve } from "./claim.js";
import { type Command, withScope } from "./command.js";
import { freeLookups, locksOf } from "./fact-locks.js";
import { recheck } from "./facts.js";
import { move } from "./move.js";
import { giveUpCall } from "./outcome.js";
import { supersedeStale } from "./rejudge.js";
import type { Services } from "./services.js";
import { actionsWithIds, changeAction } from "./store.js";

export type Handover =
  | { kind: "handed_over"; action: Action }
  /** It is still approved, but cannot start now. */
  | { kind: "not_yet"; againMs?: number }
  | { kind: "not_approved" };

type Step = Handover | { kind: "again" } | (Extract<Claim, { kind: "needs_recheck" }> & { scope: Scope });

/** The call runs on the client's machine, so it takes none of our slots. */
const NO_SLOT: Reserve = () => () => {};

/** Ends an action whose client is too late. Otherwise it gives the milliseconds that the client has left, if any. */
function endIfOverdue(command: Command, action: Action): Again {
  const deadline = clientDeadline(action);
  if (deadline === null) return undefined;
  if (deadline > command.now.getTime()) return deadline - command.now.getTime();
  if (action.status === "approved")
    move(command, action, "expired", {
      reason: `It was not claimed within an hour of its approval.${command.paused ? " All calls were paused." : ""}`,
    });
  else if (action.cause === "unreported") move(command, action, "released");
  else giveUpCall(command, action, `${command.scope.client} claimed the call, but reported no result in time.`);
  return undefined;
}

/** The timer of an external action. */
export function meetClientDeadline(services: Services, id: string): Promise<Again> {
  return withScope(services, "client-deadline", { action: id }, async (command) =>
    endIfOverdue(command, only(await actionsWithIds(command.tx.db, [id]))),
  );
}

/** With no result to come, only its locks keep a call open: another write must not look while it may be running. */
function expectNoResult(command: Command, action: Action): void {
  if (locksOf(action).length === 0) move(command, action, "released");
  else changeAction(command, action, { cause: "unreported" });
}

async function tryHandover(command: Command, id: string, willReport: boolean, rechecked?: Recheck): Promise<Step> {
  const action = only(await actionsWithIds(command.tx.db, [id]));
  if (!action.external) return { kind: "not_approved" };
  // The timer may be late, and the hour must hold all the same.
  endIfOverdue(command, action);
  const isApproved = (): boolean => action.status === "approved";
  const fresh = new Map(rechecked?.found.ok ? [[id, rechecked.found]] : []);
  if (isApproved()) await supersedeStale(command, [action], fresh);
  if (!isApproved()) return { kind: "not_approved" };

  const locks = locksOf(action);
  const next = await claim(command, action, NO_SLOT, rechecked);
  if (next.kind === "ended") return { kind: "not_approved" };
  if (next.kind === "needs_recheck") return { ...next, scope: command.scope };
  if (next.kind === "started") {
    if (!willReport) expectNoResult(command, action);
    return { kind: "handed_over", action };
  }
  if (!isDeepStrictEqual(locks, locksOf(action))) return { kind: "again" };
  // A wait of nothing means that a later claim of this action has taken the locks over, and that one needs them.
  if (rechecked && next.againMs !== 0) freeLookups(command, action);
  return { kind: "not_yet", againMs: next.againMs };
}

/** One lookup can lead to another that was not locked, and then all are made again. */
const MOST_RECHECKS = 3;

/** Spends an external action's approval, if it still stands. Of all the claims of one action, only one succeeds. */
export async function handOver(
  services: Services,
  id: string,
  willReport: boolean,
  signal: AbortSignal,
): Promise<Handover> {
  const step = (rechecked?: Recheck): Promise<Step> =>
    withScope(services, "hand-over", { action: id }, (command) => tryHandover(command, id, willReport, rechecked));
  for (let rechecks = 0; rechecks < MOST_RECHECKS; rechecks++) {
    let next = await step();
    if (next.kind === "needs_recheck") {
      const found = await recheck(services, next.scope, next, signal);
      // A client that has hung up would never hear that it may run the call, and its approval would be lost.
      if (signal.aborted) break;
      next = await step({ token: next.token, found });
    }
    if (next.kind !== "again" && next.kind !== "needs_recheck") return next;
  }
  return { kind: "not_yet" };
}
