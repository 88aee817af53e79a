// What Slack makes of what a person types: markup in `text`, and the same words as rich text in `blocks`.
import type { Directory } from "./directory.js";
import { newId } from "./identity.js";
import { EMOJI } from "./page/emoji.js";
import { parseMrkdwn } from "./page/mrkdwn.js";
import type { Inline, Message, Paragraph } from "./page/shapes.js";

const PATH = String.raw`[^\s<>|"\x60]*[^\s<>|"\x60.,;:!?)']`;
const HOST = String.raw`www(?:\.[\w-]+){2,}|(?:[a-z\d-]+\.)+(?:com|org|net|io|dev)(?![\w-]|\.\w)`;
const SPECIAL = new RegExp(
  [
    `https?://${PATH}`,
    String.raw`(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+`,
    String.raw`(?<![\w./@-])(?:${HOST})(?:/${PATH})?`,
    String.raw`(?<![\w&])[@#][\w-]+`,
    "[&<>]",
  ].join("|"),
  "gi",
);
// A whole sequence is matched, so that a family or a flag is not named after its first part.
const PICTOGRAPH = /(\p{Extended_Pictographic}(?:\uFE0F|\p{Emoji_Modifier}|\u200D\p{Extended_Pictographic})*)/gu;
const LIGHTEST_SKIN = 0x1f3fb;

type Emoji = Extract<Inline, { type: "emoji" }>;

export const escape = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Entities for & < >, and angle forms for names, links and addresses. */
function withAngles(directory: Directory, text: string): string {
  return text.replace(SPECIAL, (found) => {
    const name = found.slice(1).toLowerCase();
    if (found.length === 1) return escape(found);
    if (found.startsWith("#")) {
      const channel = directory.findChannel(`#${name}`);
      return channel ? `<#${channel.id}|${channel.name}>` : found;
    }
    if (found.startsWith("@")) {
      if (["here", "channel", "everyone"].includes(name)) return `<!${name}>`;
      const person = [...directory.people.values()].find((it) => it.name.toLowerCase() === name);
      const group = [...directory.groups.values()].find((it) => it.handle === name);
      if (person) return `<@${person.id}>`;
      return group ? `<!subteam^${group.id}|${found}>` : found;
    }
    if (/^https?:\/\//i.test(found)) return `<${escape(found)}>`;
    return /^[^/]+@/.test(found) ? `<mailto:${found}|${found}>` : `<http://${escape(found)}|${escape(found)}>`;
  });
}

function emojiOf(sign: string): Emoji | undefined {
  const bare = (it: string): string => it.replace(/\uFE0F|\p{Emoji_Modifier}/gu, "");
  const [name] = [...EMOJI].find(([, known]) => bare(known) === bare(sign)) ?? [];
  if (!name) return undefined;
  const unicode = Array.from(sign, (point) => point.codePointAt(0)?.toString(16)).join("-");
  const skin = /\p{Emoji_Modifier}/u.exec(sign)?.[0].codePointAt(0);
  return { type: "emoji", name, unicode, ...(skin && { skin_tone: skin - LIGHTEST_SKIN + 2 }) };
}

function withEmojiNames(text: string): string {
  return text.replace(PICTOGRAPH, (sign) => {
    const emoji = emojiOf(sign);
    return emoji ? `:${emoji.name}:${emoji.skin_tone ? `:skin-tone-${emoji.skin_tone}:` : ""}` : sign;
  });
}

/** A typed name becomes an emoji only if Slack knows it, and code keeps its characters. */
function piecesOf(element: Inline, isCode: boolean): Inline[] {
  if (element.type === "emoji") {
    const { name } = element;
    const known = emojiOf(EMOJI.get(name) ?? "");
    return [known ? { ...known, name } : { type: "text", text: `:${name}:` }];
  }
  if (element.type !== "text" || isCode) return [element];
  return element.text.split(PICTOGRAPH).map((text) => emojiOf(text) ?? { type: "text", text });
}

/** Slack sends no empty text and no empty style, and joins neighbours that look alike. */
function asSent({ type, elements }: Paragraph): Paragraph {
  const sent: Inline[] = [];
  for (const { style = {}, ...element } of elements) {
    for (const piece of piecesOf(element, type === "rich_text_preformatted" || style.code === true)) {
      const last = sent.at(-1);
      const looksAlike = JSON.stringify(last?.style ?? {}) === JSON.stringify(style);
      if (piece.type === "text" && last?.type === "text" && looksAlike) last.text += piece.text;
      else if (piece.type !== "text" || piece.text)
        sent.push({ ...piece, ...(Object.keys(style).length && { style }) });
    }
  }
  return { type, elements: sent };
}

export function encodeTyped(directory: Directory, typed: string): Pick<Message, "text" | "blocks"> {
  const marked = withAngles(directory, typed);
  const elements = parseMrkdwn(marked)
    .map(asSent)
    .filter((paragraph) => paragraph.elements.length > 0);
  return {
    text: withEmojiNames(marked),
    blocks: elements.length > 0 ? [{ type: "rich_text", block_id: newId("b"), elements }] : [],
  };
}
