import { isDeepStrictEqual } from "node:util";
import type { Hide } from "../secrets.js";
import type { McpSettings } from "../settings.js";
import { type Bearer, noTokenIn } from "./bearer.js";
import { Session } from "./session.js";
import type { Trouble } from "./trouble.js";

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 30_000;
/** Looking for an account asks only our own database, and somebody may be waiting for the tools. */
const SIGN_IN_RETRY_MS = 1000;

/** Keeps a session open to one server, and its list of tools fresh. */
export class Connection {
  /** The tools as last listed. They outlive a session, so that waiting actions survive a restart. */
  listed: unknown[] | null = null;
  /** Why the server cannot be used now. */
  trouble: Trouble | null = { cause: "it has not answered yet", fix: null };
  /** Set while calls get 401. A server may list its tools for anyone, so a new session does not clear it. */
  unauthorized: Trouble | null = null;
  /** Whether the trouble is that nobody has signed in. */
  needsSignIn = false;
  private current: Session | undefined;
  private opening: Promise<Session | undefined> | undefined;
  private readonly unclosed = new Set<Session>();
  private listing: Promise<void> = Promise.resolve();
  private stale = false;
  private retry: NodeJS.Timeout | undefined;
  private retryMs = FIRST_RETRY_MS;
  private openedAt = 0;
  private closed = false;

  constructor(
    private readonly settings: McpSettings,
    private readonly hide: Hide,
    private readonly changed: () => void,
    private readonly bearer?: Bearer,
  ) {}

  /** Connects now if need be: a call should not wait out the back-off. Undefined if the server is down. */
  async session(): Promise<Session | undefined> {
    await this.listing;
    if (this.closed) return undefined;
    return this.current ?? (this.opening ??= this.open().finally(() => (this.opening = undefined)));
  }

  /** Like `session`, and `listed` is what the server would list now. */
  async freshSession(): Promise<Session | undefined> {
    const before = this.current;
    if (before && !before.announcesChanges) this.refresh(before);
    return this.session();
  }

  setUnauthorized(trouble: Trouble | null): void {
    if (!trouble && !this.unauthorized) return;
    this.unauthorized = trouble;
    this.changed();
  }

  private async open(): Promise<Session | undefined> {
    clearTimeout(this.retry);
    const events = {
      stale: (): void => this.refresh(session),
      closed: (): void => this.drop(session, "the connection closed"),
    };
    const session: Session = new Session(this.settings, this.hide, events, this.bearer);
    this.unclosed.add(session);
    try {
      await session.open();
      this.stale = false;
      this.listed = await session.list();
    } catch (error) {
      // Only once it has ended can a process say why.
      await session.close();
      this.lose(session, error);
      return undefined;
    }
    [this.current, this.trouble, this.needsSignIn, this.openedAt] = [session, null, false, Date.now()];
    this.changed();
    if (this.stale) this.relist(session);
    return session;
  }

  private refresh(session: Session): void {
    if (this.stale || (this.current && session !== this.current)) return;
    this.stale = true;
    if (this.current) this.relist(session);
  }

  /** One list at a time, so that an older one never replaces a newer. */
  private relist(session: Session): void {
    this.listing = this.listing.then(async () => {
      if (session !== this.current) return;
      this.stale = false;
      try {
        const listed = await session.list();
        if (isDeepStrictEqual(listed, this.listed)) return;
        this.listed = listed;
      } catch (error) {
        return this.drop(session, error);
      }
      this.changed();
    });
  }

  drop(session: Session, error: unknown): void {
    if (session !== this.current) return;
    this.current = undefined;
    // A server that dies right after each start keeps its growing back-off.
    if (Date.now() - this.openedAt > LAST_RETRY_MS) this.retryMs = FIRST_RETRY_MS;
    this.lose(session, error);
  }

  private lose(session: Session, error: unknown): void {
    void session.retire().then(() => this.unclosed.delete(session));
    if (this.closed) return;
    this.trouble = session.explain(error);
    this.needsSignIn = noTokenIn(error)?.needsSignIn ?? false;
    this.retry = setTimeout(() => void this.session(), this.needsSignIn ? SIGN_IN_RETRY_MS : this.retryMs).unref();
    this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
    this.changed();
  }

  async close(): Promise<void> {
    [this.closed, this.trouble] = [true, { cause: "Countersign is stopping", fix: null }];
    clearTimeout(this.retry);
    await Promise.all([...this.unclosed].map((session) => session.close()));
  }
}
