import { patientFetch } from "../../base/network.js";
import { decode } from "../../base/text.js";
import { causeAndFix } from "../../base/unreachable.js";
import { messageOf, neverLeft } from "../errors.js";
import { requesterHeaders } from "../requester.js";
import { asDocument, describeBinary, imageType, looksBinary, MB } from "../results.js";
import type { HttpToolSettings } from "../settings.js";
import type { CallContext, ToolResult } from "../tool.js";
import type { Request } from "./request.js";

/** Enough for the largest image that is kept. Text is cut to 1 MB later. */
const MOST_BYTES = 5 * MB;
const MOST_REDIRECTS = 5;
const BINARY = /^(audio|video|font)\/|^image\/(?!svg)|^application\/(pdf|zip|gzip)/;

/** The status has told the outcome already, so a body that breaks off only gets a note. */
async function readBody(response: Response): Promise<Omit<ToolResult, "outcome">> {
  const chunks: Uint8Array[] = [];
  let [size, note] = [0, ""];
  try {
    for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
      chunks.push(chunk);
      if ((size += chunk.length) <= MOST_BYTES) continue;
      note = "\n[Cut: only the first 5 MB were read.]";
      break;
    }
  } catch {
    note = "\n[Cut: the answer broke off here.]";
  }
  const bytes = Buffer.concat(chunks);
  const mediaType = imageType(bytes);
  if (mediaType && !note) return { text: "[Image 1]", images: [{ name: "image-1", mediaType, bytes }] };
  const type = response.headers.get("content-type") ?? "unknown type";
  const document = !note && asDocument(new URL(response.url).pathname, type, bytes);
  if (document) return { text: document.line, documents: [document.file] };
  const text = decode(bytes, /charset="?([\w-]+)/i.exec(type)?.[1] ?? "utf-8");
  return { text: (BINARY.test(type) || looksBinary(text) ? describeBinary(type, size) : text) + note };
}

function outcomeOf(status: number, readOnly: boolean): ToolResult["outcome"] {
  if (status < 300) return "succeeded";
  // 302 and 303 are how many servers answer a write that worked, and also how they ask for a login.
  return !readOnly && (status >= 500 || status === 302 || status === 303) ? "in_doubt" : "failed";
}

/** Only a read follows a redirect, and only within its origin, so the headers go nowhere else. */
function redirectOf(response: Response, url: string): string | null {
  const location = response.headers.get("location");
  if (response.status < 300 || response.status >= 400 || !location || !URL.canParse(location, url)) return null;
  const target = new URL(location, url);
  return target.origin === new URL(url).origin ? target.href : null;
}

export async function send(settings: HttpToolSettings, request: Request, context: CallContext): Promise<ToolResult> {
  const { method, readOnly } = settings;
  const { body } = request;
  const headers = new Headers(settings.headers);
  if (settings.sendRequester) for (const header of Object.entries(requesterHeaders(context))) headers.set(...header);
  if (body !== undefined && !headers.has("content-type")) headers.set("content-type", "application/json");
  if (!readOnly) headers.set("idempotency-key", context.idempotencyKey);
  try {
    for (let [url, hops] = [request.url, 0]; ; hops++) {
      const response = await patientFetch(url, { method, headers, body, redirect: "manual", signal: context.signal });
      const next = method === "GET" && readOnly && hops < MOST_REDIRECTS && redirectOf(response, url);
      if (next) {
        await response.body?.cancel();
        url = next;
        continue;
      }
      const { status } = response;
      const outcome = outcomeOf(status, readOnly);
      const read = await readBody(response);
      const heading = `HTTP ${status}${status >= 300 && status < 400 ? ", a redirect that was not followed" : ""}`;
      // A success is the bare body, so that code can parse it.
      if (outcome === "succeeded") return { ...read, outcome, text: read.text || heading };
      return { outcome, text: `${heading}\n${read.text}`.trim() };
    }
  } catch (error) {
    if (neverLeft(error)) {
      const why = causeAndFix(error, "Check that the server is running, and check the tool's url.");
      return {
        outcome: "failed",
        unsent: true,
        text: `The request was not sent to ${new URL(request.url).host}: ${why}`,
      };
    }
    const why = context.signal.aborted ? "time ran out" : messageOf(error);
    return { outcome: readOnly ? "failed" : "in_doubt", text: `The request got no answer: ${why}` };
  }
}
