import { expect, test } from "vitest";
import { addUp } from "../../src/policy/amounts.js";
import { judge } from "../../src/policy/judge.js";
import { channelsInConditions, describeMissingTools } from "../../src/policy/unmatched.js";
import { call, policyWith } from "./samples.js";

const ALLOWANCE = policyWith([{ tier: "low" }, { when: "has(totals.day.amount) && totals.day.amount > 500" }]);

/** The requirement of the last of a day's refunds. */
function afterAmounts(...amounts: unknown[]) {
  const day = amounts.map((amount) => ({ amount, order: "A-1" }));
  return judge(ALLOWANCE, call({ args: day.at(-1), ...addUp(day, day) }));
}

test.each([
  [["9000"], "high"],
  [[" 300.50 ", 300], "high"],
  [["9e3"], "high"],
  [["-9000", "600"], "high"],
  [["200", 200, null, undefined], "low"],
])("numbers in text count towards a total (%j)", (amounts, tier) => {
  expect(afterAmounts(...amounts)).toMatchObject({ tier, notes: [] });
});

test.each(["9,000", "$9000", "", "0x2328", "1e999", true, [9000], { value: 9000 }])(
  "the amount %j fails a condition on its total, for its own call and the next",
  (amount) => {
    expect(afterAmounts(amount)).toMatchObject({
      tier: "high",
      notes: [expect.stringContaining("not a plain number")],
    });
    expect(afterAmounts(amount, 5)).toMatchObject({
      tier: "high",
      notes: [expect.stringContaining("not a plain number")],
    });
  },
);

test("a condition that names a vanished channel fails, and others do not", () => {
  const inSandbox = { tier: "low" as const, when: 'channelName in ["#sandbox", ""]' };
  const tierIn = (channelName: string, vanishedChannels: string[]) =>
    judge(policyWith([inSandbox, { when: 'channelName == "#prod"' }], { vanishedChannels }), call({ channelName }))
      .tier;
  expect([tierIn("#production", []), tierIn("#production", ["#prod"])]).toEqual(["medium", "high"]);
  expect([tierIn("", ["#other"]), tierIn("", ["#sandbox"])]).toEqual(["low", "medium"]);
});

test("a prefix, or a # in an argument, names no channel", () => {
  const conditions = ['channelName.startsWith("#ops-") || "#prod" == channelName', 'args.colour == "#fff"'];
  expect(channelsInConditions(policyWith(conditions.map((when) => ({ when }))))).toEqual(["#prod"]);
});

test("a rule's tool is not called missing while its source is silent", () => {
  const policy = policyWith([{ tool: ["shop_refund", "store_*"] }, { tool: ["*_delete"] }]);
  const missing = (silent: string[]) =>
    describeMissingTools(policy, ["store_refund"], silent).map((sentence) => sentence.split(",")[0]);
  expect(missing([])).toEqual(["Rule 1 names `shop_refund`", "Rule 2 names `*_delete`"]);
  expect(missing(["mail"])).toEqual(["Rule 1 names `shop_refund`"]);
  expect(missing(["shop"])).toEqual([]);
});
