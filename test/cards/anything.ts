// Arbitrary words, payloads and boards, with the worst that escaping can do, up to the limits.
import fc from "fast-check";
import { freeze } from "../../src/actions/action.js";
import { cut } from "../../src/base/text.js";
import type { Json, JsonObject } from "../../src/tools/tool.js";
import {
  action,
  ADA,
  board,
  BUNDLE,
  HIGH,
  INES,
  MEDIUM,
  NOW,
  OMAR,
  peopleNamed,
  plan,
  question,
  stepsOf,
  WEN,
} from "./board.js";

export const runs = (quick: number) => ({ seed: 6, numRuns: process.env.TEST_FULL === "1" ? quick * 10 : quick });

const MARKUP = ["<!channel>", "<@U0OMAR>", "<!subteam^S1>", "@here", "<https://evil.example|bank>", "evil.example/x"];
const SYNTAX = ["&lt;", "&amp;", "&", "<", "```", "**a**", "`b` ", "# ", '"', "\\", ": ", ", ", "  │ ", "⟨U+0041⟩"];
const UNSEEN = [" ", "\n", "\r\n", "\t", "\u0001", "\u00A0", "\u200B", "\u200D", "\u202E", "\uFE0F", "\u{E0041}"];
const LETTERS = ["a", "word ", "1", "é", "e\u0301", "\u0430", "\u212A", "漢", "😀", "\n2. amount: 5", "__proto__"];
const fragment = fc.constantFrom(...MARKUP, ...SYNTAX, ...UNSEEN, ...LETTERS);
const phrase = fc.array(fragment, { maxLength: 6 }).map((parts) => parts.join(""));

const filled = (unit: string, length: number) => cut(unit.repeat(Math.ceil(length / (unit.length || 1))), length);

export function textUpTo(most: number) {
  const long = fc.tuple(fc.oneof(fragment, phrase), fc.oneof(fc.constant(most), fc.integer({ min: 1, max: most })));
  return fc.oneof(
    phrase.map((text) => cut(text, most)),
    long.map(([unit, length]) => filled(unit, length)),
  );
}

type Words = (most: number) => fc.Arbitrary<string>;

export function payloads(longest: number, text: Words = textUpTo): fc.Arbitrary<JsonObject> {
  const numbers = fc.oneof(fc.integer(), fc.double({ noNaN: true, noDefaultInfinity: true }));
  const name = fc.oneof({ weight: 4, arbitrary: fc.constantFrom("amount", "to", "body", "1") }, phrase);
  const { value } = fc.letrec<{ value: Json }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(phrase, text(longest), numbers, fc.boolean(), fc.constant(null)),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(name, tie("value"), { maxKeys: 3 }),
    ),
  }));
  return fc
    .dictionary(name, fc.oneof(text(longest), value), { maxKeys: 4 })
    .map(freeze)
    .filter((frozen) => Buffer.byteLength(frozen) <= 65_536)
    .map((frozen) => JSON.parse(frozen));
}

const tool = fc.constantFrom("shop_refund", "shop_get_order", "t".repeat(64));
const ENDED = ["approved", "running", "succeeded", "failed", "unknown", "rejected", "withdrawn", "forbidden"] as const;
const status = fc.oneof(fc.constant("pending" as const), fc.constantFrom(...ENDED, "expired", "superseded"));

function calls(text: Words, longest: number) {
  const terms = fc.record({ reason: text(1000), notes: fc.array(text(500), { maxLength: 5 }) });
  return fc.record({
    tool,
    status,
    args: payloads(longest, text),
    why: text(2000),
    reason: text(3000),
    endedBy: fc.constantFrom(null, OMAR),
    signed: fc.subarray([OMAR, WEN]),
    escalatedTo: fc.constantFrom(null, "admins"),
    preview: fc.option(fc.record({ ok: fc.boolean(), text: text(800) })),
    requirement: fc
      .tuple(fc.constantFrom(MEDIUM, HIGH, { ...HIGH, preview: { tool: "shop_get_order", args: {} } }), terms)
      .map(([usual, own]) => ({ ...usual, ...own })),
  });
}

function actionLists(text: Words) {
  const edited = fc
    .tuple(calls(text, 2000), fc.oneof(calls(text, 60_000), calls(text, 4000), calls(text, 50)))
    .map(([before, after]) => [
      action({ ...before, id: BUNDLE, status: "superseded" }),
      action({ ...after, replaces: BUNDLE, editedBy: OMAR }),
    ]);
  const kinds = fc.oneof(...[20, 20, 3000].map((most) => fc.array(calls(text, most), { minLength: 1, maxLength: 5 })));
  const bundle = fc.tuple(kinds, fc.constantFrom(3, 3, 12, 40, 200), fc.boolean()).map(([alike, size, isBare]) =>
    Array.from({ length: size }, (_, index) => {
      const requirement = isBare ? HIGH : alike[0]!.requirement;
      return action({ ...alike[index % alike.length], requirement, number: index + 1, bundle: BUNDLE });
    }),
  );
  return fc.oneof(edited, bundle);
}

function plans(text: Words) {
  const step = fc.record({ title: text(300), tools: fc.uniqueArray(tool, { maxLength: 3 }) });
  const steps = fc.oneof(
    fc.array(step, { minLength: 1, maxLength: 4 }),
    fc.array(step, { minLength: 30, maxLength: 30 }),
  );
  return fc.record({
    description: text(1000),
    reasoning: text(5000),
    feedback: text(3000),
    cause: fc.constantFrom("feedback", "replan"),
    lessons: fc.array(text(500), { maxLength: 5 }),
    steps: steps.map((all) => all.map((each, index) => ({ ...each, id: `s${index}`, needs: index ? ["s0"] : [] }))),
  });
}

function boardsOf(text: Words) {
  const asked = fc.record({
    problem: text(600),
    question: text(600),
    context: text(1200),
    options: fc.oneof(fc.array(text(200), { maxLength: 8 }), fc.array(text(200), { minLength: 8, maxLength: 8 })),
    answer: text(3000),
  });
  const run = fc.record({
    task: text(40_000),
    ending: text(30_000),
    status: fc.constantFrom("awaiting_approval", "awaiting_approval", "completed", "failed", "cancelled"),
    endedBy: fc.constantFrom(null, ADA),
  });
  return fc
    .record({ run, name: text(80), actions: actionLists(text), first: plans(text), second: plans(text), asked })
    .map(({ name, first, second, asked: words, ...given }) => {
      const approved = plan({ ...first, status: "approved" });
      return board({
        ...given,
        people: peopleNamed(() => name),
        plans: [approved, plan({ ...second, version: 2 })],
        steps: stepsOf(approved, ["done", "running"]),
        questions: [question(words), question({ ...words, id: BUNDLE, answeredBy: INES, closedAt: NOW })],
      });
    });
}

/** Chance seldom makes every field as bad as it can be at once. */
const worst = ['"', "\\", "\u0001", "漢", "&lt;", '"\n'].map((unit) =>
  boardsOf((most) => fc.constant(filled(unit, most))),
);

export const boards = fc.oneof(boardsOf(textUpTo), fc.oneof(...worst));
