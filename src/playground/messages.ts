import { SLACKBOT } from "./identity.js";
import type { Journal, Table } from "./journal.js";
import type { Message } from "./page/shapes.js";
import { keyOf } from "./page/surface.js";

export type Place = Pick<Message, "channel" | "ts">;
export type Draft = Pick<Message, "channel" | "user" | "text"> & Partial<Omit<Message, "type" | "ts" | "version">>;

const at = ({ channel, ts }: Place): string => `${channel}/${ts}`;

/** Every message and private note, oldest first. */
export class Messages {
  /** Hears of a post (no `before`), an update, or a deletion (no `after`, or a marker). */
  onChange: (before: Message | undefined, after: Message | undefined) => void = () => {};
  readonly #table: Table<Message>;
  readonly #replies = new Map<string, string[]>();
  readonly #earlier: Map<string, Message[]> | undefined;
  #lastMicros = 0;

  constructor(journal: Journal, keepVersions: boolean) {
    this.#table = journal.table("messages");
    this.#earlier = keepVersions ? new Map() : undefined;
    for (const message of this.#table.values()) {
      this.#index(message);
      this.#lastMicros = Math.max(this.#lastMicros, Number(message.ts.replace(".", "")));
    }
  }

  nextTs(): string {
    this.#lastMicros = Math.max(this.#lastMicros + 1, Date.now() * 1000);
    return String(this.#lastMicros).replace(/\d{6}$/, ".$&");
  }

  all(): Message[] {
    return [...this.#table.values()];
  }

  get(place: Place): Message | undefined {
    return this.#table.get(at(place));
  }

  /** A channel's own messages: no replies, no private notes. */
  inChannel(channel: string): Message[] {
    return this.all().filter((it) => it.channel === channel && !it.thread_ts && !it.visibleTo);
  }

  repliesTo(root: Place): Message[] {
    return (this.#replies.get(at(root)) ?? []).flatMap((key) => this.#table.get(key) ?? []);
  }

  /** Oldest first, ending with the current one. */
  versionsOf(place: Place): Message[] {
    const current = this.get(place);
    return [...(this.#earlier?.get(at(place)) ?? []), ...(current ? [current] : [])];
  }

  /** As in Slack, a reply to a reply joins its thread, and a reply to nothing lands in the channel. */
  post(draft: Draft): Message {
    const parent = draft.thread_ts ? this.get({ channel: draft.channel, ts: draft.thread_ts }) : undefined;
    const thread_ts = parent?.thread_ts ?? parent?.ts;
    const ts = this.nextTs();
    const message: Message = { type: "message", blocks: [], files: [], ...draft, thread_ts, ts, version: 1 };
    this.#table.set(keyOf(message), message);
    this.#index(message);
    this.onChange(undefined, message);
    return message;
  }

  update(place: Place, change: Partial<Pick<Message, "text" | "blocks" | "metadata">>): Message {
    const before = this.#retire(place);
    const after = {
      ...before,
      ...change,
      edited: { user: before.user, ts: this.nextTs() },
      version: before.version + 1,
    };
    this.#table.set(at(place), after);
    this.onChange(before, after);
    return after;
  }

  /** A thread's first message leaves a marker, which goes when the last reply does. */
  delete(place: Place): void {
    const before = this.#retire(place);
    const { type, channel, ts, thread_ts, version } = before;
    if (this.repliesTo(place).length > 0) {
      const content = { user: SLACKBOT, text: "This message was deleted.", blocks: [], files: [] };
      const marker = { type, channel, ts, ...content, deleted: true, version: version + 1 };
      this.#table.set(at(place), marker);
      return this.onChange(before, marker);
    }
    this.#table.delete(at(place));
    this.onChange(before, undefined);
    const root = thread_ts && this.get({ channel, ts: thread_ts });
    if (root && root.deleted && this.repliesTo(root).length === 0) this.delete(root);
  }

  #retire(place: Place): Message {
    const message = this.get(place);
    if (!message) throw new Error(`The playground has no message ${at(place)}.`);
    this.#earlier?.set(at(place), this.versionsOf(place));
    return message;
  }

  #index(message: Message): void {
    if (!message.thread_ts || message.visibleTo) return;
    const root = at({ channel: message.channel, ts: message.thread_ts });
    this.#replies.set(root, [...(this.#replies.get(root) ?? []), keyOf(message)]);
  }
}
