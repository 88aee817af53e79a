import { APIConnectionError, APIError } from "openai";
import { z } from "zod";
import { storable } from "../base/text.js";
import { ModelError, type ModelSettings } from "./model.js";

/** What a server said in place of an answer. */
export interface Complaint {
  status: number;
  code: string;
  message: string;
  retryAfterMs: number | null;
}

const word = z.coerce.string().nullish().catch(null);
const errorSchema = z.object({ code: word, type: word, message: word });
const NO_CREDIT = /insufficient_quota|billing_|AccountOverdue|SetLimitExceeded|\bQuotaExceeded/i;
const TOO_LONG = /context_length_exceeded|context (length|window|size)|request too large/i;
const MAX_WAIT_MS = 3_600_000;

function retryAfterMs(headers: Headers | undefined): number | null {
  const after = headers?.get("retry-after") ?? "";
  const readings = [
    Number.parseFloat(headers?.get("retry-after-ms") ?? ""),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
  ];
  const wait = readings.find(Number.isFinite);
  return wait === undefined ? null : Math.min(Math.max(Math.ceil(wait), 0), MAX_WAIT_MS);
}

function complaint(status: number, error: unknown, fallback: string, headers?: Headers): Complaint {
  const { code, type, message } = errorSchema.safeParse(error).data ?? {};
  return {
    status,
    code: `${code ?? ""} ${type ?? ""}`,
    message: (message ?? (typeof error === "string" ? error : fallback)).slice(0, 4000),
    retryAfterMs: retryAfterMs(headers),
  };
}

export function complaintInError(error: unknown): Complaint | null {
  if (!(error instanceof APIError)) return null;
  const { status, headers, message } = error as APIError;
  return status === undefined ? null : complaint(status, error.error, message.replace(/^\d+ /, ""), headers);
}

/** Gateways, and Responses itself, can report a failure under status 200. */
export function complaintInBody(body: unknown): Complaint | null {
  const error = z.object({ error: z.unknown() }).safeParse(body).data?.error;
  if (!error) return null;
  const code = errorSchema.safeParse(error).data?.code ?? "";
  const guess = code.startsWith("invalid") ? 400 : 502;
  return complaint(/^[45]\d\d$/.test(code) ? Number(code) : guess, error, "no reason given");
}

/** A server's words, made fit for Slack: short, on one line, and without the key, which some servers echo. */
export function quote(text: string, apiKey: string): string {
  // A shorter key is a placeholder for a local server, and hiding it would garble ordinary words.
  const hidden = apiKey.length < 8 ? text : text.replaceAll(apiKey, "[key]");
  const line = hidden.replace(/\bsk-[\w*-]{6,}/g, "[key]").replace(/\s+/g, " ");
  return storable(line.length > 300 ? `${line.slice(0, 300)}…` : line).trim();
}

export function complaintError(complaint: Complaint, settings: ModelSettings): ModelError {
  const { status, code, message } = complaint;
  const prefix = settings.provider === "ark" ? "ARK" : "OPENAI";
  const final = (text: string): ModelError => new ModelError(text, { retryable: false });
  const passing = (text: string): ModelError =>
    new ModelError(text, { retryable: true, retryAfterMs: complaint.retryAfterMs });
  const said = /^\s*</.test(message) ? "it sent a web page" : quote(message, settings.apiKey);

  // The code comes before the status: an exhausted quota is a 429 that waiting does not cure.
  if (status === 402 || NO_CREDIT.test(code)) {
    return final("The model account's quota or credit is used up. An admin needs to check its plan and billing.");
  }
  if (status === 401 || code.includes("invalid_api_key")) {
    return final(`The model's server refused the API key. An admin needs to check ${prefix}_API_KEY.`);
  }
  if (status === 403) return final(`The API key is not allowed to use this model (${said}).`);
  if (status === 413 || TOO_LONG.test(`${code} ${message}`)) {
    return final("This is more than the model can read at once. Try a shorter task or fewer attachments.");
  }
  if (status === 404 || status === 405 || status < 400) {
    const names = `${prefix}_MODEL, ${prefix}_BASE_URL and OPENAI_API`;
    return final(`The model "${settings.model}" was not found there (${said}). An admin needs to check ${names}.`);
  }
  if (/enable-auto-tool-choice|--jinja/.test(message)) {
    return final(`The model's server was started without tool calling (${said}). An admin needs to turn it on.`);
  }
  if (status === 429) return passing("The model's server is limiting how often we may ask.");
  if (status >= 500 || status === 408 || status === 409) {
    return passing(`The model's server had a problem (status ${status}).`);
  }
  return final(`The model's server refused the request (${said}).`);
}

/** For a request that got no whole response. The error's own message may hold the key or the URL's password. */
export function transportError(error: unknown): ModelError {
  const causes: unknown[] = [];
  for (let cause = error; cause instanceof Error && causes.length < 5; cause = cause.cause) causes.push(cause);
  const coded = z.object({ code: z.string().regex(/^[A-Z_]+$/) });
  const code = causes.map((cause) => coded.safeParse(cause).data?.code).find(Boolean);
  const what = error instanceof APIConnectionError ? "could not be reached" : "broke off its answer";
  return new ModelError(`The model's server ${what}${code ? ` (${code})` : ""}.`, { retryable: true });
}
