import { z } from "zod";
import { checkCalls, type AskedCall, type Unfit } from "../actions/submit.js";
import { storable } from "../base/text.js";
import { only } from "../db/database.js";
import type { Turn } from "../model/model.js";
import { describeProblems } from "../runs/replies.js";
import type { Step } from "../runs/run.js";
import { isOffered, outsideThePlan, type Call } from "../runs/turns.js";
import { isObject } from "../tools/tool.js";
import type { Agent, Scene } from "./agent.js";
import { FIND_TOOLS, findSchema, findTools, USE_FOUND_TOOL, useSchema } from "./functions.js";
import { questionSchema, replanSchema } from "./schemas.js";

/** In one turn. Each is a card in the thread. */
const MOST_QUESTIONS = 3;
const ONE_AT_A_TIME = "Skipped: make one call on a screen at a time, and read its result before the next.";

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

type Unchecked = Call | { name: string; asked: AskedCall };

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
  const toTool = (name: string, args: unknown): Unchecked => {
    const tool = agent.tools.find(name);
    if (!tool || !isOffered({ ...scene, step, tools: agent.tools }, tool.spec))
      return { name, refusal: outsideThePlan(name) };
    // Preparing reads the page, which the earlier call is about to change.
    const { screen } = tool.spec;
    if (screen && screens.has(screen)) return { name, refusal: ONE_AT_A_TIME };
    if (screen) screens.add(screen);
    return {
      name,
      asked: tool.spec.readOnly ? { tool: name, args: args, why } : askedWith(name, args, why),
    };
  };
  const read = ({ name, arguments: text }: Turn["calls"][number]): Unchecked => {
    const args = parse(text);
    if (!args) return { name, refusal: "Invalid: the arguments are not valid JSON." };
    if (name === "replan") return { name, refusal: "Invalid: call replan alone in its turn, with a reason." };
    if (name === FIND_TOOLS) {
      const search = findSchema.safeParse(args.value);
      if (!search.success) return { name, refusal: `Invalid: ${z.prettifyError(search.error)}` };
      return { name, found: findTools(agent, scene, step, search.data.words) };
    }
    if (name === USE_FOUND_TOOL) {
      const use = useSchema.safeParse(args.value);
      if (!use.success) return { name, refusal: `Invalid: ${z.prettifyError(use.error)}` };
      return toTool(use.data.tool, use.data.args);
    }
    if (name === "ask_user") {
      const question = questionSchema.partial({ oneOff: true }).safeParse(args.value);
      if (!question.success) return { name, refusal: `Invalid: ${z.prettifyError(question.error)}` };
      if (!question.data.question.trim()) return { name, refusal: "Invalid: the question is empty." };
      if (++questions > MOST_QUESTIONS)
        return { name, refusal: `Not asked: the limit is ${MOST_QUESTIONS} questions a turn.` };
      return { name, question: question.data };
    }
    return toTool(name, args.value);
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
