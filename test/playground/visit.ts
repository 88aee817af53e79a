import { join } from "node:path";
import type { Browser, BrowserContextOptions } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { SlackPage } from "../support/slack-page.js";
import { setUp, startBolt } from "./bolt.js";
import { examples, sampleBot } from "./sample-bot.js";

/** Opens the page on a fresh stand-in, with the sample bot behind it. */
export async function visit(browser: Browser, options: BrowserContextOptions = {}) {
  const world = await setUp({ scripted: true, examples, ackMs: 15_000, triggerMs: 15_000 });
  const heard: unknown[] = [];
  const app = await startBolt(world.slack, "http", (it) => sampleBot(it, heard));
  const ui = await SlackPage.open(browser, world.playground.pageUrl, options);
  onTestFinished(async () => {
    await ui.close();
    expect(ui.problems).toEqual([]);
  });
  return { ...world, app, ui, page: ui.page, heard };
}

/** Set SCREENSHOTS to a folder to look at the page. */
export async function look(ui: SlackPage, name: string) {
  if (process.env.SCREENSHOTS) await ui.screenshot(join(process.env.SCREENSHOTS, `${name}.png`));
}
