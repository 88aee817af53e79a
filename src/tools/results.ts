import { isUtf8 } from "node:buffer";
import { storable } from "../base/text.js";
import type { Hide } from "./secrets.js";
import { isObject, type Json, type JsonObject, type ProposedCall, type ToolFile, type ToolResult } from "./tool.js";

export const MB = 1024 * 1024;
export const MOST_FILES = 10;
export const MOST_FILE_BYTES = 10 * MB;
const MOST_IMAGES = 5;
const MOST_IMAGE_BYTES = 5 * MB;
const CUT = "\n[Cut: the result was over the limit of 1 MB.]";

/** Going through a buffer also frees the long original, which a slice would keep alive. */
export function cutText(text: string, mostBytes: number, mark = "…"): string {
  if (Buffer.byteLength(text) <= mostBytes) return text;
  const kept = Buffer.allocUnsafe(mostBytes - Buffer.byteLength(mark));
  return kept.toString("utf8", 0, kept.write(text)) + mark;
}

export function describeBinary(mediaType: string, bytes: number): string {
  return `[Binary data, not shown: ${mediaType}, ${bytes.toLocaleString("en-US")} bytes.]`;
}

const OFFICE = "application/vnd.openxmlformats-officedocument";
const DOCUMENT_ENDINGS = new Map([
  ["application/pdf", ".pdf"],
  [`${OFFICE}.spreadsheetml.sheet`, ".xlsx"],
  [`${OFFICE}.wordprocessingml.document`, ".docx"],
]);

/** A file of a kind that can be read, named after the last part of its address, and the line that stands for it in a result. */
export function asDocument(address: string, type: string, bytes: Buffer): { file: ToolFile; line: string } | null {
  const [mediaType = ""] = type.toLowerCase().split(";");
  const ending = DOCUMENT_ENDINGS.get(mediaType.trim());
  if (!ending) return null;
  const stem = /([\w.-]{1,100})(?:[?#].*)?$/.exec(address.slice(0, 2000))?.[1]?.replace(/^\.+/, "") || "document";
  const name = stem.endsWith(ending) ? stem : stem + ending;
  return { file: { name, mediaType, bytes }, line: `[The file ${name}, which is now one of this task's files.]` };
}

export function looksBinary(text: string): boolean {
  const sample = text.slice(0, 8192);
  const odd = sample.replace(/[^\p{Cc}\uFFFD]|\s/gu, "").length;
  return odd >= 16 && odd > sample.length * 0.3;
}

/** By its first bytes: one mislabelled image makes the model's API refuse the whole conversation. */
export function imageType(bytes: Buffer): string | null {
  const head = bytes.toString("latin1", 0, 12);
  if (head.startsWith("\x89PNG\r\n")) return "image/png";
  if (head.startsWith("\xff\xd8\xff")) return "image/jpeg";
  if (/^GIF8[79]a/.test(head)) return "image/gif";
  return head.startsWith("RIFF") && head.endsWith("WEBP") ? "image/webp" : null;
}

function fileName(name: string, hide: Hide): string {
  const last = storable(hide(name)).split(/[\\/]/).at(-1) ?? "";
  return cutText(last.replace(/[\p{Cc}\p{Cf}]/gu, "").replace(/^[.\s]+/, ""), 200) || "file";
}

/** A string says why it is left out. */
export function cleanImage({ name, bytes }: ToolFile, hide: Hide): ToolFile | string {
  if (bytes.length > MOST_IMAGE_BYTES) return "it is over the limit of 5 MB";
  const mediaType = imageType(bytes);
  return mediaType ? { name: fileName(name, hide), mediaType, bytes } : "it is not PNG, JPEG, GIF or WebP";
}

function cleanFile({ name, mediaType, bytes }: ToolFile, hide: Hide): ToolFile | string {
  if (bytes.length > MOST_FILE_BYTES) return "it is over the limit of 10 MB";
  const file = {
    name: fileName(name, hide),
    mediaType: /^[\w.+-]{1,100}\/[\w.+-]{1,100}/.exec(mediaType)?.[0] ?? "application/octet-stream",
  };
  const text = bytes.toString();
  const hidden = hide(text);
  if (hidden === text) return { ...file, bytes };
  return isUtf8(bytes) ? { ...file, bytes: Buffer.from(hidden) } : "it holds a secret that cannot be removed from it";
}

function storableObject(object: JsonObject): JsonObject {
  const clean = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(clean);
    return isObject(value) ? storableObject(value) : typeof value === "string" ? storable(value) : value;
  };
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [storable(key), clean(value)]));
}

/** Secrets are not removed from the arguments, as they are not from those that the model types: it would change the call. */
function cleanCall({ tool, args, why }: ProposedCall, hide: Hide): ProposedCall {
  return { tool: storable(tool), args: storableObject(args), why: why === null ? null : storable(hide(why)) };
}

export function cleanResult(result: ToolResult, hide: Hide): ToolResult {
  const notes: string[] = [];
  const keep = (kind: string, all: ToolFile[], most: number, clean: typeof cleanFile): ToolFile[] => {
    if (all.length > most) notes.push(`[Only the first ${most} of ${all.length} ${kind}s were kept.]`);
    return all.slice(0, most).flatMap((file) => {
      const cleaned = clean(file, hide);
      if (typeof cleaned !== "string") return [cleaned];
      notes.push(`[The ${kind} ${fileName(file.name, hide)} was left out: ${cleaned}.]`);
      return [];
    });
  };
  const images = keep("image", result.images ?? [], MOST_IMAGES, cleanImage);
  const files = keep("file", result.files ?? [], MOST_FILES, cleanFile);
  const documents = keep("file", result.documents ?? [], MOST_FILES, cleanFile);
  const proposed = result.outcome === "succeeded" ? (result.proposed ?? []).map((call) => cleanCall(call, hide)) : [];
  const footer = notes.map((note) => `\n${note}`).join("");
  // Secrets go first: a cut through one would leave a half that is no longer recognised.
  const text = looksBinary(result.text)
    ? describeBinary("unknown type", Buffer.byteLength(result.text))
    : cutText(storable(hide(result.text)), MB - Buffer.byteLength(footer), CUT);
  return {
    outcome: result.outcome,
    text: text + footer,
    ...(result.unsent && { unsent: true }),
    ...(images.length > 0 && { images }),
    ...(files.length > 0 && { files }),
    ...(documents.length > 0 && { documents }),
    ...(proposed.length > 0 && { proposed }),
  };
}
