import { counted } from "./counted.js";
import { button, el } from "./dom.js";
import { act, complain } from "./server.js";
import { go, nameOf, state, update } from "./state.js";
import { tableIn } from "./table.js";
import { keepUnsent, unsent, type Unsent } from "./unsent.js";
import { writingBox } from "./writing-box.js";

const FILES_LIMIT = 20 * 1024 * 1024;

/** `forward` is the key of the message to forward. */
type Saying = Partial<Unsent> & { channel: string; thread?: string; forward?: string };

/** How to redraw the newest composer of each draft, which may not be the one that began to send it. */
const redraws = new Map<string, () => void>();

function encoded(file: File): Promise<{ name: string; base64: string }> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, base64: (reader.result as string).split(",").at(-1) ?? "" });
    reader.onerror = () => reject(new Error(`Could not read ${file.name}.`));
    reader.readAsDataURL(file);
  });
}

/** Posts a message and shows it. Its thread opens at once if that is where the bot will answer. */
export async function say({ files = [], ...saying }: Saying): Promise<boolean> {
  const { channel, thread } = saying;
  const contents = await Promise.all(files.map(encoded)).catch((error: Error) => complain(error.message));
  const sent = contents && (await act({ do: "say", ...saying, files: contents }));
  if (!sent) return false;
  if (thread) return true;
  // A private refusal may have come already, and on a phone the thread would cover it.
  const isRefused = state.screen.messages.some((it) => it.visibleTo && !it.thread_ts && it.ts > (sent.ts ?? ""));
  if (sent.mentionsBot && !isRefused) go({ place: channel, thread: sent.ts });
  else {
    if (state.route.place !== channel && (saying.forward || isRefused)) go({ place: channel });
    update({ awaited: sent.ts });
  }
  return true;
}

export function drawComposer(label: string, channel: string, thread?: string): HTMLElement {
  const key = `draft ${state.screen.me} ${channel} ${thread ?? ""}`;
  const { input, offers, mentionButton } = writingBox(label, unsent(key).text, send);
  const picker = el("input", { type: "file", multiple: true, hidden: true });
  const chips = el("div", { class: "chips" });

  function redraw(): void {
    const { text, table, files } = unsent(key);
    const chip = (sign: string, name: string, without: Partial<Unsent>): HTMLElement => {
      const remove = (): Promise<void> => {
        input.focus();
        return change(without);
      };
      return button({ class: "chip", "aria-label": `Remove ${name}` }, remove, `${sign} ${name} ✕`);
    };
    if (input.value !== text) input.value = text;
    chips.replaceChildren(
      ...(table ? [chip("▦", `table of ${counted(table.length, "row")}`, { table: undefined })] : []),
      ...files.map((file) => chip("📄", file.name, { files: files.filter((it) => it !== file) })),
    );
  }
  async function change(to: Partial<Unsent>): Promise<void> {
    await keepUnsent(key, to);
    redraws.get(key)?.();
  }
  function attach(more: FileList | null | undefined): void {
    const files = [...unsent(key).files, ...(more ?? [])];
    if (files.length > 10 || files.reduce((sum, file) => sum + file.size, 0) > FILES_LIMIT) {
      complain("The playground takes up to 10 files and 20 MB in one message.");
    } else if (more?.length) void change({ files });
  }
  async function send(): Promise<void> {
    const { text, table, files } = unsent(key);
    if (!text.trim() && !table && files.length === 0) return;
    void keepUnsent(key, { text: "", table: undefined, files: [] });
    redraw();
    offers.replaceChildren();
    if (await say({ channel, thread, text: text.trim(), table, files })) return;
    const since = unsent(key);
    await change({ text: text + since.text, table: since.table ?? table, files: [...files, ...since.files] });
  }

  input.addEventListener("input", () => void keepUnsent(key, { text: input.value }));
  input.addEventListener("paste", (event) => {
    const table = tableIn(event.clipboardData?.getData("text/plain") ?? "");
    // A spreadsheet also puts a picture of the cells on the clipboard, which nobody means to send.
    if (!table) return attach(event.clipboardData?.files);
    // A message holds one table, so a second goes in as text.
    if (unsent(key).table) return;
    event.preventDefault();
    void change({ table });
  });
  picker.addEventListener("change", () => {
    attach(picker.files);
    picker.value = "";
  });
  redraws.set(key, redraw);
  redraw();

  const tools = el(
    "div",
    { class: "tools" },
    button({ class: "quiet", "aria-label": "Attach a file", title: "Attach a file" }, () => picker.click(), "+"),
    mentionButton,
    el("small", {}, `as ${nameOf(state.screen.me)}`),
    button({ class: "button primary" }, send, "Send"),
  );
  const composer = el("div", { class: "composer" }, offers, input, chips, tools, picker);
  composer.addEventListener("dragover", (event) => event.preventDefault());
  composer.addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    attach(event.dataTransfer.files);
  });
  return composer;
}
