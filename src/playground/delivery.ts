import { createHmac } from "node:crypto";
import { APP, BOT, newId, SIGNING_SECRET, TEAM } from "./identity.js";
import type { Journal, Table } from "./journal.js";
import type { Payload } from "./payloads.js";
import type { Sockets } from "./sockets.js";

export interface DeliverySettings {
  ackMs: number;
  retryDelaysMs: number[];
  keepLog: boolean;
  changed: () => void;
}

/** One try at handing something to the bot. `ackMs` and `ackedAt` are set once it was acknowledged. */
export interface Delivered {
  /** The event's or interaction's type. */
  type: string;
  payload: Payload;
  attempt: number;
  ackMs?: number;
  ackedAt?: number;
}

type Envelope = Payload & { event_id: string; event: Payload & { type: string } };
type Parcel = { key: string; envelope: Envelope; attempt: number };

/** The bot did not take a click or a submission. Slack never sends those again. */
export class NotAcknowledged extends Error {}

async function postSigned(
  url: string,
  body: string,
  extra: Record<string, string>,
  signal: AbortSignal,
): Promise<unknown> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac("sha256", SIGNING_SECRET).update(`v0:${timestamp}:${body}`).digest("hex");
  const headers = { ...extra, "x-slack-request-timestamp": timestamp, "x-slack-signature": `v0=${signature}` };
  const response = await fetch(url, { method: "POST", headers, body, signal, redirect: "error" });
  const text = await response.text();
  if (!response.ok) throw new Error(`it answered HTTP ${response.status}`);
  return text.startsWith("{") ? JSON.parse(text) : undefined;
}

/** Gets events and interactions to the bot, by socket or by signed HTTP. */
export class Delivery {
  readonly log: Delivered[] = [];
  /** How many times each new event is sent, under one event_id. */
  copies = 1;
  readonly #sockets: Sockets;
  readonly #settings: DeliverySettings;
  readonly #unacknowledged: Table<Envelope>;
  #queue: Parcel[];
  #url: string | undefined;
  #held = false;
  #closed = false;

  constructor(sockets: Sockets, journal: Journal, settings: DeliverySettings) {
    this.#sockets = sockets;
    this.#settings = settings;
    this.#unacknowledged = journal.table("events");
    this.#queue = [...this.#unacknowledged].map(([key, envelope]) => ({ key, envelope, attempt: 1 }));
    sockets.onChange = () => this.#flush();
  }

  get connected(): boolean {
    return this.#url !== undefined || this.#sockets.count > 0;
  }

  /** Events that are held, on their way, or waiting for another try. */
  get pending(): number {
    return this.#unacknowledged.size;
  }

  deliverTo(url: string | undefined): void {
    this.#url = url;
    this.#flush();
  }

  sendEvent(event: Envelope["event"]): void {
    const envelope = {
      type: "event_callback",
      team_id: TEAM,
      api_app_id: APP,
      event,
      event_id: newId("Ev"),
      event_time: Math.floor(Date.now() / 1000),
      authorizations: [{ team_id: TEAM, user_id: BOT, is_bot: true, is_enterprise_install: false }],
    };
    for (let attempt = 0; attempt < this.copies; attempt++) this.#enqueue(envelope, attempt);
  }

  /** Sends a logged event once more, as Slack does when an acknowledgement is lost. */
  repeat({ payload, attempt }: Delivered): void {
    if (payload.type !== "event_callback") throw new Error("Slack repeats events only.");
    this.#enqueue(payload as Envelope, attempt + 1);
  }

  /** Keeps events back until the returned function is called, which may put them in another order. */
  hold(): (reorder?: <Item>(held: Item[]) => Item[]) => void {
    this.#held = true;
    return (reorder) => {
      this.#held = false;
      if (reorder) this.#queue = reorder(this.#queue);
      this.#flush();
    };
  }

  /** Resolves with what the bot acknowledged with. */
  async interact(payload: Payload & { type: string }): Promise<unknown> {
    const form = { "content-type": "application/x-www-form-urlencoded" };
    try {
      return await this.#timed({ type: payload.type, payload, attempt: 0 }, (signal) =>
        this.#url
          ? postSigned(this.#url, new URLSearchParams({ payload: JSON.stringify(payload) }).toString(), form, signal)
          : this.#sockets.send({ type: "interactive", payload, accepts_response_payload: true }, signal),
      );
    } catch (cause) {
      throw new NotAcknowledged(`The bot did not answer: ${cause instanceof Error ? cause.message : "no reason"}.`);
    }
  }

  close(): void {
    this.#closed = true;
  }

  #enqueue(envelope: Envelope, attempt: number): void {
    const key = newId("");
    this.#unacknowledged.set(key, envelope);
    this.#queue.push({ key, envelope, attempt });
    this.#flush();
  }

  #flush(): void {
    if (this.#closed) return;
    if (this.connected && !this.#held) for (const parcel of this.#queue.splice(0)) void this.#try(parcel);
    this.#settings.changed();
  }

  async #try({ key, envelope, attempt }: Parcel): Promise<void> {
    const retry = attempt > 0 && { "x-slack-retry-num": String(attempt), "x-slack-retry-reason": "http_timeout" };
    const frame = {
      type: "events_api",
      payload: envelope,
      retry_attempt: attempt,
      retry_reason: retry ? "timeout" : "",
    };
    const taken = await this.#timed({ type: envelope.event.type, payload: envelope, attempt }, (signal) =>
      this.#url
        ? postSigned(this.#url, JSON.stringify(envelope), { "content-type": "application/json", ...retry }, signal)
        : this.#sockets.send({ ...frame, accepts_response_payload: false }, signal),
    ).then(
      () => true,
      () => false,
    );
    if (this.#closed) return;

    const delay = this.#settings.retryDelaysMs[attempt];
    if (taken || delay === undefined) this.#unacknowledged.delete(key);
    else {
      setTimeout(() => {
        this.#queue.push({ key, envelope, attempt: attempt + 1 });
        this.#flush();
      }, delay).unref();
    }
    this.#settings.changed();
  }

  async #timed(entry: Delivered, send: (signal: AbortSignal) => Promise<unknown>): Promise<unknown> {
    const { ackMs, keepLog } = this.#settings;
    if (keepLog) this.log.push(entry);
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(new Error(`no acknowledgement came within ${ackMs} ms`)), ackMs);
    const started = performance.now();
    const answer = await send(deadline.signal).finally(() => clearTimeout(timer));
    entry.ackMs = performance.now() - started;
    entry.ackedAt = Date.now();
    return answer;
  }
}
