import { randomUUID } from "node:crypto";
import { z } from "zod";
import { sha256 } from "../../base/text.js";
import type { ToolContext, ToolResult } from "../tool.js";
import type { Chromium } from "./chromium.js";
import type { Web } from "./define.js";
import { WebFailure } from "./failure.js";
import { isWebAddress } from "./guard.js";
import { signIn, signInForm } from "./login.js";
import { look } from "./look.js";
import { type Storage, Tab } from "./tab.js";

const KEY = "web.browser";
export const NO_PAGE = "No page is open. Use browser_open first.";

const savedSchema = z.object({
  /** Changes with every move, so a worker can tell that its own context is behind. */
  version: z.string(),
  /** The pages visited; the last is the one to reopen. */
  history: z.array(z.string()),
  /** Whether a click left the page in a state that reopening will not bring back. */
  fleeting: z.boolean(),
  /** The sites that this scope has signed in to. */
  logins: z.array(z.string()),
  storage: z.custom<Storage>((value) => typeof value === "object" && value !== null),
});
export type Saved = z.infer<typeof savedSchema>;

export async function loadSaved({ store }: ToolContext): Promise<Saved> {
  const text = await store.get(KEY);
  if (text !== null) return savedSchema.parse(JSON.parse(text));
  return { version: "", history: [], fleeting: false, logins: [], storage: { cookies: [], origins: [] } };
}

const urlKey = (shown: string): string => `web.url.${sha256(shown)}`;

/** A URL fit for a card. If it holds a secret, the real one waits in the store. */
export async function shownUrl({ secrets }: Web, { store }: ToolContext, url: string): Promise<string> {
  const shown = secrets.hide(url);
  if (shown !== url) await store.set(urlKey(shown), url);
  return shown;
}

export async function realUrl({ guard }: Web, { store }: ToolContext, shown: string): Promise<string> {
  return guard.judge((shown.includes("{{secret:") ? await store.get(urlKey(shown)) : null) ?? shown).url;
}

/** What this process holds for a scope between calls. */
export interface Held {
  tab: Tab | null;
  version: string;
}

/** One call's use of a scope's browser. */
export class Visit {
  /** Set just before an approved click: from then on a failure is a doubt. */
  clicked = false;
  /** Set when a click was frozen on a page that cannot be reloaded, so the open one is needed until it is approved. */
  awaited = false;
  private readonly opened: Tab[] = [];

  constructor(
    readonly web: Web,
    private readonly chromium: Chromium,
    private readonly held: Held,
    readonly context: ToolContext,
    readonly signal: AbortSignal,
    public saved: Saved,
  ) {}

  /** The open page, unless it died or another worker has moved past it. */
  get live(): Tab | null {
    const { tab, version } = this.held;
    return tab?.alive && version === this.saved.version ? tab : null;
  }

  async current(): Promise<Tab> {
    if (this.live) return this.live;
    const url = this.saved.history.at(-1);
    if (url === undefined) throw new WebFailure(NO_PAGE);
    const tab = await this.adopt(await this.reopen(url));
    if (this.saved.fleeting)
      tab.note("The page was reopened, so what the last click showed is gone. Do not repeat it.");
    return tab;
  }

  async open(url: string): Promise<Tab> {
    const tab = this.live ?? (await this.adopt(await this.blank()));
    await this.load(tab, url);
    return tab;
  }

  /** The URL, freshly loaded in a new context with this scope's cookies. */
  async reopen(url: string): Promise<Tab> {
    const tab = await this.blank();
    await this.load(tab, url);
    return tab;
  }

  async adopt(tab: Tab): Promise<Tab> {
    if (this.held.tab !== tab) await this.discard();
    this.signal.throwIfAborted();
    Object.assign(this.held, { tab, version: this.saved.version });
    return tab;
  }

  async discard(): Promise<void> {
    const { tab } = this.held;
    this.held.tab = null;
    await tab?.close();
  }

  /** Saves where the tab is. Without `moved` or a change, other workers' contexts stay good. */
  async save(tab: Tab, moved: boolean, change: Partial<Saved> = {}): Promise<void> {
    const url = tab.page.url();
    const history = [...(change.history ?? this.saved.history)];
    const arrived = tab.state !== "answer" && isWebAddress(url) && history.at(-1) !== url;
    if (arrived) history.push(url);
    const fleeting = !arrived && (moved ? tab.state !== "loaded" : this.saved.fleeting);
    const storage = await tab.page.context().storageState();
    const next = { ...this.saved, ...change, history: history.slice(-30), fleeting, storage };
    if (!moved && JSON.stringify(next) === JSON.stringify(this.saved)) return;
    this.signal.throwIfAborted();
    next.version = randomUUID();
    await this.context.store.set(KEY, JSON.stringify(next));
    this.saved = next;
    this.held.version = next.version;
  }

  async show(tab: Tab, outcome: ToolResult["outcome"], lead: string, part = 1): Promise<ToolResult> {
    const seen = await look(tab, this.web.secrets, part);
    return { ...seen, outcome, text: lead ? `${lead}\n\n${seen.text}` : seen.text };
  }

  /** Closes every context that this call opened and the scope does not keep. */
  async end(): Promise<void> {
    await Promise.all(this.opened.filter((tab) => tab !== this.held.tab).map((tab) => tab.close()));
  }

  private async blank(): Promise<Tab> {
    const storage = (await this.live?.page.context().storageState()) ?? this.saved.storage;
    this.signal.throwIfAborted();
    const tab = await Tab.open(await this.chromium.get(), this.web.guard, storage);
    this.opened.push(tab);
    if (this.signal.aborted) await tab.close();
    this.signal.throwIfAborted();
    return tab;
  }

  /** Signs in again, once, where this scope had signed in before and the session has ended. */
  private async load(tab: Tab, url: string): Promise<void> {
    const { guard } = this.web;
    await tab.goto(url);
    const site = guard.siteOf(tab.page.url());
    if (!site || !this.saved.logins.includes(site.host) || !(await signInForm(tab, site))) return;
    try {
      await signIn(tab, guard);
    } catch (error) {
      await this.save(tab, false, { logins: this.saved.logins.filter((host) => host !== site.host) });
      throw error;
    }
    if (tab.page.url() !== url || tab.state !== "loaded") await tab.goto(url);
    tab.note("The session had ended, so the browser signed in again.");
  }
}
