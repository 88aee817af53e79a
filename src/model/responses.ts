import { z } from "zod";
import { argumentsText, dataUrl, endingOf, isImage, joinUserMessages, textOf } from "./dialect.js";
import type { BodyOptions, Conversation, Dialect, Item, ModelMessage, Reply, Speech } from "./dialect.js";
import type { Part } from "./model.js";

const text = z.string().catch("");
const callSchema = z.object({ call_id: text, name: text, arguments: z.unknown().optional() });
const contentSchema = z.array(z.object({ type: text, text, refusal: text }));
const count = z.int().nonnegative().catch(0);
const responseSchema = z.object({
  status: z.string().nullish(),
  output: z.array(z.looseObject({})),
  incomplete_details: z.object({ reason: text }).nullish(),
  usage: z.object({ input_tokens: count, output_tokens: count }).nullish(),
});

const isCall = (item: Item): boolean => item.type === "function_call";
const isMessage = (item: Item): boolean => item.type === "message";

function joined(messages: Item[], field: "text" | "refusal"): string {
  const texts = messages.map((message) => contentSchema.parse(message.content).map((part) => part[field]));
  return texts
    .map((parts) => parts.join(""))
    .filter(Boolean)
    .join("\n\n");
}

function speech(items: Item[]): Speech {
  const messages = items.filter(isMessage);
  const final = messages.filter((message) => message.phase === "final_answer");
  return {
    // Commentary is the reason given beside a call, but only noise before a final answer.
    text: joined(final.length > 0 ? final : messages, "text"),
    calls: items.filter(isCall).map((item) => {
      const call = callSchema.parse(item);
      return { id: call.call_id, name: call.name, arguments: argumentsText(call.arguments) };
    }),
  };
}

function reply(response: unknown): Reply {
  const { status, output, incomplete_details: incomplete, usage } = responseSchema.parse(response);
  const isCutOff =
    incomplete?.reason || (status && status !== "completed") || output.some((item) => item.status === "incomplete");
  return {
    ...speech(output),
    items: output,
    refusal: joined(output.filter(isMessage), "refusal") || null,
    ending: isCutOff ? (endingOf(incomplete?.reason ?? "") ?? "broken") : "whole",
    usage: { input: usage?.input_tokens ?? 0, output: usage?.output_tokens ?? 0 },
  };
}

function content(parts: Part[]): string | Item[] {
  if (!parts.some(isImage)) return textOf(parts);
  return parts.map((part) =>
    isImage(part)
      ? { type: "input_image", image_url: dataUrl(part), detail: "auto" }
      : { type: "input_text", text: part.text },
  );
}

function modelItems(message: ModelMessage): Item[] {
  // Rebuilt calls have no item id, so the API does not look for the reasoning that came with them.
  const items: Item[] = message.items ?? [
    ...(message.text ? [{ role: "assistant", content: message.text }] : []),
    ...message.calls.map(() => ({ type: "function_call" })),
  ];
  const calls = message.calls.map(({ id, ...call }) => ({ call_id: id, ...call }));
  const outputs = calls.map((call, index) => ({
    type: "function_call_output",
    call_id: call.call_id,
    output: content(message.results[index] ?? []),
  }));
  return [...items.map((item) => (isCall(item) ? { ...item, ...calls.shift() } : item)), ...outputs];
}

function body({ system, messages, functions, format }: Conversation, options: BodyOptions): Item {
  return {
    model: options.model,
    store: false,
    ...(options.encryptedReasoning && { include: ["reasoning.encrypted_content"] }),
    instructions: system,
    input: joinUserMessages(messages).flatMap((message) =>
      message.role === "user" ? { role: "user", content: content(message.parts) } : modelItems(message),
    ),
    ...(functions.length > 0 && {
      tools: functions.map(({ name, description, input }) => ({
        type: "function",
        name,
        description,
        parameters: input,
        strict: false,
      })),
    }),
    ...(format && { text: { format: { type: "json_schema", ...format, strict: true } } }),
    ...(options.maxOutputTokens !== null && { max_output_tokens: options.maxOutputTokens }),
    ...(options.temperature !== null && { temperature: options.temperature }),
    ...(options.reasoningEffort !== null && { reasoning: { effort: options.reasoningEffort } }),
  };
}

export const responses: Dialect = { path: "/responses", body, reply, speech };
