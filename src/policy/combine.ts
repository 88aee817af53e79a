import { groupSeats, mergeNeeds, sameNeed } from "./need.js";
import {
  REQUESTER,
  TIERS,
  type GrantTerms,
  type Need,
  type Policy,
  type Requirement,
  type Rule,
  type Tier,
} from "./policy.js";

export const DEFAULT_NEEDS = { medium: { [REQUESTER]: 1 }, high: { approvers: 2 } } satisfies Record<string, Need>;

export type Demand = Pick<Requirement, "tier" | "need" | "remindMs" | "escalate" | "expiresMs"> & {
  /** Some rule would escalate, and another's seats forbid it. */
  escalationDisputed: boolean;
};

/** What stands in for a rule when none matches. */
export function defaultRule(readOnly: boolean): Rule {
  return { tool: ["*"], except: [], tier: readOnly ? "low" : "medium" };
}

export function rank(tier: Tier): number {
  return TIERS.indexOf(tier);
}

/** The strictest of what these rules ask, each with its own tier's terms behind it. */
export function combine(policy: Policy, rules: Rule[]): Demand {
  const tier = rules.reduce<Tier>((top, rule) => (rank(rule.tier) > rank(top) ? rule.tier : top), "low");
  const asks = tier === "forbidden" ? [] : rules.flatMap((rule) => askOf(policy, rule, tier));

  // Escalation lets another group into every group's seat, so each rule that has such seats must agree to it.
  const escalations = asks.filter((ask) => groupSeats(ask.need).length > 0).map((ask) => ask.escalate);
  const to = escalations.find((each) => each !== undefined)?.to;
  const agreed = escalations.every((each) => each?.to === to);
  const afterMs = earliest(escalations.map((each) => each?.afterMs));

  return {
    tier,
    need: mergeNeeds(...asks.map((ask) => ask.need)),
    remindMs: earliest(asks.map((ask) => ask.remindMs)),
    escalate: agreed && to !== undefined && afterMs !== null ? { afterMs, to } : null,
    expiresMs: earliest(asks.map((ask) => ask.expiresMs)),
    escalationDisputed: !agreed,
  };
}

/** A grant spares every signer, so each rule that asks for a seat must offer one. The narrowest terms then hold. */
export function grantOffered(policy: Policy, rules: Rule[], tier: Tier): GrantTerms | undefined {
  const asking = tier === "forbidden" ? [] : rules.filter((rule) => hasSeats(askOf(policy, rule, tier)[0]?.need));
  const offers = asking.flatMap(({ grant }) => grant ?? []);
  const [shortest] = offers.toSorted((a, b) => a.forMs - b.forMs);
  if (!shortest || offers.length < asking.length) return undefined;
  return {
    forMs: shortest.forMs,
    written: shortest.written,
    calls: Math.min(...offers.map(({ calls }) => calls)),
    ...(offers.every(({ same }) => same) && { same: [...new Set(offers.flatMap(({ same = [] }) => same))] }),
  };
}

type Ask = Pick<Rule, "remindMs" | "escalate" | "expiresMs"> & { need: Need };

function askOf(policy: Policy, rule: Rule, winning: Tier): Ask[] {
  if (rule.tier !== "medium" && rule.tier !== "high") return [];
  const terms = policy.tiers[rule.tier];

  // A need without seats would approve by itself, so it counts as not given.
  const own = hasSeats(rule.need) ? rule.need : null;
  const inherited = hasSeats(terms.need) ? terms.need : DEFAULT_NEEDS[rule.tier];
  const fallsAway = rule.tier === "medium" && winning === "high" && sameNeed(inherited, DEFAULT_NEEDS.medium);
  return [
    {
      need: own ?? (fallsAway ? {} : inherited),
      remindMs: rule.remindMs ?? terms.remindMs,
      escalate: rule.escalate ?? terms.escalate,
      expiresMs: rule.expiresMs ?? terms.expiresMs,
    },
  ];
}

function hasSeats(need: Need | undefined): need is Need {
  return need !== undefined && Object.values(need).some((count) => count > 0);
}

function earliest(times: (number | undefined)[]): number | null {
  const given = times.filter((time) => time !== undefined);
  return given.length === 0 ? null : Math.min(...given);
}
