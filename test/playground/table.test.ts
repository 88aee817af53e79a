import { expect, test } from "vitest";
import { tableIn } from "../../src/playground/page/table.js";

test("cells keep their words, and become numbers only where nothing is lost", () => {
  expect(tableIn('Id\tNote\r\n007\t"two\nlines, ""quoted"""\r\n-1.5\t\r\n5" nail\t1.50\r\n')).toEqual([
    ["Id", "Note"],
    ["007", 'two\nlines, "quoted"'],
    [-1.5, ""],
    ['5" nail', "1.50"],
  ]);
});

test.each([
  ["plain lines", "a\nb"],
  ["one row", "a\tb"],
  ["indented JSON", '{\n\t"a": 1\n}'],
  ["indented lines", "\ta\n\tb"],
  ["more rows than Slack takes", "a\tb\n".repeat(101)],
])("%s stays text", (_, pasted) => {
  expect(tableIn(pasted)).toBeUndefined();
});
