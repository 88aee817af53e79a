import type { Place } from "./messages.js";
import type { Status } from "./page/shapes.js";

const at = ({ channel, ts }: Place): string => `${channel}/${ts}`;

/** The line under a thread that says what the bot is doing. A restart forgets it, as it would soon lapse anyway. */
export class Statuses {
  /** Slack takes a status down after two minutes. */
  lifeMs = 120_000;
  readonly #shown = new Map<string, { status: Status; lapse: NodeJS.Timeout }>();
  readonly #changed: () => void;

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  all(): Status[] {
    return [...this.#shown.values()].map(({ status }) => status);
  }

  of(root: Place): string | undefined {
    return this.#shown.get(at(root))?.status.text;
  }

  /** An empty text clears it. */
  set(root: Place, text: string): void {
    clearTimeout(this.#shown.get(at(root))?.lapse);
    this.#shown.delete(at(root));
    if (!text) return;
    const lapse = setTimeout(() => {
      this.#shown.delete(at(root));
      this.#changed();
    }, this.lifeMs).unref();
    this.#shown.set(at(root), { status: { channel: root.channel, thread: root.ts, text }, lapse });
  }
}
