import { zodResponseFormat } from "openai/helpers/zod";
import { patientFetch } from "../base/network.js";
import { storable } from "../base/text.js";
import { openAsk, type Mistake, type Question, type Reading } from "./ask.js";
import type { Fetch } from "./connection.js";
import { type Conversation, type Message, type Reply, userMessage } from "./dialect.js";
import { stepMessages, storeTurn } from "./history.js";
import { findJson, withNulls } from "./json.js";
import {
  type Model,
  ModelError,
  type ModelSettings,
  type StructuredRequest,
  type Turn,
  type TurnRequest,
} from "./model.js";
import { formatPrompt, isSchemaRefused } from "./quirks.js";
import { shorten, withoutThinking } from "./text.js";

export const MAX_FUNCTIONS = 128;
const MAX_ISSUES = 10;
const MAX_ECHO = 20_000;

type Said = Pick<Turn, "text" | "calls" | "raw">;

function structuredQuestion<T>({ name, schema, system, parts, check, signal }: StructuredRequest<T>): Question<T> {
  const format = { name, schema: zodResponseFormat(schema, name).json_schema.schema ?? {} };
  const messages: Message[] = [{ role: "user", parts }];
  const first: Conversation = { system, messages, title: null, functions: [], format };

  function read(reply: Reply): Reading<T> {
    const json = findJson(reply.text);
    if (!json) return { ok: false, problem: "The answer was not a JSON object." };
    const parsed = schema.safeParse(withNulls(json, format.schema, format.schema));
    if (!parsed.success) {
      const issues = parsed.error.issues
        .slice(0, MAX_ISSUES)
        .map(({ path, message }) => `${path.join(".")}: ${message}`);
      return { ok: false, problem: `The answer did not fit the schema (${issues.join("; ")}).` };
    }
    const problem = check?.(parsed.data);
    return problem ? { ok: false, problem } : { ok: true, value: parsed.data };
  }

  function conversation(_: number, mistake: Mistake | null): Conversation {
    if (!mistake) return first;
    const { reply, problem } = mistake;
    const text = shorten(storable(withoutThinking(reply.text)), MAX_ECHO) || "(No answer.)";
    const echo: Message = { role: "model", text, calls: [], items: null, results: [] };
    // The schema is spelt out, because a server may have ignored it without saying so.
    const note = userMessage(`That answer could not be used. ${problem}\n\n${formatPrompt(format)}`);
    return { ...first, messages: [...messages, echo, note] };
  }

  return { conversation, read, signal };
}

function turnQuestion(request: TurnRequest, settings: ModelSettings): Question<Said> {
  const { system, functions, signal } = request;
  // It shares a message with the context, and only as the last line can it be told from that.
  const title = request.title.trim().replace(/\s*\n\s*/g, " ");
  if (functions.length > MAX_FUNCTIONS) {
    const message = `This step has ${functions.length} tools, and a model takes at most ${MAX_FUNCTIONS}.`;
    throw new ModelError(message, { retryable: false });
  }

  function read(reply: Reply): Reading<Said> {
    const text = storable(withoutThinking(reply.text));
    const calls = reply.calls.map((call) => ({ name: storable(call.name), arguments: storable(call.arguments) }));
    if (text === "" && calls.length === 0) return { ok: false, problem: "The answer was empty." };
    return { ok: true, value: { text, calls, raw: storeTurn(reply.items, settings) } };
  }

  function conversation(room: number, mistake: Mistake | null): Conversation {
    const messages = stepMessages({ ...request, title }, settings, room);
    if (mistake) {
      const note = `Your last answer was discarded, and none of its calls was made. ${mistake.problem} Try again.`;
      messages.push(userMessage(note), userMessage(title));
    }
    return { system, messages, title, functions, format: null };
  }

  return { conversation, read, signal };
}

/** Makes no request until asked. Throws `ModelError` if the address or the key cannot be right. */
export function openModel(settings: ModelSettings, fetch: Fetch = patientFetch): Model {
  const ask = openAsk(settings, fetch);
  return {
    async structured(request) {
      const { value, usage } = await ask(structuredQuestion(request));
      return { value, usage };
    },
    async turn(request) {
      const { value, usage, quirks } = await ask(turnQuestion(request, settings));
      const refusedSchemas = request.functions.map(({ name }) => name).filter((name) => isSchemaRefused(name, quirks));
      return { ...value, usage, refusedSchemas };
    },
  };
}
