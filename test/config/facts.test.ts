import { expect, test } from "vitest";
import { parse, problemsOf } from "./samples.js";

const ORDER = "order: { for: refund, tool: get_order, args: { id: args.order } }";
const file = (facts: string[], rule = "tool: refund, tier: low") =>
  ["facts:", ...facts.map((fact) => `  ${fact}`), "rules:", `  - { ${rule} }`].join("\n");

test("facts keep their order, and a policy without any has no such key", () => {
  const { policy, factLines } = parse(file([ORDER, "left: { for: [refund], value: facts.order.total, show: true }"]));
  expect(policy.facts).toStrictEqual([
    { name: "order", for: ["refund"], show: [], tool: "get_order", args: { id: "args.order" }, exclusive: true },
    { name: "left", for: ["refund"], show: [""], value: "facts.order.total" },
  ]);
  expect(factLines).toEqual([2, 3]);
  for (const text of ["", "facts:", "facts: {}"]) expect(parse(text).policy).not.toHaveProperty("facts");
});

test.each([
  [["a: { for: refund, value: facts.a }"], undefined, ":2: facts.a reads itself"],
  [
    ["a: { for: refund, value: facts.b }", "b: { for: refund, value: facts.a }"],
    undefined,
    ":2: facts.a and facts.b read each other",
  ],
  [
    ["a: { for: refund, value: facts.order.total }", ORDER],
    undefined,
    ":2: facts.a reads facts.order, which comes later",
  ],
  [
    [ORDER, "a: { for: [refund, ship], value: facts.order.total }"],
    undefined,
    ":3: facts.a reads facts.order, which ship lacks",
  ],
  [
    [ORDER],
    "tool: ship, tier: low, when: facts.order.total > 1",
    ":4: rules[1].when reads facts.order, which ship lacks",
  ],
  [[ORDER], "tool: ship, tier: low, when: has(facts.order)", "which ship lacks"],
  [
    [ORDER],
    "tool: refund, tier: low, when: facts.ordr.total > 1",
    ':4: rules[1].when: there is no fact "ordr". Did you mean "order"?',
  ],
  [[ORDER], "tool: refund, tier: low, when: size(facts) > 1", "must be followed by a fact's name"],
  [
    Array.from({ length: 11 }, (_, at) => `f${at}: { for: "re*", value: "1" }`),
    undefined,
    ":12: facts.f10 takes re* over the limit of 10",
  ],
  [["a: { for: refund }"], undefined, ":2: facts.a needs a tool"],
  [["a: { for: refund, tool: get, value: '1' }"], undefined, "facts.a.tool is for a lookup"],
  [["a: { tool: get }"], undefined, "facts.a.for is missing"],
  [["my-order: { for: refund, tool: get }"], undefined, "needs a name that an expression can use"],
  [["a: { for: refund, tool: get, args: { detail: full } }"], undefined, "Text needs quotes"],
  [["a: { for: refund, tool: get, when: '1 + 1' }"], undefined, "must be true or false"],
  [["a: { for: refund, tool: get, show: 'total, refunded' }"], undefined, "must be a field of the result"],
])("a mistake in the facts is named with its line (%#)", (facts, rule, problem) => {
  expect(problemsOf(() => parse(file(facts, rule)))).toEqual([expect.stringContaining(problem)]);
});

test("a rule may cover tools that lack a fact, if it tests for the fact or leaves them out", () => {
  for (const rule of [
    "tool: [refund, ship], when: has(facts.order) && facts.order.total > 1",
    "tool: [refund, ship], except: ship, when: facts.order.total > 1",
  ]) {
    expect(() => parse(file([ORDER], `${rule}, tier: medium`))).not.toThrow();
  }
});
