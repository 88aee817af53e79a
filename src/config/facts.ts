import { z } from "zod";
import { expressionsOf, expressionsOfFact } from "../policy/condition.js";
import { pathsRead } from "../policy/expression.js";
import { factGaps } from "../policy/fact-gaps.js";
import { factsFor, MOST_FACTS } from "../policy/facts.js";
import { type Fact, type Policy, WHOLE_FACT } from "../policy/policy.js";
import { isToolName, matchesTool } from "../policy/reach.js";
import { describePath, type Finding, type Path } from "./problems.js";
import { flag, listOf, readFlag, section, spelt, text, toolPattern } from "./values.js";

const factName = z
  .string()
  .regex(/^[A-Za-z]\w{0,63}$/, "needs a name that an expression can use: a letter, then letters, digits or _");

const field = spelt("a field of the result, such as total or customer.name", (written) => {
  const dotted = written.replace(/\[(\d+)\]/g, ".$1").replace(/^\./, "");
  return /^[^.,[\]]+(\.[^.,[\]]+)*$/.test(dotted) ? dotted : null;
});

const fact = section({
  for: listOf(toolPattern)
    .refine((tools) => tools.length > 0, "is empty")
    .describe("The tools whose calls have this fact: a name, a glob, or a list of them."),
  tool: text.optional().describe("The read-only tool to look it up with. Its result must be JSON."),
  args: z.record(z.string(), text).optional().describe("That tool's arguments, each a CEL expression."),
  value: text.optional().describe("A CEL expression, in place of a lookup."),
  show: z
    .preprocess(
      (given) => (given === "true" || given === "false" ? readFlag(given) : given),
      z.union([listOf(field), z.boolean()]),
    )
    .optional()
    .describe("The fields that go on the card, and must still hold when the call starts. true shows all of it."),
  when: text.optional().describe("A CEL condition. If it is false, the call does not have this fact."),
  exclusive: flag.optional().describe("Whether writes that share this lookup run one at a time. True by default."),
}).superRefine((given, context) => {
  if (given.value === undefined && given.tool === undefined) {
    context.addIssue({ code: "custom", message: "needs a tool to look it up with, or a value" });
  }
  if (given.value === undefined) return;
  for (const key of ["tool", "args", "exclusive"].filter((each) => Object.hasOwn(given, each))) {
    context.addIssue({
      code: "custom",
      path: [key],
      message: "is for a lookup, and this fact has a value. Remove one",
    });
  }
});

export const factsSchema = z.record(factName, fact);

export function factsOf(written: z.output<typeof factsSchema>): Fact[] {
  return Object.entries(written).map(
    ([name, { tool = "", args = {}, value, show, when, exclusive = true, ...rest }]) => ({
      name,
      for: rest.for,
      ...(when && { when }),
      show: show === true ? [WHOLE_FACT] : show || [],
      ...(value === undefined ? { tool, args, exclusive } : { value }),
    }),
  );
}

/** What the file alone shows to be wrong with its facts. What a glob stands for is known only to `policy check`. */
export function checkFacts(policy: Policy): Finding[] {
  const facts = policy.facts ?? [];
  const report = (path: Path, causes: string[]): Finding[] =>
    causes.map((cause) => ({ path, cause: `${describePath(path)} ${cause}` }));
  const gaps = (sources: string[], tool: string[], except: string[] = []): string[] => {
    const named = tool.filter((name) => isToolName(name) && matchesTool({ tool, except }, name));
    return factGaps(policy, sources, named, tool.every(isToolName));
  };

  return [
    ...facts.flatMap((each, index) =>
      report(["facts", each.name], [...checkOrder(facts, index), ...gaps(expressionsOfFact(each), each.for)]),
    ),
    ...policy.rules.flatMap((rule, index) =>
      report(["rules", index, rule.when ? "when" : "preview"], gaps(expressionsOf(rule), rule.tool, rule.except)),
    ),
    ...[...new Set(facts.flatMap((each) => each.for))].flatMap((tool) => {
      const excess = factsFor(policy, tool)[MOST_FACTS];
      return excess
        ? report(["facts", excess.name], [`takes ${tool} over the limit of ${MOST_FACTS} facts a call.`])
        : [];
    }),
  ];
}

/** Facts are worked out from the top, so reading only earlier ones also rules out every cycle. */
function checkOrder(facts: Fact[], index: number): string[] {
  const [own, ...later] = facts.slice(index);
  if (!own) return [];
  const reads = (reader: Fact, { name }: Fact): boolean =>
    expressionsOfFact(reader).some((source) =>
      pathsRead(source).some((path) => path[0] === "facts" && path[1] === name),
    );
  return [
    ...(reads(own, own) ? ["reads itself."] : []),
    ...later
      .filter((other) => reads(own, other))
      .map((other) =>
        reads(other, own)
          ? `and facts.${other.name} read each other. A fact can read only those above it.`
          : `reads facts.${other.name}, which comes later. A fact can read only those above it.`,
      ),
  ];
}
