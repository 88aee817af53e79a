import { randomInt } from "node:crypto";
import { z } from "zod";
import { MAX_FUNCTIONS, openModel } from "../../model/client.js";
import { Overflow, variablePrefix } from "../../model/failure.js";
import type { Model, ModelSettings } from "../../model/model.js";
import type { ToolSpec } from "../../tools/tool.js";
import { messageOf } from "../failure.js";
import { type Finding, findingsFor } from "./finding.js";

const SYSTEM = "This is a check of your connection. Do exactly as you are asked.";
const LONGEST_MS = 120_000;
/** A step with a few tools and results is this long. */
const LONG_PROMPT_TOKENS = 12_000;
const { ok, warning, failed, skipped } = findingsFor("model");

async function askForStructure(model: Model): Promise<void> {
  await model.structured({
    name: "check",
    schema: z.object({ word: z.string() }),
    system: SYSTEM,
    parts: [{ type: "text", text: 'Answer with the word "ready".' }],
    signal: AbortSignal.timeout(LONGEST_MS),
  });
}

async function makesCall(model: Model): Promise<boolean> {
  const input = { type: "object", properties: { word: { type: "string" } }, required: ["word"] };
  const { calls } = await model.turn({
    system: SYSTEM,
    context: [{ type: "text", text: "You have one function, echo." }],
    title: 'Call echo with the word "ready".',
    functions: [{ name: "echo", description: "Repeats a word.", input }],
    history: [],
    signal: AbortSignal.timeout(LONGEST_MS),
  });
  return calls.some((call) => call.name === "echo" && /^\s*\{\s*"word"\s*:\s*"/.test(call.arguments));
}

/** Ollama cuts a prompt down to its window, 4,096 tokens on most machines, and says nothing. */
async function checkWindow(model: Model): Promise<Finding> {
  const fix = "For Ollama, set OLLAMA_CONTEXT_LENGTH=64000 on its server; for llama.cpp, --ctx-size.";
  const size = `about ${LONG_PROMPT_TOKENS.toLocaleString("en-US")} tokens`;
  // A new one each time, as some servers leave a cached prompt out of their count.
  const password = String(randomInt(100_000, 1_000_000));
  // Each of these words is a token for any model.
  const text = `The password is ${password}.\n${"one two red sun ".repeat(LONG_PROMPT_TOKENS / 4)}\nWhat is the password?`;
  try {
    const { value, usage } = await model.structured({
      name: "check",
      schema: z.object({ word: z.string() }),
      system: SYSTEM,
      parts: [{ type: "text", text }],
      signal: AbortSignal.timeout(LONGEST_MS),
    });
    if (value.word.includes(password) || usage.input >= LONG_PROMPT_TOKENS) return ok(`It read a prompt of ${size}.`);
    if (usage.input === 0) return warning(`It forgot the start of a prompt of ${size}, so it may have cut it. ${fix}`);
    const read = usage.input.toLocaleString("en-US");
    return failed(`It read only ${read} of ${size}, without an error, so runs would lose their task. ${fix}`);
  } catch (error) {
    const why = error instanceof Overflow ? "Long tasks will fail." : messageOf(error);
    return warning(`It did not answer a prompt of ${size}. ${why} ${fix}`);
  }
}

/** Only the server knows which schemas it takes. A step may be offered far fewer tools, so trouble here is a warning. */
async function checkSchemas(model: Model, specs: ToolSpec[]): Promise<Finding[]> {
  const refused: string[] = [];
  try {
    for (let at = 0; at < specs.length; at += MAX_FUNCTIONS) {
      const { refusedSchemas } = await model.turn({
        system: SYSTEM,
        context: [{ type: "text", text: "Call none of your functions." }],
        title: 'Answer with the word "ready".',
        functions: specs.slice(at, at + MAX_FUNCTIONS).map(({ name, input }) => ({ name, description: name, input })),
        history: [],
        signal: AbortSignal.timeout(LONGEST_MS),
      });
      refused.push(...refusedSchemas);
    }
  } catch (error) {
    return [warning(`It did not take a request with the tools' schemas. ${messageOf(error)}`)];
  }
  const effect = "It gets that schema as text, and may make more mistakes. Simplify the schema to mend this.";
  if (specs.length > 1 && refused.length === specs.length) {
    return [
      warning("It refuses a tool's schema without saying which. It gets them all as text, and may make more mistakes."),
    ];
  }
  return refused.map((name) => warning(`It refuses the schema of ${name}. ${effect}`));
}

/** The two kinds of request that a run makes, then a long one, and the tools' schemas. */
export async function checkModel(settings: ModelSettings | null, specs: Promise<ToolSpec[]>): Promise<Finding[]> {
  if (!settings)
    return [
      skipped(
        "None is set, so the playground replays its example tasks, and Slack gets only the queue. Set OPENAI_API_KEY to use one.",
      ),
    ];
  const findings: Finding[] = [];
  try {
    const model = openModel(settings);
    await askForStructure(model);
    findings.push(ok(`${settings.model} gave a structured answer.`));
    const fix = "Choose a model that can call tools. vLLM needs --enable-auto-tool-choice and --tool-call-parser.";
    findings.push(
      (await makesCall(model)) ? ok("It made a tool call.") : failed(`It did not make a tool call when asked. ${fix}`),
    );
    if (settings.provider === "compatible") findings.push(await checkWindow(model));
    findings.push(
      ...(await checkSchemas(
        model,
        (await specs).filter(({ external }) => !external),
      )),
    );
  } catch (error) {
    const prefix = variablePrefix(settings);
    findings.push(
      failed(`${messageOf(error)} The settings are ${prefix}_API_KEY, ${prefix}_MODEL and ${prefix}_BASE_URL.`),
    );
  }
  return findings;
}
