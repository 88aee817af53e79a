import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { has } from "../support/programs.js";
import { launchChromium } from "../support/slack-page.js";
import { until } from "../support/slack.js";
import { button, section, setUp } from "./bolt.js";
import { feedbackForm } from "./sample-bot.js";
import { look, visit } from "./visit.js";

let browser: Browser;

describe.skipIf(!has("chromium"))("the page in Chromium", () => {
  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser.close());

  test("a first visit leads from an example to another person's DM and back by permalink", async () => {
    const { ui, page, heard } = await visit(browser);
    await page.getByRole("region", { name: "Welcome" }).getByText("OPENAI_API_KEY").waitFor();
    await look(ui, "welcome");
    await ui.runExample("Refund an order");
    await ui
      .card("First draft", "@Omar in #approvals", "Asked on 2027-01-1")
      .getByRole("checkbox", { name: "Code" })
      .check();

    await ui.click("First draft", "Request Changes");
    await ui.modal.getByLabel("What changes?").fill("no");
    await ui.click(ui.modal, "Submit Feedback");
    await ui.modal.getByText("Say a little more.").waitFor();
    await look(ui, "modal");
    await ui.modal.getByRole("button", { name: "Use the suggested feedback" }).click();
    await ui.modal.getByLabel("By when").fill("2027-02-03");
    await ui.modal.getByLabel("Pay by").selectOption("Cash");
    await ui.click(ui.modal, "Submit Feedback");
    await ui.click("Look the order up first", "Approve & Run");

    await page.getByRole("button", { name: "Omar Approver 1 unread" }).waitFor();
    expect(heard).toEqual([
      "boxes",
      "Request Changes",
      ["Look the order up first", "2027-02-03", "cash"],
      "Approve & Run",
      ["code"],
    ]);
    await look(ui, "thread");
    await ui.switchTo("Omar");
    await ui.click("Plan", "Approve & Run");
    await ui.card("Only visible to you", "Only Ines can approve.").waitFor();
    await ui.openDms();
    await page.getByRole("link", { name: "sign the refund" }).click();
    await page.locator(".marked", { hasText: "Refund $900?" }).waitFor();
    await ui.openHome();
    await ui.home.getByText("For @Omar").waitFor();
    await look(ui, "home");

    await ui.switchTo("Ines");
    await ui.openChannel("#general");
    await ui.openThread("Refund order 1042");
    await ui.card("Plan").waitFor();
    expect(await ui.card("Only Ines can approve.").count()).toBe(0);
  });

  test("on a dark phone nothing overflows, and a confirm dialog can say no", async () => {
    const { ui, page, heard, playground } = await visit(browser, {
      viewport: { width: 390, height: 800 },
      colorScheme: "dark",
    });
    await page.getByRole("button", { name: "Menu" }).click();
    await page.mouse.click(370, 400);
    await page.getByRole("navigation").waitFor({ state: "hidden" });
    expect((await page.getByRole("heading", { name: "Welcome" }).boundingBox())?.y).toBeGreaterThan(90);
    await ui.say(`@Countersign ${"long".repeat(40)}`);
    await ui.click("Plan", "Cancel Run");
    await ui.click(page.getByRole("alertdialog"), "Keep going");
    await look(ui, "phone");
    await ui.click("Plan", "View plan");
    await ui.click("Plan", "Cancel Run");
    await ui.click(page.getByRole("alertdialog"), "Stop");
    await until(() => heard.length >= 2, "both clicks");
    expect(heard).toEqual(["View plan", "Cancel Run"]);
    const widest = "Math.max(...[...document.querySelectorAll('html, .scroll')].map((it) => it.scrollWidth))";
    expect(await page.evaluate(widest)).toBeLessThanOrEqual(390);
    await ui.switchTo("Wen");
    expect(playground.calls.filter((call) => call.outcome !== "ok")).toEqual([]);
  });

  test("it works by keyboard, and an update of the form keeps what is being typed", async () => {
    const { ui, page, slack, client, heard } = await visit(browser);
    await page.getByRole("textbox", { name: "Message #general" }).focus();
    for (const key of ["@", "c", "Tab", "g", "o", "Enter"]) await page.keyboard.press(key);
    await ui.card("Plan").getByRole("button", { name: "Request Changes" }).press("Enter");
    await ui.modal.getByLabel("What changes?").waitFor();
    await page.keyboard.type("half a");

    const { id, private_metadata } = await slack.ines.modal();
    const blocks = [section("Changed meanwhile"), ...feedbackForm.blocks];
    await client.views.update({ view_id: id, view: { ...feedbackForm, private_metadata, blocks } });
    await ui.modal.getByText("Changed meanwhile").waitFor();
    await page.keyboard.type(" thought");
    await page.keyboard.press("Control+Enter");
    await ui.modal.waitFor({ state: "hidden" });
    expect(heard.at(-1)).toEqual(["half a thought", null, undefined]);

    await page.keyboard.press("Escape");
    await ui.thread.waitFor({ state: "hidden" });
    await page.keyboard.press("Alt+2");
    await ui.connected("Omar");
    await page.keyboard.press("Alt+ArrowDown");
    await page.getByRole("heading", { name: "#approvals" }).waitFor();
  });

  test("a restart of the server keeps the draft and the page goes on", async () => {
    const { ui, page, slack, playground } = await visit(browser);
    const box = page.getByRole("textbox", { name: "Message #general" });
    await box.fill("not sent yet");
    await slack.close();
    await page.getByText("Reconnecting…").waitFor();
    await box.press("Enter");
    await page.getByRole("alert").getByText("not running").waitFor();

    const again = await setUp({ port: Number(new URL(playground.pageUrl).port) });
    again.slack.omar.say("back again");
    await ui.card("back again").waitFor();
    expect(await box.inputValue()).toBe("not sent yet");
  });

  test("markup stays text, odd links stay inert, and files go both ways", async () => {
    const { ui, page, slack, client, post, playground } = await visit(browser);
    const markup = '<img src="x" onerror="document.title=1"><b>bold</b>';
    slack.omar.say(markup);
    await post([{ ...section("<javascript:void(0)|odd link>"), accessory: button(markup) }]);
    await ui.card("odd link").getByRole("button", { name: markup }).waitFor();
    await ui.card("Omar", markup).waitFor();
    expect(await page.getByRole("link").count()).toBe(0);
    expect((await page.request.get(playground.pageUrl)).headers()["content-security-policy"]).toContain(
      "default-src 'none'",
    );

    const picture = await page.screenshot({ clip: { x: 0, y: 0, width: 300, height: 120 } });
    await client.filesUploadV2({ channel_id: "C0GENERAL", filename: "screen.png", file: picture });
    await page.waitForFunction("document.querySelector('img[alt=\"screen.png\"]')?.naturalWidth === 300");

    const chooser = page.waitForEvent("filechooser");
    await page.getByRole("button", { name: "Attach a file" }).click();
    await (await chooser).setFiles({ name: "orders.csv", mimeType: "text/csv", buffer: Buffer.from("id\n1042") });
    await ui.say("see this");
    await page.getByRole("link", { name: "orders.csv" }).waitFor();
    expect(playground.files.content(slack.channel("#general").at(-1)!.files[0]!.id).toString()).toBe("id\n1042");
    await look(ui, "files");
  });
});
