// Slack takes neither an idempotency key nor a version, so a send can land after the one that replaced it. A late post
// leaves a copy, or stray, and a late update leaves old content. Strays and doubts are rows beside the cards.
import { randomUUID } from "node:crypto";
import { groupBy } from "../../base/lists.js";
import { insist } from "../../db/insist.js";
import type { Sent } from "../cards/card.js";
import type { SlackServices } from "../services.js";
import { findPosts, type Posted } from "./send.js";
import { isInDoubt, type SentCards } from "./sent.js";

const STRAY = "stray ";
/** What was sent, when it was begun, an id, and the card's key. */
const DOUBT = /^doubt (post|update) (\d+) \S+ (.+)$/;

/** The posts, or the updates, of one card that may yet land. */
interface Doubt {
  kind: string;
  card: string;
  where: Pick<Sent, "channel" | "thread" | "triedAt">;
  rows: string[];
  dueAt: number;
}

export class LateSends {
  constructor(
    readonly slack: SlackServices,
    readonly sent: SentCards,
  ) {}

  /** Looks for a post whose answer never came. If it is not there, it is looked for once more later. */
  async findPost(begun: Sent): Promise<Posted | null> {
    const [found] = await findPosts(this.slack, this.sent.idOf(begun.key), begun);
    if (!found) await this.#doubt("post", begun);
    return found ?? null;
  }

  /** While the lease stands the card's own row says that it is in doubt. Otherwise nobody but us knows of the post. */
  async doubtPost(begun: Sent): Promise<void> {
    if (!(await insist(() => this.sent.isHeld(begun.key)))) await this.#doubt("post", begun);
  }

  /** Has the card sent again now, and once more when the update has had time to land. */
  async doubtUpdate(begun: Sent): Promise<void> {
    await this.#doubt("update", begun);
    await insist(() => this.sent.save(begun.key, { hash: null }));
  }

  noteStray(place: Posted): Promise<void> {
    return insist(() => this.sent.save(`${STRAY}${place.ts}`, place));
  }

  /** One that is adopted has since become the card itself. */
  strays(): { key: string; isAdopted: boolean }[] {
    const rows = [...this.sent.byKey.values()];
    return rows
      .filter(({ key }) => key.startsWith(STRAY))
      .map(({ key, ts }) => ({ key, isAdopted: rows.some((other) => other.key !== key && other.ts === ts) }));
  }

  /** A send gets a lease's length to land. A card that is itself in doubt waits until we know which post it is. */
  doubts(): Doubt[] {
    const open = [...this.sent.byKey.values()].flatMap((row) => {
      const [, kind, begunAt, card] = DOUBT.exec(row.key) ?? [];
      return kind && card && !isInDoubt(this.sent.byKey.get(card))
        ? { ...row, kind, card, begunAt: Number(begunAt) }
        : [];
    });
    return [...groupBy(open, ({ kind, channel, card }) => `${kind} ${channel} ${card}`).values()].map((rows) => {
      const [{ kind, card, channel, thread }] = rows;
      return {
        kind,
        card,
        where: { channel, thread, triedAt: new Date(Math.min(...rows.map(({ begunAt }) => begunAt))) },
        rows: rows.map(({ key }) => key),
        dueAt: Math.max(...rows.map(({ triedAt }) => triedAt.getTime())) + this.slack.database.leaseMs,
      };
    });
  }

  /** Notes the strays that posts have left, or marks an updated card to be sent again. */
  async settle({ kind, card, where, rows }: Doubt): Promise<void> {
    if (kind === "update") await this.sent.confirm(card, { hash: null });
    else {
      const found = await findPosts(this.slack, this.sent.idOf(card), where);
      for (const place of found) if (place.ts !== this.sent.byKey.get(card)?.ts) await this.noteStray(place);
    }
    for (const row of rows) await this.sent.forget(row);
  }

  #doubt(kind: "post" | "update", { key, channel, thread, triedAt }: Sent): Promise<void> {
    const row = `doubt ${kind} ${triedAt.getTime()} ${randomUUID()} ${key}`;
    return insist(() => this.sent.save(row, { channel, thread }));
  }
}
