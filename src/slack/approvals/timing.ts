// What tells delivery how soon an approval card must be sent.
import type { Action } from "../../actions/action.js";
import type { Bundle } from "../../actions/view.js";
import type { Board } from "./board.js";
import { grantPhase } from "./grants.js";
import { scoreOf } from "./wording.js";

/** A quick tool has finished before Slack could show that it started. */
const SETTLES_MS = 700;
const PREVIEW_MS = 3000;

/** Until when a card for these actions is better left unsent. */
export function quietUntil(actions: Action[]): number {
  return Math.max(
    0,
    ...actions.map(({ status, decidedAt, createdAt, preview, requirement }) => {
      if (status === "approved" || status === "running") return (decidedAt?.getTime() ?? 0) + SETTLES_MS;
      return status === "pending" && requirement.preview && !preview ? createdAt.getTime() + PREVIEW_MS : 0;
    }),
  );
}

/** When this changes, someone is waiting to see it. */
export function phaseOf(board: Board, { actions, waiting }: Bundle): string {
  const [first] = waiting;
  if (!first)
    return actions.some(({ status }) => status === "approved" || status === "running")
      ? `running ${actions.some(({ cause, status }) => status === "approved" && cause)}${grantPhase(board, actions[0])}`
      : scoreOf(actions) + grantPhase(board, actions[0]);
  const asked = board.inquiries.map(({ answer }) => answer === null);
  return [
    waiting.length,
    actions.flatMap(({ votes }) => votes).length,
    first.escalatedTo,
    first.preview?.ok,
    first.slowEdit?.editor,
    ...asked,
  ].join();
}
