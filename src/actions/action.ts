import canonicalize from "canonicalize";
import { sha256 } from "../base/text.js";
import type { actions, ActionStatus, scopes, WorkKey } from "../db/schema.js";
import { namesIn } from "../policy/computed-groups.js";
import type { FactRecord } from "../policy/fact-record.js";
import { groupSeats } from "../policy/need.js";
import { REQUESTER, type Need, type Requirement, type Tier, type Totals } from "../policy/policy.js";
import type { Quorum } from "../policy/seats.js";
import type { JsonObject } from "../tools/tool.js";

export type Scope = typeof scopes.$inferSelect;

export interface Vote {
  voter: string;
  choice: "approve" | "reject";
  digest: string;
  /** Milliseconds since the epoch. */
  at: number;
  /** The person whose seat a deputy filled. */
  inPlaceOf?: string | null;
  isForGrant?: boolean;
}

/** The facts that an action was judged on. */
export interface ActionFacts extends FactRecord {
  /** The keys of its exclusive lookups. */
  locks: string[];
}

/** The same call in another scope. */
export interface EarlierCall {
  requester: string;
  status: ActionStatus;
  endedBy: string | null;
  reason: string | null;
  /** Milliseconds since the epoch. */
  at: number;
}

export interface Edit {
  args: JsonObject;
  /** Whether the editor had every argument in front of them. Only then can saving be their vote. */
  isAllShown: boolean;
}

interface JsonColumns {
  /** What the rules alone gave, and the `calls.same` that they saw. */
  judged: { tier: Tier; need: Need; same?: number };
  requirement: Requirement;
  totals: Totals | null;
  facts: ActionFacts | null;
  earlier: EarlierCall[] | null;
  slowEdit: (Edit & { editor: string }) | null;
}

/** All but its result, which may be a megabyte. */
export interface Action extends Omit<typeof actions.$inferSelect, keyof JsonColumns | "result">, JsonColumns {
  votes: Vote[];
}

/** Not yet started, and may still be. */
export const OPEN: ActionStatus[] = ["pending", "approved"];
/** Something has yet to happen to it. */
export const UNENDED: ActionStatus[] = ["pending", "approved", "running", "unknown"];
/** Has taken effect, or yet may. */
export const LIVE: ActionStatus[] = ["pending", "approved", "running", "succeeded", "released", "unknown"];

export function hasEnded({ status }: Pick<Action, "status">): boolean {
  return !UNENDED.includes(status);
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

export function quorumOf({ requirement: { need, members }, requester, escalatedTo }: Action): Quorum {
  return { need, requester, escalatedTo, members };
}

/** Who approved exactly this call. */
export function approversOf({ votes, digest }: Action): string[] {
  return votes.filter((vote) => vote.choice === "approve" && vote.digest === digest).map(({ voter }) => voter);
}

/** Those on whose word it runs: its own approvers, or those of its grant. */
export function answerableFor(action: Action): string[] {
  return action.underGrant?.signers ?? approversOf(action);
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

/** The entry of an audience that stands for one person, by their id or their email. */
export function inPerson(id: string): string {
  return `user:${id}`;
}

/** Every group with a seat, the members of those that are computed, and the requester if they have a seat. */
export function audienceOf({ need, requester, escalatedTo, members }: Quorum): string[] {
  const groups = [...new Set([...groupSeats(need), ...(escalatedTo ? [escalatedTo] : [])])];
  return [...groups, ...[...namesIn(members, groups), ...(need[REQUESTER] ? [requester] : [])].map(inPerson)];
}

/** What people call a scope. A client's calls that name the same task share one. */
export function runOrTask({ client }: Pick<Scope, "client">): "run" | "task" {
  return client ? "task" : "run";
}

/** How long an approved call of an external tool waits for its client. */
export const CLAIMABLE_MS = 60 * 60_000;

/** When an external action's client is too late to claim it, or to report its result. */
export function clientDeadline({ status, decidedAt, callDeadline }: Action): number | null {
  if (status === "approved") return (decidedAt?.getTime() ?? 0) + CLAIMABLE_MS;
  return status === "running" ? (callDeadline?.getTime() ?? 0) : null;
}

/** The work that moves an action's batch along. */
export function batchWork({ scopeId, batch }: Pick<Action, "scopeId" | "batch">): WorkKey {
  return { kind: "batch", subject: `${scopeId} ${batch}` };
}
