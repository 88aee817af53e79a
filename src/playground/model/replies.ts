import { z } from "zod";
import { section } from "./prompt.js";
import type { ModelRequest } from "./request.js";

export interface ReplyReading {
  intent: "approve" | "reject" | "cancel" | "change" | "answer" | "task" | "chat" | "ignore";
  text: string;
  /** The number of the open request that it concerns. */
  about?: number | null;
}

export const HOW_TO_CANCEL = "Type `cancel` in the run's thread, or click Cancel Run on its card.";

const COMMON: [RegExp, ReplyReading["intent"]][] = [
  [/^(nvmd?|never ?mind|forget it|stop|cancel( it| that| the run)?)\W*$/i, "cancel"],
  [/^(nope|no thanks|don['’]?t( do (it|that))?|reject (it|that))\W*$/i, "reject"],
  [/^(reject|skip|drop|don['’]?t book) the (flights?|hotel|room|refund|note)\W*$/i, "reject"],
  [/^(lgtm|looks good|go ahead|do it|sure|yep|approved)\W*$/i, "approve"],
  [/^(<?@|thanks|thank you)/i, "ignore"],
];

/** The words by which a reply names a call. */
const SUBJECTS: [RegExp, string][] = [
  [/\b(hotel|room|standard|deluxe|suite)\b/i, "book_hotel"],
  [/\bflights?\b/i, "book_flight"],
  [/\brefund\b/i, "shop_refund"],
  [/\bnote\b/i, "shop_add_note"],
];

const openRequest = z.object({
  task: z.string().default(""),
  question: z.string().optional(),
  tool: z.string().optional(),
  needs: z.string().default("approval"),
  signedBy: z.array(z.string()).default([]),
});

export type OpenRequest = z.infer<typeof openRequest> & { number: number };

export function openRequests(request: ModelRequest): OpenRequest[] {
  return Array.from(section(request, "requests").matchAll(/^(\d+)\. (\{.*)$/gm), ([, number, json = ""]) => ({
    ...openRequest.parse(JSON.parse(json)),
    number: Number(number),
  }));
}

function describe({ question, tool, needs, signedBy }: OpenRequest): string {
  if (question) return `I am waiting for your answer to “${question}”`;
  if (!tool) return "The plan is waiting for your approval.";
  return `${tool} needs ${needs}. ${signedBy.length > 0 ? `${signedBy.join(" and ")} signed` : "Nobody has signed"} so far.`;
}

function status(open: OpenRequest[]): string {
  return [...new Set(open.map(describe))].join("\n") || "Nothing is waiting for anyone.";
}

export function asksHowToCancel(text: string): boolean {
  return /^\W*(how|can i|where)\b[^.\n]*\b(cancel|stop|abort)( (it|this|that|you|(a|the|this|my) (run|task)))?\W*$/i.test(
    text,
  );
}

/** The few typed replies that mean the same in every example. */
export function readCommonReply(text: string, open: OpenRequest[]): ReplyReading | null {
  const intent = COMMON.find(([pattern]) => pattern.test(text))?.[1];
  if (intent) return { intent, text };
  if (asksHowToCancel(text)) return { intent: "chat", text: HOW_TO_CANCEL };
  return /waiting (for|on)|\bstatus\b|any news/i.test(text) ? { intent: "chat", text: status(open) } : null;
}

/** Ties a reply to the one open request that it can concern. `isMeant` says which runs' plans and questions it fits. */
export function tied(reading: ReplyReading, open: OpenRequest[], isMeant: (it: OpenRequest) => boolean): ReplyReading {
  const { intent, text } = reading;
  if (intent !== "change" && intent !== "reject" && intent !== "answer") return reading;
  const named = SUBJECTS.filter(([pattern]) => pattern.test(text)).map(([, tool]) => tool);
  const fitting = open.filter((it) => {
    if (intent === "answer") return it.question !== undefined && isMeant(it);
    return it.tool ? named.length === 0 || named.includes(it.tool) : isMeant(it);
  });
  // Words about a hotel that is already booked must not fall on the flight, just because only the flight is open.
  if (intent !== "answer" && open.length > 0 && fitting.length === 0) {
    return { intent: "chat", text: `That is not waiting for a decision, so I changed nothing. ${status(open)}` };
  }
  return { ...reading, about: fitting.length === 1 ? fitting[0]?.number : null };
}
