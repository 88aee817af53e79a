import { formatDate } from "./dates.js";
import { button, el } from "./dom.js";
import { EMOJI } from "./emoji.js";
import { parseMrkdwn } from "./mrkdwn.js";
import { permalinkTarget } from "./route.js";
import type { Inline, List, Paragraph, Text } from "./shapes.js";
import { go, nameOf, placeName, state } from "./state.js";

const STYLE_TAGS = [
  ["code", "code"],
  ["bold", "b"],
  ["italic", "i"],
  ["strike", "s"],
] as const;

const safeUrl = (url: string): URL | undefined =>
  /^(https?|mailto):/i.test(url) && URL.canParse(url) ? new URL(url) : undefined;

/** A permalink opens here, and any other address in a new tab. */
export function follow(address: string): void {
  const url = safeUrl(address);
  const target = url && permalinkTarget(url);
  if (target) go(target);
  else if (url) window.open(url, "_blank", "noopener,noreferrer");
}

export function link(address: string, label = address): Node {
  const url = safeUrl(address);
  if (!url) return document.createTextNode(label);
  const anchor = el("a", { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" }, label);
  anchor.dataset.focus = url.href;
  anchor.addEventListener("click", (event) => {
    if (!permalinkTarget(url) || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    follow(address);
  });
  return anchor;
}

function unstyled(it: Inline): Node | string {
  const { me, groups, channels } = state.screen;
  const mention = (name: string, mine: boolean): Node =>
    el("span", { class: mine ? "mention mine" : "mention" }, `@${name}`);
  switch (it.type) {
    case "text":
      return it.text;
    case "link":
      return link(it.url, it.text);
    case "user":
      return mention(nameOf(it.user_id), it.user_id === me);
    case "broadcast":
      return mention(it.range, true);
    case "usergroup": {
      const group = groups.find(({ id }) => id === it.usergroup_id);
      return mention(group?.handle ?? it.usergroup_id, group?.members.includes(me) ?? false);
    }
    case "channel": {
      const disabled = !channels.some(({ id }) => id === it.channel_id);
      return button(
        { class: "mention", disabled, "data-focus": it.channel_id },
        () => go({ place: it.channel_id }),
        placeName(it.channel_id),
      );
    }
    case "emoji": {
      const points = /^(10|[\da-f]?)[\da-f]{2,4}(-[\da-f]{4,5})*$/i.test(it.unicode ?? "") && it.unicode?.split("-");
      return points
        ? String.fromCodePoint(...points.map((hex) => parseInt(hex, 16)))
        : (EMOJI.get(it.name) ?? `:${it.name}:`);
    }
    case "date": {
      const date = new Date(it.timestamp * 1000);
      if (Number.isNaN(date.getTime())) return it.fallback ?? "";
      return el("time", { datetime: date.toISOString(), title: date.toLocaleString() }, formatDate(date, it.format));
    }
  }
}

function inline(it: Inline): Node | string {
  return STYLE_TAGS.reduce((inner, [style, tag]) => (it.style?.[style] ? el(tag, {}, inner) : inner), unstyled(it));
}

function paragraph(it: Paragraph | List): HTMLElement {
  if (it.type === "rich_text_list") {
    const items = it.elements.map((item) => el("li", {}, ...item.elements.map(inline)));
    const list = el(it.style === "ordered" ? "ol" : "ul", { start: it.offset ? it.offset + 1 : undefined }, ...items);
    list.style.marginInlineStart = `${(it.indent ?? 0) * 24}px`;
    return list;
  }
  const tags = { rich_text_section: "div", rich_text_preformatted: "pre", rich_text_quote: "blockquote" } as const;
  return el(tags[it.type], {}, ...it.elements.map(inline));
}

export function richText(parts: (Paragraph | List)[]): HTMLElement {
  return el("div", { class: "text" }, ...parts.map(paragraph));
}

export function drawText({ type, text }: Text): HTMLElement {
  return type === "mrkdwn" ? richText(parseMrkdwn(text)) : el("div", { class: "text" }, text);
}
