import type { FunctionSpec, ModelSettings, Part, Usage } from "./model.js";

/** One of the model's own messages or output items, with whatever fields the server gave it. */
export type Item = Record<string, unknown>;

export interface Call {
  id: string;
  name: string;
  arguments: string;
}

/** What the model said, in neither API's shape. */
export interface Speech {
  text: string;
  calls: Call[];
}

/** `broken`: the server failed part of the way through. `malformed`: what the model wrote is not a whole call. */
export type Ending = "whole" | "length" | "filtered" | "malformed" | "broken";

export interface Reply extends Speech {
  items: Item[];
  refusal: string | null;
  ending: Ending;
  usage: Usage;
}

export interface ModelMessage extends Speech {
  role: "model";
  /** Null when this server may not understand them; the message is then rebuilt from its text and calls. */
  items: Item[] | null;
  /** One for each call. */
  results: Part[][];
}

export type Message = { role: "user"; parts: Part[] } | ModelMessage;

export interface Conversation {
  system: string;
  messages: Message[];
  /** If set, it must end the last user message. */
  title: string | null;
  functions: FunctionSpec[];
  format: { name: string; schema: Record<string, unknown> } | null;
}

export interface BodyOptions extends ModelSettings {
  encryptedReasoning: boolean;
  /** Whether a message of the model's that has no reasoning gets an empty one. */
  blankReasoning: boolean;
}

/** How one API spells a conversation and its reply. */
export interface Dialect {
  path: string;
  body(conversation: Conversation, options: BodyOptions): Item;
  /** Throws if the response is not this API's. */
  reply(response: unknown): Reply;
  speech(items: Item[]): Speech;
}

export function userMessage(text: string): Message {
  return { role: "user", parts: [{ type: "text", text }] };
}

/** Many chat templates refuse two user messages in a row, and no server minds one long one. */
export function joinUserMessages(messages: Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.role !== "user" || message.role !== "user") joined.push(message);
    else joined[joined.length - 1] = { role: "user", parts: [...last.parts, ...message.parts] };
  }
  return joined;
}

export function isImage(part: Part): part is Extract<Part, { type: "image" }> {
  return part.type === "image";
}

export function textOf(parts: Part[]): string {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n");
}

export function dataUrl(image: { mediaType: string; bytes: Buffer }): string {
  return `data:${image.mediaType};base64,${image.bytes.toString("base64")}`;
}

/** Providers keep adding reasons, so the kind of one is read from its words. Null for a reason that tells nothing. */
export function endingOf(reason: string): Ending | null {
  if (/^(stop|tool_calls|function_call|completed)$/i.test(reason)) return "whole";
  if (/malformed/i.test(reason)) return "malformed";
  if (/length|max_(output_)?tokens|context_window/i.test(reason)) return "length";
  if (/filter|safety|sensitive|recitation/i.test(reason)) return "filtered";
  return /error|fail|abort|cancel|insufficient|incomplete|in_progress|queued/i.test(reason) ? "broken" : null;
}

/** Some servers send an object in place of JSON text, and nothing at all for a call without arguments. */
export function argumentsText(value: unknown): string {
  if (typeof value !== "string") return JSON.stringify(value ?? {});
  return value.trim() === "" ? "{}" : value;
}
