import fc from "fast-check";
import { expect, test } from "vitest";
import { Directory } from "../../src/playground/directory.js";
import { parseMrkdwn } from "../../src/playground/page/mrkdwn.js";
import { encodeTyped } from "../../src/playground/typing.js";
import { textOf } from "../support/slack.js";

test.each([
  ["*bold _and italic_* ~gone~ `a*b*`", "bold and italic gone a*b*"],
  ["shop_get_order and shop_refund, 2*3*4, at 10:30:15", "shop_get_order and shop_refund, 2*3*4, at 10:30:15"],
  ["&lt;@U0OMAR&gt; &amp;lt;", "<@U0OMAR> &lt;"],
  ["<@U0OMAR> <#C0FINANCE> <!here> <!subteam^S0FINANCELEADS>", "@Omar #finance @here @finance-leads"],
  ["*<https://example.com/a_b_c|the *card*>*", "the *card*"],
  ["<!date^1800000000^{date} at {time}|some day>", "some day"],
])("%s reads as %s", (text, read) => {
  expect(textOf({ text })).toBe(read);
});

test("quotes and code blocks are paragraphs of their own", () => {
  expect(parseMrkdwn("a\n&gt; b\n> c\n```\n*d*\n```\ne")).toMatchObject([
    { type: "rich_text_section", elements: [{ text: "a" }] },
    { type: "rich_text_quote", elements: [{ text: "b\nc" }] },
    { type: "rich_text_preformatted", elements: [{ text: "*d*" }] },
    { type: "rich_text_section", elements: [{ text: "e" }] },
  ]);
});

test("typed text without marks reads back as it was typed", () => {
  const directory = new Directory();
  const parts = [
    "<",
    ">",
    "&",
    "&lt;",
    "|",
    " ",
    "<!channel>",
    " @Omar ",
    " #general ",
    " a@example.com ",
    " www.example.com/?a=1&b=2 ",
    " https://example.com/?a=1&b=2 ",
  ];
  const typed = fc.array(fc.constantFrom(...parts)).map((it) => `x${it.join("")}`);
  fc.assert(
    fc.property(typed, (text) => {
      const sent = encodeTyped(directory, text);
      expect([textOf({ text: sent.text }), textOf(sent)]).toEqual([text, text]);
    }),
    { seed: 7 },
  );
});
