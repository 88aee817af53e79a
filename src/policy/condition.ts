import { channelsNamed, compile, kindOf, listsSearched, mismatch, pathsRead, summaryOf } from "./expression.js";
import type { Call, Fact, Rule } from "./policy.js";

export { checkCondition, checkExpression } from "./check-expression.js";

/** What expressions see of one call. */
export interface Variables {
  /** By the name that an expression uses. */
  byName: Record<string, unknown>;
  /** The variable `facts`, which grows as each fact is worked out. */
  facts: Map<string, unknown>;
  /**
   * Paths whose value we cannot vouch for, such as `facts.order`, each with the reason. An expression that reads one
   * fails even behind `has()`, which would otherwise take "we don't know" for "there is none".
   */
  doubts: Map<string, string>;
  /** An expression that names one of these fails, since the channel that it meant may go by another name now. */
  vanishedChannels: string[];
}

/** A call's variables, with no facts yet. */
export function variablesOf(call: Call): Variables {
  const { id, groups, email } = call.requester;
  const facts = new Map<string, unknown>();
  const same = call.same === undefined ? {} : { same: BigInt(call.same) };
  const byName = {
    args: toCel(call.args),
    readOnly: call.readOnly,
    requester: toCel({ id, groups, ...(email && { email: email.toLowerCase() }) }),
    channel: call.channel,
    channelName: call.channelName,
    totals: toCel(call.totals),
    calls: toCel({ run: BigInt(call.calls.run), day: BigInt(call.calls.day), ...same }),
    facts,
    now: call.now,
  };
  // Otherwise a rule that is strict only in some channel could be avoided by asking through a client.
  const unknowable = call.client ? ["channel", "channelName"] : [];
  const doubts = new Map(unknowable.map((name) => [name, "a client's call comes from no channel"]));
  return { byName, facts, doubts, vanishedChannels: [] };
}

/** Why the value at this path, or a part of it, is in doubt; null if it is not. */
export function doubtAbout(path: string[], { doubts }: Variables): string | null {
  const read = `${path.join(".")}.`;
  const found = [...doubts].find(([doubted]) => read.startsWith(`${doubted}.`) || `${doubted}.`.startsWith(read));
  return found?.[1] ?? null;
}

export function evaluateValue(source: string, variables: Variables): { value: unknown } | { problem: string } {
  try {
    return { value: evaluate(source, variables) };
  } catch (error) {
    return { problem: summaryOf(error) };
  }
}

/** True, false, or why it is neither. */
export function evaluateCondition(source: string, variables: Variables): boolean | { problem: string } {
  const result = evaluateValue(source, variables);
  if ("problem" in result) return result;
  return typeof result.value === "boolean" ? result.value : { problem: "its result is not true or false" };
}

/** The arguments of a preview or a lookup as JSON, or why one of them has no value. */
export function evaluateArguments(
  sources: Record<string, string>,
  variables: Variables,
): { args: Record<string, unknown> } | { problem: string } {
  const args = new Map<string, unknown>();
  for (const [name, source] of Object.entries(sources)) {
    try {
      args.set(name, toJson(evaluate(source, variables)));
    } catch (error) {
      return { problem: `Its argument ${name} could not be evaluated (${summaryOf(error)}).` };
    }
  }
  return { args: Object.fromEntries(args) };
}

export function expressionsOf({ when, preview }: Pick<Rule, "when" | "preview">): string[] {
  return [...(when === undefined ? [] : [when]), ...Object.values(preview?.args ?? {})];
}

export function expressionsOfFact(fact: Fact): string[] {
  return [...expressionsOf({ when: fact.when }), ...("value" in fact ? [fact.value] : Object.values(fact.args))];
}

/** The arguments of the judged tool that a rule or a fact names, itself or by its totals. */
export function argumentsUsed(reader: Pick<Rule, "when" | "preview"> | Fact): string[] {
  const names = ("for" in reader ? expressionsOfFact(reader) : expressionsOf(reader))
    .flatMap((source) => pathsRead(source))
    .map(([variable, first, second]) => (variable === "args" ? first : variable === "totals" ? second : undefined));
  return [...new Set(names.filter((name) => name !== undefined))];
}

function evaluate(source: string, variables: Variables): unknown {
  const program = compile(source);
  if (program instanceof Error) throw program;
  for (const path of variables.doubts.size > 0 ? pathsRead(source) : []) {
    const doubt = doubtAbout(path, variables);
    if (doubt !== null) throw new Error(doubt);
  }
  const vanished = variables.vanishedChannels.find((name) => channelsNamed(source).includes(name));
  if (vanished) throw new Error(`${vanished} was renamed or deleted`);
  for (const { path, literals } of listsSearched(source)) {
    const [variable = "", ...keys] = path;
    const root = variables.byName[variable];
    const value = keys.reduce<unknown>((owner, key) => (owner instanceof Map ? owner.get(key) : null), root);
    const isScalar = value !== undefined && typeof value !== "object";
    if (isScalar && literals.length > 0 && !literals.map(kindOf).includes(kindOf(value))) mismatch(value, literals[0]);
  }
  return program(variables.byName);
}

/** Maps at every depth, because the library cannot read an object that has a key named `constructor`. */
export function toCel(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toCel);
  if (typeof value !== "object" || value === null) return value;
  return new Map(Object.entries(value).map(([key, each]) => [key, toCel(each)]));
}

/** `otherwise` is given what JSON cannot carry, such as a duration. */
export function toJson(value: unknown, otherwise: (value: unknown) => unknown = refuseAsJson): unknown {
  const convert = (each: unknown): unknown => toJson(each, otherwise);
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (typeof value === "bigint" && Number.isSafeInteger(Number(value))) return Number(value);
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) return value.map(convert);
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, each]) => [String(key), convert(each)]));
  if (typeof value === "object" && Object.getPrototypeOf(value) === Object.prototype) {
    return convert(new Map(Object.entries(value)));
  }
  return otherwise(value);
}

function refuseAsJson(): never {
  throw new Error("its result is not JSON");
}
