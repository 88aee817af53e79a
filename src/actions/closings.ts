import { listen } from "../db/listen.js";
import { SCOPE_CLOSED } from "./scope.js";
import type { Services } from "./services.js";

/**
 * Hears of scopes that close in any process, to abort their model calls and free their browsers and sandboxes.
 * Missing one only wastes work: every commit checks the scope for itself.
 */
export class Closings {
  readonly #watchers = new Map<AbortController, string>();
  readonly #stop = new AbortController();

  constructor(readonly services: Services) {}

  /** Runs a task with a signal that also aborts when the scope closes. */
  async during<T>(scope: string, signal: AbortSignal, task: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const watcher = new AbortController();
    this.#watchers.set(watcher, scope);
    try {
      return await task(AbortSignal.any([signal, watcher.signal]));
    } finally {
      this.#watchers.delete(watcher);
    }
  }

  listen(): Promise<void> {
    return listen(this.services.database.url, SCOPE_CLOSED, this.#stop.signal, (scope) => this.#closed(scope));
  }

  stop(): Promise<void> {
    this.#stop.abort();
    return Promise.resolve();
  }

  #closed(scope: string): void {
    for (const [watcher, watched] of this.#watchers) if (watched === scope) watcher.abort(new ScopeClosed());
    this.services.tools.closeScope(scope).catch(() => {});
  }
}

export class ScopeClosed extends Error {}
