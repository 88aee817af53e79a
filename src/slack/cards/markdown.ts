// The model's answer, from Markdown to rich text. Slack reads no markup in rich text, so nothing in it can ping.
import type { RichTextBlock, RichTextText } from "@slack/types";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { cut } from "../../base/text.js";
import { asOne, type Line, paragraph, quote, text, words } from "./blocks.js";

type Style = NonNullable<RichTextText["style"]>;

/** A wider table would wrap in a thread, and its columns would no longer line up. */
const WIDEST_TABLE = 72;
const LONGEST_ADDRESS = 2000;
const STYLES = { strong: { bold: true }, em: { italic: true }, del: { strike: true } };

function styled(content: string, style: Style): Line {
  return content === "" ? [] : [Object.keys(style).length > 0 ? text(content, style) : content];
}

/** A label can say anything, so the place that the link leads to always stands beside it. */
function linked({ href, text: label, tokens, raw }: Tokens.Link | Tokens.Image, style: Style): Line {
  const url = URL.parse(href);
  const isPlain = url && /^(https?|mailto):$/.test(url.protocol) && !url.username && !url.password;
  if (!url || !isPlain || url.href.length > LONGEST_ADDRESS) return styled(raw, style);
  const place = url.protocol === "mailto:" ? url.pathname : url.host;
  const isAddress = label === "" || href.endsWith(label);
  const path = url.protocol === "mailto:" ? "" : cut(`${url.pathname}${url.search}`.replace(/^\/$/, ""), 60);
  const shown = isAddress ? place + path : `${plainOf(tokens)} (${place})`;
  return [{ type: "link", url: url.href, text: shown }];
}

function inlines(tokens: Token[], style: Style = {}): Line {
  return (tokens as MarkedToken[]).flatMap((token, at): Line => {
    switch (token.type) {
      case "strong":
      case "em":
      case "del":
        // By Markdown's rules 2*3*4 has an italic 3, which would read as 234.
        if (/\d$/.test(tokens[at - 1]?.raw ?? "")) return styled(token.raw, style);
        return inlines(token.tokens, { ...style, ...STYLES[token.type] });
      case "codespan":
        return styled(token.text, { ...style, code: true });
      case "link":
      case "image":
        return linked(token, style);
      case "br":
        return ["\n"];
      case "escape":
        return styled(token.text, style);
      case "text":
        return token.tokens ? inlines(token.tokens, style) : styled(token.raw, style);
      default:
        return styled(token.raw, style);
    }
  });
}

function plainOf(tokens: Token[]): string {
  const partOf = (part: Line[number]): string =>
    typeof part === "string" ? part : ("text" in part && part.text) || "";
  return inlines(tokens).map(partOf).join("");
}

function monospaced(content: string): RichTextBlock {
  return {
    type: "rich_text",
    elements: [{ type: "rich_text_preformatted", elements: [{ type: "text", text: content || " " }] }],
  };
}

/** In columns if they fit and hold no link, and otherwise a line for each row. */
function table({ header, align, rows }: Tokens.Table): RichTextBlock {
  const cells = [header, ...rows].map((row) => row.map(({ tokens }) => plainOf(tokens)));
  const widths = header.map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
  const hasLink = rows.flat().some(({ tokens }) => tokens.some(({ type }) => type === "link"));
  if (rows.length > 0 && (hasLink || widths.reduce((sum, width) => sum + width + 2, -2) > WIDEST_TABLE)) {
    const labelled = (row: Tokens.TableCell[]): Line =>
      row.flatMap(({ tokens }, column) => [column > 0 ? " · " : "• ", `${cells[0]?.[column]}: `, ...inlines(tokens)]);
    return paragraph(...rows.map(labelled));
  }
  const pad = (cell: string, column: number): string =>
    align[column] === "right" ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0);
  const lines = cells.toSpliced(
    1,
    0,
    widths.map((width) => "─".repeat(width)),
  );
  return monospaced(lines.map((row) => row.map(pad).join("  ").trimEnd()).join("\n"));
}

/** Text, headings and lists. Anything else that is nested in a list or a quote stays as it was written. */
function linesOf(tokens: Token[], indent = ""): Line[] {
  return (tokens as MarkedToken[]).flatMap((token): Line[] => {
    switch (token.type) {
      case "space":
        return indent ? [] : [[]];
      case "def":
      case "checkbox":
        return [];
      case "heading":
        return [inlines(token.tokens, { bold: true })];
      case "paragraph":
      case "text":
        return [[indent, ...inlines(token.tokens ?? [])]];
      case "list":
        return token.items.flatMap((item, at) => {
          const [[, ...first] = [], ...rest] = linesOf(item.tokens, `${indent}    `);
          const mark = token.ordered ? `${Number(token.start) + at}.` : item.task ? (item.checked ? "☑" : "☐") : "•";
          return [[`${indent}${mark} `, ...first], ...rest];
        });
      default:
        return [[indent, token.raw.trimEnd()]];
    }
  });
}

function withoutBlankEnds(lines: Line[]): Line[] {
  const isFilled = (parts: Line): boolean => parts.length > 0;
  return lines.slice(Math.max(0, lines.findIndex(isFilled)), lines.findLastIndex(isFilled) + 1);
}

/** One block of at most `mostJson` characters of JSON. If the styles make it larger, it is the text as written. */
export function markdown(content: string, mostJson: number): RichTextBlock {
  const source = words(content.trim(), mostJson);
  const blocks: RichTextBlock[] = [];
  const running: Token[] = [];
  const endParagraph = (): void => {
    const lines = withoutBlankEnds(linesOf(running.splice(0)));
    if (lines.length > 0) blocks.push(paragraph(...lines));
  };
  for (const token of Lexer.lex(source) as MarkedToken[]) {
    if (token.type === "code" || token.type === "table" || token.type === "blockquote") endParagraph();
    if (token.type === "code") blocks.push(monospaced(token.text));
    else if (token.type === "table") blocks.push(table(token));
    else if (token.type === "blockquote") blocks.push(quote(...linesOf(token.tokens)));
    else running.push(token);
  }
  endParagraph();
  const block = asOne(blocks);
  const fits = blocks.length > 0 && JSON.stringify(block).length <= mostJson;
  // In JSON no character of it takes more than two.
  return fits ? block : paragraph([cut(source, mostJson / 2)]);
}
