import canonicalize from "canonicalize";
import { clientNamed } from "./clients.js";
import { combine, defaultRule, type Demand, rank } from "./combine.js";
import { expressionsOfFact } from "./condition.js";
import { describeNewDelegation } from "./delegation.js";
import { implies } from "./implication.js";
import { groupSeats } from "./need.js";
import { ADMINS, type Fact, type Policy, type Rule, WHOLE_FACT } from "./policy.js";
import { isToolName, matchesTool } from "./reach.js";
import { describeDemand, describeDuration } from "./wording.js";

/** The calls that one of a rule's tool patterns and its condition pick out. */
interface Calls {
  pattern: string;
  except: string[];
  when: string | undefined;
}

/**
 * What the new policy may let through that the old one did not, a sentence for each. It compares the two texts and
 * knows no tools, so where it cannot prove that a change is harmless, it names it.
 */
export function describeLoosening(old: Policy, next: Policy): string[] {
  const sentences = [
    ...weaker("A write that no rule matches", combine(old, [defaultRule(false)]), combine(next, [defaultRule(false)])),
    ...old.rules.flatMap((rule) => lostDemands(old, next, rule)),
    ...next.rules.flatMap((rule) => newLeniency(old, next, rule)),
    ...(old.facts ?? []).flatMap((fact) => lostEvidence(fact, next)),
    ...changedGroups(old, next),
    ...describeNewDelegation(old, next),
    ...widerAccess(old.access, next.access),
    ...widerClients(old, next),
  ];
  return [...new Set(sentences)];
}

function code(text: string): string {
  return `\`${text.replace(/\s+/g, " ").replaceAll("`", "'")}\``;
}

function callsOf({ tool, except, when }: Rule): Calls[] {
  return tool.map((pattern) => ({ pattern, except, when }));
}

function describeCalls({ pattern, when }: Calls): string {
  return when === undefined ? code(pattern) : `${code(pattern)} when ${code(when)}`;
}

/** Whether every tool that the pattern stands for is one that the glob does. */
function contains(glob: string, pattern: string): boolean {
  const isComparable = glob === pattern || isToolName(pattern) || !/[?[]/.test(glob);
  return isComparable && matchesTool({ tool: [glob], except: [] }, pattern);
}

function mayOverlap(a: string, b: string): boolean {
  if (isToolName(a) || isToolName(b)) return contains(a, b) || contains(b, a);
  const [startOfA = "", startOfB = ""] = [a, b].map((glob) => /^[\w.-]*/.exec(glob)?.[0]);
  return startOfA.startsWith(startOfB) || startOfB.startsWith(startOfA);
}

function isSureToMatch(rule: Rule, { pattern, except, when }: Calls): boolean {
  const makesAHole = (left: string): boolean => mayOverlap(left, pattern) && !except.some((own) => contains(own, left));
  return rule.tool.some((glob) => contains(glob, pattern)) && !rule.except.some(makesAHole) && implies(when, rule.when);
}

/**
 * The least that a policy can demand of these calls. Where no rule is sure to match, that is the default for a write,
 * or any one rule that may match and so take the default's place.
 */
function leastDemands(policy: Policy, calls: Calls): Demand[] {
  const sure = policy.rules.filter((rule) => isSureToMatch(rule, calls));
  if (sure.length > 0) return [combine(policy, sure)];
  const possible = policy.rules.filter(
    ({ tool, except }) =>
      tool.some((glob) => mayOverlap(glob, calls.pattern)) && !except.some((glob) => contains(glob, calls.pattern)),
  );
  const demands = [defaultRule(false), ...possible].map((rule) => combine(policy, [rule]));
  return demands.sort((a, b) => rank(a.tier) - rank(b.tier));
}

/** How the least that the new policy can demand of these calls falls short of what was demanded. */
function shortfall(calls: Calls, before: Demand, next: Policy): string[] {
  const found = leastDemands(next, calls).map((after) => weaker(describeCalls(calls), before, after));
  return found.find((sentences) => sentences.length > 0) ?? [];
}

function weaker(subject: string, before: Demand, after: Demand): string[] {
  if (after.tier === "forbidden") return [];
  // At a higher tier, the requester's own seat gives way to other people's.
  const seats = rank(after.tier) > rank(before.tier) ? groupSeats(before.need) : Object.keys(before.need);
  const hasFewerSeats = seats.some((seat) => (after.need[seat] ?? 0) < (before.need[seat] ?? 0));
  if (rank(after.tier) < rank(before.tier) || hasFewerSeats) {
    const now = after.tier === "low" ? "run unasked" : `be ${describeDemand(after)}`;
    return [`${subject} was ${describeDemand(before)}, and can now ${now}.`];
  }
  const { escalate, expiresMs } = after;
  const isOpenedSooner =
    escalate !== null &&
    groupSeats(before.need).length > 0 &&
    (escalate.to !== before.escalate?.to || escalate.afterMs < before.escalate.afterMs);
  const expiry = expiresMs === null ? "no longer expires" : `now expires only after ${describeDuration(expiresMs)}`;
  return [
    ...(isOpenedSooner
      ? [`${subject} can now be signed by ${escalate.to} after ${describeDuration(escalate.afterMs)}.`]
      : []),
    ...(before.expiresMs !== null && (expiresMs ?? Infinity) > before.expiresMs ? [`${subject} ${expiry}.`] : []),
  ];
}

function lostDemands(old: Policy, next: Policy, rule: Rule): string[] {
  return callsOf(rule).flatMap((calls) => {
    const before = combine(
      old,
      old.rules.filter((each) => each === rule || isSureToMatch(each, calls)),
    );
    const lost = shortfall(calls, before, next);
    // The default for a write is medium too, but that for a read is not.
    const isLeftToDefault = rule.tier === "medium" && !next.rules.some((each) => isSureToMatch(each, calls));
    if (lost.length > 0 || !isLeftToDefault) return lost;
    return [`${describeCalls(calls)} is no longer held by a rule, so it runs unasked if it only reads.`];
  });
}

/** Any matching rule takes the default's place, so a new one can loosen too. */
function newLeniency(old: Policy, next: Policy, rule: Rule): string[] {
  return callsOf(rule)
    .filter((calls) => !old.rules.some((each) => isSureToMatch(each, calls)))
    .flatMap((calls) => shortfall(calls, combine(old, [defaultRule(false)]), next));
}

function lostEvidence(fact: Fact, next: Policy): string[] {
  const subject = `The fact ${code(fact.name)}`;
  const now = next.facts?.find(({ name }) => name === fact.name);
  if (!now) return [`${subject} is gone.`];
  const tools = fact.for.filter((pattern) => !now.for.some((glob) => contains(glob, pattern)));
  const hidden = fact.show.filter((field) => !now.show.includes(field) && !now.show.includes(WHOLE_FACT));
  const sourceOf = (each: Fact): unknown => canonicalize("tool" in each ? [each.tool, each.args] : each.value);
  const isNowShared = "tool" in fact && "tool" in now && fact.exclusive && !now.exclusive;
  return [
    ...(tools.length > 0 ? [`${subject} no longer applies to ${tools.map(code).join(", ")}.`] : []),
    ...(implies(fact.when, now.when) ? [] : [`${subject} now applies only when ${code(now.when ?? "")}.`]),
    ...(sourceOf(fact) === sourceOf(now) ? [] : [`${subject} is worked out differently.`]),
    ...(hidden.length > 0
      ? [`${subject} no longer shows ${hidden.map((field) => code(field || "its value")).join(", ")}.`]
      : []),
    ...(isNowShared ? [`${subject} no longer makes writes run one at a time.`] : []),
  ];
}

function changedGroups(old: Policy, next: Policy): string[] {
  const expressions = [...next.rules.map(({ when = "" }) => when), ...(next.facts ?? []).flatMap(expressionsOfFact)];
  const membersOnlyIn = (policy: Policy, other: Policy, group: string): string =>
    (policy.groups[group] ?? [])
      .filter((member) => !other.groups[group]?.includes(member))
      .map(code)
      .join(", ");
  const groups = new Set([...Object.keys(old.groups), ...Object.keys(next.groups)]);
  return [...groups].flatMap((group) => {
    const [joined, left] = [membersOnlyIn(next, old, group), membersOnlyIn(old, next, group)];
    // A group that is new gives its members nothing but what a rule says, and that is named with the rule.
    const isNews = group === ADMINS || Object.hasOwn(old.groups, group);
    // Leaving a group takes rights away, unless it watches over changes or a condition singles its members out.
    const leavingMatters = group === ADMINS || expressions.some((source) => source.includes(group));
    return [
      ...(joined && isNews ? [`The group ${group} now includes ${joined}.`] : []),
      ...(left && leavingMatters ? [`The group ${group} no longer includes ${left}.`] : []),
    ];
  });
}

function widerClients(old: Policy, next: Policy): string[] {
  return Object.entries(next.clients ?? {}).flatMap(([name, { tokenHash, owner, tools }]) => {
    const [before, subject] = [clientNamed(old, name), `The client ${code(name)}`];
    const added = tools.filter((pattern) => !before?.tools.some((glob) => contains(glob, pattern)));
    return [
      ...(added.length > 0 ? [`${subject} can now ask for ${added.map(code).join(", ")}.`] : []),
      ...(before?.owner === owner ? [] : [`${subject} now asks in the name of ${code(owner)}.`]),
      ...(before && before.tokenHash !== tokenHash ? [`${subject} has a new token.`] : []),
    ];
  });
}

function widerAccess(old: Policy["access"], next: Policy["access"]): string[] {
  const widened = (before: string[] | null, after: string[] | null, opening: string, all: string): string[] => {
    const added = before === null ? "" : (after?.filter((each) => !before.includes(each)).join(", ") ?? all);
    return added ? [`${opening} ${added}.`] : [];
  };
  return [
    ...widened(old.groups, next.groups, "Runs can now be started by", "any full member"),
    ...widened(old.channels, next.channels, "Runs can now start in", "any channel"),
    ...(next.directMessages && !old.directMessages ? ["Runs can now start in direct messages."] : []),
  ];
}
