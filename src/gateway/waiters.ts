import { CALL_MOVED } from "../actions/clients.js";
import { listen } from "../db/listen.js";

interface Waiter {
  number: number;
  wake: () => void;
}

/** The requests that wait in this process. They share one connection, on which Postgres says when a call has moved. */
export class Waiters {
  readonly #byScope = new Map<string, Set<Waiter>>();
  readonly #stop = new AbortController();
  readonly #listening: Promise<void>;

  constructor(databaseUrl: string) {
    const onPayload = (payload: string): void => {
      const [scope = "", number] = payload.split(" ");
      for (const waiter of this.#byScope.get(scope) ?? []) if (!number || waiter.number === +number) waiter.wake();
    };
    // Whatever moved while the connection was down went unheard, so everyone looks again.
    this.#listening = listen(databaseUrl, CALL_MOVED, this.#stop.signal, onPayload, () => this.#wakeAll());
  }

  /** How many requests wait now. */
  get size(): number {
    return [...this.#byScope.values()].reduce((all, { size }) => all + size, 0);
  }

  /** Calls `look` now and whenever the call moves, until it is content or the time is up. Gives what it last saw. */
  async until<T>(
    { scopeId, number }: { scopeId: string; number: number },
    limit: { ms: number; signal: AbortSignal },
    look: () => Promise<T>,
    isContent: (seen: T) => boolean,
  ): Promise<T> {
    const waiter: Waiter = { number, wake: () => {} };
    let isOver = limit.ms <= 0;
    const end = (): void => {
      isOver = true;
      waiter.wake();
    };
    const timer = setTimeout(end, limit.ms);
    limit.signal.addEventListener("abort", end);
    const waiters = this.#byScope.get(scopeId) ?? new Set();
    this.#byScope.set(scopeId, waiters.add(waiter));
    try {
      for (;;) {
        // Set before looking, so that a move during the look is not missed.
        const woken = new Promise<void>((resolve) => (waiter.wake = resolve));
        const seen = await look();
        if (isContent(seen) || isOver || limit.signal.aborted || this.#stop.signal.aborted) return seen;
        await woken;
      }
    } finally {
      clearTimeout(timer);
      limit.signal.removeEventListener("abort", end);
      waiters.delete(waiter);
      if (waiters.size === 0) this.#byScope.delete(scopeId);
    }
  }

  /** Ends every wait early. Their clients ask again, of another process or of this one's successor. */
  stop(): Promise<void> {
    this.#stop.abort();
    this.#wakeAll();
    return this.#listening;
  }

  #wakeAll(): void {
    for (const waiters of this.#byScope.values()) for (const waiter of waiters) waiter.wake();
  }
}
