import { z } from "zod";
import { argumentsText, dataUrl, endingOf, isImage, joinUserMessages, textOf, userMessage } from "./dialect.js";
import type { BodyOptions, Conversation, Dialect, Item, Message, ModelMessage, Reply, Speech } from "./dialect.js";
import type { Part } from "./model.js";

const callSchema = z.looseObject({
  id: z.string().catch(""),
  function: z.looseObject({ name: z.string().catch(""), arguments: z.unknown().optional() }),
});

const messageSchema = z.looseObject({
  content: z.union([z.string(), z.array(z.object({ type: z.string(), text: z.string().catch("") }))]).nullish(),
  refusal: z.string().nullish(),
  tool_calls: z.array(callSchema).nullish(),
});

const choiceSchema = z.object({ message: z.looseObject({}).nullish(), finish_reason: z.string().nullish() });
const count = z.int().nonnegative().catch(0);
const responseSchema = z.object({
  choices: z.tuple([choiceSchema], z.unknown()),
  usage: z.object({ prompt_tokens: count, completion_tokens: count }).nullish(),
});

function speech(items: Item[]): Speech {
  const { content, tool_calls: calls } = messageSchema.parse(items[0]);
  return {
    text: Array.isArray(content)
      ? content.map((part) => (part.type === "text" ? part.text : "")).join("")
      : (content ?? ""),
    calls: (calls ?? []).map((call) => ({
      id: call.id,
      name: call.function.name,
      arguments: argumentsText(call.function.arguments),
    })),
  };
}

function reply(response: unknown): Reply {
  const { choices, usage } = responseSchema.parse(response);
  const { finish_reason: finish } = choices[0];
  const message = finish ? (choices[0].message ?? {}) : z.looseObject({}).parse(choices[0].message);
  const { refusal, tool_calls: calls } = messageSchema.parse(message);
  // Blank arguments mean "none" only if the server says that the model had finished.
  const hasBlankCall = calls?.some((call) => !call.function.arguments);
  return {
    ...speech([message]),
    items: [message],
    refusal: refusal || null,
    ending: endingOf(finish ?? "") ?? (hasBlankCall ? "malformed" : "whole"),
    usage: { input: usage?.prompt_tokens ?? 0, output: usage?.completion_tokens ?? 0 },
  };
}

function user(parts: Part[]): Item {
  // Servers without vision often refuse a list of parts, even of text.
  if (!parts.some(isImage)) return { role: "user", content: textOf(parts) };
  const content = parts.map((part) =>
    isImage(part) ? { type: "image_url", image_url: { url: dataUrl(part) } } : part,
  );
  return { role: "user", content };
}

function assistant({ items, text, calls }: ModelMessage, { blankReasoning }: BodyOptions): Item {
  const rebuilt: Item = { content: text, ...(blankReasoning && { reasoning_content: "" }) };
  const { tool_calls: _, ...message } = items?.[0] ?? rebuilt;
  // An empty list of calls is refused, although some servers send one.
  if (calls.length === 0) return { role: "assistant", ...message };
  const originals = items ? messageSchema.parse(items[0]).tool_calls : null;
  const toolCalls = calls.map(({ id, ...call }, index) => {
    const original = originals?.[index];
    return { type: "function", ...original, id, function: { ...original?.function, ...call } };
  });
  return { role: "assistant", ...message, tool_calls: toolCalls };
}

/** A tool message takes only text, so images follow the last result in a user message. */
function imagesAfter({ calls, results }: ModelMessage, title: string | null): Message[] {
  const parts = calls.flatMap(({ id, name }, index): Part[] => {
    const images = results[index]?.filter(isImage) ?? [];
    return images.length > 0 ? [{ type: "text", text: `Returned by call ${id} (${name}):` }, ...images] : [];
  });
  return parts.length > 0 ? [{ role: "user", parts }, ...(title === null ? [] : [userMessage(title)])] : [];
}

/** Mistral refuses a user message straight after a tool's, and so do the templates of open models. */
const BRIDGE: ModelMessage = { role: "model", text: "I have the results.", calls: [], items: null, results: [] };

function messagesOf({ messages, title }: Conversation, options: BodyOptions): Item[] {
  const withImages = messages.flatMap((each) => (each.role === "model" ? [each, ...imagesAfter(each, title)] : each));
  return joinUserMessages(withImages).flatMap((message, place, all): Item[] => {
    if (message.role === "user") return [user(message.parts)];
    const results = message.calls.map(({ id }, index) => ({
      role: "tool",
      tool_call_id: id,
      content: textOf(message.results[index] ?? []) || "(No text.)",
    }));
    const needsBridge = results.length > 0 && all[place + 1]?.role === "user";
    return [assistant(message, options), ...results, ...(needsBridge ? [assistant(BRIDGE, options)] : [])];
  });
}

function body(conversation: Conversation, options: BodyOptions): Item {
  const { system, functions, format } = conversation;
  return {
    model: options.model,
    messages: [{ role: "system", content: system }, ...messagesOf(conversation, options)],
    ...(functions.length > 0 && {
      tools: functions.map(({ name, description, input }) => ({
        type: "function",
        function: { name, description, parameters: input, strict: false },
      })),
    }),
    ...(format && { response_format: { type: "json_schema", json_schema: { ...format, strict: true } } }),
    ...(options.maxOutputTokens !== null && { [options.maxTokensField]: options.maxOutputTokens }),
    ...(options.temperature !== null && { temperature: options.temperature }),
    ...(options.reasoningEffort !== null && { reasoning_effort: options.reasoningEffort }),
  };
}

export const chat: Dialect = { path: "/chat/completions", body, reply, speech };
