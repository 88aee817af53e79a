import { counted } from "./counted.js";
import { clock } from "./dates.js";
import { button, el, type Part } from "./dom.js";
import { menuButton } from "./message-actions.js";
import { drawBody } from "./message-body.js";
import type { Message } from "./shapes.js";
import { authorOf, go, nameOf, personOf, state, statusIn } from "./state.js";
import { keyOf } from "./surface.js";
import { isUnread } from "./unread.js";

export function avatar(id: string, name = nameOf(id)): HTMLElement {
  const { bot, people } = state.screen;
  if (id === bot) return el("img", { class: "avatar", src: "/playground/icon.svg", alt: "" });
  const element = el("span", { class: "avatar", "aria-hidden": "true" }, name.slice(0, 1));
  element.style.setProperty("--hue", String(people.findIndex((person) => person.id === id) * 137 + 350));
  return element;
}

function threadLink(message: Message, replies: Message[]): HTMLElement {
  const open = (): void => go({ thread: message.ts });
  const focus = { "data-focus": `${keyOf(message)} thread` };
  if (replies.length === 0) return button({ class: "reply", ...focus }, open, "Reply in thread");
  const authors = new Map(replies.map((reply) => [reply.user, authorOf(reply)]));
  return button(
    { class: "replies", ...focus },
    open,
    ...[...authors].slice(0, 4).map(([id, name]) => avatar(id, name)),
    el("b", {}, counted(replies.length, "reply", "replies")),
    replies.some(isUnread) && el("span", { class: "badge" }, "new"),
  );
}

function drawHeading(message: Message): HTMLElement {
  const { user, app, ts, edited, visibleTo } = message;
  const sent = new Date(Number(ts) * 1000);
  const isApp = personOf(user)?.kind === "bot" || user === app?.bot_id;
  return el(
    "header",
    {},
    el("b", {}, authorOf(message)),
    isApp && el("span", { class: "tag" }, "APP"),
    el("time", { title: sent.toLocaleString() }, clock(sent)),
    app && !isApp && el("small", {}, `via ${app.name}`),
    edited && !isApp && el("small", {}, "(edited)"),
    visibleTo ? el("small", { class: "private" }, "Only visible to you") : menuButton(message),
  );
}

function drawMessage(message: Message, replies?: Message[]): HTMLElement {
  const { user, ts, visibleTo, deleted } = message;
  const name = authorOf(message);
  const status = replies && statusIn(message.channel, ts);
  const classes = [
    "message",
    visibleTo && "note",
    deleted && "deleted",
    user === state.screen.me && "own",
    state.route.mark === ts && "marked",
  ];
  const attributes = {
    class: classes.filter(Boolean).join(" "),
    "aria-label": deleted ? "Deleted message" : `${visibleTo ? "Private note" : "Message"} from ${name}`,
    "data-ts": ts,
    "data-focus": keyOf(message),
    tabindex: -1,
  };
  return el(
    "article",
    attributes,
    deleted ? el("span", { class: "avatar", "aria-hidden": "true" }, "✕") : avatar(user, name),
    el(
      "div",
      {},
      !deleted && drawHeading(message),
      el("div", { class: "blocks" }, ...drawBody(message)),
      replies && !visibleTo && threadLink(message, replies),
      status && el("p", { class: "doing" }, status),
    ),
  );
}

/** With `replies`, it links to its thread, and shows the thread's status. */
export function messagePart(message: Message, replies?: Message[]): Part {
  const from = [
    state.screen.me,
    keyOf(message),
    message.version,
    state.route.mark === message.ts,
    replies && [replies.length, replies.some(isUnread), statusIn(message.channel, message.ts)],
  ];
  return [from, () => drawMessage(message, replies)];
}
