import { expect, test } from "vitest";
import { call, FINAL, step } from "../support/model.js";
import { buttonsOf, shows, until } from "../support/slack.js";
import { testSite } from "./kit.js";

const CALLS = 1000;

test("killed in the middle of a thousand calls, it pays none twice, loses none, and asks about those in doubt once", async () => {
  const site = await testSite({ env: { COUNTERSIGN_LEASE_SECONDS: "3" }, toolTimeout: "4s" });
  const { slack } = site;
  const first = await site.start();
  const code = 'for (const { order, amount } of files["late.csv"].rows) propose("refund", { order, amount: +amount })';
  site.model.script("Refund them", [step("Pay", [call("run_code", { code })], { tools: ["run_code", "refund"] })]);
  const orders = Array.from({ length: CALLS }, (_, n) => `A-${n}`);
  const content = `order,amount\n${orders.map((order) => `${order},2.5\n`).join("")}`;
  const mention = slack.ines.mention("Refund them", { files: [{ name: "late.csv", content }] });
  const cardWith = (where: string | typeof mention, button: string) =>
    until(() => slack.cards(where).findLast((card) => buttonsOf(card).includes(button)), button, 60_000);
  await slack.ines.click(await cardWith(mention, "Approve & Run"), "Approve & Run");
  const card = await cardWith("#approvals", "Approve all");
  await slack.omar.click(card, "Approve all");
  await first.set({ at: "after:tool refund", nth: CALLS / 2, signal: "SIGKILL" });
  await slack.wen.click(card, "Approve all");
  await first.ended;
  expect(site.ledger().length).toBeLessThan(CALLS);
  await site.start();

  const open = () => site.sql("select from actions where status in ('approved', 'running')");
  await expect.poll(open, { interval: 250 }).toEqual([]);
  await expect.poll(site.isIdle, { interval: 250 }).toBe(true);
  const paid = site.ledger().map(({ args }) => args.order);
  expect(new Set(paid).size).toBe(paid.length);
  const question = await cardWith(mention, "One by one");
  expect(
    slack.cards(mention).filter((each) => shows(each, "Outcome unknown:") && buttonsOf(each).length > 0),
  ).toHaveLength(1);

  // The person checks the shop's own ledger.
  await slack.ines.click(question, "One by one");
  const labels = (await slack.ines.modal("Save")).blocks.flatMap((block) =>
    block.type === "input" ? block.label.text : [],
  );
  const asked = labels.flatMap((label) => /"(A-\d+)"/.exec(label)?.[1] ?? []);
  const answers = asked.map((order, at) => [
    labels[at],
    paid.includes(order) ? "It went through" : "It did not happen",
  ]);
  expect(orders.filter((order) => !paid.includes(order) && !asked.includes(order))).toEqual([]);
  await slack.ines.submit("Save", Object.fromEntries(answers));
  await slack.card(mention, FINAL, `${paid.length.toLocaleString("en-US")} × refund · done`);
  expect(site.ledger()).toHaveLength(paid.length);
}, 240_000);
