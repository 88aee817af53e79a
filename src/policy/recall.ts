import { doubtAbout } from "./condition.js";
import type { Reading } from "./expression.js";
import { factReadings, type FactRecord, pathText } from "./fact-record.js";
import { factsFor, variablesWithFacts } from "./facts.js";
import type { Call, Policy } from "./policy.js";

type Tree = Record<string, unknown>;

/**
 * A past call's facts, rebuilt from its record as far as this policy's rules read them. `lacking` names the paths that
 * they read and that were not kept, since the policy of that day neither read nor showed them.
 */
export function recallFacts(
  policy: Policy,
  call: Call,
  record: FactRecord | null,
): { values: Record<string, unknown>; lacking: string[] } {
  const kept = new Map(Object.entries(record?.read ?? {}));
  const notSet = new Set<string>();
  for (const field of record?.shown ?? []) {
    if ("value" in field) kept.set(field.path, field.value);
    else notSet.add(field.path);
  }

  const facts = factsFor(policy, call.tool);
  // Named values are worked out again from the lookups, since this policy may define them otherwise.
  const lookups = new Set(facts.filter((fact) => "tool" in fact).map(({ name }) => name));
  const readings = factReadings(policy, call.tool, facts).filter(({ path: [name = ""] }) => lookups.has(name));
  const values: Tree = Object.create(null);
  const unknown = new Set(readings.filter((reading) => !restore(values, reading, kept, notSet)));

  const variables = variablesWithFacts(policy, { ...call, facts: values });
  const lacking = readings.filter((reading) => {
    const [name = ""] = reading.path;
    const isWantedButAbsent = doubtAbout(["facts", name], variables) !== null;
    return isWantedButAbsent || (variables.facts.has(name) && unknown.has(reading));
  });
  return { values, lacking: [...new Set(lacking.map(({ path }) => `facts.${pathText(path)}`))] };
}

/** Puts what the record says about one path into `values`. False if it says nothing. */
function restore(values: Tree, { path, isTest }: Reading, kept: Map<string, unknown>, notSet: Set<string>): boolean {
  for (let length = 1; length <= path.length; length++) {
    const start = path.slice(0, length);
    const text = pathText(start);
    if (kept.has(text)) {
      branchAt(values, start.slice(0, -1))[start.at(-1) ?? ""] = structuredClone(kept.get(text));
      return true;
    }
    if (kept.get(`has(${text})`) === false || notSet.has(text)) {
      branchAt(values, start.slice(0, -1));
      return true;
    }
  }
  // A field was there if it was tested for, or if anything inside it was kept.
  const text = pathText(path);
  const isInside = (key: string): boolean => key.replace(/^\w+\(/, "").startsWith(`${text}.`);
  const wasThere = kept.has(`has(${text})`) || kept.has(`sha256(${text})`) || [...kept.keys()].some(isInside);
  if (isTest && wasThere) branchAt(values, path);
  return isTest && wasThere;
}

function branchAt(root: Tree, path: string[]): Tree {
  return path.reduce<Tree>((owner, key) => {
    if (!Object.hasOwn(owner, key)) owner[key] = Object.create(null);
    const branch = owner[key];
    // A plain value that was restored already has no branches, and stays as it is.
    return typeof branch === "object" && branch !== null ? (branch as Tree) : {};
  }, root);
}
