import fc from "fast-check";
import { expect, test } from "vitest";
import { rank } from "../../src/policy/combine.js";
import { judge } from "../../src/policy/judge.js";
import { describeLoosening } from "../../src/policy/loosening.js";
import { groupSeats } from "../../src/policy/need.js";
import { TIERS } from "../../src/policy/policy.js";
import { FULL, parse } from "../config/samples.js";
import { call, policyWith } from "./samples.js";

const GROUPS = "groups: { approvers: [U01ANA, U02BEN, U03CHO], admins: [U06FAY] }";
const rules = (...lines: string[]) => `${GROUPS}\nrules: [${lines.map((line) => `{ ${line} }`).join(", ")}]`;
const between = (old: string, next: string) => describeLoosening(parse(old).policy, parse(next).policy);
const over = (limit: number, more = "") => `tool: refund, when: args.amount > ${limit}, tier: high${more}`;
const order = (more: string) => `facts: { order: { for: refund, tool: get_order${more} } }`;

test.each([
  [
    rules(over(500)),
    rules(),
    "`refund` when `args.amount > 500` was high (2 from approvers), and can now be medium (the requester).",
  ],
  [rules(over(500)), rules(over(5000)), "`args.amount > 500` was high"],
  [rules(over(500)), rules(over(500, ", need: { approvers: 1 }")), "can now be high (1 from approvers)"],
  [rules(over(500)), rules(over(500, ", escalate: { after: 1h, to: admins }")), "signed by admins after 1h"],
  [rules(over(500, ", expires: 1d")), rules(over(500)), "no longer expires"],
  [rules(), rules("tool: notes_*, tier: low"), "`notes_*` was medium (the requester), and can now run unasked."],
  [rules("tool: a_*, except: a_drop, tier: low"), rules("tool: a_*, tier: low"), "can now run unasked"],
  [rules("tool: a_*, tier: forbidden"), rules("tool: a_*, except: a_drop, tier: forbidden"), "was forbidden"],
  [rules("tool: get_salary, tier: medium"), rules(), "runs unasked if it only reads"],
  [
    `${GROUPS}\ntiers: { medium: { need: { approvers: 1 } } }`,
    GROUPS,
    "A write that no rule matches was medium (1 from",
  ],
  [GROUPS, GROUPS.replace("U03CHO", "U03CHO, U09EVE"), "The group approvers now includes `U09EVE`."],
  [GROUPS, "", "The group admins no longer includes `U06FAY`."],
  [`${GROUPS}\naccess: { groups: [approvers] }`, GROUPS, "Runs can now be started by any full member."],
  ["access: { channels: [ops] }", "access: { channels: [ops, help] }", "Runs can now start in #help."],
  [order(", show: [total, refunded]"), order(", show: [total]"), "no longer shows `refunded`"],
  [order(""), order(", exclusive: false"), "one at a time"],
  [order(""), "", "The fact `order` is gone."],
])("a loosening is put into words (%#)", (old, next, words) => {
  expect(between(old, next)).toEqual([expect.stringContaining(words)]);
});

test.each([
  [FULL, FULL],
  [rules(), rules(over(500))],
  [rules(over(500)), rules(over(100))],
  [rules(over(500)), rules("tool: ref*, when: args.amount>=500 || calls.run > 3, tier: high")],
  [rules(over(500), "tool: a, tier: low"), rules("tool: a, tier: low", over(500))],
  [rules(over(500)), rules("tool: refund, tier: forbidden")],
  [rules("tool: a, when: args.n < 50, tier: low"), rules("tool: a, when: args.n < 20 && args.n > 0, tier: low")],
  [GROUPS, GROUPS.replace(", U03CHO", "")],
])("what is as strict or stricter is not called looser (%#)", (old, next) => {
  expect(between(old, next)).toEqual([]);
});

test("whenever a write would need less, something is said", () => {
  const rule = fc.record(
    {
      tool: fc.subarray(["a_x", "a_y", "a_*", "*_x", "*"], { minLength: 1, maxLength: 2 }),
      except: fc.subarray(["a_x", "*_y"], { maxLength: 1 }),
      tier: fc.constantFrom(...TIERS),
      when: fc.constantFrom("args.n > 1", "args.n > 3", "args.n <= 3", "args.n < 1 || args.n > 3"),
      need: fc.constantFrom<Record<string, number>>({ approvers: 1 }, { finance: 1 }),
    },
    { requiredKeys: ["tool", "except", "tier"] },
  );
  const some = fc.array(rule, { maxLength: 2 });
  const property = fc.property(some, some, some, (kept, dropped, added) => {
    const [old, next] = [policyWith([...kept, ...dropped]), policyWith([...added, ...kept])];
    if (describeLoosening(old, next).length > 0) return;
    for (const tool of ["a_x", "a_y", "a_z", "b_x", "b_y", "b_z"]) {
      for (const n of [0, 2, 4]) {
        const [before, after] = [judge(old, call({ tool, args: { n } })), judge(next, call({ tool, args: { n } }))];
        expect(rank(after.tier)).toBeGreaterThanOrEqual(rank(before.tier));
        for (const group of after.tier === "forbidden" ? [] : groupSeats(before.need)) {
          expect(after.need[group] ?? 0).toBeGreaterThanOrEqual(before.need[group]!);
        }
      }
    }
  });
  fc.assert(property, { seed: 13, numRuns: 5000 });
});
