// Cover, computed groups and grants all let the policy's seats be filled in new ways. These are the words for that.
import canonicalize from "canonicalize";
import { plural } from "../base/text.js";
import type { GrantTerms, Policy, Rule } from "./policy.js";
import { describeDuration } from "./wording.js";

/** For example, "up to 10 later calls with the same service, for 1h". */
export function describeGrant({ written, calls, same }: GrantTerms): string {
  const alike = same?.length === 0 ? "any arguments" : `the same ${same?.join(" and ") ?? "arguments"}`;
  return `up to ${plural(calls, "later call")} with ${alike}, for ${written}`;
}

function isNoWider(next: Rule, old: Rule): boolean {
  const [is, was] = [next.grant, old.grant];
  const callsOf = ({ tool, except, when }: Rule): unknown => canonicalize([tool, except, when ?? null]);
  if (!is || !was || callsOf(next) !== callsOf(old)) return false;
  const keepsArguments = !is.same || was.same?.every((name) => is.same?.includes(name)) === true;
  return is.forMs <= was.forMs && is.calls <= was.calls && keepsArguments;
}

/** What the new policy delegates that the old one did not, a sentence for each. */
export function describeNewDelegation(old: Policy, next: Policy): string[] {
  const grants = next.rules.flatMap((rule) =>
    rule.grant && !old.rules.some((each) => isNoWider(rule, each))
      ? [`Signers of \`${rule.tool.join(", ")}\` can now grant ${describeGrant(rule.grant)}.`]
      : [],
  );
  const computed = Object.entries(next.computedGroups ?? {}).flatMap(([group, source]) => {
    const was = old.computedGroups?.[group];
    const isChanged = was === undefined ? Object.hasOwn(old.groups, group) : was !== source;
    return isChanged ? [`The members of the group ${group} are worked out differently.`] : [];
  });
  const listed = Object.keys(old.computedGroups ?? {})
    .filter((group) => Object.hasOwn(next.groups, group))
    .map((group) => `The group ${group} is now a list, and no longer worked out for each call.`);
  const covered = next.cover?.groups.filter((group) => !old.cover?.groups.includes(group)) ?? [];
  const longer = next.cover && old.cover && next.cover.maxMs > old.cover.maxMs ? [next.cover.maxMs] : [];
  return [
    ...grants,
    ...computed,
    ...listed,
    ...covered.map((group) => `Someone in ${group} who is away can now have a deputy sign for them.`),
    ...longer.map((maxMs) => `Cover can now last ${describeDuration(maxMs)}.`),
  ];
}
