import canonicalize from "canonicalize";
import { sha256, storable } from "../base/text.js";
import {
  doubtAbout,
  evaluateArguments,
  evaluateCondition,
  evaluateValue,
  expressionsOf,
  expressionsOfFact,
  toCel,
  toJson,
  type Variables,
  variablesOf,
} from "./condition.js";
import { pathsRead } from "./expression.js";
import { type FactRecord, fieldsShown, valuesRead } from "./fact-record.js";
import { withoutDust } from "./functions.js";
import type { Call, Fact, LookupFact, Policy } from "./policy.js";
import { computedGroupsFor, matchesTool } from "./reach.js";

export const MOST_FACTS = 10;
const MOST_RESULT_KB = 512;
const MOST_DEPTH = 32;
const MOST_SHOWN_CHARACTERS = 16_000;

/** Calls a read-only tool on the operator's behalf. */
export type LookUp = (
  tool: string,
  args: Record<string, unknown>,
) => Promise<{ ok: true; text: string } | { ok: false; problem: string }>;

export interface GatheredFacts extends FactRecord {
  ok: true;
  /** What `judge` takes as `call.facts`. It holds whole results, so it is never stored. */
  values: Record<string, unknown>;
  /** A key for each exclusive lookup that was made. They are sorted, so taking them in order cannot deadlock. */
  locks: string[];
}

type Failure = { ok: false; problem: string };

/** The facts that a call to this tool has, in the order in which they are worked out. */
export function factsFor(policy: Policy, tool: string): Fact[] {
  return (policy.facts ?? []).filter((fact) => matchesTool({ tool: fact.for, except: [] }, tool));
}

/** Every path that the rules, facts and computed groups for this tool read, or those for any tool. */
export function pathsUsed(policy: Policy, tool?: string): string[][] {
  const rules = policy.rules.filter((rule) => tool === undefined || matchesTool(rule, tool));
  const facts = tool === undefined ? (policy.facts ?? []) : factsFor(policy, tool);
  const groups = computedGroupsFor(policy, tool).map(([, source]) => source);
  return [...rules.flatMap(expressionsOf), ...facts.flatMap(expressionsOfFact), ...groups].flatMap((source) =>
    pathsRead(source),
  );
}

/** Whether `calls.same` must be counted to judge a call to this tool. */
export function usesSame(policy: Policy, tool: string): boolean {
  return pathsUsed(policy, tool).some(([variable, member = "same"]) => variable === "calls" && member === "same");
}

/**
 * What expressions see of a call, with its facts. Named values are worked out here each time, and never taken from
 * `call.facts`, because they may read totals, which are only final once the call's scope is locked.
 */
export function variablesWithFacts(policy: Policy, call: Call): Variables {
  const variables = variablesUnder(policy, call);
  const results = call.facts ?? {};
  for (const fact of factsFor(policy, call.tool)) {
    if (isSkipped(fact, variables)) continue;
    if ("value" in fact) addValue(fact, variables);
    else if (Object.hasOwn(results, fact.name)) variables.facts.set(fact.name, toCel(results[fact.name]));
    else variables.doubts.set(`facts.${fact.name}`, `facts.${fact.name} was not looked up`);
  }
  return variables;
}

/** Makes a call's lookups in order. One that fails ends it, since no call is judged or shown without its facts. */
export async function gatherFacts(policy: Policy, call: Call, lookUp: LookUp): Promise<GatheredFacts | Failure> {
  const facts = factsFor(policy, call.tool);
  if (facts.length === 0) return { ok: true, values: {}, shown: [], read: {}, locks: [] };
  if (facts.length > MOST_FACTS) {
    return failure(`${call.tool} has ${facts.length} facts, which is over the limit of ${MOST_FACTS} a call.`);
  }

  const variables = variablesUnder(policy, call);
  const values = new Map<string, unknown>();
  const locks = new Set<string>();
  for (const fact of facts) {
    if (isSkipped(fact, variables)) continue;
    if ("value" in fact) {
      addValue(fact, variables);
      const doubt = doubtAbout(["facts", fact.name], variables);
      if (doubt === null) values.set(fact.name, toJson(variables.facts.get(fact.name), String));
      else if (fact.show.length > 0) return failure(`The fact "${fact.name}" cannot be shown (${doubt}).`);
      continue;
    }
    const found = await lookUpFact(fact, variables, lookUp);
    if (!found.ok) return failure(`The fact "${fact.name}" could not be looked up with ${fact.tool}. ${found.problem}`);
    values.set(fact.name, found.value);
    variables.facts.set(fact.name, toCel(found.value));
    if (fact.exclusive) locks.add(found.key);
  }

  const byName = Object.fromEntries(values);
  const shown = fieldsShown(facts, byName);
  const problem = problemShowing(shown);
  if (problem) return failure(problem);
  const read = valuesRead(policy, call.tool, facts, byName);
  return { ok: true, values: byName, shown, read, locks: [...locks].sort() };
}

/** A call's variables before any fact is added, with what is in doubt about them. */
function variablesUnder(policy: Policy, call: Call): Variables {
  const variables = { ...variablesOf(call), vanishedChannels: policy.vanishedChannels ?? [] };
  for (const [variable, period, name] of pathsUsed(policy, call.tool)) {
    if (variable !== "totals" || !call.uncounted?.includes(`${period}.${name}`)) continue;
    variables.doubts.set(`totals.${period}.${name}`, `the ${name} of this or an earlier call is not a plain number`);
  }
  return variables;
}

function failure(problem: string): Failure {
  return { ok: false, problem };
}

/** Only a condition that is plainly false skips a fact. Otherwise an odd argument could hide it from the rules. */
function isSkipped(fact: Fact, variables: Variables): boolean {
  return fact.when !== undefined && evaluateCondition(fact.when, variables) === false;
}

/** A value that cannot be worked out fails each condition that reads it, just as if it were written there. */
function addValue({ name, value: source }: { name: string; value: string }, variables: Variables): void {
  const result = evaluateValue(source, variables);
  if ("problem" in result) variables.doubts.set(`facts.${name}`, `facts.${name} has no value: ${result.problem}`);
  else variables.facts.set(name, typeof result.value === "number" ? withoutDust(result.value) : result.value);
}

async function lookUpFact(
  fact: LookupFact,
  variables: Variables,
  lookUp: LookUp,
): Promise<{ ok: true; value: unknown; key: string } | Failure> {
  const evaluated = evaluateArguments(fact.args, variables);
  if ("problem" in evaluated) return failure(evaluated.problem);
  const result = await lookUp(fact.tool, evaluated.args);
  if (!result.ok) return result;
  if (Buffer.byteLength(result.text) > MOST_RESULT_KB * 1024) {
    return failure(`Its result is over the limit of ${MOST_RESULT_KB} KB.`);
  }
  try {
    const value = storableJson(JSON.parse(result.text), 0);
    return { ok: true, value, key: `${fact.tool} ${sha256(canonicalize(evaluated.args) ?? "")}` };
  } catch (error) {
    // The result is not quoted, because the caller may not be allowed to use this tool.
    const isTooDeep = error instanceof RangeError;
    return failure(
      isTooDeep ? `Its result is nested over the limit of ${MOST_DEPTH} deep.` : "Its result is not JSON.",
    );
  }
}

/** JSON can spell a NUL or half a surrogate pair with an escape, and Postgres would refuse to store either. */
function storableJson(value: unknown, depth: number): unknown {
  if (typeof value === "string") return storable(value);
  if (typeof value !== "object" || value === null) return value;
  if (depth >= MOST_DEPTH) throw new RangeError("nested too deeply");
  if (Array.isArray(value)) return value.map((item) => storableJson(item, depth + 1));
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [storable(key), storableJson(each, depth + 1)]));
}

/** People sign what is shown, so a field is never shown cut off or rounded. */
function problemShowing(shown: FactRecord["shown"]): string | null {
  const rounded = shown.find(({ value }) => holdsRoundedNumber(value));
  if (rounded) return `The fact ${rounded.path} holds a number too large for JSON to carry exactly (over 2^53 - 1).`;
  const sizes = shown.map(({ path, value = null }) => ({ path, size: JSON.stringify(value).length }));
  if (sizes.reduce((total, { size }) => total + size, 0) <= MOST_SHOWN_CHARACTERS) return null;
  const largest = sizes.reduce((most, each) => (each.size > most.size ? each : most));
  const limit = MOST_SHOWN_CHARACTERS.toLocaleString("en-US");
  return `The facts to show are over the limit of ${limit} characters. The largest is ${largest.path}.`;
}

function holdsRoundedNumber(value: unknown): boolean {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === "object" && value !== null && Object.values(value).some(holdsRoundedNumber);
}
