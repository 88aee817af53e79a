// The menu of a message, and what each of its items does.
import { say } from "./composer.js";
import { confirmed, showDialog } from "./dialog.js";
import { button, el, type Child } from "./dom.js";
import { EMOJI } from "./emoji.js";
import { drawForward } from "./message-body.js";
import { decode } from "./mrkdwn.js";
import { FIRST_PLACE } from "./route.js";
import { act } from "./server.js";
import type { Message } from "./shapes.js";
import { go, nameOf, placeName, state, update } from "./state.js";
import { keyOf } from "./surface.js";
import { writingBox } from "./writing-box.js";

interface Form {
  title: string;
  label: string;
  text: string;
  submit: string;
  above?: Child;
  below?: Child[];
  /** Resolves to whether it went through. If not, the dialog stays, with the words in it. */
  send: (text: string) => Promise<boolean>;
}

function showForm({ title, label, text, submit, above, below = [], send }: Form): void {
  let isSending = false;
  const finish = async (): Promise<void> => {
    if (isSending) return;
    isSending = true;
    if (await send(input.value.trim())) dialog.close();
    isSending = false;
  };
  const { input, offers, mentionButton } = writingBox(label, text, finish);
  const box = el("div", { class: "composer" }, offers, input, el("div", { class: "tools" }, mentionButton));
  const dialog = showDialog(
    { "aria-label": title },
    el("header", {}, el("h2", {}, title)),
    el("div", { class: "scroll blocks" }, above, box, ...below),
    el("p", { class: "error problem", role: "alert" }),
    el(
      "footer",
      {},
      button({ class: "button" }, () => dialog.close(), "Cancel"),
      button({ class: "button primary" }, finish, submit),
    ),
  );
  input.focus();
}

function forward(message: Message): void {
  const bot = nameOf(state.screen.bot);
  const options = state.screen.channels
    .filter(({ archived }) => !archived)
    .toSorted((a, b) => Number(a.kind === "dm") - Number(b.kind === "dm"))
    .map(({ id, kind }) =>
      el(
        "option",
        { value: id, selected: id === FIRST_PLACE },
        kind === "dm" ? `${bot} (direct message)` : placeName(id),
      ),
    );
  const place = el("select", { class: "field" }, ...options);
  const preview = drawForward(message);
  preview.inert = true;
  showForm({
    title: "Forward this message",
    label: "Add a comment",
    text: "",
    submit: "Forward",
    above: el("label", { class: "input" }, el("span", { class: "label" }, "To"), place),
    below: [el("small", {}, `To have it acted on in a channel, mention the bot: “@${bot} refund this”.`), preview],
    send: (text) => say({ channel: place.value, text, forward: keyOf(message) }),
  });
}

/** The bot answers in the message's thread, which opens once it has a reply. */
async function ask(message: Message): Promise<void> {
  const wasSent = await act({ do: "shortcut", message: keyOf(message) });
  if (wasSent && !message.thread_ts) update({ awaited: message.ts });
}

/** The words that would be typed to get this text. */
function asTyped(text: string): string {
  const plain = text
    .replace(/<([^<>|]+)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => {
      if (target.startsWith("@")) return `@${nameOf(target.slice(1))}`;
      if (target.startsWith("#")) return `#${label}`;
      return label ?? target.replace(/^!/, "@");
    })
    .replace(/:([\w+-]+)::skin-tone-([2-6]):/g, (whole, name: string, tone: string) =>
      EMOJI.has(name) ? `${EMOJI.get(name)}${String.fromCodePoint(0x1f3f9 + Number(tone))}` : whole,
    );
  return decode(plain);
}

function edit(message: Message): void {
  const before = asTyped(message.text);
  showForm({
    title: "Edit message",
    label: "Message",
    text: before,
    submit: "Save",
    send: async (text) => text === before || (await act({ do: "edit", message: keyOf(message), text })) !== undefined,
  });
}

async function remove(message: Message): Promise<void> {
  const agreed = await confirmed({
    title: { type: "plain_text", text: "Delete this message?" },
    text: { type: "plain_text", text: "This cannot be undone." },
    confirm: { type: "plain_text", text: "Delete" },
    style: "danger",
  });
  if (agreed) await act({ do: "delete", message: keyOf(message) });
}

/** The menu is a dialog, apart from its message, so that a redraw of the message leaves it open. */
function showMenu(message: Message, opener: HTMLElement): void {
  const { me, bot } = state.screen;
  const item = (label: string, run: () => unknown): HTMLElement => {
    const choose = (): void => {
      menu.close();
      run();
    };
    return button({}, choose, label);
  };
  const menu = showDialog(
    { class: "menu", "aria-label": "Message actions" },
    !message.thread_ts && item("Reply in thread", () => go({ thread: message.ts })),
    item("Forward message…", () => forward(message)),
    item(`Ask ${nameOf(bot)}`, () => ask(message)),
    message.user === me && item("Edit message…", () => edit(message)),
    message.user === me && item("Delete message…", () => remove(message)),
  );
  const { right, bottom } = opener.getBoundingClientRect();
  menu.style.left = `${Math.max(8, right - menu.offsetWidth)}px`;
  menu.style.top = `${Math.max(8, Math.min(bottom, innerHeight - menu.offsetHeight - 8))}px`;
  menu.addEventListener("click", ({ target }) => target === menu && menu.close());
  menu.addEventListener("keydown", (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const items = [...menu.querySelectorAll("button")];
    if (step) items.at((items.findIndex((it) => it === document.activeElement) + step) % items.length)?.focus();
  });
}

export function menuButton(message: Message): HTMLElement {
  const attributes = { class: "quiet more", "aria-label": "More actions", title: "More actions", "data-focus": "more" };
  const opener = button({ ...attributes, "aria-haspopup": "dialog" }, () => showMenu(message, opener), "⋯");
  return opener;
}
