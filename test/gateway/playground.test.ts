// The playground's sample client, in the built product and a real browser. Set SCREENSHOTS to a folder to look.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { Countersign } from "../../src/client.js";
import { openProduct } from "../playground/product.js";
import { look } from "../playground/visit.js";
import { has } from "../support/programs.js";
import { launchChromium, SlackPage } from "../support/slack-page.js";

test.skipIf(!has("chromium"))("the guide's curl line makes a card, and two approvers sign it", async () => {
  const [product, browser] = await Promise.all([openProduct(), launchChromium()]);
  onTestFinished(() => product.remove());
  onTestFinished(() => browser.close());
  await product.start();
  const ui = await SlackPage.open(browser, product.url);
  const shown = ui.page.locator(".client pre").first();
  const line = await shown.innerText();
  await shown.scrollIntoViewIfNeeded();
  await look(ui, "client-guide");
  await ui.page.setViewportSize({ width: 390, height: 800 });
  await shown.scrollIntoViewIfNeeded();
  await look(ui, "client-guide-phone");
  await ui.page.setViewportSize({ width: 1360, height: 860 });

  const { id } = JSON.parse((await promisify(execFile)("sh", ["-c", line])).stdout);
  await ui.openDms();
  await ui.card("Waiting for approval", "deploy-bot").waitFor();
  await look(ui, "client-owner");
  await ui.switchTo("Omar");
  await ui.openChannel("#approvals");
  await ui.click("will run this itself", "Approve");
  await ui.card("1 of 2 signed").waitFor();
  await ui.switchTo("Wen");
  await ui.openChannel("#approvals");
  await ui.page.setViewportSize({ width: 390, height: 800 });
  await look(ui, "client-card-phone");
  await ui.click("1 of 2 signed", "Approve");
  await ui.card("It waits for deploy-bot to run it").waitFor();
  await look(ui, "client-approved-phone");

  const bot = new Countersign({ url: product.url, token: /Bearer ([\w-]+)/.exec(line)![1]! });
  expect((await bot.claim(id, { report: false })).args).toEqual({ service: "billing", version: "2.4.1" });
  await ui.card("Released", "reports no result").waitFor();
  expect(ui.problems).toEqual([]);
});
