import { Directory } from "./directory.js";
import { Files } from "./files.js";
import { ALL_SCOPES, newId } from "./identity.js";
import type { Journal } from "./journal.js";
import { Messages } from "./messages.js";
import { Statuses } from "./statuses.js";
import { Entries, Views } from "./views.js";

const TRIGGERS_KEPT = 5000;

/** All that the stand-in knows. */
export class Workspace {
  readonly directory = new Directory();
  readonly messages: Messages;
  readonly files: Files;
  readonly entries: Entries;
  readonly views: Views;
  readonly statuses = new Statuses(() => this.changed());
  readonly triggers = new Map<string, { user: string; expiresAt: number; used: boolean }>();
  scopes = ALL_SCOPES;
  /** Where the stand-in listens, and where its page is. Both are known once it listens. */
  origin = "";
  pageUrl = "";
  readonly #listeners = new Set<() => void>();

  constructor(journal: Journal, keepVersions: boolean) {
    this.messages = new Messages(journal, keepVersions);
    this.files = new Files(journal);
    this.entries = new Entries(journal);
    this.views = new Views(journal, this.entries);
  }

  newTrigger(user: string, lifeMs: number): string {
    const id = newId("trigger.");
    this.triggers.set(id, { user, expiresAt: Date.now() + lifeMs, used: false });
    const [oldest] = this.triggers.keys();
    if (oldest && this.triggers.size > TRIGGERS_KEPT) this.triggers.delete(oldest);
    return id;
  }

  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  changed(): void {
    for (const listener of this.#listeners) listener();
  }
}
