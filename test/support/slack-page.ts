// Drives the playground's page in Chromium, by roles and accessible names.
import { chromium, type Browser, type BrowserContextOptions, type Locator, type Page } from "playwright-core";
import { need } from "./programs.js";

export function launchChromium(): Promise<Browser> {
  return chromium.launch({ executablePath: need("chromium") });
}

type Words = string | RegExp;

export class SlackPage {
  /** Uncaught errors and breaches of the content security policy. */
  readonly problems: string[] = [];
  readonly thread: Locator;
  readonly home: Locator;
  readonly modal: Locator;

  constructor(readonly page: Page) {
    this.thread = page.getByRole("complementary", { name: "Thread" });
    this.home = page.getByRole("region", { name: "Home" });
    this.modal = page.getByRole("dialog");
    page.on("pageerror", (error) => this.problems.push(error.message));
    page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && this.problems.push(line.text()));
  }

  static async open(browser: Browser, url: string, options: BrowserContextOptions = {}): Promise<SlackPage> {
    const opened = new SlackPage(await browser.newPage({ viewport: { width: 1360, height: 860 }, ...options }));
    opened.page.setDefaultTimeout(30_000);
    await opened.page.goto(url);
    await opened.connected();
    return opened;
  }

  /** Waits until the page has its stream and the bot is listening. */
  connected(name = ""): Promise<void> {
    return this.page
      .getByRole("status")
      .filter({ hasText: `You are ${name}` })
      .waitFor();
  }

  async switchTo(name: string): Promise<void> {
    await this.#pick("Act as a sample person", name);
    await this.connected(name);
  }

  openChannel(name: string): Promise<void> {
    return this.#pick("Channels", name.replace(/^#/, ""));
  }

  openHome(): Promise<void> {
    return this.#pick("Countersign app", "Home");
  }

  openDms(): Promise<void> {
    return this.#pick("Countersign app", "Direct messages");
  }

  /** Opens the thread of the channel's newest message with these words. */
  async openThread(words: Words): Promise<void> {
    const message = this.page.getByRole("main").getByRole("article").filter({ hasText: words }).last();
    await message.getByRole("button", { name: /\d+ repl|Reply in thread/ }).click();
  }

  /** Picks from the menu of the channel's newest message with these words. */
  async messageAction(words: Words, action: string): Promise<void> {
    const message = this.page.getByRole("main").getByRole("article").filter({ hasText: words }).last();
    await message.getByRole("button", { name: "More actions" }).click();
    await this.modal.getByRole("button", { name: action }).click();
  }

  async forward(words: Words, comment: string, to = "#general"): Promise<void> {
    await this.messageAction(words, "Forward");
    await this.modal.getByRole("combobox", { name: "To" }).selectOption({ label: to });
    await this.modal.getByRole("textbox").fill(comment);
    await this.click(this.modal, "Forward");
    await this.modal.waitFor({ state: "hidden" });
  }

  runExample(title: string): Promise<void> {
    return this.page.getByRole("main").getByRole("button", { name: title, exact: true }).click();
  }

  async say(text: string): Promise<void> {
    await this.#send(this.page.getByRole("main"), /^Message /, text);
  }

  async reply(text: string): Promise<void> {
    await this.#send(this.thread, /^Reply$/, text);
  }

  /** The newest message on screen with all these words; one in the open thread comes first. */
  card(...words: Words[]): Locator {
    return words.reduce((found, hasText) => found.filter({ hasText }), this.page.getByRole("article")).last();
  }

  /** Clicks a button on the newest card with these words that has one, or within a locator such as `modal`. */
  async click(where: Words | Locator, label: string): Promise<void> {
    const isWords = typeof where === "string" || where instanceof RegExp;
    const scope = isWords ? this.page.getByRole("article").filter({ hasText: where }) : where;
    await scope.getByRole("button", { name: label, exact: true }).last().click();
  }

  async screenshot(path: string): Promise<void> {
    await this.page.mouse.move(0, 0);
    await this.page.screenshot({ path });
  }

  close(): Promise<void> {
    return this.page.close();
  }

  async #send(pane: Locator, name: RegExp, text: string): Promise<void> {
    await pane.getByRole("textbox", { name }).fill(text);
    await pane.getByRole("button", { name: "Send", exact: true }).click();
  }

  async #pick(group: string, name: string): Promise<void> {
    const menu = this.page.getByRole("button", { name: "Menu", exact: true });
    if (await menu.isVisible()) await menu.click();
    await this.page
      .getByRole("group", { name: group })
      .getByRole("button", { name: new RegExp(`^${name}\\b`) })
      .click();
  }
}
