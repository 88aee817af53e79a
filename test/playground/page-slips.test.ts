// The page in the hands of someone who is hasty, has no mouse, or has only a phone.
import type { Browser, Locator } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { has } from "../support/programs.js";
import { launchChromium } from "../support/slack-page.js";
import { button, buttons, section } from "./bolt.js";
import { visit } from "./visit.js";

const PHONE = { viewport: { width: 360, height: 560 }, hasTouch: true, isMobile: true };
let browser: Browser;

const focused = (it: Locator) => it.and(it.page().locator(":focus")).waitFor();

/** Whether a finger on its middle would touch it, and not something that covers it or the edge of its list. */
async function isInSight(it: Locator) {
  const { x, y, width, height } = (await it.boundingBox())!;
  const onTop = await it.page().evaluate(`document.elementFromPoint(${x + width / 2}, ${y + height / 2})?.textContent`);
  return onTop === (await it.textContent());
}

describe.skipIf(!has("chromium"))("slips on the page", () => {
  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser.close());

  test("the @ button sets its mention apart, wherever the caret is", async () => {
    const { page } = await visit(browser);
    const box = page.getByRole("textbox");
    for (const [typed, keys, result] of [
      ["Reset the shop", [], "Reset the shop @Countersign "],
      ["ask @Cou", [], "ask @Countersign "],
      ["go on", ["Home"], "@Countersign go on"],
      ["go on", ["Home", "ArrowRight"], "go @Countersign on"],
      ["keep", ["ControlOrMeta+A"], "keep @Countersign "],
    ] as const) {
      await box.fill(typed);
      for (const key of keys) await box.press(key);
      await page.getByRole("button", { name: "Mention @Countersign" }).click();
      expect(await box.inputValue()).toBe(result);
    }
  });

  test("a double click or a double Enter acts once, even when another button moves under it", async () => {
    const { ui, page, slack, app, client, post, heard } = await visit(browser);
    await page.getByRole("button", { name: "Book a trip" }).dblclick();
    await ui.card("First draft").waitFor();
    await page.getByRole("button", { name: "Refund an order" }).press("Enter");
    await page.keyboard.press("Enter");
    await ui.thread.getByText("Refund order 1042").waitFor();
    await ui.card("First draft").waitFor();

    await ui.openChannel("#approvals");
    const card = await post([buttons("First")], "#approvals");
    app.action("First", async () => {
      await client.chat.update({ channel: card.channel, ts: card.ts, text: "Next", blocks: [buttons("Later")] });
    });
    await ui.click("First", "First");
    await ui.card("Later").waitFor();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await ui.say("after");
    await ui.card("after").waitFor();
    expect(heard).toEqual(["First"]);
    expect(slack.channel("#general").filter((it) => it.user === "U0INES")).toHaveLength(2);
  });

  test("a link to a thread opens it, and Back leaves it", async () => {
    const { ui, page, slack, client, post } = await visit(browser);
    const root = slack.ines.mention("go");
    await slack.card(root, "First draft");
    const { permalink } = await client.chat.getPermalink({ channel: root.channel, message_ts: root.ts });
    await post([section(`See the <${permalink}|thread>`)], "#approvals");
    await ui.openChannel("#approvals");
    await page.getByRole("link", { name: "thread" }).click();
    await ui.thread.getByText("First draft").waitFor();
    await page.goBack();
    await ui.card("See the thread").waitFor();
    await page.goto(permalink!);
    await ui.thread.getByText("First draft").waitFor();
  });

  test("focus stays on a redrawn button or link, and else on its message, never on a neighbour", async () => {
    const { ui, page, client, post } = await visit(browser);
    const sign = (value: string) => ({ type: "actions" as const, elements: [button("Request Changes", { value })] });
    const link = section("<https://example.com|more>");
    const card = await post([link, sign("1")]);
    const redraw = async (words: string, value: string) => {
      const blocks = [section(words), link, sign(value)];
      await client.chat.update({ channel: card.channel, ts: card.ts, text: words, blocks });
      await ui.card(words).waitFor();
    };
    const control = page.getByRole("button", { name: "Request Changes" });
    await page.getByRole("link").focus();
    await redraw("second", "1");
    await focused(page.getByRole("link"));
    await control.focus();
    await redraw("third", "1");
    await focused(control);

    await control.press("Enter");
    await ui.modal.waitFor();
    await redraw("fourth", "1");
    await page.keyboard.press("Escape");
    await focused(control);
    await redraw("fifth", "2");
    await focused(ui.card("fifth"));
  });

  test("on a phone a plan shows from its top, and a refusal is not hidden by the thread", async () => {
    const { ui, page, slack, client } = await visit(browser, PHONE);
    await ui.runExample("Refund an order");
    expect(await isInSight(ui.thread.getByRole("heading", { name: "Plan" }))).toBe(true);
    await focused(ui.thread.getByRole("log"));

    await ui.switchTo("Gus");
    await ui.openChannel("#general");
    await ui.runExample("Book a trip");
    const refusal = page.getByText("Guests cannot ask.");
    await refusal.waitFor();
    await page.getByRole("main").getByRole("textbox").fill("still here");
    expect(await isInSight(refusal)).toBe(true);

    const [root] = slack.channel("#general");
    await client.chat.postEphemeral({ channel: root!.channel, thread_ts: root!.ts, user: "U0GUS", text: "Not yours." });
    expect(await isInSight(ui.thread.getByText("Not yours."))).toBe(true);
  });
});
