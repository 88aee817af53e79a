import { describe, expect, onTestFinished, test } from "vitest";
import { has } from "../support/programs.js";
import { launchChromium, SlackPage } from "../support/slack-page.js";
import { openProduct } from "./product.js";
import { look } from "./visit.js";

describe.skipIf(!has("chromium"))("the examples of facts, in Chromium", () => {
  test("a changed fact is signed again, and a production fix changes exactly the rows that were signed", async () => {
    const product = await openProduct();
    onTestFinished(() => product.remove());
    const [browser] = await Promise.all([launchChromium(), product.start()]);
    onTestFinished(() => browser.close());
    const ui = await SlackPage.open(browser, product.url);
    const bothSign = async (fact: string) => {
      for (const [signed, name] of ["Omar", "Wen"].entries()) {
        await ui.switchTo(name);
        await ui.card(fact, `${signed} of 2 signed`).waitFor();
        await look(ui, `fact-${fact.length}-${signed}`);
        await ui.click(`${signed} of 2 signed`, "Approve");
      }
    };

    await ui.runExample("A fact changes");
    await ui.click("Review the generated plan", "Approve & Run");
    await ui.card("Waiting for approval").waitFor();
    await ui.openChannel("#approvals");
    await bothSign("refundable: 1450");
    await ui.card("1450 → 1400").waitFor();
    expect(product.shop("refunds/1043")).toMatchObject([{ amount: 50 }]);
    await bothSign("1450 → 1400");
    await ui.card("Done", "shop_refund").waitFor();
    expect(product.shop("refunds/1043")).toMatchObject([{ amount: 50 }, { amount: 600 }]);

    await ui.switchTo("Ines");
    await ui.openChannel("#general");
    await ui.runExample("Fix rows in production");
    await ui.click("Review the generated plan", "Approve & Run");
    await ui.card("prod_execute", "rows: 39").waitFor();
    await look(ui, "production-fix");
    await ui.click("rows: 39", "Approve");
    await ui.card("Deleted 3 load-test customers and, by cascade, their 36 orders").waitFor();
  });
});
