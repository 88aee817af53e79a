import fc from "fast-check";
import { expect, test } from "vitest";
import { viewProblems } from "../../src/playground/block-kit/problems.js";
import { editModal } from "../../src/slack/approvals/edit-form.js";
import { type Entry, fieldsOf, readField, showsAll } from "../../src/slack/approvals/edit-fields.js";
import type { Json, JsonObject } from "../../src/tools/tool.js";
import { textOf } from "../support/slack-screen.js";
import { payloads, runs } from "./anything.js";
import { action, specOf } from "./board.js";
import { partsOf } from "./read-back.js";

const decode = (text: string) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
const encode = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Slack does not say what it does to an input's text, so the form must be right for each of these. */
const SLACKS: Record<string, (text: string) => string> = {
  "leaves text alone": (text) => text,
  "trims it": (text) => text.trim(),
  "reads entities": decode,
  "writes entities": (text) => encode(decode(text)),
  "ends lines with CRLF": (text) => text.replace(/\r?\n/g, "\r\n"),
  "names emoji": (text) => text.replaceAll("😀", ":grinning:"),
};

const SCHEMAS: JsonObject[] = [
  {},
  ...["string", "number", "integer", "boolean", "array"].map((type) => ({ type })),
  { type: "string", format: "date" },
];

const forms = fc.tuple(fc.oneof(payloads(30), payloads(3100)), fc.infiniteStream(fc.nat())).map(([args, picks]) => {
  const schemaFor = (value: Json) => [...SCHEMAS, { enum: ["other", value, 1] }][picks.next().value % 8]!;
  const given = Object.entries({ ...args, unset: "" }).map(([name, value]) => [name, schemaFor(value)]);
  return { args, input: { properties: Object.fromEntries(given) } };
});

function submitUntouched(args: JsonObject, input: JsonObject, slack: (text: string) => string) {
  const view = editModal(action({ args }), specOf("shop_refund", input), true);
  expect(viewProblems(view)).toEqual([]);
  const read = fieldsOf(input, args).map((field) => {
    const element = partsOf(view).find(({ block_id }) => block_id === field.id)?.element;
    const entry: Entry | undefined = element && {
      value: element.initial_value === undefined ? null : slack(element.initial_value),
      selected_date: element.initial_date ?? null,
      selected_option: element.initial_option ?? null,
      selected_options: element.initial_options ?? [],
    };
    const result = readField(field, entry);
    return [field.name, "problem" in result ? result : result.value];
  });
  return Object.fromEntries(read.filter(([, value]) => value !== undefined));
}

test.each(Object.entries(SLACKS))("an untouched form reads back the same arguments if Slack %s", (_, slack) => {
  fc.assert(
    fc.property(forms, ({ args, input }) => {
      expect(submitUntouched(args, input, slack)).toEqual(args);
    }),
    { ...runs(60), examples: [[{ args: { a: "Hi 😀", b: "1 &lt; 2", c: "A & B\nC" }, input: { properties: {} } }]] },
  );
});

test("what is typed is taken as it is", () => {
  const [field] = fieldsOf({}, { body: "Tom & Jerry" });
  expect(readField(field!, { value: "Tom &amp; Spike" })).toEqual({ value: "Tom &amp; Spike" });
});

test("choices that would look alike are not offered as a menu", () => {
  const kindFor = (choices: Json[]) =>
    fieldsOf({ properties: { to: { enum: choices } } }, { to: choices[0]! })[0]!.kind;
  expect([kindFor(["a", "b"]), kindFor(["1", 1]), kindFor(["a", "a "])]).toEqual(["menu", "text", "text"]);
});

test.each<[string, JsonObject]>([
  ["a value too long for an input", { to: "a", body: "b".repeat(3001) }],
  ["a name that its label would change", { "to ": "a" }],
])("saving is not an approval with %s", (_, args) => {
  expect(showsAll(fieldsOf({}, args), args)).toBe(false);
  expect(textOf(editModal(action({ args }), specOf("shop_refund"), true))).toContain("Saving is not an approval");
});
