import { expect, test } from "vitest";
import {
  argumentsUsed,
  checkCondition,
  evaluateArguments,
  evaluateCondition,
  variablesOf,
} from "../../src/policy/condition.js";
import { call, rule } from "./samples.js";

const args = {
  n: 1500,
  id: 7,
  text: "1500",
  yes: true,
  none: null,
  odd: { constructor: { constructor: 1 } },
  list: [{ n: 2 }],
};
const now = new Date("2026-05-15T15:00:00Z");
const requester = { id: "U0RAE", groups: ["support"], email: "Rae@example.com" };
const evaluated = (source: string) => evaluateCondition(source, variablesOf(call({ args, now, requester })));

test.each([
  "args.n == 1500 && args.n > 1000.5 && args.n in [1, 1500]",
  "args.n + 1 == 1501 && 2 * args.n == 3000 && args.n / 2 == 750 && 1 - args.n == -1499",
  "args.odd.constructor.constructor == 1 && !has(args.constructor)",
  "args.list.exists(item, item.n == 2)",
  "args.none == null && args.text != null && !(args.none in [1])",
  "double(args.text) > 500 && args.n * args.n > 500 && !has(totals.day.fee)",
  '"Drop table".regex("(?i)\\\\b(drop|truncate)\\\\b")',
  "args.?absent.orValue(0) == 0",
  'args.text.regex("^15") && "ABC".regex("(?i)b") && !args.text.regex("^5")',
  '"support" in requester.groups && requester.id == "U0RAE" && !readOnly',
  'channel == "C0GENERAL" && channelName in ["#general", ""]',
  "totals.run.amount == 900 && totals.day.amount == 1300 && calls.run == 1 && calls.day == 2",
  "double(args.text) == 1500 && double(args.text) != 1501",
  "args.n in [-1, 1500] && !(args.n in [-1500]) && !(args.n in [])",
  'args.text in [1, args.text] && !(args.text in args) && requester.id in ["U0RAE"]',
  "args.absent in [1] || true",
  'args.text.contains("15") && !args.text.contains("(")',
  'channelName.contains("gen") && channelName.endsWith("ral")',
  'size(requester) == 3 && requester.email == "rae@example.com"',
  "[0.1, 0.2].sum() == 0.3 && [].sum() == 0 && args.list.map(item, item.n).sum() == 2",
  '[args.n, 7, 2.5].min() == 2.5 && [args.n, 0].max() == 1500 && ["b", "a"].min() == "a"',
  '[timestamp("2026-01-01"), now].max() == now',
  "args.list.first().n == 2 && [1, 2].last() == 2 && [[1], [2, 3]].flatten() == [1, 2, 3]",
  "round(1.005, 2) == 1.01 && round(-2.5, 0) == -3 && round(args.n, 2) == 1500",
  'now - timestamp("2026-05-15") == duration("15h") && now == timestamp("2026-05-15T15:00")',
  'now == timestamp("2026-05-15 17:00:00.000000+02") && now == (timestamp("2026-05-15T09:30:00-0530"))',
  'now == timestamp(1778857200) && timestamp(args.n) < now && now == timestamp("Fri, 15 May 2026 15:00:00 GMT")',
  'duration("2d") == duration("48h") && duration("1d12h") == duration("36h")',
  '"timestamp(" + string(timestamp(string(2026) + "-05-15").getFullYear()) == "timestamp(2026"',
  'args.list.all(item, now > timestamp("2026-01-01") + duration("1d")) && now.getHours("Europe/Berlin") == 17',
])("%s loads and holds", (source) => {
  expect(checkCondition(source, ["support"])).toEqual([]);
  expect(evaluated(source)).toBe(true);
});

test.each([
  ["args.text == 1500", "a string is compared with a number"],
  ['args.n != "1500"', "a string is compared with a number"],
  ['args.yes == "true"', "a string is compared with a boolean"],
  ["args.yes == 1", "a boolean is compared with a number"],
  ["args.text in [1500]", "a string is compared with a number"],
  ["args.text in [-1, 1500]", "a string is compared with a number"],
  ["args.text > 1000", "no such overload"],
  ["args.absent > 1", "No such key: absent"],
  ["args.n / 0 > 1", "division by zero"],
  ['timestamp("2026-02-30") < now', "does not exist"],
  ['timestamp("15/05/2026") < now', "timestamp() requires"],
  ["timestamp(args.yes) < now", "'timestamp(bool)'"],
  ["[].max() > 1", "empty list"],
  ["[1, args.text].sum() > 1", "other than numbers"],
  ["args.n", "not true or false"],
  ["args.n >", "Unexpected token"],
])("%s is neither true nor false", (source, problem) => {
  expect(evaluated(source)).toEqual({ problem: expect.stringContaining(problem) });
});

test("a pattern that would backtrack for ever gives its answer", () => {
  const variables = variablesOf(call({ args: { text: `${"a".repeat(60_000)}!` } }));
  expect(evaluateCondition('args.text.regex("^(a+)+$")', variables)).toBe(false);
});

test.each([
  ["args.n >", "Unexpected token"],
  ["amount > 5", "the variables are args, readOnly"],
  ["1 + 1", "must be true or false"],
  ['args.text.matches("a")', "regex("],
  ['args.list.all(item, item.matches("a"))', "regex("],
  ['args.text.regex("(")', "missing closing"],
  ['channel == "#general"', "Use channelName"],
  ['"#general" != channel', "Use channelName"],
  ['channel in ["C01", "#general"]', "Use channelName"],
  ['channel.startsWith("#ops")', "Use channelName"],
  ['channel.endsWith("#ops")', "Use channelName"],
  ['channel.contains("#ops")', "Use channelName"],
  ['channel == "general"', "Use channelName"],
  ['channelName == "general"', 'lower-case "#name"'],
  ['channelName == "#General"', 'lower-case "#name"'],
  ['requester.id == "rae@example.com"', "Slack user id"],
  ['"support" in requester.group', "Did you mean requester.groups?"],
  ['requester["name"] == "a"', 'requester has no "name"'],
  ["requester.?name.hasValue()", 'requester has no "name"'],
  ['requester[?"name"].hasValue()', 'requester has no "name"'],
  ['requester.email.endsWith("@Example.com")', "in lower case"],
  ["totals.daily.amount > 5", "Did you mean totals.day?"],
  ["has(calls.runs)", "Did you mean calls.run?"],
  ["calls.day.amount > 5", 'calls.day has no "amount"'],
  ['"suport" in requester.groups', 'Did you mean "support"?'],
  ['requester.groups == "support"', "which is a list"],
])("%s is refused at load", (source, problem) => {
  expect(checkCondition(source, ["support"])).toEqual([expect.stringContaining(problem)]);
});

test("the arguments that a rule names can be listed", () => {
  const when =
    'args.amount > 1 && has(args.to.city) && args["a b"] == args.map[args.key] && totals.day.fee > calls.run';
  const preview = { tool: "get", args: { id: "args.order", again: "args.amount" } };
  expect(argumentsUsed(rule({ when, preview }))).toEqual(["amount", "to", "a b", "map", "key", "fee", "order"]);
  expect(argumentsUsed(rule({}))).toEqual([]);
});

test("reading an argument as optional names it, and a member of the requester is no argument", () => {
  const when = 'args.?fee.orValue(0) > 1 && args[?"tip"].hasValue() && requester.groups.first == "a"';
  expect(argumentsUsed(rule({ when }))).toEqual(["fee", "tip"]);
});

test("a syntax error gets no hint about variables, and a policy without groups is told to add one", () => {
  expect(checkCondition("args.n >")).toEqual([expect.not.stringContaining("variables")]);
  expect(checkCondition('"ops" in requester.groups', [])).toEqual(['there is no group "ops". Add it under groups']);
});

test("a problem that quotes a long argument is cut to fit a card", () => {
  const variables = variablesOf(call({ args: { key: "k".repeat(5000) } }));
  expect(evaluateCondition("args[args.key] > 1", variables)).toEqual({
    problem: expect.stringMatching(/^No such key: k{187}…$/),
  });
});

test("a preview is given nulls, booleans and times, but never a rounded integer", () => {
  const variables = variablesOf(call({ args }));
  const sources = { none: "args.none", yes: "args.yes", at: 'timestamp("2026-01-02T03:04:05Z")' };
  expect(evaluateArguments(sources, variables)).toEqual({
    args: { none: null, yes: true, at: "2026-01-02T03:04:05.000Z" },
  });
  expect(evaluateArguments({ id: "9007199254740993" }, variables)).toEqual({
    problem: expect.stringContaining("not JSON"),
  });
});
