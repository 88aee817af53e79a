import { dmOf } from "../../src/playground/directory.js";
import type { Attachment } from "../../src/playground/files.js";
import type { InputBlock, Message, Surface, View } from "../../src/playground/page/shapes.js";
import { controlsOf, valueOf } from "../../src/playground/page/surface.js";
import type { Playground } from "../../src/playground/playground.js";
import { shows, textOf, wordsOf } from "./slack-screen.js";
import { until } from "./slack-until.js";

export interface Writing {
  /** An id, name or #name. By default the thread's channel, or #general. */
  channel?: string;
  /** Any message of the thread. */
  thread?: Message;
  files?: Attachment[];
  /** A message to forward; the text is the comment on it. */
  forward?: Message;
  /** A pasted table, headings first. */
  table?: (string | number)[][];
  /** Posted by an app in this person's name, so it has both their `user` and a `bot_id`. */
  viaApp?: boolean;
  /** Send the text as it is, without Slack's escaping and linking, and without blocks. */
  raw?: boolean;
}

/** Text, a number, a date, an option's words, the words of every box to tick, or true or false for a lone box. */
export type Answer = string | number | boolean | string[];

function missing(what: string, surface: Surface): never {
  throw new Error(`There is no ${what} on:\n${textOf(surface)}`);
}

/** Someone in Slack, who finds things by the words on them. */
export class Person {
  constructor(
    readonly playground: Playground,
    readonly id: string,
  ) {}

  get dmChannel(): string {
    return dmOf(this.id);
  }

  /** Types a message: "@Omar" becomes a mention, and & < > are escaped. */
  say(text: string, { channel, thread, ...rest }: Writing = {}): Message {
    const place = { channel: channel ?? thread?.channel ?? "#general", thread: thread?.ts };
    return this.playground.gestures.say(this.id, { ...rest, ...place, text });
  }

  mention(text: string, writing: Writing = {}): Message {
    return this.say(`${writing.raw ? `<@${this.playground.botUserId}>` : "@Countersign"} ${text}`.trimEnd(), writing);
  }

  dm(text: string, writing: Omit<Writing, "channel"> = {}): Message {
    return this.say(text, { ...writing, channel: this.dmChannel });
  }

  reply(thread: Message, text: string, writing: Omit<Writing, "channel" | "thread"> = {}): Message {
    return this.say(text, { ...writing, thread });
  }

  edit(message: Message, text: string, { raw }: Pick<Writing, "raw"> = {}): Message {
    return this.playground.gestures.edit(message, text, raw);
  }

  delete(message: Message): void {
    this.playground.messages.delete(message);
  }

  /** Picks "Ask Countersign" on the message as it now is, and resolves on the bot's acknowledgement. */
  shortcut(message: Message): Promise<void> {
    return this.playground.gestures.shortcut(this.id, this.playground.messages.get(message) ?? message);
  }

  /**
   * Clicks on the version given, even a stale one, says yes to any confirm dialog, and resolves on the bot's
   * acknowledgement. Of several buttons with one label it takes the first, or the first after the words `near`.
   */
  async click(surface: Surface, label: string | RegExp, { near }: { near?: string | RegExp } = {}): Promise<void> {
    const start = near ? surface.blocks.findIndex((block) => shows({ blocks: [block] }, near)) : 0;
    if (start < 0) missing(`text ${near}`, surface);
    const button = controlsOf(surface.blocks.slice(start)).find(({ control }) => {
      const words = wordsOf(control.text);
      return control.type === "button" && (typeof label === "string" ? words === label : words.search(label) >= 0);
    });
    await this.playground.gestures.use(this.id, surface, button ?? missing(`button "${label}"`, surface));
  }

  tick(surface: Surface, label: string | RegExp): Promise<void> {
    return this.#setBox(surface, label, true);
  }

  untick(surface: Surface, label: string | RegExp): Promise<void> {
    return this.#setBox(surface, label, false);
  }

  /** The words of the boxes that this person sees ticked. */
  ticked(surface: Surface): string[] {
    return this.#boxes(surface)
      .filter((box) => box.ticked.includes(box.option.value))
      .map((box) => wordsOf(box.option.text));
  }

  /** Picks from a menu or radio buttons. */
  async choose(surface: Surface, label: string): Promise<void> {
    for (const placed of controlsOf(surface.blocks).filter((it) => it.control.type !== "checkboxes")) {
      const option = placed.control.options?.find((it) => wordsOf(it.text) === label);
      if (option) return this.playground.gestures.use(this.id, surface, placed, option.value);
    }
    missing(`option "${label}"`, surface);
  }

  /** The modal on top right now. */
  openModal(): View | undefined {
    return this.playground.views.modalsOf(this.id).at(-1);
  }

  /** Waits for a modal; with a label, for one that submits with it, and so past any "Loading" view. */
  modal(submitLabel?: string): Promise<View> {
    const wanted = (view?: View) => (submitLabel === undefined || view?.submit?.text === submitLabel) && view;
    return until(() => wanted(this.openModal()), `${this.id}'s modal${submitLabel ? ` with "${submitLabel}"` : ""}`);
  }

  /** Fills in and submits the modal. Lone text goes to its first text field. Returns errors by field label. */
  async submit(label: string, answers: Record<string, Answer> | string = {}): Promise<Record<string, string>> {
    const view = await this.modal(label);
    const inputs = view.blocks.filter((block) => block.type === "input");
    if (typeof answers === "string") {
      await this.#fill(
        view,
        inputs.find((it) => it.element.type === "plain_text_input") ?? missing("text field", view),
        answers,
      );
    } else {
      for (const [name, answer] of Object.entries(answers)) {
        await this.#fill(view, inputs.find((it) => it.label.text === name) ?? missing(`field "${name}"`, view), answer);
      }
    }
    const errors = Object.entries(await this.playground.gestures.submit(this.id, view));
    return Object.fromEntries(
      errors.map(([id, error]) => [inputs.find((it) => it.block_id === id)?.label.text, error]),
    );
  }

  async closeModal(): Promise<void> {
    await this.playground.gestures.close(this.id, await this.modal());
  }

  /** The Home tab as last published. */
  home(): View | undefined {
    return this.playground.views.homeOf(this.id);
  }

  /** Opens the Home tab, and waits for the bot to publish it anew, showing these words. */
  openHome(...wanted: (string | RegExp)[]): Promise<View> {
    const before = this.home();
    this.playground.gestures.openHome(this.id);
    return until(() => this.home() !== before && shows(this.home(), ...wanted) && this.home(), `${this.id}'s Home tab`);
  }

  /** The messages that only this person can see, oldest first. */
  privateNotes(): Message[] {
    return this.playground.messages.all().filter((message) => message.visibleTo === this.id);
  }

  /** Waits for a private note that shows these words. */
  privateNote(...wanted: (string | RegExp)[]): Promise<Message> {
    const find = () => this.privateNotes().findLast((note) => shows(note, ...wanted));
    return until(find, `a private note to ${this.id} showing ${wanted.join(", ")}`);
  }

  /** What the bot has sent to this person's DM. */
  dms(): Message[] {
    const { messages, botUserId } = this.playground;
    return messages.all().filter((it) => it.channel === this.dmChannel && it.user === botUserId && !it.visibleTo);
  }

  #boxes(surface: Surface) {
    return controlsOf(surface.blocks)
      .filter((placed) => placed.control.type === "checkboxes")
      .flatMap((placed) => {
        const ticked = [valueOf(placed, this.playground.entries.of(this.id, surface))].flat();
        return (placed.control.options ?? []).map((option) => ({ placed, option, ticked }));
      });
  }

  async #setBox(surface: Surface, label: string | RegExp, on: boolean): Promise<void> {
    const boxes = this.#boxes(surface).map((box) => ({ ...box, words: wordsOf(box.option.text) }));
    const { placed, option, ticked } =
      boxes.find(({ words }) => words === label) ??
      boxes.find(({ words }) => (typeof label === "string" ? words.includes(label) : words.search(label) >= 0)) ??
      missing(`checkbox "${label}"`, surface);
    const others = ticked.filter((value) => value !== option.value);
    await this.playground.gestures.use(this.id, surface, placed, on ? [...others, option.value] : others);
  }

  #fill(view: View, block: InputBlock, answer: Answer): Promise<void> {
    const { type, options } = block.element;
    const valueFor = (words: string) =>
      options ? (options.find((it) => wordsOf(it.text) === words)?.value ?? missing(`option "${words}"`, view)) : words;
    const boxes = () =>
      typeof answer === "boolean"
        ? (options ?? []).filter(() => answer).map((it) => it.value)
        : [answer].flat().map(String).map(valueFor);
    const value = type === "checkboxes" ? boxes() : valueFor(String(answer));
    return this.playground.gestures.use(this.id, view, { block, control: block.element }, value);
  }
}
