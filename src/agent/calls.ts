import { z } from "zod";
import { checkCalls, type AskedCall, type Unfit } from "../actions/submit.js";
import { storable } from "../base/text.js";
import { only } from "../db/database.js";
import type { FunctionSpec, Turn } from "../model/model.js";
import { describeProblems } from "../runs/replies.js";
import type { Step } from "../runs/run.js";
import { isOffered, outsideThePlan, type Call } from "../runs/turns.js";
import { isObject, type ToolSpec } from "../tools/tool.js";
import type { Agent, Scene } from "./agent.js";
import { questionSchema, replanSchema } from "./schemas.js";

/** What the model's API takes. */
const MOST_FUNCTIONS = 128;
/** In one turn. Each is a card in the thread. */
const MOST_QUESTIONS = 3;
const ONE_AT_A_TIME = "Skipped: make one call on a screen at a time, and read its result before the next.";

function builtIn(name: string, description: string, schema: z.ZodType): FunctionSpec {
  const { $schema: _dialect, ...input } = z.toJSONSchema(schema);
  return { name, description, input };
}

const BUILT_IN = [
  builtIn("ask_user", "Asks the requester a question and waits for the answer. Not for approval.", questionSchema),
  builtIn("replan", "Ends this step and has the rest of the plan reconsidered. Call it alone.", replanSchema),
];

const WHY = {
  type: "string",
  description: "Why this one call is needed, in a sentence for the people who must sign it.",
};

/** A tool that changes things is offered with one more argument, which goes on the card and never reaches the tool. */
function asFunction({ name, description, input, readOnly }: ToolSpec): FunctionSpec {
  const properties = { ...(isObject(input.properties) && input.properties), _why: WHY };
  return { name, description, input: readOnly ? input : { ...input, properties } };
}

/** A step's own tools come first, then reads from the same sources, then the other reads. */
export function functionsFor({ tools }: Agent, scene: Scene, step: Step): FunctionSpec[] {
  const offered = scene.specs.filter((spec) => isOffered({ ...scene, step, tools }, spec));
  const sources = new Set(offered.filter(({ name }) => step.tools.includes(name)).map(({ source }) => source));
  const rank = ({ name, source }: ToolSpec): number => (step.tools.includes(name) ? 0 : sources.has(source) ? 1 : 2);
  const kept = new Set(offered.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_FUNCTIONS - BUILT_IN.length));
  // Reads first, in one order for every step, so that steps share a prefix that providers can cache.
  const ordered = offered.filter((spec) => kept.has(spec)).sort((a, b) => Number(b.readOnly) - Number(a.readOnly));
  return [...BUILT_IN, ...ordered.map(asFunction)];
}

function parse(text: string): { value: unknown } | null {
  try {
    // Some servers send nothing at all for a function without arguments.
    return { value: text.trim() === "" ? {} : JSON.parse(text) };
  } catch {
    return null;
  }
}

/** The reason given, if the turn is one call to `replan`. */
export function replanReason({ calls }: Turn): string | null {
  const [call, ...more] = calls;
  if (call?.name !== "replan" || more.length > 0) return null;
  const reason = replanSchema.safeParse(parse(call.arguments)?.value).data?.reason;
  return reason === undefined ? null : reason.trim() || "No reason was given.";
}

/** Takes the call's own `_why` out of its arguments. */
export function askedWith(tool: string, args: unknown, why: string): AskedCall {
  if (!isObject(args)) return { tool, args, why };
  const { _why: own, ...rest } = args;
  return { tool, args: rest, why: (typeof own === "string" && storable(own).trim()) || why };
}

export function describeUnfit(tool: string, unfit: Unfit): string {
  if (unfit.refusal === "unknown_tool") return outsideThePlan(tool);
  return unfit.refusal === "invalid"
    ? `Invalid: ${describeProblems(unfit.problems)}`
    : `Not asked, so it did not run. ${unfit.problem}`;
}

/** Validates each call of a turn. Nothing is repaired by guessing: what is wrong goes back to the model. */
export async function prepareCalls(
  agent: Agent,
  scene: Scene,
  step: Step,
  turn: Turn,
  signal: AbortSignal,
): Promise<Call[]> {
  const why = turn.text.trim() || step.title;
  const screens = new Set<string>();
  let questions = 0;
  const read = ({ name, arguments: text }: Turn["calls"][number]): Call | { name: string; asked: AskedCall } => {
    const args = parse(text);
    if (!args) return { name, refusal: "Invalid: the arguments are not valid JSON." };
    if (name === "replan") return { name, refusal: "Invalid: call replan alone in its turn, with a reason." };
    if (name === "ask_user") {
      const question = questionSchema.partial({ oneOff: true }).safeParse(args.value);
      if (!question.success) return { name, refusal: `Invalid: ${z.prettifyError(question.error)}` };
      if (!question.data.question.trim()) return { name, refusal: "Invalid: the question is empty." };
      if (++questions > MOST_QUESTIONS)
        return { name, refusal: `Not asked: the limit is ${MOST_QUESTIONS} questions a turn.` };
      return { name, question: question.data };
    }
    const tool = agent.tools.find(name);
    if (!tool || !isOffered({ ...scene, step, tools: agent.tools }, tool.spec))
      return { name, refusal: outsideThePlan(name) };
    // Preparing reads the page, which the earlier call is about to change.
    const { screen } = tool.spec;
    if (screen && screens.has(screen)) return { name, refusal: ONE_AT_A_TIME };
    if (screen) screens.add(screen);
    return {
      name,
      asked: tool.spec.readOnly ? { tool: name, args: args.value, why } : askedWith(name, args.value, why),
    };
  };
  const calls = turn.calls.map(read);
  const checked = await checkCalls(
    agent,
    scene.scope,
    calls.flatMap((call) => ("asked" in call ? [call.asked] : [])),
    signal,
  );
  signal.throwIfAborted();
  return calls.map((call) => {
    if (!("asked" in call)) return call;
    const { name } = call;
    const next = only(checked.splice(0, 1));
    return next.ok ? { name, proposal: next.proposal } : { name, refusal: describeUnfit(name, next) };
  });
}
