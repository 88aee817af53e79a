import { and, eq, inArray, sql } from "drizzle-orm";
import { groupBy } from "../../base/lists.js";
import { lateSends } from "../../db/schema.js";
import { prepared } from "../../db/transaction.js";
import { LeaseLost } from "../../queue/lease.js";
import type { Sent } from "../cards/card.js";
import type { SlackServices } from "../services.js";
import { findPosts, remove, type Posted } from "./send.js";
import { isInDoubt, SentCards } from "./sent.js";

// Slack takes neither an idempotency key nor a version, so a send can land after the one that replaced it. A late post
// leaves a copy of the card, and a late update leaves old content. Each send that may yet land is a row of `late_sends`.

type LateSend = typeof lateSends.$inferSelect;

/** The late sends of one kind for one card, and when to deal with them. */
interface Doubt {
  sends: [LateSend, ...LateSend[]];
  dueAt: number;
}

const lateSendsOf = prepared("late-sends-of", (db) =>
  db
    .select()
    .from(lateSends)
    .where(eq(lateSends.owner, sql.placeholder("owner"))),
);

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
    if (!(await this.slack.database.insist(() => this.sent.isStillOurs(begun.key)))) await this.#doubt("post", begun);
  }

  /** Has the card sent again now, and once more when the update has had time to land. */
  async doubtUpdate(begun: Sent): Promise<void> {
    await this.#doubt("update", begun);
    await this.slack.database.insist(() => this.sent.save(begun.key, { hash: null }));
  }

  noteCopy(card: string, place: Posted): Promise<void> {
    return this.#add({ kind: "copy", card, ...place });
  }

  /** A send gets a lease's length to land. A card that is itself in doubt waits until we know which post it is. */
  async doubts(): Promise<Doubt[]> {
    const { db, leaseMs } = this.slack.database;
    const all = await lateSendsOf(db, { owner: this.sent.lease.key.subject });
    const open = all.filter(({ kind, card }) => kind === "copy" || !isInDoubt(this.sent.byKey.get(card)));
    return [...groupBy(open, ({ kind, channel, card, ts }) => `${kind} ${channel} ${card} ${ts}`).values()].map(
      (sends) => ({
        sends,
        dueAt: sends[0].kind === "copy" ? 0 : Math.max(...sends.map(({ notedAt }) => notedAt.getTime())) + leaseMs,
      }),
    );
  }

  /** Marks an updated card to be sent again, notes the copies that posts have left, or deletes a copy. */
  async resolve({ sends }: Doubt): Promise<void> {
    const { db } = this.slack.database;
    const [{ kind, card, channel, thread, ts }] = sends;
    // A copy may since have been adopted as the card itself.
    const isACard = (at: string): boolean => [...this.sent.byKey.values()].some((sent) => sent.ts === at);
    if (kind === "update") await this.sent.confirm(card, { hash: null });
    else if (kind === "post") {
      const triedAt = new Date(Math.min(...sends.map(({ begunAt }) => begunAt.getTime())));
      for (const place of await findPosts(this.slack, this.sent.idOf(card), { channel, thread, triedAt }))
        if (!isACard(place.ts)) await this.noteCopy(card, place);
    } else if (channel && ts && !isACard(ts)) {
      if (!(await this.sent.lease.stands(db))) throw new LeaseLost();
      await remove(this.slack, this.sent.idOf(card), { channel, thread, ts });
    }
    await db.delete(lateSends).where(
      and(
        inArray(
          lateSends.id,
          sends.map(({ id }) => id),
        ),
        this.sent.leaseStands(),
      ),
    );
  }

  #doubt(kind: "post" | "update", { key, channel, thread, triedAt }: Sent): Promise<void> {
    return this.#add({ kind, card: key, channel, thread, begunAt: triedAt });
  }

  async #add(send: Omit<typeof lateSends.$inferInsert, "owner">): Promise<void> {
    const { database } = this.slack;
    await database.insist(() =>
      database.db
        .insert(lateSends)
        .values({ ...send, owner: this.sent.lease.key.subject })
        .execute(),
    );
  }
}
