import canonicalize from "canonicalize";
import { sha256 } from "../base/text.js";
import type { actions, ActionStatus, scopes } from "../db/schema.js";
import { groupSeats } from "../policy/need.js";
import { type Need, REQUESTER, type Requirement, type Tier, type Totals } from "../policy/policy.js";
import { fillsASeat, type Quorum, type Signer } from "../policy/seats.js";
import type { JsonObject } from "../tools/tool.js";

export type Scope = typeof scopes.$inferSelect;

export interface Vote {
  voter: string;
  choice: "approve" | "reject";
  digest: string;
  /** Milliseconds since the epoch. */
  at: number;
}

/** All but its result, which may be a megabyte. */
export interface Action extends Omit<typeof actions.$inferSelect, "judged" | "requirement" | "totals" | "result"> {
  judged: { tier: Tier; need: Need };
  requirement: Requirement;
  totals: Totals | null;
  votes: Vote[];
}

/** Not yet started, and may still be. */
export const OPEN: ActionStatus[] = ["pending", "approved"];
/** Has taken effect, or yet may. */
export const LIVE: ActionStatus[] = ["pending", "approved", "running", "succeeded", "unknown"];

export function hasEnded({ status }: Pick<Action, "status">): boolean {
  return status === "succeeded" || !LIVE.includes(status);
}

/** Whether people were, or are being, asked to sign it. */
export function needsPeople({ requirement }: Pick<Action, "requirement">): boolean {
  return Object.keys(requirement.need).length > 0;
}

export function freeze(args: JsonObject): string {
  return canonicalize(args) ?? "{}";
}

export function argsOf({ args }: Pick<Action, "args">): JsonObject {
  return JSON.parse(args) as JsonObject;
}

export function digestOf({ tool, args }: Pick<Action, "tool" | "args">): string {
  return sha256(`${tool}\n${args}`);
}

export function quorumOf(action: Action): Quorum {
  return { need: action.requirement.need, requester: action.requester, escalatedTo: action.escalatedTo };
}

/** Who approved exactly this call. */
export function approversOf({ votes, digest }: Action): string[] {
  return votes.filter((vote) => vote.choice === "approve" && vote.digest === digest).map(({ voter }) => voter);
}

export function expiresAt({ createdAt, requirement }: Action): number | null {
  return requirement.expiresMs === null ? null : createdAt.getTime() + requirement.expiresMs;
}

export function isPastExpiry(action: Action, now: Date): boolean {
  return now.getTime() >= (expiresAt(action) ?? Infinity);
}

/** Whom escalating would bring in, and when, if the action can still be escalated. */
export function escalationOf({ createdAt, requirement, escalatedTo }: Action): { to: string; at: number } | null {
  const { escalate, need } = requirement;
  if (!escalate || escalatedTo || groupSeats(need).length === 0) return null;
  return { to: escalate.to, at: createdAt.getTime() + escalate.afterMs };
}

export function nextDeadline(action: Action): number | null {
  const soonest = Math.min(
    ...[expiresAt(action), escalationOf(action)?.at, action.remindAt].map((at) => +(at ?? Infinity)),
  );
  return soonest === Infinity ? null : soonest;
}

/** The entry of an audience that stands for one person. */
export function inPerson(id: string): string {
  return `user:${id}`;
}

/** The groups from which one more vote would help, and the requester if theirs would. */
export function audienceOf(quorum: Quorum, signers: Signer[]): string[] {
  const { need, requester, escalatedTo } = quorum;
  const groups = [...new Set([...groupSeats(need), ...(escalatedTo ? [escalatedTo] : [])])];
  const isAwaited = need[REQUESTER] && !signers.some(({ id }) => id === requester);
  return [
    ...groups.filter((group) => fillsASeat(quorum, signers, { id: "", groups: [group] })),
    ...(isAwaited ? [inPerson(requester)] : []),
  ];
}
