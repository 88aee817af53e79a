import { button, el } from "./dom.js";
import { nameOf, state } from "./state.js";

export interface WritingBox {
  input: HTMLTextAreaElement;
  /** The names that complete what is being typed. */
  offers: HTMLElement;
  mentionButton: HTMLElement;
}

/** The @word that the caret is in or just after. */
function nameAtCaret({ value, selectionEnd }: HTMLTextAreaElement): { start: number; typed: string } | undefined {
  const head = /(?<=^|\s)@\w*$/.exec(value.slice(0, selectionEnd));
  return head ? { start: head.index, typed: /^@\w*/.exec(value.slice(head.index))?.[0] ?? "" } : undefined;
}

function completions(input: HTMLTextAreaElement): string[] {
  const typed = nameAtCaret(input)?.typed.toLowerCase();
  return state.screen.people
    .toSorted((a, b) => Number(b.kind === "bot") - Number(a.kind === "bot"))
    .map(({ name }) => `@${name}`)
    .filter((name) => typed && name.toLowerCase().startsWith(typed) && name.toLowerCase() !== typed);
}

/** Slack sees a mention only where it stands apart, so it gets a space on each side and splits no word. */
function insertName(input: HTMLTextAreaElement, name: string): void {
  const { value, selectionEnd } = input;
  const begun = nameAtCaret(input);
  const replaced = begun && name.toLowerCase().startsWith(begun.typed.toLowerCase()) ? begun : undefined;
  const restOfWord = /\S$/.test(value.slice(0, selectionEnd))
    ? (/^\S*/.exec(value.slice(selectionEnd))?.[0] ?? "")
    : "";
  const start = replaced?.start ?? selectionEnd + restOfWord.length;
  const end = start + (replaced?.typed.length ?? 0);
  const gap = /\S$/.test(value.slice(0, start)) ? " " : "";
  input.setRangeText(`${gap}${name} `, start, value[end] === " " ? end + 1 : end, "end");
  input.focus();
  input.dispatchEvent(new Event("input"));
}

/** A text box that completes names, and calls `send` on Enter. */
export function writingBox(label: string, text: string, send: () => unknown): WritingBox {
  const input = el("textarea", { rows: 1, "aria-label": label, placeholder: label, "data-focus": "words" }, text);
  const offers = el("div", { class: "chips" });
  const offer = (name: string): HTMLElement => button({ class: "chip" }, () => insertName(input, name), name);
  input.setSelectionRange(text.length, text.length);
  input.addEventListener("input", () => offers.replaceChildren(...completions(input).map(offer)));
  input.addEventListener("keydown", (event) => {
    if (event.isComposing || event.shiftKey) return;
    const [name] = completions(input);
    if (name && (event.key === "Tab" || event.key === "Enter")) insertName(input, name);
    else if (event.key === "Enter") send();
    else return;
    event.preventDefault();
  });

  const bot = `@${nameOf(state.screen.bot)}`;
  const attributes = { class: "quiet", "aria-label": `Mention ${bot}`, title: `Mention ${bot}` };
  return { input, offers, mentionButton: button(attributes, () => insertName(input, bot), "@") };
}
