import { and, eq, sql, type SQL } from "drizzle-orm";
import { writeRow } from "../../db/rows.js";
import { cards } from "../../db/schema.js";
import { prepared, type Db } from "../../db/transaction.js";
import { LeaseLost, type Lease } from "../../queue/lease.js";
import type { Sent } from "../cards/card.js";
import type { Posted } from "./send.js";

export function placeOf(sent: Sent | undefined): Posted | null {
  return sent?.ts && sent.channel ? { channel: sent.channel, ts: sent.ts, thread: sent.thread } : null;
}

/** Whether a post was begun, and we do not know what came of it. */
export function isInDoubt(sent: Sent | undefined): boolean {
  return sent !== undefined && !sent.ts && !sent.problem;
}

const NOW = sql`clock_timestamp()`;

function leaseStands(kind: unknown, subject: unknown, token: unknown): SQL {
  return sql`exists (select from work where kind = ${kind} and subject = ${subject} and lease = ${token})`;
}

// A card is written before and after each send, so those two statements are prepared.
const [OWNER, KEY] = [sql.placeholder("owner"), sql.placeholder("key")];
const LEASE_STANDS = leaseStands(sql.placeholder("kind"), OWNER, sql.placeholder("token"));

/** The record of what one owner has in Slack, in Postgres and in `byKey` alike. */
export class SentCards {
  constructor(
    readonly db: Db,
    readonly lease: Lease,
    readonly byKey: Map<string, Sent>,
  ) {}

  /** What a card's post is marked with. */
  idOf(key: string): string {
    return `${this.lease.key.subject} ${key}`;
  }

  /** For what must be on record even if the lease is lost. */
  async save(key: string, changes: Partial<Sent>): Promise<void> {
    await this.#upsert(key, changes, false);
  }

  async saveWithLease(key: string, changes: Partial<Sent>): Promise<Sent> {
    const saved = await this.#upsert(key, changes, true);
    if (!saved) throw new LeaseLost();
    return saved;
  }

  /** Changes a row that is there. False if the lease is lost, even where its next holder has removed the row. */
  async confirm(key: string, changes: Partial<Sent>): Promise<boolean> {
    const [saved] = await writeRow(
      this.db,
      "confirm",
      cards,
      changes,
      (db, values) =>
        db
          .update(cards)
          .set({ ...values, triedAt: NOW })
          .where(and(eq(cards.owner, OWNER), eq(cards.key, KEY), LEASE_STANDS))
          .returning(),
      this.#valuesFor(key),
    );
    return this.#keep(saved) !== undefined;
  }

  async isStillOurs(key: string): Promise<boolean> {
    return (await this.db.$count(cards, this.#isOurs(key))) > 0;
  }

  async forget(key: string): Promise<void> {
    await this.db.delete(cards).where(this.#isOurs(key));
    this.byKey.delete(key);
  }

  async #upsert(key: string, changes: Partial<Sent>, needsLease: boolean): Promise<Sent | undefined> {
    const [saved] = await writeRow(
      this.db,
      `upsert ${needsLease}`,
      cards,
      changes,
      (db, values) =>
        db
          .insert(cards)
          .values({ owner: OWNER, key: KEY, ...values, triedAt: NOW })
          .onConflictDoUpdate({
            target: [cards.owner, cards.key],
            set: { ...values, triedAt: NOW },
            setWhere: needsLease ? LEASE_STANDS : undefined,
          })
          .returning(),
      this.#valuesFor(key),
    );
    return this.#keep(saved);
  }

  #valuesFor(key: string): object {
    return { owner: this.lease.key.subject, key, kind: this.lease.key.kind, token: this.lease.token };
  }

  #keep(saved: Sent | undefined): Sent | undefined {
    if (saved) this.byKey.set(saved.key, saved);
    return saved;
  }

  #isOurs(key: string): SQL | undefined {
    return and(eq(cards.owner, this.lease.key.subject), eq(cards.key, key), this.leaseStands());
  }

  leaseStands(): SQL {
    const { key, token } = this.lease;
    return leaseStands(key.kind, key.subject, token);
  }
}

const cardsOf = prepared("sent-cards-of", (db) => db.select().from(cards).where(eq(cards.owner, OWNER)));

export async function readSent(db: Db, owner: string): Promise<Map<string, Sent>> {
  return new Map((await cardsOf(db, { owner })).map((sent) => [sent.key, sent]));
}
