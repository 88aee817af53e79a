import { describe, expect, test } from "vitest";
import { type Action, hasEnded, nextDeadline } from "../../src/actions/action.js";
import { whyNotEscalate } from "../../src/actions/deadline.js";
import { decideVote, type Voting } from "../../src/actions/decide-vote.js";
import { whyNotEdit } from "../../src/actions/edit.js";
import { tighten } from "../../src/actions/requirement.js";
import { isAdmin, signerOf } from "../../src/actions/signers.js";
import { totalsOf } from "../../src/actions/totals.js";
import type { Policy, Requirement } from "../../src/policy/policy.js";
import { whyNotAtGate } from "../../src/runs/gate.js";
import type { Run } from "../../src/runs/run.js";

const LOW: Requirement = {
  tier: "low",
  need: {},
  channel: null,
  reason: null,
  rule: null,
  remindMs: null,
  escalate: null,
  expiresMs: null,
  preview: null,
  notes: [],
};
const MEDIUM: Requirement = { ...LOW, tier: "medium", need: { requester: 1 } };
const HIGH: Requirement = {
  ...LOW,
  tier: "high",
  need: { approvers: 2 },
  channel: "#approvals",
  expiresMs: 1000,
  escalate: { afterMs: 500, to: "leads" },
};

const action = (changes: Partial<Action> = {}) =>
  ({
    tool: "refund",
    status: "pending",
    requester: "ines",
    requirement: HIGH,
    escalatedTo: null,
    editable: true,
    external: false,
    remindAt: null,
    createdAt: new Date(0),
    ...changes,
  }) as Action;
const signer = (id: string, ...groups: string[]) => ({ id, groups });
const [ines, omar, wen, sam, ada] = [
  signer("ines", "approvers", "admins"),
  signer("omar", "approvers"),
  signer("wen", "approvers"),
  signer("sam"),
  signer("ada", "admins"),
];
const now = new Date(999);

describe("a vote", () => {
  test.each<[string, Partial<Action>, "approve" | "reject", Partial<Voting>, string]>([
    ["fills a seat", {}, "approve", {}, "pending"],
    ["fills the last seat", {}, "approve", { signed: [wen] }, "approved"],
    ["is a second one by the same person", {}, "approve", { signed: [omar] }, "already_voted"],
    ["confirms a quorum that a change of groups has met", {}, "approve", { signed: [omar, wen] }, "approved"],
    [
      "is for a seat that is taken",
      { requirement: { ...HIGH, need: { approvers: 1, finance: 1 } } },
      "approve",
      { signed: [wen] },
      "seat_taken",
    ],
    ["is the requester's", {}, "approve", { voter: ines }, "own_request"],
    ["is the requester's, on their own seat", { requirement: MEDIUM }, "approve", { voter: ines }, "approved"],
    ["is from outside the group", {}, "approve", { voter: sam }, "no_seat"],
    ["is from an escalated group", { escalatedTo: "admins" }, "approve", { voter: ada }, "pending"],
    ["is from someone inactive", {}, "approve", { voter: null }, "not_allowed"],
    ["is for a requester who has left", {}, "approve", { isRequesterActive: false }, "requester_inactive"],
    ["comes at the deadline", {}, "approve", { now: new Date(1000) }, "expired"],
    ["is on an expired action", { status: "expired" }, "approve", {}, "expired"],
    ["is on a replaced action", { status: "superseded" }, "approve", {}, "superseded"],
    ["is on an approved action", { status: "approved" }, "approve", {}, "closed"],
    ["is a no", {}, "reject", {}, "rejected"],
    ["is a no after a yes", {}, "reject", { signed: [omar] }, "rejected"],
    ["is a no from outside the group", {}, "reject", { voter: sam }, "no_seat"],
    ["is an approver's no after the quorum", { status: "approved" }, "reject", {}, "closed"],
    ["is the requester's no, without a seat", {}, "reject", { voter: ines }, "withdrawn"],
    ["is the requester's no, with a seat", { requirement: MEDIUM }, "reject", { voter: ines }, "rejected"],
    [
      "is the requester's no before the start",
      { requirement: MEDIUM, status: "approved" },
      "reject",
      { voter: ines },
      "withdrawn",
    ],
    ["is the requester's no after the start", { status: "running" }, "reject", { voter: ines }, "closed"],
  ])("that %s", (_, changes, choice, voting, expected) => {
    const decision = decideVote(action(changes), choice, {
      voter: omar,
      signed: [],
      isRequesterActive: true,
      now,
      ...voting,
    });
    const isCounted = ["pending", "approved", "rejected", "withdrawn"].includes(expected);
    expect(decision).toEqual(isCounted ? { ok: true, status: expected } : { ok: false, refusal: expected });
  });
});

test("who may edit", () => {
  expect([ines, omar, sam, null].map((editor) => whyNotEdit(action(), editor, now))).toEqual([
    null,
    null,
    "no_seat",
    "not_allowed",
  ]);
  expect(
    [{ editable: false }, { status: "approved" as const }].map((changes) => whyNotEdit(action(changes), omar, now)),
  ).toEqual(["not_editable", "closed"]);
});

test("who may escalate", () => {
  expect([omar, ada, ines, sam, null].map((by) => whyNotEscalate(action(), by, now))).toEqual([
    null,
    null,
    "may_not_escalate",
    "may_not_escalate",
    "not_allowed",
  ]);
  const spent: Partial<Action>[] = [
    { escalatedTo: "leads" },
    { requirement: { ...MEDIUM, escalate: HIGH.escalate } },
    { status: "rejected" },
  ];
  expect(spent.map((changes) => whyNotEscalate(action(changes), ada, now))).toEqual([
    "escalated",
    "escalated",
    "closed",
  ]);
});

test("who may decide a plan", () => {
  const at = (changes: Partial<Run>, version = 2, by = "ines") =>
    whyNotAtGate(
      { requester: "ines", version: 2, status: "awaiting_approval", endedAt: null, ...changes } as Run,
      version,
      by,
    );
  expect([
    at({}),
    at({}, 2, "ada"),
    at({}, 1),
    at({ status: "planning" }),
    at({ status: "running" }),
    at({ endedAt: now }),
  ]).toEqual([null, "not_requester", "plan_replaced", "plan_replaced", "plan_approved", "ended"]);
});

const policy: Policy = {
  groups: { admins: ["U1", "@all"] },
  tiers: { medium: { expiresMs: 7, remindMs: 3 }, high: { channel: "#high" } },
  rules: [],
  access: { groups: null, channels: null, directMessages: true },
};

test.each([
  ["member", true, true],
  ["guest", true, false],
  ["outsider", true, false],
  ["bot", false, false],
  ["deactivated", false, false],
] as const)("a %s takes part if listed in person: %s; if only in a user group: %s", (standing, listed, unlisted) => {
  const people = ["U1", "U2"].map((id) => ({
    id,
    name: id,
    email: null,
    timeZone: null,
    standing,
    userGroups: ["all"],
  }));
  expect(people.map((person) => signerOf(policy, person) !== null)).toEqual([listed, unlisted]);
  expect(people.map((person) => isAdmin(policy, person))).toEqual([listed, unlisted]);
});

describe("circumstances only add seats", () => {
  const none = { floors: [], forRequester: [], forSomeone: [] };
  test("none leave a requirement alone, and nothing lifts forbidden", () => {
    expect([LOW, HIGH].map((judged) => tighten(policy, judged, none))).toEqual([LOW, HIGH]);
    const forbidden = { ...LOW, tier: "forbidden" as const };
    expect(tighten(policy, forbidden, { ...none, forRequester: ["x"] })).toEqual(forbidden);
  });
  test("a call that needs someone gets the requester only if nobody else is asked", () => {
    expect(tighten(policy, LOW, { ...none, forSomeone: ["x"] })).toEqual({
      ...MEDIUM,
      expiresMs: 7,
      remindMs: 3,
      notes: ["x"],
    });
    expect(tighten(policy, HIGH, { ...none, forSomeone: ["x"] }).need).toEqual(HIGH.need);
  });
  test("the requester's seat comes on top of the others", () => {
    expect(tighten(policy, HIGH, { ...none, forRequester: ["x"] })).toEqual({
      ...HIGH,
      need: { approvers: 2, requester: 1 },
      notes: ["x"],
    });
  });
  test("after a rejection the same people are asked, in the same channel", () => {
    const floors = [MEDIUM, HIGH].map((requirement) => ({ requirement, note: "It was rejected." }));
    expect(tighten(policy, LOW, { ...none, floors })).toMatchObject({
      tier: "high",
      need: { approvers: 2, requester: 1 },
      channel: "#approvals",
      notes: [expect.stringContaining("rejected")],
    });
  });
});

test("an action of unknown outcome has not ended", () => {
  const statuses = ["pending", "approved", "running", "unknown", "succeeded", "failed", "expired"] as const;
  expect(statuses.filter((status) => hasEnded({ status }))).toEqual(["succeeded", "failed", "expired"]);
});

test("the next deadline is the soonest that is left", () => {
  const cases: Partial<Action>[] = [{ remindAt: new Date(200) }, {}, { escalatedTo: "leads" }, { requirement: MEDIUM }];
  expect(cases.map((changes) => nextDeadline(action(changes)))).toEqual([200, 500, 1000, null]);
});

test("totals leave out negative numbers, count numbers in text, and add decimals as people do", () => {
  const calls = [{ amount: 0.1 }, { amount: "0.2" }, { amount: -1000 }].map((args) => ({
    args: JSON.stringify(args),
  }));
  expect(totalsOf(calls, calls.slice(0, 1))).toEqual({
    totals: { run: { amount: 0.3 }, day: { amount: 0.1 } },
    calls: { run: 3, day: 1 },
  });
});
