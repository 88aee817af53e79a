import fc from "fast-check";
import { expect, test } from "vitest";
import { messageProblems } from "../../src/playground/block-kit/problems.js";
import { markdown } from "../../src/slack/cards/markdown.js";
import { textOf } from "../support/slack-screen.js";
import { partsOf } from "./read-back.js";

const draw = (source: string) => markdown(source, 4800);
const read = (source: string) => textOf({ blocks: [draw(source)] });

test.each([
  ["# Total\n\nIt is **9** or _so_, `a<b`.\nNext line", "Total\n\nIt is 9 or so, a<b.\nNext line"],
  ["3. one\n4. two\n   - inner\n\n- [x] done", "3. one\n4. two\n    • inner\n\n☑ done"],
  ["Run:\n```sh\nls *.csv **x**\n```\nDone", "Run:\nls *.csv **x**\nDone"],
  [
    "| Item | Sum |\n|---|--:|\n| **Mug** | 5 |\n| Kettle | 120 |",
    "Item    Sum\n──────  ───\nMug       5\nKettle  120",
  ],
  [`| A | B |\n|-|-|\n| ${"x".repeat(80)} | 2 |`, `• A: ${"x".repeat(80)} · B: 2`],
  ["2*3*4 and my_file_name, ~5 or ~6, R&D &amp; \\*", "2*3*4 and my_file_name, ~5 or ~6, R&D &amp; *"],
  ["<!channel> <@U0OMAR> @here <b>x</b>", "<!channel> <@U0OMAR> @here <b>x</b>"],
  ["[the **invoice**](https://pay.example.com/1)", "the invoice (pay.example.com)"],
  ["[https://bank.example](https://evil.example/)", "https://bank.example (evil.example)"],
  ["[bank.example](https://evil.example/bank.example)", "evil.example/bank.example"],
  ["![chart](https://evil.example/?d=1) <https://аpple.example/a>", "chart (evil.example) xn--pple-43d.example/a"],
  [
    "[a](javascript:alert(1)) [b](https://bank.example@evil.example)",
    "[a](javascript:alert(1)) [b](https://bank.example@evil.example)",
  ],
])("%j reads as %j", (source, seen) => {
  expect(read(source)).toBe(seen);
});

test("any Markdown gives a block that Slack takes, that pings nobody, and whose links show their host", () => {
  const pieces = [
    "*",
    "**",
    "`",
    "```",
    "\n",
    "\n\n",
    "- ",
    "1. ",
    "> ",
    "# ",
    "|",
    "|-|-|",
    "[",
    "]",
    "(",
    ")",
    "!",
    " ",
  ];
  const more = ["a", "    ", "https://a.example/b", "](https://c.example)", "<@U1>", "<!here>", "\u202e", "[ ] ", "~~"];
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...pieces, ...more), maxLength: 60, size: "max" }), (source) => {
      const block = draw(source);
      expect(messageProblems({ text: "x", blocks: [block] })).toEqual([]);
      expect(JSON.stringify(block)).not.toMatch(/\u202e|"type":"(user|broadcast)"/);
      for (const { url, text } of partsOf(block).filter((part) => part.url)) expect(text).toContain(new URL(url).host);
    }),
    { seed: 15, numRuns: process.env.TEST_FULL === "1" ? 10_000 : 500 },
  );
});
