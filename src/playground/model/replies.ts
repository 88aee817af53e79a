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

export function namesACall(text: string): boolean {
  return SUBJECTS.some(([pattern]) => pattern.test(text));
}

const openRequest = z.object({
  task: z.string().default(""),
  question: z.string().optional(),
  tool: z.string().optional(),
  /** Absent from a call whose outcome is unknown. */
  needs: z.string().optional(),
  signedBy: z.array(z.string()).default([]),
});

export type OpenRequest = z.infer<typeof openRequest> & { number: number };

/** A call that is listed with only the arguments that differ is like the one above it. */
export function openRequests(request: ModelRequest): OpenRequest[] {
  const open: OpenRequest[] = [];
  for (const [, number, json = ""] of section(request, "requests").matchAll(/^(\d+)\. (.*)$/gm)) {
    const own = json.startsWith("{") ? openRequest.parse(JSON.parse(json)) : open.at(-1);
    if (own) open.push({ ...own, number: Number(number) });
  }
  return open;
}

/** What they wrote last, if we asked which request that was about. */
export function unplacedWords(request: ModelRequest): string | undefined {
  return /^They wrote “(.*)”, and you asked which request/ms.exec(section(request, "requester"))?.[1];
}

const listedRun = z.object({ about: z.number(), task: z.string() });

/** After we asked which task to stop: the one task that has a word of the reply, such as "trip" or "refund". */
export function readWhichTask(request: ModelRequest, text: string): ReplyReading | null {
  if (!section(request, "requester").includes("you asked which task")) return null;
  const wordsIn = (said: string): string[] => said.toLowerCase().match(/[\p{L}\p{N}]{4,}/gu) ?? [];
  const [run, ...more] = section(request, "run")
    .split("\n")
    .flatMap((line) => (line.startsWith("{") ? listedRun.parse(JSON.parse(line)) : []))
    .filter(({ task }) => wordsIn(text).some((word) => wordsIn(task).includes(word)));
  return run && more.length === 0 ? { intent: "cancel", text, about: run.about } : null;
}

function describe({ question, tool, needs, signedBy }: OpenRequest): string {
  if (question) return `I am waiting for your answer to “${question}”`;
  if (!tool) return "The plan is waiting for your approval.";
  if (!needs) return `I need to be told whether ${tool} went through.`;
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
