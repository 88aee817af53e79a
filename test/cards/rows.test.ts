import fc from "fast-check";
import { expect, test } from "vitest";
import { describeSums } from "../../src/actions/sums.js";
import { parseConfiguration } from "../../src/config/load.js";
import { describeRows, readRows } from "../../src/slack/approvals/rows.js";
import { action } from "./board.js";

test.each([
  ["", []],
  ["3, 7 – 9;1001\n3", [3, 7, 8, 9, 1001]],
  ["2,000", /“000” is no row/],
  ["A-1042", /“A-1042” is no row/],
  ["3.5", /no row/],
  ["9-7", /not among the rows/],
  ["2-99999999999", /go from 2 to 1001/],
])("the rows %j read as %j", (typed, wanted) => {
  const rows = readRows(typed, 2, 1001);
  expect(typeof rows === "string" ? rows : [...rows]).toEqual(
    Array.isArray(wanted) ? wanted : expect.stringMatching(wanted),
  );
});

test("rows that a card names read back as those rows", () => {
  fc.assert(
    fc.property(fc.uniqueArray(fc.integer({ min: 2, max: 30 })), (picked) => {
      const rows = picked.toSorted((a, b) => a - b);
      expect(readRows(describeRows(rows), 2, 30)).toEqual(new Set(rows));
    }),
    { seed: 15 },
  );
});

test("an argument that a rule totals is summed too, and each tool apart", () => {
  const yaml = "rules: [{ tool: book, when: totals.day.nights > 9, tier: medium }]";
  const { policy } = parseConfiguration(yaml, { file: null, variables: {} });
  const calls = [2, 3].flatMap((n) => [
    action({ tool: "book", args: { nights: n, room: n } }),
    action({ args: { amount: n, nights: n } }),
  ]);
  expect(describeSums(calls, policy)).toEqual(["book nights adds up to 5", "shop_refund amount adds up to 5"]);
});
