import type { Socket } from "node:net";
import type { Browser, BrowserContext, Dialog, Page } from "playwright-core";
import { within } from "../../base/time.js";
import { plainWords, WebFailure } from "./failure.js";
import { type Endpoint, endpointOf, type Guard, isWebAddress } from "./guard.js";
import { Tunnels } from "./proxy.js";
import { Traffic } from "./traffic.js";

export type Storage = Awaited<ReturnType<BrowserContext["storageState"]>>;

const keyOf = ({ hostname, port }: Endpoint): string => `${hostname}:${port}`;

/** One isolated context with its one page and its own way out to the network. */
export class Tab {
  readonly traffic: Traffic;
  /** `changed`: a click altered the page in place. `answer`: its URL must not be requested again. */
  state: "loaded" | "changed" | "answer" = "loaded";
  /** The one confirmation dialog to accept, by its text. */
  accepts: string | null = null;
  declined = false;
  private readonly notes = new Set<string>();
  private readonly refusals = new Map<string, string>();
  private unlisted: string | null = null;
  private approved: string | null = null;
  private broken = false;

  private constructor(
    readonly page: Page,
    readonly tunnels: Tunnels,
    private readonly guard: Guard,
  ) {
    this.traffic = new Traffic(page, (url) => isWebAddress(url) && this.allows(endpointOf(url)));
    page.on("crash", () => void this.close());
    page.on("download", (file) =>
      this.note(`The site offered the file "${file.suggestedFilename()}". It was not saved.`),
    );
    page.context().on("close", () => tunnels.close());
    page.context().on("dialog", (dialog) => void this.answer(dialog).catch(() => {}));
    page.context().on("page", (popup) => {
      if (page.context().pages().length > 4) popup.close().catch(() => {});
    });
  }

  static async open(browser: Browser, guard: Guard, storageState: Storage): Promise<Tab> {
    let tab: Tab | undefined;
    const tunnels = new Tunnels((endpoint) => tab?.dial(endpoint) ?? Promise.reject(new Error("Not ready")));
    let context: BrowserContext | undefined;
    try {
      context = await browser.newContext({
        proxy: { server: await tunnels.listen(), bypass: "<-loopback>" },
        storageState,
        viewport: { width: 1280, height: 800 },
        acceptDownloads: false,
        serviceWorkers: "block",
      });
      context.setDefaultTimeout(15_000);
      context.setDefaultNavigationTimeout(0);
      return (tab = new Tab(await context.newPage(), tunnels, guard));
    } catch (error) {
      tunnels.close();
      await context?.close().catch(() => {});
      throw error;
    }
  }

  get alive(): boolean {
    return !this.broken && !this.page.isClosed();
  }

  /** The caller vouches for the URL: if its host is not listed, a person has approved it. */
  async goto(url: string): Promise<void> {
    try {
      await this.load(url);
    } catch (error) {
      // An error page may still be on its way, and would interrupt the next call.
      await this.close();
      throw error;
    }
  }

  private async load(url: string): Promise<void> {
    // The old page must be gone before the rules change, and a change of fragment alone must load too.
    const leave = (): Promise<unknown> => this.page.goto("about:blank");
    // The first try can lose to a move that the page makes by itself.
    if (this.page.url() !== "about:blank") await leave().catch(leave);
    this.confine(url);
    this.traffic.reset();
    this.state = "loaded";
    try {
      await this.page.goto(url, { waitUntil: "domcontentloaded" });
    } catch (error) {
      if (/Download is starting/.test(String(error))) throw new WebFailure("That address is a file, not a page.");
      if (!/interrupted by another navigation/.test(String(error))) throw this.whyNoPage(error);
    }
    await this.traffic.settle();
    const last = this.traffic.lastPage()?.request.url() ?? url;
    const refused = isWebAddress(last) && !this.allows(endpointOf(last));
    if (refused || !isWebAddress(this.page.url())) throw this.whyNoPage();
  }

  /** A listed page reaches listed sites; an unlisted page reaches its own host only, so never the intranet. */
  confine(url: string): void {
    this.unlisted = this.guard.siteOf(url) ? null : endpointOf(url).hostname;
    this.approved = null;
    this.tunnels.dropUnless((endpoint) => this.allows(endpoint));
  }

  /** Lets an approved click reach its target. */
  permit(url: string): void {
    this.approved = endpointOf(url).hostname;
  }

  whyNoPage(error: unknown = new WebFailure("The page could not be loaded.")): WebFailure {
    const url = this.traffic.lastPage()?.request.url() ?? "";
    if (!isWebAddress(url)) return new WebFailure(plainWords(error));
    const endpoint = endpointOf(url);
    if (this.allows(endpoint)) return new WebFailure(this.refusals.get(keyOf(endpoint)) ?? plainWords(error));
    try {
      const why = this.guard.judge(url).caution ? "which is not a listed site" : "which this page may not open";
      return new WebFailure(`The page leads to ${url}, ${why}. Use browser_open to go there.`);
    } catch (refusal) {
      return new WebFailure(`The page leads elsewhere. ${plainWords(refusal)}`);
    }
  }

  note(text: string): void {
    if (this.notes.size < 10) this.notes.add(text);
  }

  /** What happened around the page since this was last called. Closes its pop-ups. */
  async takeNotes(): Promise<string[]> {
    for (const popup of this.page.context().pages()) {
      if (popup === this.page) continue;
      this.note(`A pop-up at ${popup.url()} was closed. Use browser_open to read it.`);
      await popup.close();
    }
    const notes = [...this.notes];
    if (this.refusals.size > 0) notes.push(`Nothing was loaded from: ${[...this.refusals.keys()].join(", ")}.`);
    this.notes.clear();
    this.refusals.clear();
    return notes;
  }

  /** The network goes first, so nothing that was held back, or that the page sends as it closes, gets out. */
  async close(): Promise<void> {
    this.broken = true;
    this.tunnels.close();
    const closing = this.page.context().close();
    await within(5000, closing).catch(() => {});
  }

  private allows(endpoint: Endpoint): boolean {
    const { hostname } = endpoint;
    if (this.guard.siteAt(endpoint)) return this.unlisted === null;
    return hostname === this.approved || hostname === this.unlisted;
  }

  async dial(endpoint: Endpoint): Promise<Socket> {
    try {
      if (!this.allows(endpoint)) throw new WebFailure("That host is not listed in web.sites.");
      if (!this.guard.siteAt(endpoint) && this.unlisted !== endpoint.hostname) {
        // An approved click is leaving for an unlisted host. The rules change before its page can arrive.
        this.unlisted = endpoint.hostname;
        this.tunnels.dropUnless((open) => this.allows(open));
      }
      return await this.guard.connect(endpoint);
    } catch (error) {
      if (this.refusals.size < 20) this.refusals.set(keyOf(endpoint), plainWords(error));
      throw error;
    }
  }

  private answer(dialog: Dialog): Promise<void> {
    const [type, message] = [dialog.type(), dialog.message()];
    if (type === "beforeunload") return dialog.accept();
    if (type === "confirm" && message === this.accepts) {
      this.accepts = null;
      return dialog.accept();
    }
    this.declined ||= type !== "alert";
    const retry = type === "confirm" ? " To accept it, repeat the call with that text as `confirm`." : "";
    this.note(`A dialog was dismissed: ${JSON.stringify(message)}.${retry}`);
    return dialog.dismiss();
  }
}
