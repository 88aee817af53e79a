import { expressionsOfFact } from "./condition.js";
import { channelsNamed } from "./expression.js";
import type { Policy } from "./policy.js";
import { matchesTool } from "./reach.js";

/** A rule or a fact, as the admins are told of it. */
interface Part {
  title: string;
  /** Names or globs. */
  tools: string[];
  channels: string[];
}

function partsOf({ rules, facts = [] }: Policy): Part[] {
  return [
    ...rules.map(({ tool, when }, index) => ({
      title: `Rule ${index + 1}`,
      tools: tool,
      channels: when === undefined ? [] : channelsNamed(when),
    })),
    ...facts.map((fact) => ({
      title: `The fact ${fact.name}`,
      tools: "tool" in fact ? [...fact.for, fact.tool] : fact.for,
      channels: expressionsOfFact(fact).flatMap((source) => channelsNamed(source)),
    })),
  ];
}

/** Every `#name` that a condition compares `channelName` with. */
export function channelsInConditions(policy: Policy): string[] {
  return [...new Set(partsOf(policy).flatMap(({ channels }) => channels))];
}

/**
 * A sentence for each rule or fact that names a tool that does not exist. The tools of `silentSources` are not known
 * just now, so a name that could be one of theirs is given the benefit of the doubt.
 */
export function describeMissingTools(policy: Policy, tools: string[], silentSources: string[]): string[] {
  const isMissing = (pattern: string): boolean => {
    const [start = ""] = /^[\w.-]*/.exec(pattern) ?? [];
    const mayBeOf = (source: string): boolean =>
      start.startsWith(`${source}_`) || (start !== pattern && `${source}_`.startsWith(start));
    return !silentSources.some(mayBeOf) && !tools.some((name) => matchesTool({ tool: [pattern], except: [] }, name));
  };
  return partsOf(policy).flatMap(({ title, tools: patterns }) =>
    patterns.filter(isMissing).map((pattern) => {
      const danger = "If it was renamed, its calls are now judged without this.";
      return `${title} names \`${pattern}\`, which matches no tool. ${danger} Correct it in countersign.yaml.`;
    }),
  );
}

/** A sentence for each rule or fact whose condition names one of these channels. */
export function describeVanishedChannels(policy: Policy, vanished: string[]): string[] {
  return partsOf(policy).flatMap(({ title, channels }) =>
    channels
      .filter((name) => vanished.includes(name))
      .map((name) => {
        const effect = "Its condition counts as failed, which is never less strict,";
        return `${title} names \`${name}\`, which was renamed or deleted. ${effect} until it is corrected in countersign.yaml.`;
      }),
  );
}
