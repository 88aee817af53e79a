import type {
  ActionsBlockElement,
  Button,
  KnownBlock,
  PlainTextElement,
  RichTextBlock,
  RichTextElement,
  RichTextText,
} from "@slack/types";
import { cut } from "../../base/text.js";

// Words from people, tools and the model go only into rich text and plain text, where Slack reads no markup.

export type Inline = RichTextElement;

/** Our margin under the total that Slack enforces but does not document. */
const MESSAGE_JSON = 10_000;
const PIECE = 2900;

/** Characters that reorder or hide text. Joiners and variation selectors stay, as emoji and some scripts need them. */
const DECEPTIVE =
  /[^\P{Cc}\n\t]|[\p{Bidi_Control}\p{Surrogate}\u200B\u2028\u2029\u2060-\u2064\uFEFF\u{E0000}-\u{E007F}]/gu;

export function codePoint(character: string): string {
  return `⟨U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}⟩`;
}

/** Outside words, with nothing hidden in them, cut to fit after that. */
export function words(text: string, most: number): string {
  return cut(
    cut(text, most + 1)
      .replaceAll("\r\n", "\n")
      .replace(DECEPTIVE, codePoint),
    most,
  );
}

/** The same on one line, so that it cannot pass for another part of the card. */
export function line(text: string, most: number): string {
  return words(
    cut(text, most * 4)
      .replace(/\s+/g, " ")
      .trim(),
    most,
  );
}

/** For a message's notification text, where Slack does read markup, and links whatever looks like an address. */
export function fallbackText(text: string): string {
  const escaped = line(text, 300).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return escaped.replace(/@(?=here|channel|everyone)|:(?=\/\/)|(?<=\w)\.(?=[a-z]{2})/gi, "$&\u2060") || "Countersign";
}

export function text(content: string, style?: RichTextText["style"]): Inline {
  return { type: "text", text: content || " ", ...(style && { style }) };
}

export const bold = (content: string): Inline => text(content, { bold: true });
export const code = (content: string): Inline => text(content, { code: true });
export const italic = (content: string): Inline => text(content, { italic: true });
export const mention = (id: string): Inline => ({ type: "user", user_id: id });
export const link = (url: string, label: string): Inline => ({ type: "link", url, text: label });

function inline(part: Inline | string): Inline {
  return typeof part === "string" ? text(part) : part;
}

export type Line = (Inline | string)[];

function joined(lines: Line[]): Inline[] {
  const elements = lines
    .flatMap((parts, index) => [...(index > 0 ? ["\n"] : []), ...parts])
    .filter((part) => part !== "");
  const merged = elements.reduce<Line>((all, part) => {
    const last = all.at(-1);
    if (typeof last === "string" && typeof part === "string") all[all.length - 1] = last + part;
    else all.push(part);
    return all;
  }, []);
  return (merged.length > 0 ? merged : [" "]).map(inline);
}

/** Lines of rich text. */
export function paragraph(...lines: Line[]): RichTextBlock {
  return { type: "rich_text", elements: [{ type: "rich_text_section", elements: joined(lines) }] };
}

/** Lines set off by a bar, which keeps them indented where they wrap. */
export function quote(...lines: Line[]): RichTextBlock {
  return { type: "rich_text", elements: [{ type: "rich_text_quote", elements: joined(lines) }] };
}

/** Several blocks as one, since a message or view holds only so many. */
export function asOne(blocks: RichTextBlock[]): RichTextBlock {
  return { type: "rich_text", elements: blocks.flatMap(({ elements }) => elements) };
}

/** Splits at line ends where it can, and never inside a character. */
export function pieces(content: string, most = PIECE): string[] {
  const found: string[] = [];
  for (let at = 0; at < content.length;) {
    let piece = content.slice(at, at + most);
    if (at + most < content.length) {
      const lineEnd = piece.lastIndexOf("\n") + 1;
      piece = lineEnd > most / 2 ? piece.slice(0, lineEnd) : piece.replace(/\p{Surrogate}$/u, "");
    }
    found.push(piece);
    at += piece.length;
  }
  return found;
}

export function preformatted(content: string): KnownBlock[] {
  return pieces(content).map((piece) => ({
    type: "rich_text",
    elements: [{ type: "rich_text_preformatted", elements: [{ type: "text", text: piece }] }],
  }));
}

/** Slack may show these as the characters that they stand for, everywhere but in rich text. */
export const ENTITY = /&(?=(?:amp|lt|gt);)/g;

export function plain(content: string, most = 2000): PlainTextElement {
  return { type: "plain_text", text: cut(content.replace(ENTITY, "&\u2060"), most) || " ", emoji: false };
}

/** Small print, and after it any of our own that needs markup. */
export function small(content: string, ours = ""): KnownBlock {
  const marked = ours ? [{ type: "mrkdwn" as const, text: ours, verbatim: true }] : [];
  return { type: "context", elements: [plain(words(content, 2000)), ...marked] };
}

/** Only for our own words. */
export function markup(content: string): KnownBlock {
  return { type: "context", elements: [{ type: "mrkdwn", text: content, verbatim: true }] };
}

/** A moment, in each reader's own time zone. For `markup`. */
export function moment(at: number): string {
  const date = new Date(Math.min(at, 4e12));
  return `<!date^${Math.floor(date.getTime() / 1000)}^{date_short_pretty} at {time}|${date.toISOString().slice(0, 16).replace("T", " ")} UTC>`;
}

export function header(content: string): KnownBlock {
  return { type: "header", text: plain(line(content, 150), 150) };
}

/** A button carries ids and versions, never data or authority. */
export function button(label: string, id: string, value: string, style?: Button["style"]): Button {
  return { type: "button", text: plain(label, 75), action_id: id, value, ...(style && { style }) };
}

export function buttons(...elements: (ActionsBlockElement | false)[]): KnownBlock {
  return { type: "actions", elements: elements.filter((element) => element !== false) };
}

export function fitsMessage(blocks: KnownBlock[]): boolean {
  return blocks.length <= 45 && JSON.stringify(blocks).length <= MESSAGE_JSON;
}

export function fitsView(blocks: KnownBlock[]): boolean {
  return blocks.length <= 100 && Buffer.byteLength(JSON.stringify(blocks)) <= 240_000;
}

/** As many of these lines as fit in about `most` characters of JSON, and a last one that counts the rest. */
export function someLines(lines: Line[], most: number): Line[] {
  let room = most;
  const over = lines.findIndex((parts) => (room -= JSON.stringify(parts.map(inline)).length) < 0);
  return over < 0 ? lines : [...lines.slice(0, over), [italic(`and ${lines.length - over} more`)]];
}
