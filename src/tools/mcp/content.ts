import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { decode } from "../../base/text.js";
import { asDocument, describeBinary, looksBinary, MB } from "../results.js";
import type { ToolFile, ToolResult } from "../tool.js";
import { exactJson } from "./digits.js";
import { WAS_CUT } from "./shrink.js";

const mimeType = z.string().catch("unknown type");
const partSchema = z.union([
  z.object({ type: z.enum(["image", "audio"]), data: z.string(), mimeType }),
  z.object({ resource: z.object({ text: z.string() }) }).transform(({ resource }) => resource.text),
  z
    .object({ resource: z.object({ blob: z.string(), mimeType, uri: z.string().catch("") }) })
    .transform(({ resource }) => ({ data: resource.blob, mimeType: resource.mimeType, uri: resource.uri })),
  z.object({ text: z.string() }).transform(({ text }) => text),
  z.object({ uri: z.string(), name: z.string().catch("resource") }).transform(({ uri, name }) => `${name}: ${uri}`),
  z.string(),
]);

function leaves(value: unknown, depth = 0): unknown[] {
  if (typeof value !== "object" || value === null) return [value];
  return depth > 8 ? [value] : Object.values(value).flatMap((part) => leaves(part, depth + 1));
}

/** Most servers say the same thing twice, and twice would spoil the result as input for code. */
function repeats({ json, numbers }: ReturnType<typeof exactJson>, content: unknown[], text: string): boolean {
  // What follows compares rounded numbers, so it cannot tell whether the text has kept their digits.
  const written = new Set(numbers.length > 0 ? text.match(/-?\d+(\.\d+)?(e[+-]?\d+)?/gi) : []);
  if (numbers.some((number) => !written.has(number))) return false;
  const structured: unknown = JSON.parse(json);
  try {
    if (isDeepStrictEqual(JSON.parse(text), structured)) return true;
  } catch {
    // The text is prose.
  }
  const said = new Set(leaves(content));
  return content.length > 0 && leaves(structured).every((leaf) => said.has(leaf));
}

/** The tool's output schema is not checked: the call has happened, whatever the shape of its answer. */
export function toResult(answer: Record<string, unknown>): ToolResult {
  const content = [answer.content ?? []].flat();
  const [images, documents]: [ToolFile[], ToolFile[]] = [[], []];
  const lines = content.map((given): string => {
    const part = partSchema.safeParse(given).data ?? "[A part of an unknown kind is not shown.]";
    if (typeof part === "string") return part;
    const bytes = Buffer.from(part.data, "base64");
    if (part.mimeType.startsWith("image/")) {
      images.push({ name: `image-${images.length + 1}`, mediaType: part.mimeType, bytes });
      return `[Image ${images.length}]`;
    }
    const document = "uri" in part && asDocument(part.uri, part.mimeType, bytes);
    if (document) {
      documents.push(document.file);
      return document.line;
    }
    const text = /^text\/|json|xml/.test(part.mimeType) ? decode(bytes) : null;
    return text === null || looksBinary(text) ? describeBinary(part.mimeType, bytes.length) : text;
  });

  const text = lines.join("\n");
  const structured = answer.structuredContent ?? null;
  const exact = structured !== null && text.length <= MB ? exactJson(structured) : null;
  if (exact && !repeats(exact, content, text)) lines.push(exact.json);
  if (answer[WAS_CUT]) lines.push("[Cut: the server's answer was too large to read whole.]");
  const empty = answer.isError ? "The tool reported an error and gave no reason." : "Done.";
  return { outcome: answer.isError ? "failed" : "succeeded", text: lines.join("\n") || empty, images, documents };
}
