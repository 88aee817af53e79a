import { APIConnectionError } from "openai";
import { cut, storable } from "../base/text.js";
import { diagnose } from "../base/unreachable.js";
import type { Complaint } from "./complaint.js";
import { ModelError, type ModelSettings } from "./model.js";

const NO_CREDIT_CODE = /insufficient_quota|billing_|AccountOverdue|SetLimitExceeded|\bQuotaExceeded/i;
/** Anthropic and Gemini say these two with status 400, and with no code of their own. */
const NO_CREDIT_WORDS = /credit balance is too low/i;
const WRONG_KEY_WORDS = /API key not valid|pass a valid API key|API key expired/i;
const TOO_LONG =
  /context.(length|window|size|limit)|request too large|(prompt|input) is too long|exceeds the maximum number of tokens/i;
/** Groq, Ollama and llama.cpp read the model's output themselves, and report a bad one as an error. */
const BAD_OUTPUT = /tool_use_failed|json_validate_failed|output_parse_failed|(parse|parsing) tool call/i;

/** Whether the request was more than the model can read. */
export function isOverflow({ status, code, message }: Complaint): boolean {
  return status === 413 || TOO_LONG.test(`${code} ${message}`);
}

/** Whether the fault is in what the model wrote, and not in the request. */
export function isBadOutput({ code, message }: Complaint): boolean {
  return BAD_OUTPUT.test(`${code} ${message}`);
}

/** A server's words, made fit for Slack: short, on one line, and without the key, which some servers echo. */
export function quote(text: string, apiKey: string): string {
  // A shorter key is a placeholder for a local server, and hiding it would garble ordinary words.
  const hidden = apiKey.length < 8 ? text : text.replaceAll(apiKey, "[key]");
  return storable(cut(hidden.replace(/\bsk-[\w*-]{6,}/g, "[key]").replace(/\s+/g, " "), 300)).trim();
}

export function variablePrefix({ provider }: ModelSettings): string {
  return provider === "ark" ? "ARK" : "OPENAI";
}

/** The request is too long even with the least history. */
export class Overflow extends ModelError {
  constructor() {
    super("This is more than the model can read at once. Try a shorter task or fewer attachments.", {
      retryable: false,
    });
  }
}

export function complaintError(complaint: Complaint, settings: ModelSettings): ModelError {
  const { status, code, message } = complaint;
  const prefix = variablePrefix(settings);
  const final = (text: string): ModelError => new ModelError(text, { retryable: false });
  const passing = (text: string): ModelError =>
    new ModelError(text, { retryable: true, retryAfterMs: complaint.retryAfterMs });
  const said = /^\s*</.test(message) ? "it sent a web page" : quote(message, settings.apiKey) || "it gave no reason";

  // The code comes before the status: an exhausted quota is a 429 that waiting does not cure.
  if (status === 402 || NO_CREDIT_CODE.test(code) || NO_CREDIT_WORDS.test(message)) {
    return final("The model account's quota or credit is used up. An admin needs to check its plan and billing.");
  }
  if (status === 401 || code.includes("invalid_api_key") || WRONG_KEY_WORDS.test(message)) {
    return final(`The model's server refused the API key. An admin needs to check ${prefix}_API_KEY.`);
  }
  if (status === 403) {
    const fix = "An admin needs to check what the API key may use, and any firewall or proxy on the way.";
    return final(`The request to the model was not allowed (${said}). ${fix}`);
  }
  if (isOverflow(complaint)) return new Overflow();
  if (status === 404 || status === 405 || status < 400) {
    const names = `${prefix}_MODEL, ${prefix}_BASE_URL and OPENAI_API`;
    return final(`The model "${settings.model}" was not found there (${said}). An admin needs to check ${names}.`);
  }
  if (/enable-auto-tool-choice|--jinja/.test(message)) {
    return final(`The model's server was started without tool calling (${said}). An admin needs to turn it on.`);
  }
  // llama.cpp answers this with status 500, but would answer the same in an hour.
  const [template] = /(?:Jinja Exception: |(?:conversation )?roles must alternate).*/i.exec(message) ?? [];
  if (template) {
    const fix = "An admin needs to choose a model or template that can call tools.";
    return final(`The model's chat template refused the conversation (${quote(template, settings.apiKey)}). ${fix}`);
  }
  if (status === 429) return passing(`The model's server is limiting how often we may ask (${said}).`);
  // 498 is Groq's for having no capacity.
  if (status >= 500 || [408, 409, 498].includes(status)) {
    return passing(`The model's server had a problem (status ${status}: ${said}).`);
  }
  return final(`The model's server refused the request (${said}).`);
}

/** For a request that got no whole response. The error's own message may hold the key or the URL's password. */
export function transportError(error: unknown, settings: ModelSettings): ModelError {
  const found = diagnose(error);
  const why = found ? `: ${found.cause}` : "";
  const fix =
    found?.fix ?? `If this lasts, an admin needs to check ${variablePrefix(settings)}_BASE_URL and the network.`;
  const what =
    error instanceof APIConnectionError ? `could not be reached${why}. ${fix}` : `broke off its answer${why}.`;
  return new ModelError(`The model's server ${what}`, { retryable: true });
}
