import type { Response } from "undici";
import { decode } from "../../base/text.js";
import { WebFailure } from "./failure.js";

const MAX_BYTES = 2_000_000;

/** The body as text. Memory stays flat: reading stops at the cap, counted after decompression. */
export async function readableText(response: Response, url: string): Promise<string> {
  const header = response.headers.get("content-type") ?? "";
  const type = (header.split(";", 1)[0] ?? "").trim().toLowerCase();
  const notText = new WebFailure(`That address is a file (${type || "of unknown type"}), not text that can be read.`);
  if (!/^$|^text\/|[/+](json|xml|yaml|x-ndjson|javascript|csv)$/.test(type)) throw notText;

  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_BYTES) break;
  }
  const bytes = Buffer.concat(chunks).subarray(0, MAX_BYTES);
  const declared = /charset=["']?([\w-]+)/i.exec(`${header} ${decode(bytes.subarray(0, 1024))}`)?.[1];
  const source = decode(bytes, declared ?? "utf-8");
  if (source.slice(0, 1000).includes("\0")) throw notText;
  const html = type.includes("html") || (type === "" && /^\s*<(!doctype|html)/i.test(source));
  const text = html ? await fromHtml(source, url) : source;
  return size > MAX_BYTES ? `[The page is larger than 2 MB; only its start was read.]\n${text}` : text;
}

async function fromHtml(html: string, url: string): Promise<string> {
  const { convert } = await import("html-to-text");
  const absolute = (path: string): string => (URL.canParse(path, url) ? new URL(path, url).href : path);
  const skipped = ["img", "svg", "script", "style", "template", "[hidden]"];
  return convert(html, {
    wordwrap: false,
    limits: { maxDepth: 200 },
    selectors: [
      { selector: "a", options: { pathRewrite: absolute, hideLinkHrefIfSameAsText: true } },
      ...["title", "tr", "dt", "dd"].map((selector) => ({
        selector,
        format: "block",
        options: { leadingLineBreaks: 1, trailingLineBreaks: 1 },
      })),
      ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
      ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
      ...skipped.map((selector) => ({ selector, format: "skip" })),
    ],
  });
}
