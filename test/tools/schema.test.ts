import { expect, test } from "vitest";
import { forModel } from "../../src/tools/schema/for-model.js";
import { validator } from "../../src/tools/schema/validate.js";
import type { JsonObject } from "../../src/tools/tool.js";

const check = (schema: JsonObject, a: unknown) => validator({ properties: { a: schema } })({ a });

test.each<[JsonObject, unknown, unknown]>([
  [{ type: "number" }, 1500, "1500"],
  [{ minimum: 0, exclusiveMinimum: true, id: "draft-4" }, 1, 0],
  [{ properties: { b: { required: true } } }, { b: 1 }, {}],
  [{ items: [{ type: "string" }], additionalItems: false }, ["x"], ["x", "y"]],
  [{ prefixItems: [{ type: "string" }], items: false }, ["x"], ["x", "y"]],
  [{ type: "string", nullable: true }, null, 1],
  [{ type: "string", format: "email" }, "sample@example.com", "sample"],
  [{ type: "string", format: "made-up" }, "x", 1],
  [{ multipleOf: 0.01 }, 19.99, 19.995],
  [{ pattern: "^(?!no)\\w+$" }, "yes", "nope"],
  [{ pattern: "^(?P<id>\\d+)$" }, "12", "x"],
  [{ anyOf: [{ pattern: "^a" }, { pattern: "^b" }] }, "b", "c"],
  [{ required: ["constructor"] }, { constructor: 1 }, {}],
  [{ properties: { b: { type: "string", default: null } } }, {}, { b: null }],
])("%j takes %j and refuses %j", (schema, good, bad) => {
  expect(check(schema, good)).toEqual({ ok: true, args: { a: good } });
  expect(check(schema, bad)).toMatchObject({
    ok: false,
    problems: expect.arrayContaining([expect.objectContaining({ argument: "a" })]),
  });
});

test("defaults are filled in, and $async does not switch checking off", () => {
  const validate = validator({ $async: true, properties: { id: { type: "integer", default: 3 } } });
  expect(validate({})).toEqual({ ok: true, args: { id: 3 } });
  expect(validate({ id: "3" })).toEqual({
    ok: false,
    problems: [{ argument: "id", message: "id must be a whole number." }],
  });
});

test("a catastrophic pattern ends", () => {
  const text = `${"a".repeat(60)}!`;
  expect(JSON.stringify(check({ pattern: "^(a+)+$" }, text))).toContain("must have the form");
  expect(JSON.stringify(check({ pattern: "^(?=a)(a+)+$" }, text))).toContain("took too long");
});

test("the model gets a plain object at the root, and items for each array", () => {
  const schema: JsonObject = {
    $schema: "http://json-schema.org/draft-07/schema#",
    allOf: [{ $ref: "#/$defs/base" }],
    oneOf: [
      { properties: { kind: { const: "a" }, tags: { type: "array" } }, required: ["tags"] },
      { properties: { kind: { const: "b" } } },
    ],
    $defs: { base: { properties: { id: { type: "string" } }, required: ["id"] } },
  };
  expect(forModel(schema)).toEqual({
    type: "object",
    properties: {
      id: { type: "string" },
      kind: { anyOf: [{ const: "a" }, { const: "b" }] },
      tags: { type: "array", items: {} },
    },
    required: ["id"],
    $defs: schema.$defs,
  });
  expect(validator(schema)({ id: "1", kind: "a" }).ok).toBe(false);
});
