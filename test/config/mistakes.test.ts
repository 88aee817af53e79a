import fc from "fast-check";
import { expect, test } from "vitest";
import { ConfigError } from "../../src/config/load.js";
import { judge } from "../../src/policy/judge.js";
import { call } from "../policy/samples.js";
import { FULL, parse, problemsOf } from "./samples.js";

test.each<[string, string, number, string]>([
  ['"#approvals"', "#approvals", 8, 'Write "#approvals", in quotes'],
  ['"#help"', "#help", 22, 'Write "#help"'],
  ['"@finance-leads"', "@finance-leads", 3, 'Write "@finance-leads"'],
  ["tool: notes_*", "tool: *_notes", 13, 'Write "*_notes"'],
  ['"${SHOP_KEY}"', "${SHOP_KEY}", 27, 'Write "${SHOP_KEY}"'],
  ["    remind", "\tremind", 9, "A tab indents this line"],
  ["remind: ", "remind:\u00A0", 9, "non-breaking space"],
  ["    tier: low", "    tier: high\n    tier: low", 16, 'Duplicate key "tier": it is also on line 15'],
  ["access:", "---\naccess:", 22, "second document"],
  ["${SHOP_KEY}", "${SHOP_KYE}", 27, "${SHOP_KYE}, which is not set"],
  ["${SHOP_KEY}", "${constructor}", 27, "which is not set"],
  ["${SHOP_KEY}", "${input:key}", 27, "names no variable"],
  ["rules:", "rule:", 12, 'Unknown key "rule". Did you mean "rules"?'],
  ["when:", "When:", 17, 'Did you mean "when"?'],
  ["allow: [admins]", "alow: [admins]", 31, 'Did you mean "allow"?'],
  ["memoryMb", "memory", 39, 'Did you mean "memoryMb"?'],
  ["tier: high", "tier: hihg", 18, "rules[2].tier must be one of low, medium, high, forbidden"],
  ["    tier: low\n", "", 13, "rules[1].tier must be one of"],
  ["tier: high", "tier: low", 19, "does nothing at tier low"],
  ["args.amount > 500", "", 17, "has no value"],
  ["args.amount > 500", '""', 17, "is empty"],
  ["args.amount > 500", "! has(args.amount)", 17, "Put the whole value in quotes"],
  ["args.amount > 500", '"finance" in requester.groups', 17, "single quotes"],
  ["args.amount > 500", "amount > 500", 17, "Unknown variable: amount"],
  ["args.amount > 500", 'channel == "#help"', 17, "Use channelName"],
  ["id: args.order", "id: order", 21, "Unknown variable: order"],
  ["tool: shop_refund", "tool: shop_refund, shop_pay", 16, "Write several as a list"],
  ["tool: shop_refund", "tool: “shop_refund”", 16, "a tool's name or a glob"],
  ["tool: shop_refund", "tool: []", 16, "is empty"],
  ["4h", "4", 9, "a number and s, m, h or d"],
  ["3d", "0d", 11, "above zero"],
  ["90d", "6M", 46, "a number and s, m, h or d"],
  ["90s", "2000", 30, "a number and s, m, h or d"],
  ["90s", "30d", 30, "up to 1d"],
  ["finance: 1,", "finanse: 1,", 19, 'no group "finanse". Did you mean "finance"?'],
  ["finance: 1,", "constructor: 1,", 19, 'no group "constructor"'],
  ["finance: 1,", "finance: 0,", 19, "whole number from 1"],
  ["finance: 1,", "requester: 2,", 19, "there is one requester"],
  ["{ finance: 1, approvers: 1 }", "{}", 19, "has no seats"],
  ["approvers: 1 }", "approvers: 5 }", 19, "2 from approvers would always be missing"],
  ["to: admins", "to: admin", 10, 'Did you mean "admins"?'],
  ["groups: [finance]", "groups: sales", 22, 'no group "sales". Add it under groups'],
  ["allow: [finance]", "allow: [Finance]", 28, 'Did you mean "finance"?'],
  ["allow: [finance]", "allow:", 28, "has no value"],
  ["allow: [admins]", "allow: [hr]", 31, 'no group "hr"'],
  ["memoryMb: 128", "allow: hr", 39, 'no group "hr"'],
  ["U02BEN", "ben", 2, "a Slack user id"],
  ["U02BEN,", "U02BEN", 2, "a Slack user id"],
  ["  admins:", "  requester: []\n  admins:", 4, "requester's seat"],
  ["  admins:", "  Admins: []\n  admins:", 4, 'must be written "admins"'],
  ["  admins:", "  __proto__: []\n  admins:", 4, "cannot be a key"],
  ["command: node", "cwd: .", 24, "either a command or a url"],
  ["timeout: 90s", "headers: { A: b }", 30, "only for a server with a url"],
  ["timeout: 90s", "type: sse", 30, "streamable HTTP"],
  ["timeout: 90s", "disabledTools: [drop]", 30, "tier: forbidden"],
  ["tickets/{id}", "tickets/{key}", 35, "{key}, which is not in input.properties"],
  ["help.example.com/tickets/{id}", "{id}.example.com/", 35, "not in its host"],
  ["docs.example.com", "docs.example.com/guide", 38, "a host with no path"],
  ["docs.example.com", '"*"', 38, "a host with no path"],
  ["Be brief.", "&a [*a]", 41, "holds itself"],
])("%j written as %j is refused on line %i", (clean, mistake, line, cause) => {
  const [first] = problemsOf(() => parse(FULL.replace(clean, () => mistake)));
  expect(first).toContain(cause);
  expect(first).toMatch(new RegExp(`^/etc/bot/c.yaml:${line}: `));
});

test.each([
  ["command: node, oauth: shared", "only for a server with a url"],
  ['url: "https://example.com", oauth: true', "must be one of shared, person"],
  ['url: "https://example.com", oauthClient: { id: app }', "needs oauth: shared or oauth: person"],
  ['url: "https://example.com", oauth: person, headers: { Authorization: x }', "which oauth would replace"],
])("a server with %s is refused", (keys, cause) => {
  expect(problemsOf(() => parse(`mcpServers: { wiki: { ${keys} } }`))).toEqual([expect.stringContaining(cause)]);
});

test("all problems come at once, in order, and once each", () => {
  const text = FULL.replace('"#approvals"', "#approvals")
    .replace("4h", "${REMIND}")
    .replace("tier: low", "tier: lo")
    .replace("args.amount", "arg.amount")
    .replace("allow: [finance]", "allow: [sales]");
  expect(problemsOf(() => parse(text)).map((problem) => problem.split(":")[1])).toEqual(["8", "9", "15", "17", "28"]);
});

test.each([
  ["rules: [{ tool: a, tier: high }]", 'rules[1] needs 2 from approvers, but there is no group "approvers"'],
  ["groups: { approvers: [U01A, u01a] }\nrules: [{ tool: a, tier: high }]", "1 from approvers would always be missing"],
  ["groups: { a: [] }\ntiers: { medium: { need: { a: 1 } } }", "tiers.medium.need needs 1 from a"],
  ["groups: { a: [U01A], b: [U01A] }\nrules: [{ tool: t, tier: high, need: { a: 1, b: 1 } }]", "too few are listed"],
  [
    "groups: { a: [U01A], b: [U01A] }\nrules: [{ tool: t*, tier: high, need: { a: 1 } }, { tool: t, tier: high, need: { b: 1 } }]",
    "rules[2] with the other rules for t needs 1 from b and 1 from a",
  ],
])("an unreachable quorum is refused: %j", (text, cause) => {
  expect(problemsOf(() => parse(text))).toEqual([expect.stringContaining(cause)]);
});

test("a tab is blamed on its own line only", () => {
  expect(problemsOf(() => parse(FULL.replace("    channel", "\tchannel")))).toEqual([
    expect.stringContaining(":8: A tab"),
  ]);
});

test("an error never shows a variable's value", () => {
  const problems = problemsOf(() => parse("access: { groups: '${KEY}' }", { KEY: "sample-secret-1" }));
  expect(problems).toEqual([expect.stringContaining('no group "${KEY}"')]);
});

test("files built to exhaust the reader are refused", () => {
  const levels = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}, *k${n}]`);
  expect(problemsOf(() => parse(["k0: &k0 [a]", ...levels].join("\n")))[0]).toContain("alias");
  expect(problemsOf(() => parse(`a: ${"[".repeat(200)}${"]".repeat(200)}`))[0]).toContain("nested too deeply");
  expect(problemsOf(() => parse(`a: ${"[".repeat(20_000)}`))[0]).toContain("c.yaml:1: ");
  const keys = Array.from({ length: 20_000 }, (_, n) => `key${n}: a`).join("\n");
  expect(problemsOf(() => parse(keys)).at(-1)).toBe("and 19950 more problems");
}, 60_000);

test("any damage gives either a policy that asks someone at medium and high, or problems with their lines", () => {
  const marks = [...":-#@&*!|>?[]{},'\"\t\n ".split(""), "${", "null", "~", "0", "-1", "<<: ", "\n  ", "__proto__"];
  const edit = fc.tuple(
    fc.nat(FULL.length),
    fc.nat(12),
    fc.oneof(fc.constantFrom("", ...marks), fc.string({ unit: "binary" })),
  );
  const damaged = fc
    .array(edit, { minLength: 1, maxLength: 3 })
    .map((edits) => edits.reduce((text, [at, cut, added]) => text.slice(0, at) + added + text.slice(at + cut), FULL));
  const lines = FULL.split("\n");
  const misshapen = fc.tuple(fc.nat(lines.length - 1), fc.json({ maxDepth: 2 })).map(([at, json]) =>
    lines
      .with(
        at,
        lines[at]!.replace(/:.*/, () => `: ${json}`),
      )
      .join("\n"),
  );

  const outcomes = { loaded: 0, refused: 0 };
  const property = fc.property(fc.oneof(damaged, misshapen, fc.json()), (text) => {
    try {
      const { tier, need } = judge(parse(text).policy, call({ tool: "shop_refund" }));
      expect(Object.keys(need).length > 0).toBe(tier === "medium" || tier === "high");
      outcomes.loaded++;
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      expect(error.message).toMatch(/^(\/etc\/bot\/c\.yaml:[1-9]\d*: .+(\n|$))+(and \d+ more problems)?$/);
      outcomes.refused++;
    }
  });
  fc.assert(property, { seed: 20261225, numRuns: process.env.TEST_FULL === "1" ? 10_000 : 600 });
  expect(Math.min(outcomes.loaded, outcomes.refused)).toBeGreaterThan(5);
}, 300_000);
