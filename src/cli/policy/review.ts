import { nearest } from "../../config/problems.js";
import type { Configuration } from "../../config/settings.js";
import { addUp } from "../../policy/amounts.js";
import { readsArguments } from "../../policy/computed-groups.js";
import { argumentsUsed, expressionsOf, expressionsOfFact } from "../../policy/condition.js";
import { factGaps } from "../../policy/fact-gaps.js";
import { factsFor, MOST_FACTS } from "../../policy/facts.js";
import { judge } from "../../policy/judge.js";
import type { Fact, Policy, Requirement, Rule } from "../../policy/policy.js";
import { computedGroupsFor, matchesTool, reach } from "../../policy/reach.js";
import { isObject, type JsonObject, type ToolSpec } from "../../tools/tool.js";

export interface RuleProblem {
  /** Such as "rule 2" or "fact order". */
  subject: string;
  line: number | null;
  /** False when the rule still does its job, though perhaps not as was meant. */
  fails: boolean;
  message: string;
}

type Remark = Pick<RuleProblem, "fails" | "message">;

const failure = (message: string): Remark => ({ fails: true, message });
const warning = (message: string): Remark => ({ fails: false, message });

function suggest(word: string, known: string[]): string {
  const near = nearest(word, known);
  return near ? ` Did you mean ${near}?` : "";
}

function argumentsOf({ input }: ToolSpec): string[] {
  return Object.keys((input.properties as JsonObject | undefined) ?? {});
}

/** A schema that lists no arguments, or welcomes others, may be given any. */
function mayTake(spec: ToolSpec, name: string): boolean {
  const { properties, additionalProperties } = spec.input;
  const isOpen = properties === undefined ? additionalProperties !== false : Boolean(additionalProperties);
  return isOpen || argumentsOf(spec).includes(name);
}

function checkNames(rule: Pick<Rule, "tool" | "except"> & Partial<Rule>, specs: ToolSpec[]): Remark[] {
  const names = specs.map(({ name }) => name);
  const isIdle = (glob: string): boolean => !names.some((name) => matchesTool({ tool: [glob], except: [] }, name));
  const idle = rule.tool.filter(isIdle).map((glob) => failure(`${glob} matches no tool.${suggest(glob, names)}`));
  // A misspelt exception leaves the tool that it meant under this rule, which may be a lenient one.
  const idleExceptions = rule.except.filter(isIdle).map((glob) => ({
    fails: rule.tier !== "forbidden",
    message: `Its exception ${glob} matches no tool.${suggest(glob, names)}`,
  }));
  const isEmptied = idle.length === 0 && !names.some((name) => matchesTool(rule, name));
  return [...idle, ...idleExceptions, ...(isEmptied ? [failure("Its exceptions leave no tool that it matches.")] : [])];
}

function checkArguments(rule: Rule | Fact, matched: ToolSpec[]): Remark[] {
  return argumentsUsed(rule).flatMap((name) => {
    const lacking = matched.filter((spec) => !mayTake(spec, name));
    const message = `It reads the argument ${name}, which is not one of ${lacking.map((spec) => spec.name).join(" or ")}.`;
    if (lacking.length === 0) return [];
    if (lacking.length === matched.length) return [failure(message + suggest(name, matched.flatMap(argumentsOf)))];
    const isGuarded = rule.when?.replace(/\s/g, "").includes(`has(args.${name})`);
    return isGuarded ? [] : [warning(`${message} Narrow it to fewer tools, or test has(args.${name}) first.`)];
  });
}

/** A read that we make ourselves. `subject` opens each sentence, as in "Its preview". */
function checkRead(subject: string, { tool, args }: { tool: string; args: object }, specs: ToolSpec[]): Remark[] {
  const spec = specs.find(({ name }) => name === tool);
  const names = specs.map(({ name }) => name);
  if (!spec) return [failure(`${subject} calls ${tool}, which is no tool.${suggest(tool, names)}`)];
  const required = Array.isArray(spec.input.required)
    ? spec.input.required.filter((name) => typeof name === "string")
    : [];
  return [
    ...(spec.readOnly ? [] : [failure(`${subject} must be a read, but ${tool} is not read-only.`)]),
    ...Object.keys(args)
      .filter((name) => !mayTake(spec, name))
      .map((name) =>
        failure(`${subject} gives ${tool} an argument ${name} that it lacks.${suggest(name, argumentsOf(spec))}`),
      ),
    ...required
      .filter((name) => !Object.hasOwn(args, name))
      .map((name) => failure(`${subject} leaves out ${name}, which ${tool} requires.`)),
  ];
}

function checkPreview(policy: Policy, { preview }: Rule, specs: ToolSpec[]): Remark[] {
  if (!preview) return [];
  const spec = specs.find(({ name }) => name === preview.tool);
  const tiers = spec?.readOnly ? reach(policy, spec).map(({ tier }) => tier) : [];
  const higher = tiers.filter((tier) => tier !== "low");
  const message = `A preview must be a low read, but ${preview.tool} can be ${higher.join(" or ")}.`;
  return [
    ...(higher.length > 0 ? [{ fails: !tiers.includes("low"), message }] : []),
    ...checkRead("Its preview", preview, specs),
  ];
}

function checkFactsRead(policy: Policy, sources: string[], matched: ToolSpec[]): Remark[] {
  const names = matched.map(({ name }) => name);
  return factGaps(policy, sources, names, true).map((gap) => failure(`It ${gap}`));
}

function mayBeNegative({ input }: ToolSpec, name: string): boolean {
  const schema = isObject(input.properties) ? input.properties[name] : undefined;
  if (!isObject(schema)) return false;
  const forms = Array.isArray(schema.anyOf) ? schema.anyOf.filter(isObject) : [schema];
  return forms.some(({ type, minimum, exclusiveMinimum, enum: choices }) => {
    const isNumber = [type].flat().some((each) => each === "number" || each === "integer");
    return (
      isNumber && !choices && ![minimum, exclusiveMinimum].some((least) => typeof least === "number" && least >= 0)
    );
  });
}

/** Limits are usually written for positive amounts, but to many tools a negative refund is a charge. */
function checkNegatives(policy: Policy, rule: Rule, spec: ToolSpec): Remark[] {
  const isFirstToRead = (name: string): boolean =>
    policy.rules.find((each) => matchesTool(each, spec.name) && argumentsUsed(each).includes(name)) === rule;
  const tierWith = (args: JsonObject): Requirement["tier"] => {
    const nobody = { requester: { id: "", groups: [] }, channel: "", channelName: "", now: new Date(), same: 0 };
    return judge(policy, { tool: spec.name, readOnly: false, args, ...nobody, ...addUp([args], [args]) }).tier;
  };
  return argumentsUsed(rule)
    .filter((name) => !spec.readOnly && mayBeNegative(spec, name) && isFirstToRead(name))
    .filter((name) => tierWith({ [name]: -1e12 }) === "low" && tierWith({ [name]: 1e12 }) !== "low")
    .map((name) =>
      warning(`${spec.name} runs unasked with a negative ${name} of any size. Add a rule for args.${name} < 0.`),
    );
}

function checkGrant({ grant }: Rule, matched: ToolSpec[]): Remark[] {
  return (grant?.same ?? []).flatMap((name) => {
    const lacking = matched.filter((spec) => !mayTake(spec, name)).map((spec) => spec.name);
    const message = `Its grant holds the argument ${name} fixed, which is not one of ${lacking.join(" or ")}, so none is offered.`;
    return lacking.length > 0 ? [failure(message + suggest(name, matched.flatMap(argumentsOf)))] : [];
  });
}

function reviewGroup(policy: Policy, group: string, source: string, specs: ToolSpec[]): Remark[] {
  const matched = specs.filter(({ name, readOnly }) => {
    const isAsked = computedGroupsFor(policy, name).some(([each]) => each === group);
    return isAsked && reach(policy, { name, readOnly }).some(({ need }) => Object.keys(need).length > 0);
  });
  const chosen =
    "It reads the call's arguments, so whoever asks can choose who signs. Look the person up in a fact instead.";
  return [
    ...(readsArguments(policy, source) ? [warning(chosen)] : []),
    ...checkArguments({ tool: [], except: [], tier: "high", when: source }, matched),
    ...checkFactsRead(policy, [source], matched),
  ];
}

function reviewRule(policy: Policy, rule: Rule, specs: ToolSpec[]): Remark[] {
  const matched = specs.filter(({ name }) => matchesTool(rule, name));
  return [
    ...checkNames(rule, specs),
    ...checkArguments(rule, matched),
    ...checkFactsRead(policy, expressionsOf(rule), matched),
    ...checkPreview(policy, rule, specs),
    ...checkGrant(rule, matched),
    ...matched.flatMap((spec) => checkNegatives(policy, rule, spec)),
  ];
}

function reviewFact(policy: Policy, fact: Fact, specs: ToolSpec[]): Remark[] {
  const tools = { tool: fact.for, except: [] };
  const matched = specs.filter(({ name }) => matchesTool(tools, name));
  return [
    ...checkNames(tools, specs),
    ...checkArguments(fact, matched),
    ...checkFactsRead(policy, expressionsOfFact(fact), matched),
    ...("tool" in fact ? checkRead("Its lookup", fact, specs) : []),
    ...matched
      .filter(({ name }) => factsFor(policy, name)[MOST_FACTS] === fact)
      .map(({ name }) => failure(`It takes ${name} over the limit of ${MOST_FACTS} facts a call.`)),
  ];
}

/** What is wrong with the facts and the rules that only shows beside the tools themselves. */
export function reviewRules({ policy, ruleLines, factLines }: Configuration, specs: ToolSpec[]): RuleProblem[] {
  const placed = (subject: string, line: number | undefined, remarks: Remark[]): RuleProblem[] =>
    remarks.map((remark) => ({ subject, line: line ?? null, ...remark }));
  return [
    ...(policy.facts ?? []).flatMap((fact, at) =>
      placed(`fact ${fact.name}`, factLines[at], reviewFact(policy, fact, specs)),
    ),
    ...Object.entries(policy.computedGroups ?? {}).flatMap(([group, source]) =>
      placed(`group ${group}`, undefined, reviewGroup(policy, group, source, specs)),
    ),
    ...policy.rules.flatMap((rule, at) => placed(`rule ${at + 1}`, ruleLines[at], reviewRule(policy, rule, specs))),
  ];
}

export function describeProblem(file: string | null, { subject, line, message }: RuleProblem): string {
  return `${file}${line === null ? "" : `:${line}`}: ${subject}: ${message}`;
}
