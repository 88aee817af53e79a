import { z } from "zod";
import { storable } from "../base/text.js";
import { chat } from "./chat.js";
import { isImage, type Item, type Message, type ModelMessage, textOf, userMessage } from "./dialect.js";
import { parseJson } from "./json.js";
import { ModelError, type ModelSettings, type Part, type PastTurn, type TurnRequest } from "./model.js";
import { responses } from "./responses.js";
import { shorten, withoutThinking } from "./text.js";

export const DIALECTS = { chat, responses };

const IMAGES_KEPT = { least: 2, most: 4 };
export const OLDER_IMAGE: Part = { type: "text", text: "[An older image is left out here.]" };
const SHORTEST_RESULT = 500;

const storedSchema = z.object({
  api: z.enum(["chat", "responses"]),
  provider: z.string(),
  model: z.string(),
  items: z.array(z.looseObject({})),
});

/** JSON.stringify escapes NUL and lone surrogates, so this is safe in a text column with nothing lost. */
export function storeTurn(items: Item[], { api, provider, model }: ModelSettings): string {
  return JSON.stringify({ api, provider, model, items });
}

function readTurn({ raw, results }: PastTurn, settings: ModelSettings): ModelMessage {
  const readable = storedSchema.safeParse(parseJson(raw)).success;
  if (!readable) throw new ModelError("An earlier turn of this step cannot be read.", { retryable: false });
  const stored = storedSchema.parse(JSON.parse(raw));
  const { text, calls } = DIALECTS[stored.api].speech(stored.items);
  // Reasoning is sealed for the model that wrote it, and another would refuse it.
  const own = stored.api === settings.api && stored.provider === settings.provider && stored.model === settings.model;
  return {
    role: "model",
    items: own ? stored.items : null,
    text: storable(withoutThinking(text)),
    calls: own ? calls : calls.map((call) => ({ ...call, id: "", arguments: storable(call.arguments) })),
    results: calls.map((_, index) => results[index] ?? [{ type: "text", text: "No result was recorded." }]),
  };
}

/** Replaces only what would get the whole request refused: an empty or repeated id, or an illegal name. */
function withLegalCalls(turns: ModelMessage[]): ModelMessage[] {
  const taken = new Set([""]);
  return turns.map((turn) => ({
    ...turn,
    calls: turn.calls.map((call) => {
      let id = call.id;
      // Nine letters and digits, which is all that the strictest servers take.
      for (let n = taken.size; taken.has(id); n++) id = `call${String(n).padStart(5, "0")}`;
      taken.add(id);
      return { ...call, id, name: call.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed" };
    }),
  }));
}

function resultsSize(turn: ModelMessage): number {
  return turn.results.reduce((sum, result) => sum + textOf(result).length, 0);
}

function turnSize(turn: ModelMessage): number {
  return turn.text.length + JSON.stringify(turn.calls).length + resultsSize(turn);
}

/** What counts against the budget, in characters. */
export function historySize(messages: Message[]): number {
  return messages.reduce((sum, message) => sum + (message.role === "model" ? turnSize(message) : 0), 0);
}

/** The newest turn is always sent, so one that is over the budget by itself has its results shortened. */
function withinBudget(turn: ModelMessage, budget: number): ModelMessage {
  if (resultsSize(turn) <= budget) return turn;
  const share = Math.max(Math.floor(budget / turn.results.length), SHORTEST_RESULT);
  const cut = (part: Part): Part => (isImage(part) ? part : { ...part, text: shorten(part.text, share) });
  return { ...turn, results: turn.results.map((result) => result.map(cut)) };
}

/**
 * Each overflow drops turns down to half the budget, and earlier overflows are replayed to find the
 * same cuts again. That wastes some room, but the prefix stays the same, and cached, for many turns.
 */
function firstKept(turns: ModelMessage[], budget: number): number {
  const sizes = turns.map(turnSize);
  let first = 0;
  let total = 0;
  for (const [index, size] of sizes.entries()) {
    total += size;
    if (total <= budget) continue;
    while (first < index && total > budget / 2) total -= sizes[first++] ?? 0;
  }
  return first;
}

function trimNote(dropped: ModelMessage[]): Message {
  const counts = new Map<string, number>();
  for (const { name } of dropped.flatMap((turn) => turn.calls)) counts.set(name, (counts.get(name) ?? 0) + 1);
  const calls = [...counts].map(([name, count]) => `${name} × ${count}`).join(", ");
  return userMessage(
    `[Earlier turns of this step left out to save room: ${dropped.length}. They called: ${calls}. ` +
      "Do not repeat a call that changes something just because you no longer see it.]",
  );
}

/** How many of the oldest images are left out. They go a few at a time, as each cut ends the prefix that is cached. */
export function imagesLeftOut(images: number): number {
  const { least, most } = IMAGES_KEPT;
  const atOnce = most - least + 1;
  return Math.floor(Math.max(0, images - least) / atOnce) * atOnce;
}

function withNewestImages(turns: ModelMessage[]): ModelMessage[] {
  let older = imagesLeftOut(turns.flatMap((turn) => turn.results.flat()).filter(isImage).length);
  const thin = (part: Part): Part => (isImage(part) && older-- > 0 ? OLDER_IMAGE : part);
  return turns.map((turn) => ({ ...turn, results: turn.results.map((result) => result.map(thin)) }));
}

/** A step's conversation so far, as this model can take it. */
export function stepMessages(
  { context, title, history }: TurnRequest,
  settings: ModelSettings,
  budget: number,
): Message[] {
  const turns = withLegalCalls(history.map((past) => withinBudget(readTurn(past, settings), budget)));
  const first = firstKept(turns, budget);
  const top = [...context, ...history.slice(0, first).flatMap(({ news = [] }) => news)];
  const withNews = (turn: ModelMessage, index: number): Message[] => {
    const parts = history[first + index]?.news ?? [];
    return parts.length > 0 ? [turn, { role: "user", parts }, userMessage(title)] : [turn];
  };
  return [
    ...(top.length > 0 ? [{ role: "user" as const, parts: top }] : []),
    ...(first > 0 ? [trimNote(turns.slice(0, first))] : []),
    userMessage(title),
    ...withNewestImages(turns.slice(first)).flatMap(withNews),
  ];
}
