import { combine, defaultRule } from "../policy/combine.js";
import { isComputed, membersOf } from "../policy/groups.js";
import { describeNeed, groupSeats } from "../policy/need.js";
import { REQUESTER, type Policy, type Rule } from "../policy/policy.js";
import { isToolName, matchesTool } from "../policy/reach.js";
import { remember } from "../policy/remember.js";
import { openSeats } from "../policy/seats.js";
import { describePath, type Finding, type Path } from "./problems.js";

/** Comparing rules takes quadratic time. Past this many, a clash between two is left for the plan card to report. */
const MOST_COMPARED = 300;

/** The quorums that the people listed could never fill, alone or where rules for one tool add up. */
export function checkQuorums(policy: Policy): Finding[] {
  const always = policy.rules.filter((rule) => rule.when === undefined && rule.tier !== "low");
  const others = remember((tool: string) =>
    always.length > MOST_COMPARED ? [] : always.filter((rule) => matchesTool(rule, tool)),
  );
  const report = (path: Path, cause: string | null): Finding[] =>
    cause === null ? [] : [{ path, cause: `${describePath(path)} ${cause}` }];

  const findings = policy.rules.flatMap((rule, index) => {
    const alone = shortfall(policy, [rule]);
    if (alone) return report(rule.need ? ["rules", index, "need"] : ["rules", index], alone);
    const named = rule.tool.filter((tool) => isToolName(tool) && matchesTool(rule, tool));
    return named.flatMap((tool) => {
      const sound = others(tool).filter((other) => other !== rule && shortfall(policy, [other]) === null);
      const together = sound.length > 0 ? shortfall(policy, [rule, ...sound]) : null;
      return report(["rules", index], together && `with the other rules for ${tool} ${together}`);
    });
  });
  return [...report(["tiers", "medium", "need"], shortfall(policy, [defaultRule(false)])), ...findings];
}

function shortfall(policy: Policy, rules: Rule[]): string | null {
  const { need, escalate } = combine(policy, rules);
  const seats = groupSeats(need);
  if (seats.length === 0) return null;
  const missing = seats.find((group) => !Object.hasOwn(policy.groups, group) && !isComputed(policy, group));
  if (missing) {
    return `needs ${describeNeed(need)}, but there is no group "${missing}". Add it under groups, or give another need.`;
  }

  // Only Slack knows how many people a user group holds, and only a call a computed one. We suppose that they hold enough.
  const isOpen = (group: string): boolean =>
    isComputed(policy, group) || membersOf(policy, [group]).userGroups.length > 0;
  if (escalate && isOpen(escalate.to)) return null;
  const closed = Object.entries(need).filter(([seat]) => seat !== REQUESTER && !isOpen(seat));
  const groups = [...closed.map(([seat]) => seat), ...(escalate ? [escalate.to] : [])];
  // More people than seats add nothing, and would slow the matching.
  const enough = closed.reduce((sum, [, count]) => sum + count, 0);
  const people = new Set(groups.flatMap((group) => policy.groups[group]?.slice(0, enough) ?? []));
  const signers = [...people].map((id) => ({
    id,
    groups: groups.filter((group) => policy.groups[group]?.includes(id)),
  }));

  const open = openSeats(
    { need: Object.fromEntries(closed), requester: "", escalatedTo: escalate?.to ?? null },
    signers,
  );
  if (Object.keys(open).length === 0) return null;
  const fix = "Add people under groups, or lower the need.";
  return `needs ${describeNeed(need)}, but too few are listed: ${describeNeed(open)} would always be missing. ${fix}`;
}
