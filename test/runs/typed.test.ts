import fc from "fast-check";
import { expect, test } from "vitest";
import { parseTypedJson } from "../../src/base/typed-json.js";
import { Directory } from "../../src/playground/directory.js";
import { encodeTyped } from "../../src/playground/typing.js";
import { readShortcut } from "../../src/runs/typed.js";
import { asSeen, messageBody } from "../../src/slack/incoming.js";

const SEEDED = { seed: 3, numRuns: process.env.TEST_FULL === "1" ? 5000 : 500 };
const BOT = "U0BOT";
const made = (...pieces: string[]) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 12 });
const object = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 4 });

test.each([
  ["ok", "approve"],
  [" Yes!! ", "approve"],
  ["`ok`", "approve"],
  ["APPROVE.", "approve"],
  ["n", "reject"],
  ["No.", "reject"],
  ["cancel", "stop"],
  ["Never  mind?!", "stop"],
  ["{", "bad_json"],
  ['{"a": 1} and then some', "bad_json"],
  ["ok?", undefined],
  ["not ok", undefined],
  ["ok but halve it", undefined],
  ["> ok", undefined],
  ["~ok~", undefined],
  ["constructor", undefined],
  ["[1]", undefined],
  ["", undefined],
])("%j reads as %s", (text, kind) => {
  expect(readShortcut(text)?.kind).toBe(kind);
});

test("nothing approves but one of the three words, alone", () => {
  const noise = made(
    "ok",
    "yes",
    "no",
    "n",
    "approve",
    "not",
    " ",
    "\n",
    "?",
    "!",
    ".",
    "`",
    "```",
    "{",
    "}",
    "\u200b",
  );
  let approvals = 0;
  fc.assert(
    fc.property(noise, (text) => {
      if (readShortcut(text)?.kind !== "approve") return;
      approvals++;
      expect(text.replace(/[\s.!`]/g, "")).toMatch(/^(ok|yes|approve)$/);
    }),
    SEEDED,
  );
  expect(approvals).toBeGreaterThan(0);
});

test("any text gives a value or a reason, and never throws", () => {
  const broken = made("{", "}", "[", '"', "“", "”", ":", ",", "\\", "`", "```", "json", "1e999", "a", "\0", "\ud800");
  fc.assert(
    fc.property(fc.oneof(broken, fc.string({ unit: "binary" })), (text) => {
      const parsed = parseTypedJson(text);
      if (!parsed.ok) expect(parsed.problem).toMatch(/^That is not valid JSON: ./s);
      if (readShortcut(text)?.kind === "edit") expect(parsed.ok).toBe(true);
    }),
    SEEDED,
  );
});

test("an object reads back the same, bare or fenced, with straight or curly quotes", () => {
  const fence = fc.constantFrom(["", ""], ["`", "`"], ["```", "```"], ["```json\n", "\n```"]);
  fc.assert(
    fc.property(object, fence, fc.boolean(), (value, [open, close], isCurly) => {
      const json = JSON.stringify(value);
      let quotes = 0;
      const typed = isCurly ? json.replaceAll('"', () => (quotes++ % 2 ? "”" : "“")) : json;
      expect(readShortcut(open + typed + close)).toEqual({ kind: "edit", changes: JSON.parse(json) });
    }),
    SEEDED,
  );
});

test("curly quotes inside valid JSON are kept", () => {
  expect(parseTypedJson('{"text": "say “hi”"}')).toEqual({ ok: true, value: { text: "say “hi”" } });
});

const decodeText = (text: string) => asSeen(messageBody.parse({ text }), BOT).text;

test("what a person types comes back from Slack's escaping and linking as it was", () => {
  const directory = new Directory();
  const words = ["https://example.com/a?b=1&c=2 ", " mia@example.com ", "&amp;", "&lt;", `<@${BOT}>`, "<!here>"];
  fc.assert(
    fc.property(made(...words, "<", ">", "&", "|", " ", "\n", "a", "{", '"'), (typed) => {
      const sent = encodeTyped(directory, typed);
      expect(decodeText(sent.text)).toBe(typed.trim());
      const { text, exact } = asSeen(messageBody.parse(sent), BOT);
      // A line that starts with ">" becomes a quote.
      if (exact && !/^>/m.test(typed)) expect(text, "from the blocks").toBe(typed.trim());
    }),
    SEEDED,
  );
});

test("any markup decodes to text that can be stored, without our mention", () => {
  const wire = made("<", ">", "|", "@", "#", "!", "&amp;", "&", ";", "a", " ", "\0", "\ud83d", "\ude00", `<@${BOT}>`);
  fc.assert(
    fc.property(wire, (text) => {
      const decoded = decodeText(text);
      expect(decoded).not.toMatch(/[\0\p{Surrogate}]/u);
      expect(decoded).not.toContain(BOT);
    }),
    SEEDED,
  );
});
