import { readingsOf } from "./expression.js";
import { factsFor } from "./facts.js";
import type { Policy } from "./policy.js";

/**
 * The facts that these expressions read, and that some of the tools they are for do not have, each as a sentence.
 * `has(facts.name)` excuses that, unless `tools` is the complete list and none of them has the fact.
 */
export function factGaps(policy: Policy, sources: string[], tools: string[], isComplete: boolean): string[] {
  const readings = sources.flatMap((source) => readingsOf(source)).filter(({ path }) => path[0] === "facts");
  const names = new Set(readings.flatMap(({ path }) => path.slice(1, 2)));
  return [...names].flatMap((name) => {
    const lacking = tools.filter((tool) => !factsFor(policy, tool).some((fact) => fact.name === name));
    const isGuarded = readings.some(({ path, isTest }) => isTest && path.length === 2 && path[1] === name);
    const isUseless = isComplete && lacking.length === tools.length;
    if (lacking.length === 0 || (isGuarded && !isUseless)) return [];
    const fix = `Add ${lacking.length === 1 ? "it" : "them"} to facts.${name}.for`;
    const otherFix = isUseless ? "" : `, or test has(facts.${name}) first`;
    return [
      `reads facts.${name}, which ${lacking.join(" and ")} ${lacking.length === 1 ? "lacks" : "lack"}. ${fix}${otherFix}.`,
    ];
  });
}
