import type { Profile } from "../people/people.js";
import { rank } from "../policy/combine.js";
import { groupsOf } from "../policy/groups.js";
import { judge } from "../policy/judge.js";
import { groupSeats, mergeNeeds, seatCount } from "../policy/need.js";
import { type Call, type Policy, REQUESTER, type Requirement, type Totals } from "../policy/policy.js";
import type { JsonObject, ToolSpec } from "../tools/tool.js";
import type { Scope } from "./action.js";
import { mayUse } from "./signers.js";
import { NO_TOTALS } from "./totals.js";

export interface Setting {
  policy: Policy;
  scope: Pick<Scope, "channel" | "channelName"> & Partial<Pick<Scope, "client">>;
  requester: Profile;
  now: Date;
}

/** What rules can see of a call besides its arguments and who asks. */
export interface Evidence {
  totals: Totals | null;
  facts?: Call["facts"];
  same?: number;
}

/** A call as expressions see it. */
export function asCall(
  { policy, scope, requester, now }: Setting,
  spec: ToolSpec,
  args: JsonObject,
  { totals, facts, same = 0 }: Evidence,
): Call {
  return {
    tool: spec.name,
    readOnly: spec.readOnly,
    args,
    requester: { id: requester.id, email: requester.email, groups: groupsOf(policy, requester) },
    channel: scope.channel,
    channelName: scope.channelName,
    client: scope.client,
    ...(totals ?? NO_TOTALS),
    facts,
    now,
    same,
  };
}

/** What the rules alone demand of a call. */
export function judgeCall(setting: Setting, spec: ToolSpec, args: JsonObject, evidence: Evidence): Requirement {
  const { policy, requester } = setting;
  const requirement = judge(policy, asCall(setting, spec, args, evidence));
  if (mayUse(policy, requester, spec)) return requirement;
  return { ...requirement, tier: "forbidden", need: {}, rule: null, reason: "The requester may not use this tool." };
}

type Demand = Pick<Requirement, "tier" | "need">;

/** Whether `now` has a higher tier than `before`, or a seat that it lacks. The requester's seat in a lower tier is no such thing. */
export function asksMore(now: Demand, before: Demand): boolean {
  const seats = rank(now.tier) < rank(before.tier) ? groupSeats(now.need) : Object.keys(now.need);
  return rank(now.tier) > rank(before.tier) || seats.some((seat) => (now.need[seat] ?? 0) > (before.need[seat] ?? 0));
}

/** Whether `now` has a lower tier than `before`, or fewer seats for groups in all. */
export function asksLess(now: Demand, before: Demand): boolean {
  const seats = ({ need }: Demand): number => seatCount(need) - (need[REQUESTER] ?? 0);
  return rank(now.tier) < rank(before.tier) || seats(now) < seats(before);
}

/** A requirement that a call must meet at least, and the sentence that tells signers why. */
export interface Floor {
  requirement: Requirement;
  note: string;
}

/** What has happened before that bears on one call. */
export interface Circumstances {
  floors: Floor[];
  /** Reasons, each a sentence for the card, why the requester must sign as well as any others. */
  forRequester: string[];
  /** Reasons why someone must sign, even if the rules ask nobody. */
  forSomeone: string[];
}

/** Circumstances only ever add seats. */
export function tighten(policy: Policy, judged: Requirement, circumstances: Circumstances): Requirement {
  if (judged.tier === "forbidden") return judged;
  const { floors, forRequester, forSomeone } = circumstances;
  const earlier = floors.map(({ requirement }) => requirement);
  const asked = mergeNeeds(judged.need, ...earlier.map(({ need }) => need));
  const addsRequester = forRequester.length > 0 || (forSomeone.length > 0 && Object.keys(asked).length === 0);
  const need = addsRequester ? mergeNeeds(asked, { [REQUESTER]: 1 }) : asked;
  if (Object.keys(need).length === 0) return judged;

  const tier = [judged, ...earlier].some((each) => each.tier === "high") ? "high" : "medium";
  const raised = tier === judged.tier ? {} : policy.tiers[tier];
  const teamChannel = earlier.find((each) => groupSeats(each.need).length > 0)?.channel;
  // An escalated group fills every group's seat, so each requirement that gave a seat must name that same group.
  const seating = [judged, ...earlier].filter((each) => groupSeats(each.need).length > 0);
  const escalate = seating[0]?.escalate ?? null;
  return {
    ...judged,
    tier,
    need,
    channel: judged.channel ?? teamChannel ?? raised.channel ?? null,
    remindMs: judged.remindMs ?? raised.remindMs ?? null,
    escalate: seating.every((each) => each.escalate?.to === escalate?.to) ? escalate : null,
    expiresMs: judged.expiresMs ?? raised.expiresMs ?? null,
    notes: [...judged.notes, ...new Set(floors.map(({ note }) => note)), ...forSomeone, ...forRequester],
  };
}
