// What a message says: its blocks or text, its files, and its attachments.
import { drawBlock, storedPicture } from "./blocks.js";
import { counted } from "./counted.js";
import { button, el } from "./dom.js";
import { drawText } from "./rich-text.js";
import type { Alert, Attached, Cell, FileInfo, Message } from "./shapes.js";
import { authorOf, go, placeName, state } from "./state.js";

function measure(bytes: number): string {
  if (bytes < 1024) return counted(bytes, "byte");
  const kilobytes = Math.round(bytes / 1024);
  return kilobytes < 1024 ? `${kilobytes} KB` : `${(kilobytes / 1024).toFixed(1)} MB`;
}

function drawFile({ id, name, title, mimetype, size }: FileInfo): HTMLElement {
  if (/^image\/(png|jpeg|gif|webp)$/.test(mimetype))
    return el("figure", {}, el("figcaption", {}, title), storedPicture(id, title));
  return el(
    "a",
    { class: "file", href: `/playground/files/${id}`, download: name, "data-focus": id },
    el("span", { "aria-hidden": "true" }, "📄"),
    el("span", {}, el("b", {}, title), el("small", {}, measure(size))),
  );
}

function drawTable([headings = [], ...rows]: Cell[][]): HTMLElement {
  const line = (tag: "th" | "td", cells: Cell[]): HTMLElement =>
    el("tr", {}, ...cells.map((cell) => el(tag, { class: typeof cell === "number" && "number" }, String(cell))));
  const table = el("table", {}, line("th", headings), ...rows.map((cells) => line("td", cells)));
  return el("div", { class: "table" }, table);
}

function drawAlert({ pretext, title, text, fields = [] }: Alert): HTMLElement {
  const words = (it: string): HTMLElement => drawText({ type: "mrkdwn", text: it });
  const facts = fields.map((field) => el("div", {}, el("b", {}, field.title), words(field.value)));
  return el(
    "div",
    { class: "blocks" },
    pretext && words(pretext),
    el(
      "div",
      { class: "blocks attached alert" },
      title && el("b", {}, title),
      text && words(text),
      facts.length > 0 && el("div", { class: "fields" }, ...facts),
    ),
  );
}

/** A forwarded card cannot be answered from its copy, so the copy has no controls. */
export function drawForward(message: Message): HTMLElement {
  const { channel, ts, thread_ts } = message;
  const blocks = message.blocks.flatMap((block): Message["blocks"] => {
    if (block.type === "actions" || block.type === "input") return [];
    return [block.type === "section" ? { ...block, accessory: undefined } : block];
  });
  const open = (): void => go({ place: channel, thread: thread_ts, mark: ts });
  const canOpen = state.screen.channels.some(({ id }) => id === channel);
  return el(
    "div",
    { class: "blocks attached", role: "group", "aria-label": `Forwarded from ${authorOf(message)}` },
    el("b", {}, authorOf(message)),
    ...drawBody({ ...message, blocks }),
    el(
      "small",
      {},
      channel.startsWith("D") ? "From a direct message" : `Posted in ${placeName(channel)}`,
      canOpen && " · ",
      canOpen && button({ class: "link", "data-focus": `original ${ts}` }, open, "View message"),
    ),
  );
}

function drawAttached(attached: Attached): HTMLElement {
  if (attached.kind === "forward") return drawForward(attached.message);
  return attached.kind === "table" ? drawTable(attached.rows) : drawAlert(attached);
}

export function drawBody(message: Message): HTMLElement[] {
  const { text, blocks, files, attachments = [] } = message;
  const words = blocks.length === 0 && text ? [drawText({ type: "mrkdwn", text })] : [];
  const drawn = blocks.map((block) => drawBlock(message, block));
  return [...words, ...drawn, ...files.map(drawFile), ...attachments.map(drawAttached)];
}
