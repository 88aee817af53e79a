import { currentPolicy } from "../../actions/policies.js";
import { tellAdmins } from "../../actions/signers.js";
import { sha256 } from "../../base/text.js";
import { spend, untilNextAsk } from "../../queue/budget.js";
import { LeaseLost, type Lease } from "../../queue/lease.js";
import { codeOf, isFinal, RateLimited } from "../api.js";
import type { Card, Sent } from "../cards/card.js";
import type { SlackServices } from "../services.js";
import { LateSends } from "./late.js";
import { post, remove, update, type Accepted, type Posted } from "./send.js";
import { isInDoubt, placeOf, SentCards } from "./sent.js";

/** Minor changes that come this close together are sent as one. */
const MERGE_MS = 1000;
/** After this many direct messages the state is read again, so that a vote does not wait for all the rest. */
const DIRECT_AT_A_TIME = 10;
/** Slack refuses a picture until it has finished processing the upload. */
const PICTURE = { retryMs: 2000, patienceMs: 30_000 };

/** The phase of a card that someone has deleted. */
export const DELETED = "deleted";

function asksAnything({ blocks }: Card): boolean {
  return blocks.some(
    (block) =>
      block.type === "actions" &&
      block.elements.some((element) => !["view_plan", "details"].includes(element.action_id ?? "")),
  );
}

// Every card is compared again after each one that is sent.
const hashes = new WeakMap<Card, string>();

function hashOf(card: Card): string {
  const hash = hashes.get(card) ?? sha256(JSON.stringify([card.text, card.blocks]));
  hashes.set(card, hash);
  return hash;
}

/** Brings Slack in line with one owner's cards. Its lease makes it their only sender. */
export class Delivery {
  /** Milliseconds until what was put off should be tried again. */
  readonly waits: number[] = [];
  readonly errors: unknown[] = [];
  /** Whether anything reached Slack, or found that it could not. */
  hasSent = false;
  /** Later posts to these wait too, so that a thread stays in order. */
  readonly #stuck = new Set<string>();
  readonly #tried = new Set<string>();
  readonly #record: SentCards;
  readonly #late: LateSends;
  #direct = 0;
  #untilBudget = 0;

  constructor(
    readonly slack: SlackServices,
    readonly lease: Lease,
    readonly sent: Map<string, Sent>,
    readonly now: number,
  ) {
    this.#record = new SentCards(slack.database.db, lease, sent);
    this.#late = new LateSends(slack, this.#record);
  }

  /** The next card whose content has changed: new cards, then updates, then direct messages. Each is tried once. */
  next(drawn: Card[]): Card | undefined {
    const changed = drawn.filter(
      (card) => !this.#tried.has(card.key) && this.sent.get(card.key)?.hash !== hashOf(card),
    );
    const shared = changed.filter((card) => !card.person);
    const due = shared.length > 0 ? shared : changed;
    const next = due.find(({ key }) => !this.sent.get(key)?.ts) ?? due[0];
    if (!next?.person || this.#direct < DIRECT_AT_A_TIME) return next;
    this.waits.push(0);
    return undefined;
  }

  async send(card: Card): Promise<void> {
    this.#tried.add(card.key);
    const isNew = !this.sent.get(card.key)?.ts;
    if (isNew && this.#stuck.has(card.channel)) return;
    if (this.sent.get(card.key)?.phase === DELETED && !asksAnything(card)) return;
    const wait = await this.#waitFor(card);
    if (wait > 0) return void this.waits.push(wait);
    const hasWorked = await this.#attempt(() => this.#send(card));
    if (!hasWorked && isNew) this.#stuck.add(card.channel);
    if (hasWorked && card.person) this.#direct++;
  }

  /** Deletes a card that is no longer drawn. */
  async retract(key: string): Promise<void> {
    const sent = this.sent.get(key);
    if (!sent) return;
    await this.#attempt(async () => {
      const place = placeOf(sent) ?? (await this.#late.findPost(sent));
      if (place) {
        await this.#record.saveWithLease(key, place);
        await remove(this.slack, this.#record.idOf(key), place);
      }
      await this.#record.forget(key);
    });
  }

  /** Leaves a card in Slack as it is, for good. */
  forget(key: string): Promise<void> {
    return this.#record.forget(key);
  }

  /** Undoes what late posts and updates have done. */
  async mend(): Promise<void> {
    for (const doubt of await this.#late.doubts()) {
      if (doubt.dueAt > this.now) this.waits.push(doubt.dueAt - this.now);
      // That may mark a card to be sent again, or find a copy to delete.
      else if (await this.#attempt(() => this.#late.resolve(doubt))) this.waits.push(0);
    }
  }

  /** What the work's handler returns. */
  conclude(): number | undefined {
    if (this.errors.length > 0) throw this.errors[0];
    return this.waits.length > 0 ? Math.min(...this.waits) : undefined;
  }

  async #attempt(task: () => Promise<void>): Promise<boolean> {
    this.lease.signal.throwIfAborted();
    try {
      await task();
      return (this.hasSent = true);
    } catch (error) {
      // What we know of the cards is stale now, so nothing more may be sent or deleted.
      if (error instanceof LeaseLost) throw error;
      if (error instanceof RateLimited) this.waits.push(error.retryAfterMs);
      else this.errors.push(error);
      return false;
    }
  }

  async #waitFor({ key, notBefore = 0, phase, isMinor }: Card): Promise<number> {
    if (notBefore > this.now) return notBefore - this.now;
    const { database, progressBudget } = this.slack;
    const sent = this.sent.get(key);
    const isMinorUpdate = sent?.ts && sent.phase === phase;
    if (!progressBudget || !(isMinor || isMinorUpdate)) return 0;
    const age = sent ? this.now - sent.triedAt.getTime() : Infinity;
    if (age < MERGE_MS) return MERGE_MS - age;
    if (this.#untilBudget === 0 && !(await spend(database, progressBudget)))
      this.#untilBudget = await untilNextAsk(database, progressBudget, this.lease.key.kind);
    return this.#untilBudget;
  }

  async #send(card: Card): Promise<void> {
    const sent = this.sent.get(card.key);
    const place = sent && isInDoubt(sent) && !card.onlyFor ? await this.#late.findPost(sent) : placeOf(sent);
    // A typed reply goes by when the card was posted, so it counts as whole only if it always was.
    if (!place || !(await this.#update(card, place, sent?.ts ? sent.whole : true))) await this.#post(card);
  }

  /** False if the message is gone, or can no longer be changed. */
  async #update(card: Card, place: Posted, wasWhole: boolean): Promise<boolean> {
    const begun = await this.#record.saveWithLease(card.key, { ...place, hash: null });
    try {
      const accepted = await update(this.slack, this.#record.idOf(card.key), card, place);
      const shown = this.#shown(card, place, accepted, wasWhole);
      if (await this.slack.database.insist(() => this.#record.confirm(card.key, shown))) return true;
      throw new LeaseLost();
    } catch (error) {
      // The message is still there, with its old words and buttons, so it must go before the card is posted anew.
      if (codeOf(error) === "block_mismatch") await remove(this.slack, this.#record.idOf(card.key), place);
      if (isFinal(error)) return false;
      if (!(error instanceof RateLimited)) await this.#late.doubtUpdate(begun);
      throw error;
    }
  }

  async #post(card: Card): Promise<void> {
    const { key, channel, thread = null, fallback, person = null, isPassing = false } = card;
    const before = this.sent.get(key);
    // Written first, so that after a crash we look for the post before making another.
    const begun = await this.#record.saveWithLease(key, {
      channel,
      thread,
      person,
      isPassing,
      ts: null,
      hash: null,
      problem: null,
    });
    try {
      const { accepted, ...place } = await post(this.slack, this.#record.idOf(key), card);
      const shown = this.#shown(card, place, accepted, true);
      if (await this.slack.database.insist(() => this.#record.confirm(key, shown))) return;
      // We were frozen, and whoever took over may have posted the card too.
      await this.#late.noteCopy(key, place);
    } catch (error) {
      if (error instanceof RateLimited)
        await (before?.problem ? this.#record.confirm(key, { problem: before.problem }) : this.#record.forget(key));
      else if (!isFinal(error) && !card.onlyFor) await this.#late.doubtPost(begun);
      if (!isFinal(error)) throw error;
      if (fallback)
        return this.#post({ ...card, channel: fallback, thread: undefined, onlyFor: undefined, fallback: undefined });
      await this.#record.saveWithLease(key, { problem: codeOf(error), hash: hashOf(card) });
      return this.#report(card, codeOf(error) ?? "");
    }
    throw new LeaseLost();
  }

  /** What to record of a card that Slack has taken. One that lacks its picture is tried again. */
  #shown(card: Card, place: Posted, accepted: Accepted, wasWhole: boolean): Partial<Sent> {
    const awaitsPicture = accepted === "no_pictures" && this.now - Number(place.ts) * 1000 < PICTURE.patienceMs;
    if (awaitsPicture) this.waits.push(PICTURE.retryMs);
    const whole = wasWhole && accepted !== "text" && (card.whole ?? false);
    const state = awaitsPicture ? { hash: null, phase: null } : { hash: hashOf(card), phase: card.phase };
    return { ...place, ...state, whole };
  }

  async #report({ channel, key }: Card, code: string): Promise<void> {
    this.slack.log.warn({ channel, card: key, cause: code }, "Slack will not take a card there");
    if (/^[UW]/.test(channel)) return;
    const fix =
      code === "is_archived"
        ? "Unarchive it, or name another in countersign.yaml."
        : "Invite me to it with /invite, or correct its name in countersign.yaml.";
    const text = `I can't post in ${channel} (${code}), so approvers get their cards by direct message. ${fix}`;
    const daily = `channel ${channel} ${code} ${new Date(this.now).toISOString().slice(0, 10)}`;
    await this.slack.database.transact("tell-admins", async (tx) =>
      tellAdmins(tx, await currentPolicy(tx.db), daily, text),
    );
  }
}
