import { describe, expect, test } from "vitest";
import { judgeCall, tighten } from "../../src/actions/requirement.js";
import type { Profile } from "../../src/people/people.js";
import { judge } from "../../src/policy/judge.js";
import type { Rule, Totals } from "../../src/policy/policy.js";
import type { ToolSpec } from "../../src/tools/tool.js";
import { call, HOUR, policyWith } from "../policy/samples.js";

describe("judging a call", () => {
  const requester: Profile = {
    id: "U0RAE",
    name: "Rae",
    email: null,
    timeZone: null,
    standing: "member",
    userGroups: [],
  };
  const scope = { channel: "C0GENERAL", channelName: "#general" };
  const groups = { support: ["U0RAE"], finance: ["U0DEE"] };
  const judged = (rules: Partial<Rule>[], given: Partial<ToolSpec> = {}, totals: Totals | null = null) => {
    const spec = { name: "refund", readOnly: false, allow: null, ...given } as ToolSpec;
    return judgeCall(
      { policy: policyWith(rules, { groups }), scope, requester, now: new Date() },
      spec,
      { amount: 900 },
      { totals },
    );
  };

  test.each([
    "args.amount == 900 && !readOnly",
    'requester.id == "U0RAE" && "support" in requester.groups && !("finance" in requester.groups)',
    'channel == "C0GENERAL" && channelName == "#general"',
    "totals.day.amount == 1300 && calls.day == 2",
  ])("shows the rules that %s", (when) => {
    const { totals, calls } = call();
    expect(judged([{ tier: "low", when }], {}, { totals, calls })).toMatchObject({ tier: "low", rule: 1 });
  });

  test("forbids a tool to a requester outside its groups, whatever the rules say", () => {
    expect(judged([{}], { allow: ["finance", "support"] }).tier).toBe("high");
    for (const tier of ["low", "high"] as const) {
      const requirement = judged([{ tier }], { allow: ["finance"] });
      expect(requirement).toMatchObject({ tier: "forbidden", rule: null, reason: expect.stringContaining("may not") });
      expect(requirement.need).toEqual({});
    }
  });
});

describe("another try at a refused call", () => {
  const none = { floors: [], forRequester: [], forSomeone: [] };
  const required = (rule: Partial<Rule>) => judge(policyWith([rule]), call());
  const after = (earlier: Partial<Rule>[], now: Partial<Rule>) => {
    const floors = earlier.map((rule) => ({ requirement: required(rule), note: "" }));
    return tighten(policyWith([]), required(now), { ...none, floors });
  };
  const to = (group: string) => ({ escalate: { to: group, afterMs: HOUR } });

  test.each<[string, Partial<Rule>[], Partial<Rule>, string | null]>([
    ["both name the group", [to("leads")], to("leads"), "leads"],
    ["only the refused call has group seats", [to("leads")], { tier: "low" }, "leads"],
    ["only the new call has group seats", [{ tier: "medium" }], to("leads"), "leads"],
    ["they name different groups", [to("leads")], to("interns"), null],
    ["the refused call could not be escalated", [{}], to("interns"), null],
    ["the new call cannot be", [to("interns")], {}, null],
    ["one of two refused calls could not be", [to("leads"), {}], to("leads"), null],
  ])("escalates only to a group that every seat allows: %s", (_, earlier, now, group) => {
    expect(after(earlier, now).escalate).toEqual(group && to(group).escalate);
  });
});
