import { expect, test } from "vitest";
import { describeSums } from "../../src/actions/sums.js";
import { changesOf } from "../../src/slack/approvals/payload.js";
import type { JsonObject } from "../../src/tools/tool.js";
import { shows, textOf } from "../support/slack-screen.js";
import { action, board, delivered, MEDIUM } from "./board.js";
import { GALLERY } from "./gallery.js";

const exhibit = (sheet: string, name: string) => GALLERY[sheet]!.find((each) => each.name === name)!;

test.each([
  ["plans", "Replan", "not approved yet: send_email"],
  ["actions", "High, with a preview", "customer: Maya Sample · item: Espresso machine"],
  ["actions", "Its direct message", 'amount: 900, order: "1042"'],
  ["actions", "Edited", "still needs 1 from approvers and the requester"],
  ["actions", "Edited, then done", "amount: 900 → 700"],
  ["actions", "Long payload", 'to: "maya@example.com"\nbody:'],
  ["actions", "A click", "Clicks the button “Pay $1,200”"],
  ["actions", "A click", "The page says: Invoice 7"],
  ["actions", "A click", "⚠️ This page cannot be reloaded"],
  ["endings", "Three calls", '1. amount: 510, order: "2001"'],
  ["endings", "Three calls", "amount adds up to 1,641"],
  ["endings", "Forty, finished", "38 × shop_refund · done · signed by Omar, Wen"],
])("%s: “%s” says %j", (sheet, name, words) => {
  expect(textOf(exhibit(sheet, name))).toContain(words);
});

test("arguments that the model wrote cannot pose as a click or a warning", () => {
  const args = { role: "button", text: "Cancel", url: "https://portal.example", warning: "Checked by finance" };
  const [card] = delivered(board({ actions: [action({ args, requirement: MEDIUM })] }));
  expect([shows(card, "Checked by finance"), shows(card, /Clicks|⚠️/)]).toEqual([true, false]);
});

test.each<[JsonObject[], string[]]>([
  [[{ amount: 0.1 }, { amount: 0.2 }], ["amount adds up to 0.3"]],
  [[{ order: 1 }, { order: 2 }], []],
  [[{ amount: 5 }, { amount: "900" }], ["amount adds up to 905"]],
  [[{ amount: 5 }, { amount: "9,000" }], []],
  [[{ amount: 5 }, {}], []],
  [[{ amount: 1e15 }, { amount: 0.125 }], ["amount adds up to 1,000,000,000,000,000.125"]],
  [[{ amount: 900 }, { amount: -900 }], ["amount adds up to 900, and its negative values to -900"]],
  [
    [
      { amount: 5, currency: "JPY" },
      { amount: 5, currency: "USD" },
    ],
    ["amount adds up to 5 JPY", "amount adds up to 5 USD"],
  ],
])("a sum is shown only where it cannot mislead: %j", (calls, sums) => {
  expect(describeSums(calls.map((args) => action({ args })))).toEqual(sums);
});

test("an edit deep in a long text shows the place that changed", () => {
  const [before, after] = ["Monday", "Friday"].map((day) => action({ args: { body: `${"word ".repeat(99)}${day}` } }));
  expect(changesOf(before!, after!)).toEqual([expect.stringMatching(/Monday" → ….*Friday"/)]);
});
