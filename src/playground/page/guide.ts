import { say } from "./composer.js";
import { button, byId, el } from "./dom.js";
import { richText } from "./rich-text.js";
import { parseMrkdwn } from "./mrkdwn.js";
import { FIRST_PLACE } from "./route.js";
import type { Example, Message } from "./shapes.js";
import { nameOf, state } from "./state.js";

const STEPS = [
  ["Ask", "Pick an example, mention @Countersign with a task, or forward it the complaint in #support."],
  ["Approve the plan", "Or request changes. Nothing is changed before you agree."],
  ["Countersign", "A risky call waits in #approvals. Switch to an approver in the sidebar to sign."],
] as const;

let isStarting = false;

async function runExample({ task, file }: Example): Promise<void> {
  if (isStarting) return;
  isStarting = true;
  byId<HTMLDialogElement>("guide").close();
  const files = file ? [new File([file.text], file.name)] : [];
  const sent = await say({ channel: FIRST_PLACE, text: `@${nameOf(state.screen.bot)} ${task}`, files });
  isStarting = false;
  // Off the example's button, so that a second Enter does not start it again.
  if (sent) byId("replies").focus();
}

/** The example that began the thread of this message, if one did. */
export function exampleBehind(message: Message | undefined): Example | undefined {
  const { messages, examples } = state.screen;
  const root = messages.find((it) => it.channel === message?.channel && it.ts === (message.thread_ts ?? message.ts));
  if (!root) return undefined;
  const read = (text: string): string => richText(parseMrkdwn(text)).textContent ?? "";
  const [typed, quoted] = [read(root.text), JSON.stringify([root.text, root.attachments])];
  return examples.findLast(
    ({ task, quote }) => typed.includes(task) || typed.includes(read(task)) || (quote && quoted.includes(quote)),
  );
}

export function drawExampleChips(): HTMLElement {
  const chip = (it: Example): HTMLElement => button({ class: "chip", title: it.task }, () => runExample(it), it.title);
  return el("div", { class: "chips" }, el("small", {}, "Try"), ...state.screen.examples.map(chip));
}

export function drawHint({ hint, feedback }: Example): HTMLElement {
  const fillIn = (): void => {
    const box = byId("thread-composer").querySelector("textarea");
    if (!box) return;
    box.value = `${box.value} ${feedback}`.trim();
    box.dispatchEvent(new Event("input"));
    box.focus();
  };
  const words = button({ class: "link", title: "Put this in the reply box" }, fillIn, `“${feedback}”`);
  const suggestion = feedback && el("p", {}, el("b", {}, "Feedback to try: "), words);
  // On a small screen the plan needs the room.
  const open = matchMedia("(width >= 720px) and (height >= 600px)").matches;
  return el(
    "details",
    { class: "hint", open },
    el("summary", {}, "About this example"),
    hint && el("p", {}, hint),
    suggestion,
  );
}

function drawKeyHelp(): HTMLElement {
  return el(
    "div",
    { class: "hint" },
    el(
      "p",
      {},
      el("b", {}, "The model’s answers are replayed. "),
      "No model key is set, so only the example tasks and their suggested feedback work. The policy, approvals and tools really run.",
    ),
    el(
      "p",
      {},
      "For any task, put ",
      el("code", {}, "OPENAI_API_KEY=…"),
      " in a file named ",
      el("code", {}, ".env"),
      " and start Countersign again.",
    ),
  );
}

function drawClientHelp(line: string): HTMLElement {
  const note = el("small", { role: "status" });
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(line);
      note.textContent = " Copied.";
    } catch {
      note.textContent = " The browser would not copy it. Select the line instead.";
    }
  };
  return el(
    "div",
    { class: "client" },
    el("h3", {}, "Or ask as another program"),
    el(
      "p",
      {},
      "Scripts and other agents share the queue. Run this in a terminal, and its card appears in #approvals.",
    ),
    el("pre", {}, line),
    el("p", {}, button({ class: "link" }, copy, "Copy the line"), note),
  );
}

export function drawGuide(): HTMLElement {
  const { examples, scripted, clientLine } = state.screen;
  const card = (it: Example): HTMLElement =>
    button(
      { class: "example", "aria-label": it.title, title: it.task },
      () => runExample(it),
      el("b", {}, it.title),
      el("span", {}, it.task),
    );
  return el(
    "div",
    {},
    el(
      "p",
      { class: "lead" },
      "This is a stand-in for Slack that runs on your machine. The bot is the real one; the people are samples, and you can act as any of them.",
    ),
    el(
      "ol",
      { class: "steps" },
      ...STEPS.map(([title, text]) => el("li", {}, el("b", {}, title), el("span", {}, text))),
    ),
    examples.length > 0 && el("h3", {}, "Start with an example"),
    el("div", { class: "examples" }, ...examples.map(card)),
    clientLine && drawClientHelp(clientLine),
    scripted && drawKeyHelp(),
    el(
      "small",
      {},
      "Enter sends · Shift+Enter adds a line · Esc closes · Alt+↑ and Alt+↓ change channel · Alt+1 to Alt+8 change person",
    ),
  );
}

export function openGuide(): void {
  byId("guide-body").replaceChildren(drawGuide());
  byId<HTMLDialogElement>("guide").showModal();
}
