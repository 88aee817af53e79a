import canonicalize from "canonicalize";
import { sha256 } from "../base/text.js";
import { expressionsOf, expressionsOfFact } from "./condition.js";
import { type Reading, readingsOf } from "./expression.js";
import { type Fact, type Policy, WHOLE_FACT } from "./policy.js";
import { matchesTool } from "./reach.js";

const MOST_READ_CHARACTERS = 4000;

export interface ShownField {
  /** For example, "Order customer name". */
  label: string;
  /** For example, `order.customer.name`. */
  path: string;
  /** JSON. The key is absent when the result lacks the field, which reads "not set". */
  value?: unknown;
}

/** All that is kept of a call's facts. The rest of a result may be private, and is dropped. */
export interface FactRecord {
  shown: ShownField[];
  /**
   * The value at each path that a rule reads, such as `order.total`. Where a rule only tests for a field, or the field
   * is missing, the key is `has(order.coupon)`. A long value is kept as its hash, under `sha256(order.lines)`.
   */
  read: Record<string, unknown>;
}

/** The fields in `show`, in order, of the facts that have a value. */
export function fieldsShown(facts: Fact[], values: Record<string, unknown>): ShownField[] {
  return facts
    .filter(({ name }) => Object.hasOwn(values, name))
    .flatMap(({ name, show }) =>
      show.map((field) => {
        const keys = field === WHOLE_FACT ? [] : field.split(".");
        const value = fieldAt(values[name], keys);
        const path = [name, ...keys];
        return { label: labelOf(path), path: pathText(path), ...(value !== undefined && { value }) };
      }),
    );
}

/** A number picks an item of a list. A name picks that field of every item. */
function fieldAt(value: unknown, keys: string[]): unknown {
  const [key, ...rest] = keys;
  if (key === undefined) return value;
  if (!Array.isArray(value)) return fieldAt(memberOf(value, key), rest);
  return /^\d+$/.test(key) ? fieldAt(value[Number(key)], rest) : value.map((item) => fieldAt(item, keys) ?? null);
}

function memberOf(owner: unknown, key: string): unknown {
  const isRecord = typeof owner === "object" && owner !== null && !Array.isArray(owner);
  return isRecord && Object.hasOwn(owner, key) ? (owner as Record<string, unknown>)[key] : undefined;
}

function labelOf(path: string[]): string {
  const words = path
    .flatMap((key) => (/^\d+$/.test(key) ? String(Number(key) + 1) : key.split(/[\s_-]+|(?<=\p{Ll})(?=\p{Lu})/u)))
    .map((word) => (/^\p{Lu}{2,}$/u.test(word) ? word : word.toLowerCase()))
    .filter((word, index, all) => word !== "" && word !== all[index - 1]);
  return words.join(" ").replace(/^./u, (first) => first.toUpperCase());
}

export function pathText(path: string[]): string {
  return path
    .map((key) => (/^\w+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`))
    .join("")
    .slice(1);
}

/** What the rules for a tool read of its facts, directly or through a named value. Paths start at the fact's name. */
export function factReadings(policy: Policy, tool: string, facts: Fact[]): Reading[] {
  const readingsIn = (sources: string[]): Reading[] =>
    sources
      .flatMap((source) => readingsOf(source))
      .flatMap(({ path: [variable, ...path], isTest }) => (variable === "facts" ? [{ path, isTest }] : []));
  const rules = policy.rules.filter((rule) => matchesTool(rule, tool));
  const readings = readingsIn(rules.flatMap(({ when }) => expressionsOf({ when })));
  // A fact reads only earlier ones, so one pass from the last to the first finds them all.
  for (const fact of facts.toReversed()) {
    if (!readings.some(({ path }) => path[0] === fact.name)) continue;
    readings.push(...readingsIn("value" in fact ? expressionsOfFact(fact) : expressionsOf({ when: fact.when })));
  }
  return readings;
}

export function valuesRead(
  policy: Policy,
  tool: string,
  facts: Fact[],
  values: Record<string, unknown>,
): FactRecord["read"] {
  const entries = factReadings(policy, tool, facts).map(({ path, isTest }): [string, unknown] => {
    let value: unknown = values;
    for (const [index, key] of path.entries()) {
      value = memberOf(value, key);
      if (value === undefined) return [`has(${pathText(path.slice(0, index + 1))})`, false];
    }
    if (isTest) return [`has(${pathText(path)})`, true];
    const json = JSON.stringify(value);
    const isLong = json.length > MOST_READ_CHARACTERS;
    return isLong
      ? [`sha256(${pathText(path)})`, sha256(canonicalize(JSON.parse(json)) ?? "")]
      : [pathText(path), value];
  });
  return Object.fromEntries(entries);
}
