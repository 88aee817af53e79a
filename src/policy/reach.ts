import picomatch from "picomatch";
import { combine, defaultRule, rank } from "./combine.js";
import { mergeNeeds, sameNeed } from "./need.js";
import { TIERS, type Need, type Policy, type Rule, type Tier } from "./policy.js";
import { remember } from "./remember.js";

const matcher = remember((glob: string) => picomatch(glob, { dot: true, nonegate: true }));

/** Whether a pattern names one tool, and is no glob. */
export function isToolName(pattern: string): boolean {
  return /^[\w-]+$/.test(pattern);
}

export function matchesTool(rule: Pick<Rule, "tool" | "except">, name: string): boolean {
  const fits = (glob: string): boolean => glob === name || matcher(glob)(name);
  return rule.tool.some(fits) && !rule.except.some(fits);
}

/** The computed groups that can be asked about a call to this tool, or to any, each with its expression. */
export function computedGroupsFor(policy: Policy, tool?: string): [group: string, source: string][] {
  if (!policy.computedGroups) return [];
  const rules = policy.rules.filter((rule) => tool === undefined || matchesTool(rule, tool));
  const isLeftToDefault = tool === undefined || rules.every(({ when }) => when !== undefined);
  const asked = [...rules, ...(isLeftToDefault ? [defaultRule(false)] : [])].flatMap((rule) => {
    const { need, escalate } = combine(policy, [rule]);
    return [...Object.keys(need), escalate?.to];
  });
  return Object.entries(policy.computedGroups).filter(([group]) => asked.includes(group));
}

/**
 * What a call to this tool can come to: one entry a tier, lowest first, with the most seats that it can ask.
 * `conditional` is false only for what happens when no `when` holds.
 */
export function reach(
  policy: Policy,
  tool: { name: string; readOnly: boolean },
): { tier: Tier; need: Need; conditional: boolean }[] {
  const rules = policy.rules.filter((rule) => matchesTool(rule, tool.name));
  const always = rules.filter((rule) => rule.when === undefined);
  const sometimes = rules.filter((rule) => rule.when !== undefined);
  const usual = combine(policy, always.length > 0 ? always : [defaultRule(tool.readOnly)]);

  return TIERS.flatMap((tier) => {
    const holding = sometimes.filter((rule) => rank(rule.tier) <= rank(tier));
    const outcomes = holding.length > 0 ? [usual, combine(policy, [...always, ...holding])] : [usual];
    const needs = outcomes.filter((outcome) => outcome.tier === tier).map((outcome) => outcome.need);
    if (needs.length === 0) return [];
    const need = mergeNeeds(...needs);
    return [{ tier, need, conditional: tier !== usual.tier || !sameNeed(need, usual.need) }];
  });
}
