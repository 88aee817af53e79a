import { describe, expect, onTestFinished, test } from "vitest";
import { has } from "../support/programs.js";
import { launchChromium, SlackPage } from "../support/slack-page.js";
import { openProduct } from "./product.js";
import { look } from "./visit.js";

const SCREENS = {
  desktop: {},
  phone: { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true },
};

describe.skipIf(!has("chromium"))("the built product in Chromium", () => {
  test("a refund is planned, revised, signed by two people across a restart, and made once", async () => {
    const product = await openProduct();
    onTestFinished(() => product.remove());
    const [browser] = await Promise.all([launchChromium(), product.start()]);
    onTestFinished(() => browser.close());
    const ui = await SlackPage.open(browser, product.url);

    await ui.runExample("Refund an order");
    await ui.card("Review the generated plan", "shop_refund", "2 from approvers").waitFor();
    await ui.click("Review the generated plan", "Request Changes");
    await ui.modal.getByRole("button", { name: "Use the suggested feedback" }).click();
    await ui.click(ui.modal, "Submit Feedback");
    await ui.card("version 2", "Check that the refund shows on the order").waitFor();
    await ui.card("Plan 1 was replaced").waitFor();
    await ui.click("version 2", "Approve & Run");
    await ui.card("Paused", "waiting for approval").waitFor();

    await ui.openChannel("#approvals");
    await ui.card("shop_refund", "amount: 900", "0 of 2 signed", "Maya Sample").waitFor();
    await ui.click("shop_refund", "Approve");
    await ui.card("Only visible to you", /your own/).waitFor();
    await ui.switchTo("Omar");
    await ui.click("0 of 2 signed", "Approve");
    await ui.card("1 of 2 signed").waitFor();

    expect(await product.stop()).toBe(0);
    expect(product.isPostgresUp()).toBe(false);
    expect(product.shop("refunds/1042")).toEqual([]);
    await product.start();

    await ui.switchTo("Wen");
    await ui.click("1 of 2 signed", "Approve");
    await ui.card("Done", "shop_refund", /Signed by Omar.*, Wen/).waitFor();

    await ui.switchTo("Ines");
    await ui.openChannel("#general");
    await ui.openThread("Refund order 1042");
    await ui.card("Approval needed", "shop_add_note", "Refunded $900").waitFor();
    expect(product.shop("notes/1042")).toEqual([]);
    await ui.click("shop_add_note", "Approve");
    await ui.card("Finished", /What ran.*shop_get_order.*shop_refund.*signed by Omar.*shop_add_note/s).waitFor();

    expect(product.shop("refunds/1042")).toMatchObject([{ amount: 900 }]);
    expect(product.shop("notes/1042")).toMatchObject([{ text: expect.stringContaining("The item was returned") }]);
    expect(ui.problems).toEqual([]);
  }, 240_000);

  test.each(process.env.TEST_FULL === "1" ? (["desktop", "phone"] as const) : (["phone"] as const))(
    "on a %s, nvmd stops one refund at one signature, and a forwarded complaint is revised, signed and paid",
    async (screen) => {
      const product = await openProduct();
      onTestFinished(() => product.remove());
      const [browser] = await Promise.all([launchChromium(), product.start()]);
      onTestFinished(() => browser.close());
      const ui = await SlackPage.open(browser, product.url, SCREENS[screen]);
      const see = async (name: string, ...words: (string | RegExp)[]) => {
        await ui.card(...words).waitFor();
        await look(ui, `${screen}-${name}`);
      };
      const sign = async (person: string, tally: string) => {
        await ui.switchTo(person);
        await ui.openChannel("#approvals");
        await ui.click(tally, "Approve");
      };
      const backTo = async (channel: string, thread: string) => {
        await ui.switchTo("Ines");
        await ui.openChannel(channel);
        await ui.openThread(thread);
      };

      await ui.openChannel("#support");
      await ui.messageAction("espresso machine", "Ask Countersign");
      await ui.modal.getByRole("textbox").fill("refund this");
      await look(ui, `${screen}-shortcut`);
      await ui.click(ui.modal, "Ask");
      await see("shortcut-plan", "Review the generated plan");
      await ui.click("Review the generated plan", "Approve & Run");
      await sign("Omar", "0 of 2 signed");
      await see("one-signature", "1 of 2 signed");
      await backTo("#support", "espresso machine");
      await ui.reply("nvmd");
      await see("stopped", "Task cancelled by user. No changes were made.");
      await ui.switchTo("Wen");
      await ui.openChannel("#approvals");
      await see("withdrawn", "shop_refund", "The run was cancelled");
      expect(product.shop("refunds/1042")).toEqual([]);

      await ui.switchTo("Ines");
      await ui.openChannel("#support");
      await ui.forward("espresso machine", "@Countersign can you sort this out");
      await see("forwarded-plan", "Review the generated plan");
      await ui.reply("check the order again afterwards and put the reason in the note");
      await see("revised", "version 2", "Check that the refund shows on the order");
      await ui.click("version 2", "Approve & Run");
      await sign("Omar", "0 of 2 signed");
      await sign("Wen", "1 of 2 signed");
      await backTo("#general", "sort this out");
      await see("note", "Approval needed", "shop_add_note");
      await ui.reply("ok");
      await see("finished", "Finished", /shop_refund.*signed by Omar.*shop_add_note/s);

      expect(product.shop("refunds/1042")).toMatchObject([{ amount: 900 }]);
      expect(ui.problems).toEqual([]);
    },
    240_000,
  );

  test("a spreadsheet becomes refunds, of which one signer leaves out a row", async () => {
    const product = await openProduct();
    onTestFinished(() => product.remove());
    const [browser] = await Promise.all([launchChromium(), product.start()]);
    onTestFinished(() => browser.close());
    const ui = await SlackPage.open(browser, product.url);

    await ui.runExample("Refunds from a spreadsheet");
    await ui.click("Review the generated plan", "Approve & Run");
    await ui.switchTo("Omar");
    await ui.openChannel("#approvals");
    await ui.click("0 of 2 signed", "Review");
    await ui.modal.getByRole("textbox", { name: "Rows to leave out" }).fill("2");
    await ui.click(ui.modal, "Approve");
    await ui.modal.getByText(/^2\. .*"5002"/).waitFor();
    await look(ui, "bulk-leaving-out");
    await ui.click(ui.modal, "Approve");
    await ui.switchTo("Wen");
    await ui.card("63 calls", "1 of 2 signed").waitFor();
    await look(ui, "bulk-card");
    await ui.click("1 of 2 signed", "Approve all");
    await ui.card("shop_refund").getByRole("link", { name: "thread" }).click();
    await ui.card("63 of 64 late orders, $704.35", "63 × shop_refund", "receipt.csv").waitFor();
    await look(ui, "bulk-finished");

    expect([5001, 5002, 5003].map((order) => product.shop(`refunds/${order}`).length)).toEqual([0, 0, 1]);
    expect(ui.problems).toEqual([]);
  }, 240_000);

  test("two approvers each sign a batch with one click, and its card leads to the result", async () => {
    const product = await openProduct();
    onTestFinished(() => product.remove());
    const [browser] = await Promise.all([launchChromium(), product.start()]);
    onTestFinished(() => browser.close());
    const ui = await SlackPage.open(browser, product.url);

    await ui.runExample("A batch for two approvers");
    await ui.click("Review the generated plan", "Approve & Run");
    await ui.switchTo("Omar");
    await ui.openChannel("#approvals");
    await ui.click("0 of 2 signed", "Approve all");
    await ui.card("1 of 2 signed").waitFor();
    expect(product.shop("refunds/3003")).toEqual([]);
    await ui.switchTo("Wen");
    await ui.click("1 of 2 signed", "Approve all");
    await ui.card("shop_refund").getByRole("link", { name: "thread" }).click();
    await ui.thread.getByText("Refunded 3 of 3 lost orders").waitFor();
    expect(product.shop("refunds/3003")).toMatchObject([{ amount: 1150 }]);
  }, 240_000);
});
