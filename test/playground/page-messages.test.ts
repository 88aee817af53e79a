// What a visitor can do with a message: forward it, paste into it, edit it, delete it, and ask about it.
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { COMPLAINT } from "../../src/playground/support.js";
import { has } from "../support/programs.js";
import { launchChromium } from "../support/slack-page.js";
import { section } from "./bolt.js";
import { look, visit } from "./visit.js";

let browser: Browser;

describe.skipIf(!has("chromium"))("messages on the page", () => {
  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser.close());

  test("the complaint is forwarded with a mention, and the alert to the DM with no comment", async () => {
    const { ui, slack } = await visit(browser);
    await ui.openChannel("#support");
    await ui.forward(COMPLAINT, "@Countersign refund this");
    await ui.thread.getByRole("group", { name: "Forwarded from Sam" }).getByText(COMPLAINT).waitFor();
    await ui.card("First draft").waitFor();
    expect(slack.channel("#general")[0]).toMatchObject({ attachments: [{ message: { user: "U0SAM" } }] });

    await ui.click(ui.thread, "View message");
    await ui.forward("3 parcels lost", "", "Countersign (direct message)");
    await ui.card("Ines", "Monitor", "Sample Freight", "Posted in #support").waitFor();
    expect(slack.channel(slack.ines.dmChannel)).toMatchObject([{ text: "" }]);
  });

  test("a forwarded card has no buttons", async () => {
    const { ui, slack } = await visit(browser);
    const card = await slack.card(slack.ines.mention("go"), "First draft");
    slack.omar.say("look", { forward: card });
    await ui.card("look", "First draft").waitFor();
    expect(await ui.page.getByRole("button", { name: /Approve &|View plan/ }).count()).toBe(0);
  });

  test("pasted rows become a table, and a draft keeps it and its file through a reload", async () => {
    const { ui, page, slack } = await visit(browser, { permissions: ["clipboard-read", "clipboard-write"] });
    const box = page.getByRole("textbox");
    await box.fill("these");
    await page.evaluate(String.raw`navigator.clipboard.writeText("Order\tSum\nA-1\t42\n")`);
    await box.press("ControlOrMeta+V");
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("a") });
    await page.getByRole("button", { name: "Remove a.txt" }).waitFor();
    await page.reload();
    await page.getByRole("button", { name: "Remove table of 2 rows" }).waitFor();
    await box.press("Enter");

    await ui.card("these").getByRole("cell", { name: "42" }).waitFor();
    await ui.card("these").getByText("1 byte", { exact: true }).waitFor();
    const [sent] = slack.channel("#general");
    expect(sent).toMatchObject({
      text: "these",
      attachments: [
        {
          rows: [
            ["Order", "Sum"],
            ["A-1", 42],
          ],
        },
      ],
    });
    await page.reload();
    await ui.card("these").waitFor();
    expect([await box.inputValue(), await page.getByRole("button", { name: /^Remove/ }).count()]).toEqual(["", 0]);
  });

  test("a message is edited as it was typed, and deleted, but only by its author", async () => {
    const { ui, page, slack, playground } = await visit(browser);
    const typed = "@Omar a<b & *c* in #general, www.example.com 👍🏽";
    const mine = slack.ines.say(typed);
    slack.omar.reply(mine, "seen");
    await ui.messageAction("a<b", "Edit");
    const box = ui.modal.getByRole("textbox");
    expect(await box.inputValue()).toBe(typed);
    await box.fill("");
    await box.press("Enter");
    await ui.modal.getByText("delete the message instead").waitFor();
    await box.fill("Refund A-1024");
    await box.press("Enter");
    await ui.card("A-1024", "(edited)").waitFor();

    const data = { do: "delete", message: `${mine.channel}/${mine.ts}` };
    expect((await page.request.post(`${playground.pageUrl}playground/act?as=U0OMAR`, { data })).status()).toBe(403);
    await ui.messageAction("A-1024", "Delete");
    await ui.click(page.getByRole("alertdialog"), "Delete");
    await ui.openThread("This message was deleted.");
    await ui.card("seen").getByRole("button", { name: "More actions" }).click();
    await look(ui, "deleted");
    expect(await ui.modal.getByRole("button").allInnerTexts()).toEqual(["Forward message…", "Ask Countersign"]);
  });

  test("the shortcut opens the bot's modal, and a status shows until the bot posts", async () => {
    const { ui, page, slack, client, post } = await visit(browser);
    const root = slack.sam.say("It leaks");
    await ui.messageAction("It leaks", "Ask Countersign");
    await ui.modal.getByText("About: It leaks").waitFor();
    await ui.click(ui.modal, "Close");

    await client.assistant.threads.setStatus({ channel_id: root.channel, thread_ts: root.ts, status: "is thinking…" });
    await ui.card("It leaks", "Countersign is thinking…").waitFor();
    await ui.messageAction("It leaks", "Reply in thread");
    await ui.thread.getByText("Countersign is thinking…").waitFor();
    await look(ui, "status");
    await post([section("Done")], root.channel, root.ts);
    await ui.card("Done").waitFor();
    expect(await page.getByText("is thinking").count()).toBe(0);
  });
});
