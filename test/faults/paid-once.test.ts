import { expect, test } from "vitest";
import { call, FINAL, step } from "../support/model.js";
import { buttonsOf } from "../support/slack.js";
import { testSite } from "./kit.js";
import { FACTS } from "./site.js";

test(
  "twenty runs on three processes that each refund the same order in full pay it once",
  { timeout: 180_000 },
  async () => {
    const rules = [
      { tool: "refund", tier: "low" },
      { tool: "refund", when: "facts.refunds.times > 0", tier: "forbidden" },
    ];
    const site = await testSite({ config: { facts: FACTS, rules, limits: { unfinishedRuns: 20 } } });
    await site.start();
    await Promise.all([site.start(["--role", "worker"]), site.start(["--role", "worker"])]);
    const { slack, model } = site;
    model.script("Refund", [step("Pay back", [call("refund", { order: "A-1", amount: 900 })])]);

    // While calls are paused every run proposes its refund, on the fact that nothing has been paid.
    await site.command(["pause"]);
    const mentions = Array.from({ length: 20 }, (_, index) => slack.ines.mention(`Refund, ticket ${index}`));
    for (const mention of mentions) {
      const plan = await slack.until(
        () => slack.cards(mention).find((card) => buttonsOf(card).includes("Approve & Run")),
        "a plan",
      );
      await slack.ines.click(plan, "Approve & Run");
    }
    await expect.poll(site.statuses).toEqual(mentions.map(() => "approved"));
    await site.command(["resume"]);

    for (const mention of mentions) await slack.card(mention, FINAL);
    expect(site.called()).toEqual(["refund"]);
    expect((await site.statuses()).filter((status) => status === "forbidden")).toHaveLength(19);
  },
);
