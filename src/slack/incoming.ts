// A message from Slack, as the person who wrote it saw it. Its `text` alone is not that: Slack rewrites emoji, links
// and mentions there, and keeps forwards, pasted tables and most of an app's alert in `attachments`.
import { z } from "zod";
import { cut, storable } from "../base/text.js";
import type { SharedFile } from "../db/schema.js";

/** For each thing that is forwarded or pasted. The model is told when there was more. */
const QUOTE_CHARACTERS = 15_000;

/** Slack adds shapes without notice, so a part that does not fit is left out and the rest is still read. */
const optional = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);
const words = optional(z.string());
const parts = z.array(z.unknown()).catch([]);

/** A block, or any element inside one. */
const part = z.object({
  type: z.string().catch(""),
  text: z.unknown().optional(),
  url: words,
  name: words,
  unicode: words,
  user_id: words,
  channel_id: words,
  usergroup_id: words,
  range: words,
  fallback: words,
  alt_text: words,
  value: optional(z.number()),
  style: optional(z.union([z.string(), z.record(z.string(), z.boolean())])),
  elements: parts,
  fields: parts,
  rows: z.array(parts).catch([]),
});
type Part = z.infer<typeof part>;

export const slackFile = z.object({
  id: words,
  name: words,
  mimetype: words,
  size: optional(z.number()),
  url_private: words,
  url_private_download: words,
  file_access: words,
});

const attachment = z.object({
  is_share: optional(z.boolean()),
  is_msg_unfurl: optional(z.boolean()),
  author_id: words,
  author_name: words,
  pretext: words,
  title: words,
  title_link: words,
  text: words,
  footer: words,
  fallback: words,
  fields: z.array(z.object({ title: words, value: words })).catch([]),
  blocks: parts,
  message_blocks: z.array(z.object({ message: z.object({ blocks: parts }) })).catch([]),
  files: z.array(slackFile).catch([]),
});

/** The fields of a message that hold what it says. */
export const messageBody = z.object({
  text: z.string().catch(""),
  blocks: parts,
  attachments: z.array(attachment.catch(attachment.parse({}))).catch([]),
  files: z.array(slackFile).catch([]),
});
export type MessageBody = z.infer<typeof messageBody>;

export function sharedFile(file: z.infer<typeof slackFile>): SharedFile {
  return {
    name: cut(storable(file.name ?? "file"), 200),
    mediaType: storable(file.mimetype ?? ""),
    size: file.size ?? 0,
    url: storable(file.url_private_download ?? file.url_private ?? ""),
    ...(file.file_access === "check_file_info" && { stub: storable(file.id ?? "") }),
  };
}

export function mentions(text: string, botId: string): boolean {
  return text.includes(`<@${botId}>`) || text.includes(`<@${botId}|`);
}

/** Slack links what looks like an address by itself. The label is then what was typed. */
function isAutomatic(url: string, label: string): boolean {
  return ["", "mailto:", "tel:", "http://", "https://"].some((scheme) => url === scheme + label);
}

function linkText(url: string, label: string | undefined): string {
  return !label ? url : isAutomatic(url, label) ? label : `${label} (${url})`;
}

function decodeAngles(inner: string, botId: string): string {
  const [target = "", ...rest] = inner.split("|");
  const label = rest.join("|");
  if (target.startsWith("@")) return target === `@${botId}` ? "" : target;
  if (target.startsWith("#")) return label ? `#${label}` : target;
  return target.startsWith("!") ? label || `@${target.slice(1)}` : linkText(target, label);
}

/** Text without Slack's markup or the mention of us. Entities come last, so typed brackets stay text. */
function decodeText(text: string, botId: string): string {
  const entities: Record<string, string> = { "&lt;": "<", "&gt;": ">", "&amp;": "&" };
  const plain = text.replace(/<([^<>]*)>/g, (_, inner: string) => decodeAngles(inner, botId));
  return plain.replace(/&(lt|gt|amp);/g, (entity) => entities[entity] ?? entity);
}

function partsIn(given: unknown[]): Part[] {
  return given.flatMap((each) => part.safeParse(each).data ?? []);
}

function emojiOf({ unicode, name }: Part): string {
  const points = /^[\da-f]{2,5}(-[\da-f]{2,5})*$/i.test(unicode ?? "") ? unicode?.split("-") : undefined;
  return points ? String.fromCodePoint(...points.map((point) => parseInt(point, 16))) : `:${name}:`;
}

function textOf(each: Part, us: string): string {
  const all = (given: unknown[], between: string): string =>
    partsIn(given)
      .map((inner) => textOf(inner, us))
      .filter(Boolean)
      .join(between);
  const own = typeof each.text === "string" ? each.text : all([each.text], "");
  switch (each.type) {
    case "mrkdwn":
      return decodeText(own, us);
    case "link":
      return linkText(each.url ?? "", own);
    case "emoji":
      return emojiOf(each);
    case "user":
      return each.user_id === us ? "" : `@${each.user_id}`;
    case "channel":
      return `#${each.channel_id}`;
    case "usergroup":
    case "broadcast":
      return `@${each.range ?? each.usergroup_id}`;
    case "image":
      return `(A picture that I cannot see: ${each.alt_text ?? "no description"})`;
    case "table":
      return each.rows.map((row) => row.map((cell) => all([cell], "").replace(/\s+/g, " ")).join(" | ")).join("\n");
    case "rich_text_section":
    case "rich_text_preformatted":
      return all(each.elements, "");
    case "rich_text_quote":
      return quoted(all(each.elements, ""));
    case "rich_text_list":
      return partsIn(each.elements)
        .map((item, index) => `${each.style === "ordered" ? `${index + 1}.` : "-"} ${textOf(item, us)}`)
        .join("\n");
    case "actions":
    case "divider":
      return "";
    default:
      return [own || String(each.value ?? each.fallback ?? ""), all(each.fields, "\n"), all(each.elements, "\n")]
        .filter(Boolean)
        .join("\n");
  }
}

function blocksText(blocks: Part[], us: string): string {
  const unread = ({ type }: Part): string =>
    ["actions", "divider", "rich_text"].includes(type) ? "" : `(Not read: a part of the kind ${type}.)`;
  return blocks
    .map((block) => textOf(block, us) || unread(block))
    .filter(Boolean)
    .join("\n");
}

/** Each line is marked, so that nothing in a quote can pass for the author's own words. */
function quoted(text: string): string {
  return text.replace(/^/gm, "> ");
}

function attachmentText(each: z.infer<typeof attachment>, us: string): string {
  const blocks = partsIn([...each.blocks, ...each.message_blocks.flatMap(({ message }) => message.blocks)]);
  const body = [
    each.pretext,
    each.title && (each.title_link ? `${each.title} (${each.title_link})` : each.title),
    each.message_blocks.length > 0 ? "" : each.text,
    ...each.fields.map(({ title, value }) => [title, value].filter(Boolean).join(": ")),
  ].map((line) => decodeText(line ?? "", us));
  const said = [...body, blocksText(blocks, us)].filter(Boolean).join("\n") || decodeText(each.fallback ?? "", us);
  const author = each.author_id ? `@${each.author_id}` : (each.author_name ?? "someone");
  const heading = each.is_share
    ? `Forwarded from ${author}:\n`
    : each.is_msg_unfurl
      ? `A linked message from ${author}:\n`
      : "";
  return heading + (said || (each.files.length > 0 ? "(Only files.)" : "(Not read: an attachment with no text.)"));
}

/** Whether Slack kept every key that was pressed. It turns ":x:" into an emoji, "@ana" into an id, and drops "*" and "_". */
function isAsTyped({ type, text, url, style, user_id, elements }: Part, us: string, isFirst: boolean): boolean {
  if (type.startsWith("rich_text"))
    return (
      !/list|quote/.test(type) && partsIn(elements).every((each, index) => isAsTyped(each, us, isFirst && index === 0))
    );
  if (type === "user") return isFirst && user_id === us;
  if (typeof style === "object" && (style.bold || style.italic || style.strike)) return false;
  return type === "text" || (type === "link" && (typeof text !== "string" || isAutomatic(url ?? "", text)));
}

/** Code marks around a part of the text were typed, and are gone. Around all of it they are only a fence. */
function hasPartialCode(rich: Part[]): boolean {
  const pieces = rich.flatMap(({ elements }) => partsIn(elements)).flatMap(({ elements }) => partsIn(elements));
  const typed = pieces.filter(({ type, text }) => type !== "user" && (typeof text !== "string" || text.trim() !== ""));
  return new Set(typed.map(({ style }) => typeof style === "object" && style.code === true)).size > 1;
}

export interface Seen {
  /** What the author typed, without the mention of us. Other people stand as `@` and their id. */
  text: string;
  exact: boolean;
  quoted: string;
  files: SharedFile[];
}

export function asSeen({ text, blocks, attachments, files }: MessageBody, us: string): Seen {
  const all = partsIn(blocks);
  const rich = all.filter(({ type }) => type === "rich_text");
  const [tables, others] = [all.filter(({ type }) => type === "table"), all.filter(({ type }) => type !== "table")];
  const quotes = [...tables.map((table) => textOf(table, us)), ...attachments.map((each) => attachmentText(each, us))];
  const bounded = (quote: string): string =>
    quote.length > QUOTE_CHARACTERS ? `${cut(quote, QUOTE_CHARACTERS)}\n(Cut from ${quote.length} characters.)` : quote;
  return {
    text: storable(others.length > 0 ? blocksText(others, us) : decodeText(text, us)).trim(),
    exact:
      rich.length > 0
        ? rich.every((block) => isAsTyped(block, us, true)) && !hasPartialCode(rich)
        : !/<[@#!]|:[a-z+][\w+-]*:/.test(text.replace(`<@${us}>`, "")),
    quoted: storable(quotes.map((quote) => quoted(bounded(quote))).join("\n\n")),
    files: [...files, ...attachments.flatMap((each) => each.files)].map(sharedFile),
  };
}

/** The whole of a message as a quote, for a task that someone gives about it. */
export function asQuote(
  body: MessageBody,
  author: string | null | undefined,
  us: string,
): Pick<Seen, "quoted" | "files"> {
  const seen = asSeen(body, us);
  const said = quoted(
    `A message from ${author ? `@${author}` : "an app"}:\n${cut(seen.text, QUOTE_CHARACTERS)}`.trim(),
  );
  return { quoted: [said, seen.quoted].filter(Boolean).join("\n"), files: seen.files };
}
