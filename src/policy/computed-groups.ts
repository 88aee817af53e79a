// Groups whose members are worked out for each call, such as the requester's manager or a service's owner.
import { cut, storable } from "../base/text.js";
import { evaluateValue, expressionsOfFact, type Variables } from "./condition.js";
import { pathsRead } from "./expression.js";
import { variablesWithFacts } from "./facts.js";
import { groupSeats } from "./need.js";
import type { Call, ComputedMembers, Policy, Requirement } from "./policy.js";

/** Each member is looked up in Slack and sent a message. */
const MOST_MEMBERS = 50;

const USER_ID = /^[UW][A-Z0-9_]{2,30}$/;
const EMAIL = /^[^\s@]{1,64}@[^\s@]{1,255}$/;

function membersFrom(source: string, variables: Variables): ComputedMembers[string] {
  const nobody = (problem: string): ComputedMembers[string] => ({ names: [], problem: storable(problem) });
  const result = evaluateValue(source, variables);
  if ("problem" in result) return nobody(result.problem);
  // Records leave a field null or empty where they have nobody to name.
  const given: unknown[] = [result.value].flat().filter((each) => each !== null && each !== "");
  if (given.length > MOST_MEMBERS) return nobody(`it gave more than the limit of ${MOST_MEMBERS} people`);
  const names = new Set<string>();
  for (const each of given) {
    if (typeof each !== "string") return nobody("it gave something other than text");
    const name = storable(each.trim());
    if (USER_ID.test(name)) names.add(name);
    else if (EMAIL.test(name)) names.add(name.toLowerCase());
    else return nobody(`it gave ${JSON.stringify(cut(name, 60))}, which is neither an email nor a user id`);
  }
  return { names: [...names].sort() };
}

/** The members, for this call, of the computed groups that are asked to sign it. Undefined if none is. */
export function computeMembers(
  policy: Policy,
  call: Call,
  { need, escalate }: Pick<Requirement, "need" | "escalate">,
): ComputedMembers | undefined {
  const asked = [...groupSeats(need), escalate?.to];
  const groups = Object.entries(policy.computedGroups ?? {}).filter(([group]) => asked.includes(group));
  if (groups.length === 0) return undefined;
  const variables = variablesWithFacts(policy, call);
  return Object.fromEntries(groups.map(([group, source]) => [group, membersFrom(source, variables)]));
}

/** Everyone whom those groups name. */
export function namesIn(members: ComputedMembers = {}, groups = Object.keys(members)): string[] {
  return Object.entries(members).flatMap(([group, { names }]) => (groups.includes(group) ? names : []));
}

/** It is the same for two calls exactly when their computed groups name the same people. */
export function membersKey(members: ComputedMembers = {}): string {
  const named = Object.entries(members).map(([group, { names }]) => JSON.stringify([group, names]));
  return named.sort().join();
}

/** Whether the caller's own arguments go into an expression, other than by way of a lookup. */
export function readsArguments(policy: Policy, source: string): boolean {
  return pathsRead(source).some(([variable, name]) => {
    const fact = variable === "facts" ? policy.facts?.find((each) => each.name === name) : undefined;
    const sources = fact && "value" in fact ? expressionsOfFact(fact) : [];
    return variable === "args" || sources.some((each) => readsArguments(policy, each));
  });
}
