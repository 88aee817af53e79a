// People who act only on what Slack shows them, and a record of what the bot acknowledged to them.
import { controlsOf } from "../../src/playground/page/surface.js";
import { buttonsOf, type Message, type Person, shows, textOf } from "../support/slack.js";
import { playClient } from "./client.js";
import { CLIENT, COVER, type Site } from "./site.js";
import type { Move, Press, Story } from "./stories.js";

export interface Click {
  by: string;
  button: string;
  /** The id that the button carried. */
  subject: string;
  /** How often the card said that the order had been refunded. */
  times: number | undefined;
  thread: string;
  attempt: number;
  sentAt: number;
  /** Null until it is acknowledged, and for good if it never is. */
  ackedAt: number | null;
  isOver: boolean;
}

export interface Telling extends Story {
  requester: Person;
  /** A client's story has none. */
  mention: Message;
  /** Learnt from their first cards. A schedule's firing comes after the run that saved it. */
  scopes: string[];
  /** The last of them. */
  run?: string;
  /** What the gateway answered to a client. */
  client?: { action?: string; isDone?: boolean; failure?: string };
  stop?: { word: Message; ackedAt?: number };
  refundedByHandAt?: number;
  /** What takes more than a click, by name: true once it is done, false while it is being tried. */
  errands: Map<string, boolean>;
  beat: number;
  clicks: Click[];
  /** The newest click for each move, or each card of an unknown outcome. */
  tries: Map<string, Click>;
}

export interface Shown {
  scope: string;
  key: string;
  message: Message;
}

/** People wait longer after each click that failed. Otherwise a slow machine would drown in their clicks. */
const patienceMs = (attempt: number) => Math.min(500 * 2 ** attempt, 16_000);

/** Brings a schedule's time forward to now, and gives a row once there is such a schedule. */
const FALL_DUE = `with due as (update schedules set next_at = now(), timing = timing || jsonb_build_object('at', now())
    where id = $1::uuid and last_firing is null),
  woken as (update work set due_at = now(), sweep_at = now(), version = version + 1
    where kind = 'schedule' and subject = $1::text and lease is null)
  select from schedules where id = $1::uuid and last_firing is not null`;

function timesOn(card: Message): number | undefined {
  const [, times] = /times\W+(?:\d+ → )?(\d+)/i.exec(textOf(card)) ?? [];
  return times === undefined ? undefined : Number(times);
}

const ASKS_OUTCOME = ["It went through", "One by one"];
const isAsking = ({ message }: Shown) => buttonsOf(message).some((button) => ASKS_OUTCOME.includes(button));

/** A call whose facts cannot be looked up is refused to the model, which then asks the requester about its next one. */
const wentOnWithoutTheTeam = (cards: Shown[]) =>
  !cards.some(({ key }) => key.startsWith("team")) &&
  cards.some(({ key, message }) => key.startsWith("thread") && buttonsOf(message).includes("Approve"));

export class Crowd {
  readonly tellings: Telling[] = [];
  readonly #byThread = new Map<string, Telling>();
  readonly #byOrder = new Map<string, Telling>();
  readonly #cards = new Map<string, Shown[]>();
  readonly #notes = new Map<string, Message[]>();

  constructor(readonly site: Site) {
    const { messages } = site.slack.playground;
    const announce = messages.onChange;
    messages.onChange = (before, after) => {
      if (!before && after) this.#index(after);
      announce(before, after);
    };
  }

  begin(story: Story, person = this.site.slack.ines): Telling {
    const { order, rows, isByClient } = story;
    const requester = isByClient ? this.site.slack.person(CLIENT.owner) : person;
    const progress = { scopes: [], beat: 0, clicks: [], tries: new Map(), errands: new Map() };
    const telling = { ...story, ...progress, requester } as unknown as Telling;
    this.tellings.push(telling);
    this.#byOrder.set(order, telling);
    if (isByClient) {
      const client: Telling["client"] = (telling.client = {});
      void playClient(this.site, story.wanted[0]!, (id) => (client.action = id))
        .catch((error: unknown) => (client.failure = String(error)))
        .finally(() => (client.isDone = true));
      return telling;
    }
    const task = `Handle order ${order}.`;
    this.site.model.script(task, story);
    telling.mention = requester.mention(task, { files: rows ? [{ name: "rows.csv", content: rows }] : undefined });
    this.#byThread.set(telling.mention.ts, telling);
    return telling;
  }

  /** One approver names a deputy in Home, unless Home says that they have. */
  async arrangeCover(): Promise<void> {
    const person = this.site.slack.person(COVER.away);
    const home = await person.openHome(/I'm (away|back)/);
    if (shows(home, "I'm back")) return;
    await person.click(home, "I'm away");
    const Until = new Date(Date.now() + 7 * 86_400_000).toISOString().slice(0, 10);
    await person.submit("Save", { Deputy: COVER.deputy, Until });
  }

  /** The story's cards that are on screen, as they are now. */
  cards({ scopes }: Telling): Shown[] {
    return scopes
      .flatMap((scope) => this.#cards.get(scope) ?? [])
      .flatMap((card) => {
        const now = this.site.slack.latest(card.message);
        // Slack leaves a marker in place of a deleted message that has replies.
        return now && !now.deleted ? { ...card, message: now } : [];
      });
  }

  /** Whether the person was told in private that this click may not have counted. */
  wasWarned({ by, thread, sentAt }: Click): boolean {
    return this.#wasTold(by, thread, sentAt, /try again/i);
  }

  /** Whether the bot said that it gave the mention up. */
  wasTurnedAway({ requester, mention }: Telling): boolean {
    if (!mention) return false;
    const { ts } = mention;
    return [ts, undefined].some((thread) => this.#wasTold(requester.id, thread, Number(ts) * 1000, /could not handle/));
  }

  /** When the bot first acknowledged the story's stop word. */
  stoppedAt({ stop }: Telling): number | undefined {
    if (!stop || stop.ackedAt) return stop?.ackedAt;
    const acks = this.site.slack.playground.delivery.log
      .filter(({ ackedAt, payload }) => ackedAt && (payload.event as Message | undefined)?.ts === stop.word.ts)
      .map(({ ackedAt }) => ackedAt!);
    return acks.length > 0 ? (stop.ackedAt = Math.min(...acks)) : undefined;
  }

  isOver(telling: Telling): boolean {
    const cards = this.cards(telling);
    if (cards.some(isAsking)) return false;
    if (telling.client) return telling.client.isDone ?? false;
    return telling.run ? cards.some(({ key }) => key.startsWith("closing")) : this.wasTurnedAway(telling);
  }

  /** Makes whatever moves are due, up to and including beat `upTo`. True while one is unanswered. */
  act(telling: Telling, upTo = Infinity): boolean {
    const cards = this.cards(telling);
    let isWaiting = cards
      .filter(isAsking)
      .map((card) => this.#settle(telling, card))
      .includes(false);
    // Earlier beats too: a warning can come well after the acknowledgement, and then that click is made again.
    for (const [beat, moves] of telling.beats.slice(0, Math.min(telling.beat, upTo) + 1).entries()) {
      const done = moves.map((move, index) => this.#make(telling, cards, move, `${beat} ${index}`));
      if (done.includes(false)) isWaiting = true;
      else if (beat === telling.beat) telling.beat++;
    }
    if (telling.beat < telling.beats.length || upTo < telling.beats.length) return isWaiting;
    const open = cards.filter(({ key, message }) => key.startsWith("team") && buttonsOf(message).includes("Approve"));
    const signed = open.flatMap(({ key, message }) =>
      (telling.thenSigning ?? []).map(
        (by) => this.#hasSigned(telling, by, key) || this.#insist(telling, `${key} ${by}`, by, "Approve", message),
      ),
    );
    return isWaiting || signed.includes(false);
  }

  #hasSigned({ clicks }: Telling, by: string, key: string): boolean {
    return clicks.some((it) => it.by === by && key.endsWith(it.subject) && it.ackedAt && !this.wasWarned(it));
  }

  /** As a careful person would, they look at the other system first. */
  #settle(telling: Telling, { key, message }: Shown): boolean {
    const { requester, order } = telling;
    const made = () => this.site.ledger().filter(({ args }) => args.order === order);
    const answer = (wentThrough: boolean) => (wentThrough ? "It went through" : "It did not happen");
    if (buttonsOf(message).includes("It went through")) {
      const action = this.#valueOf(message, "It went through");
      const button = telling.tries.get(action)?.button ?? answer(made().some((entry) => entry.key === action));
      return this.#insist(telling, action, requester.id, button, message);
    }
    return this.#errand(telling, `${key} ${message.version}`, async () => {
      await requester.click(message, "One by one");
      const [{ blocks }, keys] = [await requester.modal("Save"), made().map((entry) => entry.key)];
      const calls = blocks.filter((block) => block.type === "input").slice(0, -1);
      const answers = calls.map(({ label, block_id: id }) => [label.text, answer(keys.includes(id))]);
      await requester.submit("Save", Object.fromEntries(answers));
      // The card's next version is asked about afresh. If there is none, the answer was lost.
      return false;
    });
  }

  /** Tries something again and again, with a pause between, until it gives true. */
  #errand({ errands }: Telling, name: string, attempt: () => Promise<boolean>): boolean {
    if (errands.has(name)) return errands.get(name)!;
    errands.set(name, false);
    void attempt()
      .catch(() => false)
      .then((isDone) => (isDone ? errands.set(name, true) : setTimeout(() => errands.delete(name), 1000)));
    return false;
  }

  /** True once it has been made and answered. */
  #make(telling: Telling, cards: Shown[], move: Move, id: string): boolean {
    if (move === "the requester types stop") {
      telling.stop ??= { word: telling.requester.reply(telling.mention, "stop") };
      return this.stoppedAt(telling) !== undefined;
    }
    if (move === "someone refunds it by hand") {
      if (!telling.refundedByHandAt) this.site.refundByHand(telling.order);
      return (telling.refundedByHandAt ??= Date.now()) < Date.now();
    }
    if (move === "its time comes")
      return this.#errand(telling, move, async () => (await this.site.sql(FALL_DUE, [telling.scopes[0]])).length > 0);
    return this.#press(telling, cards, move, id);
  }

  #press(telling: Telling, cards: Shown[], { by, on, button, isLate }: Press, id: string): boolean {
    const card = cards
      .filter(({ key }) => key.startsWith(on))
      .flatMap(({ message }) => (isLate ? this.site.slack.versions(message) : message))
      .findLast((message) => buttonsOf(message).includes(button));
    // With the button gone, an earlier click has done the job, whether or not it was acknowledged.
    if (!card) return telling.tries.get(id)?.isOver ?? (on === "team" && wentOnWithoutTheTeam(cards));
    return this.#insist(telling, id, by === "requester" ? telling.requester.id : by, button, card);
  }

  /** The id that a button carries. */
  #valueOf(card: Message, button: string): string {
    const { value = "" } = controlsOf(card.blocks).find(({ control }) => control.text?.text === button)!.control;
    return value.split(" ")[0]!;
  }

  /** Clicks until the click is acknowledged with no warning. True once it has been. */
  #insist(telling: Telling, id: string, by: string, button: string, card: Message): boolean {
    const last = telling.tries.get(id);
    if (last?.ackedAt && !this.wasWarned(last)) return true;
    if (last && (!last.isOver || Date.now() - last.sentAt < patienceMs(last.attempt))) return false;
    // The click comes as if from within the card's thread, so that a private note about it can be told from others.
    const thread = card.thread_ts ?? card.ts;
    // Slack shows no private note in a thread without replies.
    if (this.site.slack.thread(card).length === 1) this.site.slack.sam.reply(card, "Who takes this one?");
    const seen = { subject: this.#valueOf(card, button), times: timesOn(card) };
    const attempt = (last?.attempt ?? 0) + 1;
    const click: Click = { by, button, ...seen, thread, attempt, sentAt: Date.now(), ackedAt: null, isOver: false };
    telling.tries.set(id, click);
    telling.clicks.push(click);
    void this.site.slack
      .person(by)
      .click({ ...card, thread_ts: thread, ts: card.thread_ts ? card.ts : `${card.ts}1` }, button)
      .then(
        () => (click.ackedAt = Date.now()),
        () => {},
      )
      .finally(() => (click.isOver = true));
    return false;
  }

  #wasTold(person: string, thread: string | undefined, since: number, words: RegExp): boolean {
    const notes = this.#notes.get(`${person} ${thread}`) ?? [];
    return notes.some((note) => Number(note.ts) * 1000 >= since && shows(note, words));
  }

  #index(message: Message): void {
    const add = <T>(map: Map<string, T[]>, key: string, item: T) => map.get(key)?.push(item) ?? map.set(key, [item]);
    if (message.visibleTo) return void add(this.#notes, `${message.visibleTo} ${message.thread_ts}`, message);
    const id = (message.metadata?.event_payload as { card?: string } | undefined)?.card ?? "";
    const [, run, key] = /^([\da-f-]{36}) (.*)/.exec(id) ?? [];
    if (!run || !key) return;
    add(this.#cards, run, { scope: run, key, message });
    const order = () => /A-\d+/.exec(textOf(message))?.[0] ?? "";
    const telling = this.#byThread.get(message.thread_ts ?? "") ?? this.#byOrder.get(order());
    if (telling && !telling.scopes.includes(run)) telling.scopes.push((telling.run = run));
  }
}
