import { expect, test } from "vitest";
import { changesBetween } from "../../src/runs/plan-changes.js";

const TOOLS: Record<string, string> = { Look: "get_order", Refund: "refund", Note: "add_note", Email: "send_email" };
const numbered = (titles: string[]) =>
  titles.map((title, at) => ({ id: `${at + 1}`, title, tools: [TOOLS[title.split(" ")[0]!]!], needs: [] }));
const BEFORE = ["Look up order 1042", "Refund order 1042", "Note the refund"];

test.each([
  [["Look up order 1042", "Note the refund"], ["", ""], ["Refund order 1042"]],
  [["Note the refund", "Look up order 1042", "Refund order 1042"], ["moved", "", ""], []],
  [["Look up order 1042", "Email the customer", "Note the refund"], ["", "new", ""], ["Refund order 1042"]],
  [["Refund half of order 1042", "Note the refund"], ["changed", ""], ["Look up order 1042"]],
])("with ids reused, %j is marked %j and lacks %j", (titles, expected, gone) => {
  const { marks, removed } = changesBetween(numbered(BEFORE), numbered(titles));
  expect([...marks.values()].map(String)).toEqual(expected);
  expect(removed.map(({ title }) => title)).toEqual(gone);
});
