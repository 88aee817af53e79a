import { drawBlock } from "./blocks.js";
import { drawComposer } from "./composer.js";
import { counted } from "./counted.js";
import { byId, el, setText, sync, type Part } from "./dom.js";
import { drawExampleChips, drawGuide, drawHint, exampleBehind } from "./guide.js";
import { messagePart } from "./message.js";
import { FIRST_PLACE } from "./route.js";
import type { Channel, Message } from "./shapes.js";
import { nameOf, placeName, state, statusIn } from "./state.js";
import { markRead } from "./unread.js";

const PURPOSES = new Map([
  [FIRST_PLACE, "Mention @Countersign with a task. Its plan, its progress and its result appear in the thread."],
  ["C0APPROVALS", "Calls that need a quorum wait here. Act as an approver, from the sidebar, to sign one."],
  [
    "C0SUPPORT",
    "Open a message’s ⋯ menu. Forward it to #general with “@Countersign refund this”, or choose Ask Countersign.",
  ],
  ["dm", "Write a task here, with no mention. Countersign also tells you here when a call needs your signature."],
]);

const notice = (text: string): Part => [text, () => el("p", { class: "notice" }, text)];
const pinned = new WeakSet<Element>();
/** Where each list was last seen or put, so that only the reader's own scrolling counts as going up. */
const scrolledTo = new WeakMap<Element, number>();

/** Scrolls down to the end, but not past the start of the last message: a plan is read from its top. */
function showLast(list: HTMLElement): void {
  const last = [...list.querySelectorAll("article")].at(-1);
  const below = (last?.getBoundingClientRect().top ?? 0) - list.getBoundingClientRect().top;
  if (last && below > 0) list.scrollBy(0, below);
}

/** Follows a list as it grows, unless the reader has scrolled up. */
export function followEnd(list: HTMLElement): void {
  const stay = (): void => {
    if (pinned.has(list)) showLast(list);
  };
  list.addEventListener("scroll", () => {
    if (list.scrollHeight - list.scrollTop - list.clientHeight < 40) pinned.add(list);
    else if (list.scrollTop < (scrolledTo.get(list) ?? 0)) pinned.delete(list);
    scrolledTo.set(list, list.scrollTop);
  });
  list.addEventListener("load", stay, { capture: true });
  new ResizeObserver(stay).observe(list);
}

function fill(list: HTMLElement, subject: string, parts: Part[]): void {
  const isNew = list.dataset.subject !== subject;
  list.dataset.subject = subject;
  const wasMarked = list.querySelector(".marked");
  const mine = (): number => list.querySelectorAll(".note, .own").length;
  const mineBefore = mine();
  sync(list, parts);
  // What the reader just wrote, or a private answer to their click, is brought into view wherever they had scrolled.
  if (isNew || mine() > mineBefore) pinned.add(list);
  const marked = list.querySelector(".marked");
  if (isNew) list.scrollTo(0, 0);
  if (marked && (isNew || marked.getAttribute("data-ts") !== wasMarked?.getAttribute("data-ts"))) {
    pinned.delete(list);
    marked.scrollIntoView({ block: "start" });
  } else if (pinned.has(list)) showLast(list);
  scrolledTo.set(list, list.scrollTop);
}

function composerParts(channel: Channel | undefined, label: string, thread?: string): Part[] {
  if (!channel) return [];
  if (channel.archived) return [notice("This channel is archived.")];
  return [[[state.screen.me, channel.id, thread], () => drawComposer(label, channel.id, thread)]];
}

function beginningPart({ id, kind }: Channel): Part {
  const text = PURPOSES.get(kind === "dm" ? kind : id) ?? (kind === "private" ? "Only its members can read this." : "");
  return [[id, text], () => el("div", { class: "beginning" }, el("b", {}, placeName(id)), el("p", {}, text))];
}

function emptyPart(channel: Channel | undefined): Part {
  if (!channel) return notice(`${nameOf(state.screen.me)} is not in this conversation. Act as someone who is.`);
  if (channel.id !== FIRST_PLACE) return beginningPart(channel);
  const { examples, scripted } = state.screen;
  const welcome = (): Element =>
    el(
      "section",
      { class: "guide welcome", "aria-label": "Welcome" },
      el("h2", {}, "Welcome to the playground"),
      drawGuide(),
    );
  return [["welcome", examples, scripted], welcome];
}

function drawHome(): void {
  const { home, me } = state.screen;
  const tab = (view: NonNullable<typeof home>): Element =>
    el("div", { class: "blocks" }, ...view.blocks.map((block) => drawBlock(view, block)));
  sync(byId("home"), [home ? [[me, home.hash], () => tab(home)] : notice("Waiting for Countersign to draw this tab…")]);
}

function drawThread(channel: Channel | undefined, here: Message[]): void {
  const { thread } = state.route;
  byId("thread").hidden = !thread || !channel;
  if (!thread || !channel) {
    // A hidden list loses its scroll position, so the thread counts as new when it is opened again.
    delete byId("replies").dataset.subject;
    return;
  }
  const root = here.find((it) => it.ts === thread);
  const replies = here.filter((it) => it.thread_ts === thread);
  const count = replies.length > 0 ? counted(replies.length, "reply", "replies") : "No replies";
  const example = exampleBehind(root);
  setText(byId("thread-place"), placeName(channel.id));
  setText(byId("thread-status"), statusIn(channel.id, thread) ?? "");
  sync(byId("thread-hint"), example?.hint || example?.feedback ? [[example, () => drawHint(example)]] : []);
  sync(byId("thread-composer"), root ? composerParts(channel, "Reply", thread) : []);
  fill(byId("replies"), `${state.screen.me} ${thread}`, [
    root ? messagePart(root) : notice("This message is not here."),
    [count, () => el("p", { class: "rule" }, count)],
    ...replies.map((reply) => messagePart(reply)),
  ]);
  markRead(replies.at(-1));
}

export function drawPanes(): void {
  const { screen, route } = state;
  const isHome = route.place === "home";
  const channel = screen.channels.find((it) => it.id === route.place);
  const here = screen.messages.filter((it) => it.channel === channel?.id);
  const roots = here.filter((it) => !it.thread_ts);
  const title = isHome ? "Home" : placeName(route.place);
  const own = `${nameOf(screen.me)}’s ${isHome ? "inbox" : "direct messages"}`;
  setText(byId("title"), title);
  setText(byId("topic"), isHome || channel?.kind === "dm" ? own : (channel?.topic ?? ""));
  byId("home").hidden = !isHome;
  byId("messages").hidden = isHome;

  // The thread first: reading it clears the "new" on its link in the channel.
  drawThread(channel, here);
  const offersExamples = route.place === FIRST_PLACE && roots.length > 0 && screen.examples.length > 0;
  sync(byId("examples"), offersExamples ? [[screen.examples, drawExampleChips]] : []);
  sync(byId("composer"), composerParts(channel, `Message ${title}`));
  if (isHome) return drawHome();
  const parts = roots.map((root) =>
    messagePart(
      root,
      here.filter((it) => it.thread_ts === root.ts),
    ),
  );
  fill(
    byId("messages"),
    `${screen.me} ${route.place}`,
    channel && parts.length > 0 ? [beginningPart(channel), ...parts] : [emptyPart(channel)],
  );
  markRead(roots.at(-1));
}
