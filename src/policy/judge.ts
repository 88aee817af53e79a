import { combine, defaultRule, grantOffered, rank, type Demand } from "./combine.js";
import { evaluateArguments, evaluateCondition, type Variables } from "./condition.js";
import { pathsUsed, variablesWithFacts } from "./facts.js";
import { sameNeed } from "./need.js";
import type { Call, Policy, Requirement, Rule } from "./policy.js";
import { matchesTool } from "./reach.js";

/** What the policy demands of this call: the strictest of all the rules that match it. */
export function judge(policy: Policy, call: Call): Requirement {
  let converted: Variables | undefined;
  const variables = (): Variables => (converted ??= variablesWithFacts(policy, call));

  const matching: Rule[] = [];
  const doubtful = new Map<Rule, string>();
  for (const rule of policy.rules) {
    if (!matchesTool(rule, call.tool)) continue;
    const holds = rule.when === undefined || evaluateCondition(rule.when, variables());
    if (holds === true) matching.push(rule);
    else if (holds !== false) doubtful.set(rule, holds.problem);
  }

  // A rule in doubt is added to what is certain, the default included, so it can only tighten.
  const certain = matching.length > 0 ? matching : [defaultRule(call.readOnly)];
  const demand = combine(policy, [...certain, ...doubtful.keys()]);

  const notes: string[] = [];
  const counted = new Set(matching);
  for (const [rule, problem] of doubtful) {
    const opening = `The condition of rule ${policy.rules.indexOf(rule) + 1} could not be evaluated (${problem})`;
    if (differs(combine(policy, certain), combine(policy, [...certain, rule]))) {
      counted.add(rule);
      notes.push(`${opening}, so the rule counts as matching.`);
    } else if (matching.length === 0 && rank(rule.tier) < rank(demand.tier)) {
      notes.push(`${opening}, so the rule does not lower the tier.`);
    }
  }
  if (demand.escalationDisputed)
    notes.push("The matching rules do not agree on a group to escalate to, so there is none.");

  const rules = policy.rules.filter((rule) => counted.has(rule));
  const winners = rules.filter((rule) => rule.tier === demand.tier);
  const [first] = winners;
  const terms = demand.tier === "medium" || demand.tier === "high" ? policy.tiers[demand.tier] : null;
  // Also at `low`, since a checkbox or a repeat can still put the call on a card.
  const preview =
    demand.tier === "forbidden" ? undefined : [...winners, ...rules].find((rule) => rule.preview)?.preview;
  // A condition that failed may hide what the next call would need, so nothing is granted on it.
  const grant = doubtful.size === 0 ? grantOffered(policy, certain, demand.tier) : undefined;

  return {
    tier: demand.tier,
    need: demand.need,
    remindMs: demand.remindMs,
    escalate: demand.escalate,
    expiresMs: demand.expiresMs,
    channel: terms && (first?.channel ?? terms.channel ?? null),
    reason: first?.reason ?? null,
    rule: first ? policy.rules.indexOf(first) + 1 : null,
    preview: preview ? { tool: preview.tool, ...evaluateArguments(preview.args, variables()) } : null,
    notes,
    ...(grant && { grant }),
  };
}

/** Which totals and counts must be gathered to judge a call to this tool, or to any. In doubt, both. */
export function totalsUsed(policy: Policy, tool?: string): { run: boolean; day: boolean } {
  const periods = pathsUsed(policy, tool)
    .filter(([variable, member]) => variable === "totals" || (variable === "calls" && member !== "same"))
    .map(([, period]) => period);
  return { run: periods.some((period) => period !== "day"), day: periods.some((period) => period !== "run") };
}

function differs(a: Demand, b: Demand): boolean {
  const same = a.tier === b.tier && a.expiresMs === b.expiresMs && a.escalate?.to === b.escalate?.to;
  return !same || !sameNeed(a.need, b.need);
}
