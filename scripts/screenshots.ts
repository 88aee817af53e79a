// After `npm run build`, on a system that has an emoji font, such as Debian's fonts-noto-color-emoji:
//   npx tsx scripts/screenshots.ts docs                 retakes the pictures in docs/images from the built product
//   npx tsx scripts/screenshots.ts FOLDER [SHEET...]    draws contact sheets of every card, modal and Home tab
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { tripExample } from "../src/playground/model/examples/trip.js";
import { startPlayground } from "../src/playground/playground.js";
import { GALLERY } from "../test/cards/gallery.js";
import { openProduct } from "../test/playground/product.js";
import { launchChromium, SlackPage } from "../test/support/slack-page.js";

const LOOKS = [
  { name: "desktop", card: 600, columns: 3, colorScheme: "light" },
  { name: "phone", card: 330, columns: 5, colorScheme: "dark" },
] as const;

// Runs in the page, and draws with the page's own code.
const DRAW_SHEET = `async ({ exhibits, columns }) => {
  const [{ drawBlock }, { el }] = await Promise.all([import("/playground/blocks.js"), import("/playground/dom.js")]);
  const sheet = el("div", { id: "sheet" }, ...exhibits.map(({ name, text, view, blocks }) => {
    const caption = [name, text, view?.title?.text, view?.submit?.text].filter(Boolean).join(" | ");
    const drawn = blocks.map((block) => drawBlock({ type: "modal", id: name }, block));
    const frame = el("div", {}, el("small", {}, caption), el("hr"), el("div", { class: "blocks" }, ...drawn));
    frame.style.cssText = "break-inside: avoid; margin-bottom: 24px; max-height: 760px; overflow: hidden";
    return frame;
  }));
  sheet.style.cssText = "position: absolute; width: 100%; padding: 12px; background: var(--paper); column-gap: 24px";
  sheet.style.columnCount = columns;
  document.body.style.overflow = "visible";
  for (const child of document.body.children) child.style.display = "none";
  document.body.append(sheet);
}`;

async function sheets(browser: Browser, folder: string, names: string[]): Promise<void> {
  const playground = await startPlayground();
  for (const { name: look, card, columns, colorScheme } of LOOKS) {
    const page = await browser.newPage({ viewport: { width: (card + 24) * columns, height: 1400 }, colorScheme });
    await page.goto(playground.pageUrl);
    await page.getByRole("heading", { name: "#general" }).waitFor();
    for (const name of names) {
      await page.evaluate(`(${DRAW_SHEET})(${JSON.stringify({ exhibits: GALLERY[name], columns })})`);
      await page.locator("#sheet:visible").screenshot({ path: join(folder, `${name}-${look}.png`) });
    }
    await page.close();
  }
  await playground.close();
}

async function docs(browser: Browser): Promise<void> {
  const product = await openProduct();
  try {
    await product.start();
    const ui = await SlackPage.open(browser, product.url);
    const take = (name: string) => ui.screenshot(join(import.meta.dirname, `../docs/images/${name}.png`));
    await ui.runExample("Refund an order");
    await ui.click("Review the generated plan", "Approve & Run");
    await ui.card("Waiting for approval").waitFor();
    await ui.switchTo("Omar");
    await ui.openHome();
    await ui.home.getByText("0 of 2 signed").waitFor();
    await take("home");
    await ui.click(ui.home, "Approve");

    await ui.switchTo("Ines");
    await ui.openChannel("#general");
    await ui.runExample("Forty refunds at once");
    await ui.click("Review the generated plan", "Approve & Run");
    await ui.click("40 calls", "Review");
    await ui.modal.getByRole("checkbox").nth(2).uncheck();
    await take("batch-review");
    await ui.click(ui.modal, "Cancel");

    await ui.switchTo("Wen");
    await ui.openChannel("#approvals");
    await ui.card("1 of 2 signed").waitFor();
    await ui.say(`@Countersign ${tripExample.task}`);
    await ui.card("Review the generated plan").waitFor();
    await ui.thread.getByText("About this example").click();
    await take("playground");
  } finally {
    await product.remove();
  }
}

const [target = "docs", ...names] = process.argv.slice(2);
const browser = await launchChromium();
try {
  await (target === "docs" ? docs(browser) : sheets(browser, target, names.length > 0 ? names : Object.keys(GALLERY)));
} finally {
  await browser.close();
}
