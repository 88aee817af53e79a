// The functions that a step's executor is offered. They stay the same for the whole step, because providers cache a
// request from its beginning, and the functions come first.
import { z } from "zod";
import { cut } from "../base/text.js";
import type { FunctionSpec } from "../model/model.js";
import type { Step } from "../runs/run.js";
import { isOffered } from "../runs/turns.js";
import { walk } from "../tools/schema/walk.js";
import { isObject, type JsonObject, type ToolSpec } from "../tools/tool.js";
import type { Agent, Scene } from "./agent.js";
import { questionSchema, replanSchema } from "./schemas.js";
import { RUN_CODE } from "./scripts.js";

/** What the model's API takes. */
const MOST_FUNCTIONS = 128;
/** With more read tools than this, a step is offered those of its plan, and finds the others when it needs them. */
const MOST_READS_IN_FULL = 20;
const MOST_FOUND = 8;

export const FIND_TOOLS = "countersign_find_tools";
/** Offering a found tool as a function would change the beginning of the request, so it is called through this one. */
export const USE_FOUND_TOOL = "countersign_use_tool";

export const findSchema = z.object({ words: z.string().describe("What it should read, in a few words.") });
export const useSchema = z.object({ tool: z.string(), args: z.record(z.string(), z.unknown()) });

/** Generators write these into every schema, and they tell a model nothing. Calls are checked against the original. */
function withoutNoise(schema: JsonObject): JsonObject {
  const copy = structuredClone(schema);
  walk(copy, (part) => {
    delete part.$schema;
    if (part.maximum === Number.MAX_SAFE_INTEGER) delete part.maximum;
    if (part.minimum === Number.MIN_SAFE_INTEGER) delete part.minimum;
    if (part.minLength === 1) delete part.minLength;
    if (part.additionalProperties === false) delete part.additionalProperties;
    if (JSON.stringify(part.propertyNames) === '{"type":"string"}') delete part.propertyNames;
  });
  return copy;
}

function builtIn(name: string, description: string, schema: z.ZodType): FunctionSpec {
  return { name, description, input: withoutNoise(z.toJSONSchema(schema) as JsonObject) };
}

const BUILT_IN = [
  builtIn("ask_user", "Asks the requester a question, and waits. Not for approval.", questionSchema),
  builtIn("replan", "Ends this step and has the plan reconsidered. Call it alone.", replanSchema),
];

const FOR_FINDING = [
  builtIn(FIND_TOOLS, "Searches the many other tools that read, and gives their arguments.", findSchema),
  builtIn(USE_FOUND_TOOL, `Calls a tool that ${FIND_TOOLS} gave.`, useSchema),
];

const WHY = { type: "string", description: "Why this call, with these values, in a sentence for those who sign it." };

/** A step that was not planned around a script needs none of the manual on proposing calls and saving files. */
const RUN_CODE_IN_BRIEF =
  'Runs JavaScript in a sandbox and gives what it prints. Use it for all arithmetic and dates, and to read what you saw only part of: files["a.csv"].text or .rows (cells are strings), and inputs, which are strings.';

/** A tool that changes things is offered with one more argument, which goes on the card and never reaches the tool. */
function asFunction({ name, description, input, readOnly }: ToolSpec, step: Step): FunctionSpec {
  const schema = withoutNoise(input);
  const properties = { ...(isObject(schema.properties) && schema.properties), _why: WHY };
  return {
    name,
    description: name === RUN_CODE && !step.tools.includes(name) ? RUN_CODE_IN_BRIEF : description,
    input: readOnly ? schema : { ...schema, properties },
  };
}

function toolsOf({ tools }: Agent, scene: Scene, step: Step): ToolSpec[] {
  return scene.specs.filter((spec) => isOffered({ ...scene, step, tools }, spec));
}

export function functionsFor(agent: Agent, scene: Scene, step: Step): FunctionSpec[] {
  const all = toolsOf(agent, scene, step);
  const plan = scene.plans.find(({ version }) => version === step.version);
  const planned = new Set(plan?.steps.flatMap(({ tools }) => tools));
  const hasFewReads = all.filter(({ readOnly }) => readOnly).length <= MOST_READS_IN_FULL;
  // A step that has a screen needs all the ways of looking at it, and any step may have a sum to work out.
  const wanted = all.filter(({ name, screen }) => hasFewReads || planned.has(name) || screen || name === RUN_CODE);
  const isOwn = ({ name }: ToolSpec): number => Number(step.tools.includes(name));
  const room = MOST_FUNCTIONS - BUILT_IN.length - FOR_FINDING.length;
  const kept = new Set(wanted.toSorted((a, b) => isOwn(b) - isOwn(a)).slice(0, room));
  // Reads first, in one order for every step, so that steps share a prefix that providers can cache.
  const ordered = wanted.filter((spec) => kept.has(spec)).sort((a, b) => Number(b.readOnly) - Number(a.readOnly));
  return [
    ...BUILT_IN,
    ...(kept.size < all.length ? FOR_FINDING : []),
    ...ordered.map((spec) => asFunction(spec, step)),
  ];
}

/** Plurals are folded, so that "invoices" finds get_invoice. */
function wordsIn(text: string): Set<string> {
  const words =
    text
      .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  return new Set(words.map((word) => word.replace(/(?<=..)s$/, "")));
}

/** The step's read tools that best fit these words. A rare word counts for more, and one in the name counts twice. */
export function findTools(agent: Agent, scene: Scene, step: Step, words: string): string {
  const reads = toolsOf(agent, scene, step)
    .filter(({ readOnly }) => readOnly)
    .map((spec) => ({ spec, name: wordsIn(spec.name), all: wordsIn(`${spec.name} ${spec.description}`), score: 0 }));
  for (const word of wordsIn(cut(words, 300))) {
    const having = reads.filter(({ all }) => all.has(word));
    for (const read of having) read.score += (read.name.has(word) ? 2 : 1) / having.length;
  }
  const found = reads.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  if (found.length === 0)
    return `No tool fits those words. The names are: ${cut(reads.map(({ spec }) => spec.name).join(", "), 6000)}`;
  const describe = ({ name, description, input }: ToolSpec): string =>
    `${name}: ${cut(description.replace(/\s+/g, " "), 1000)}\nargs: ${cut(JSON.stringify(withoutNoise(input)), 4000)}`;
  return [
    ...found.slice(0, MOST_FOUND).map(({ spec }) => describe(spec)),
    ...(found.length > MOST_FOUND ? [`${found.length - MOST_FOUND} more fit less well.`] : []),
  ].join("\n");
}
