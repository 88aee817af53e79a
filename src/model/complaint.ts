import { z } from "zod";

/** What a server said in place of an answer, whichever provider's shape it came in. */
export interface Complaint {
  status: number;
  /** Its codes and types, with spaces between. */
  code: string;
  message: string;
  retryAfterMs: number | null;
}

const LONGEST_MESSAGE = 20_000;
const LONGEST_WAIT_MS = 3_600_000;

/** Mistral's `message` is an object, and a code may be a number. */
const words = z
  .unknown()
  .optional()
  .transform((value) => (typeof value === "string" ? value : value == null ? "" : JSON.stringify(value)));

const errorSchema = z.object({
  code: words,
  type: words,
  message: words,
  detail: words,
  /** OpenRouter's own message is only "Provider returned error". */
  metadata: z.object({ raw: z.unknown() }).nullish().catch(null),
  /** Gemini's place for the wait, as in "34s". */
  details: z.array(z.object({ retryDelay: words })).catch([]),
});

function parsed(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

/** Gemini puts its error in an array. vLLM and Mistral put the fields at the top, and the rest under `error`. */
function errorIn(body: unknown): unknown {
  const [first] = [parsed(body)].flat();
  return z.object({ error: z.unknown() }).safeParse(first).data?.error || first;
}

function read(body: unknown): { code: string; message: string; delay: string } {
  const error = errorIn(body);
  const fields = errorSchema.safeParse(error).data;
  if (!fields) return { code: "", message: words.parse(error), delay: "" };
  const inner = fields.metadata?.raw ? read(fields.metadata.raw) : null;
  return {
    code: [fields.code, fields.type, inner?.code].filter(Boolean).join(" "),
    message: [fields.message || fields.detail, inner?.message].filter(Boolean).join(": "),
    delay: fields.details.find(({ retryDelay }) => retryDelay)?.retryDelay ?? inner?.delay ?? "",
  };
}

function waitMs(headers: Headers | undefined, delay: string, message: string): number | null {
  const after = headers?.get("retry-after") ?? "";
  const [, count, unit] = /(?:try again|retry) (?:in|after) ([\d.]+) ?(ms|s|seconds?)\b/i.exec(message) ?? [];
  const wait = [
    Number.parseFloat(headers?.get("retry-after-ms") ?? ""),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
    Number.parseFloat(delay) * 1000,
    Number(count) * (unit === "ms" ? 1 : 1000),
  ].find(Number.isFinite);
  return wait === undefined ? null : Math.min(Math.max(Math.ceil(wait), 0), LONGEST_WAIT_MS);
}

/** `body` is the response's text, or that parsed. */
export function complaintOf(status: number, body: unknown, headers?: Headers): Complaint {
  const { code, message, delay } = read(body);
  const kept = message.slice(0, LONGEST_MESSAGE);
  return { status, code, message: kept, retryAfterMs: waitMs(headers, delay, kept) };
}

const failed = z.object({ error: z.unknown().optional() });
const answerSchema = failed.extend({ choices: z.array(failed).catch([]) });

/** Gateways, and Responses itself, can report a failure under status 200. OpenRouter does it beside half an answer. */
export function complaintInAnswer(body: unknown): Complaint | null {
  const answer = answerSchema.safeParse([body].flat()[0]).data;
  const error = answer?.error || answer?.choices[0]?.error;
  if (!error) return null;
  const { code } = read(error);
  const guess = code.includes("rate_limit") ? 429 : /^invalid|context_length/.test(code) ? 400 : 502;
  return complaintOf(Number(/^[45]\d\d\b/.exec(code)?.[0] ?? guess), error);
}
