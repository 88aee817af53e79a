// Slack's mrkdwn, read into rich text so that one renderer draws both.
import type { Inline, Paragraph, Style } from "./shapes.js";

const MARKS: Record<string, keyof Style> = { "*": "bold", _: "italic", "~": "strike" };
const TOKEN =
  /<(?<angle>[^<>\n]+)>|`(?<code>[^`\n]+)`|(?<![\p{L}\p{N}])(?<mark>[*_~])(?=\S)(?<inner>(?:<[^<>\n]+>|[^<\n]){1,1000}?)\k<mark>(?![\p{L}\p{N}])|(?<![\p{L}\p{N}]):(?<emoji>[a-z+][a-z0-9_+-]*):/gu;

export function decode(text: string): string {
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}

function angle(body: string): Inline {
  const [target = "", ...rest] = body.split("|");
  const label = rest.length > 0 ? decode(rest.join("|")) : undefined;
  if (target.startsWith("@")) return { type: "user", user_id: target.slice(1) };
  if (target.startsWith("#")) return { type: "channel", channel_id: target.slice(1) };
  if (target.startsWith("!")) {
    const [command = "", first = "", format = ""] = target.slice(1).split("^");
    if (command === "date") return { type: "date", timestamp: Number(first), format, fallback: label };
    if (command === "subteam") return { type: "usergroup", usergroup_id: first };
    return { type: "broadcast", range: command };
  }
  if (/^[a-z][a-z0-9+.-]*:/i.test(target)) return { type: "link", url: decode(target), text: label };
  return { type: "text", text: decode(`<${body}>`) };
}

function inlines(text: string, style: Style = {}): Inline[] {
  const found: Inline[] = [];
  let at = 0;
  const plain = (end: number): void => {
    if (end > at) found.push({ type: "text", text: decode(text.slice(at, end)), style });
  };
  for (const match of text.matchAll(TOKEN)) {
    plain(match.index);
    at = match.index + match[0].length;
    const { angle: body, code, mark = "", inner = "", emoji } = match.groups ?? {};
    if (body) found.push({ ...angle(body), style });
    else if (code) found.push(...literal(code, { ...style, code: true }));
    else if (emoji) found.push({ type: "emoji", name: emoji, style });
    else found.push(...inlines(inner, { ...style, [MARKS[mark] ?? "bold"]: true }));
  }
  plain(text.length);
  return found;
}

// Inside code, marks are text but links and mentions still work.
function literal(text: string, style: Style = {}): Inline[] {
  return text
    .split(/<([^<>\n]+)>/)
    .map((part, index): Inline =>
      index % 2 ? { ...angle(part), style } : { type: "text", text: decode(part), style },
    );
}

function prose(text: string): Paragraph[] {
  const runs: { quoted: boolean; lines: string[] }[] = [];
  for (const line of text.split("\n")) {
    const bare = line.replace(/^(?:>|&gt;) ?/, "");
    const last = runs.at(-1);
    if (last?.quoted === (bare !== line)) last.lines.push(bare);
    else runs.push({ quoted: bare !== line, lines: [bare] });
  }
  return runs.map(({ quoted, lines }) => ({
    type: quoted ? "rich_text_quote" : "rich_text_section",
    elements: inlines(lines.join("\n")),
  }));
}

export function parseMrkdwn(text: string): Paragraph[] {
  return text.split(/\n?```\n?([\s\S]+?)\n?```\n?/).flatMap((part, index): Paragraph[] => {
    if (index % 2) return [{ type: "rich_text_preformatted", elements: literal(part) }];
    return part ? prose(part) : [];
  });
}
