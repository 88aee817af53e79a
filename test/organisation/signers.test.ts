import { expect, test } from "vitest";
import { endCover, expireCover } from "../../src/actions/cover.js";
import { dayAt, endOfDay } from "../../src/base/days.js";
import { computeMembers } from "../../src/policy/computed-groups.js";
import { describeLoosening } from "../../src/policy/loosening.js";
import { call } from "../policy/samples.js";
import { ADA, FELIX, GRANTED, GROUPS, inDays, INES, OMAR, openOffice, policyFrom, SAM, WEN } from "./office.js";

const HIGH = { tool: "restart", tier: "high" };
const COVER = { cover: { groups: ["approvers"], max: "30d" } };

test("cover that cannot be is refused with its cause", async () => {
  const office = await openOffice([HIGH], COVER);
  await office.become("U0GUS", "guest");
  await office.become("U0GONE", "deactivated");
  const tries: Record<string, Parameters<typeof office.cover>> = {
    deputy_guest: [OMAR, "U0GUS"],
    deputy_deactivated: [OMAR, "U0GONE"],
    deputy_unknown: [OMAR, "U0NOBODY"],
    deputy_is_self: [OMAR, OMAR],
    day_past: [OMAR, SAM, OMAR, inDays(-1)],
    day_too_late: [OMAR, SAM, OMAR, inDays(32)],
    no_seat_to_cover: [FELIX, SAM],
    may_not_arrange: [OMAR, SAM, INES],
  };
  for (const [refusal, args] of Object.entries(tries))
    expect(await office.cover(...args)).toEqual({ ok: false, refusal });
  expect(await office.events("cover.set")).toEqual([]);
  expect(await endCover(office.services, INES, OMAR)).toMatchObject({ refusal: "may_not_arrange" });
});

test("a deputy's vote counts only while the cover lasts, and is on record with whom it was for", async () => {
  const office = await openOffice([HIGH], COVER);
  await office.cover(OMAR, SAM);
  const [first, second] = [await office.restart(), await office.restart()];
  for (const action of [first, second]) await office.vote(SAM, action);
  expect(await office.vote(OMAR, first)).toMatchObject({ refusal: "seat_taken" });
  expect(await office.vote(WEN, first)).toMatchObject({ status: "approved" });
  expect(await office.events("action.approved")).toMatchObject([
    { signers: [{ id: SAM, inPlaceOf: OMAR }, { id: WEN }] },
  ]);

  // The timer is late.
  await office.sql("update people set away_until = now() where id = $1", [OMAR]);
  expect(await office.vote(WEN, second)).toMatchObject({ status: "pending" });
  await expireCover(office.services, OMAR);
  expect(await office.events("cover.ended")).toMatchObject([{ person: { id: OMAR }, deputy: SAM }]);
});

test("a computed group is frozen with its action, and a change of its members needs new signatures", async () => {
  const facts = { service: { for: "restart", tool: "get_service", args: { name: "args.service" } } };
  const groups = { ...GROUPS, owner: { from: "facts.service.owner" } };
  const office = await openOffice([{ ...GRANTED, need: { owner: 1 }, grant: { for: "1h", same: [] } }], {
    facts,
    groups,
  });
  const owners: Record<string, string> = { billing: "Sam@example.com", search: FELIX };
  office.shop.set("get_service", ({ name }) => ({ owner: owners[String(name)] }));

  const first = await office.restart();
  expect(await office.vote(FELIX, first)).toMatchObject({ refusal: "no_seat" });
  await office.grants(SAM, first);
  const [covered, anothers] = [await office.restart(), await office.restart({ service: "search" })];
  expect([covered.status, anothers.status]).toEqual(["approved", "pending"]);

  owners.billing = ADA;
  for (const action of [covered, first]) {
    await office.advance(action);
    const requirement = { members: { owner: { names: [ADA] } } };
    expect(await office.newest(action)).toMatchObject({ status: "pending", votes: [], requirement });
  }
  expect(office.shop.changes()).toEqual([]);
  expect(await office.events("grant.ended")).toMatchObject([{ ending: "call_changed" }]);
});

test.each([
  ['["B@x.io", null, "", "U0SAM", "b@x.io"]', { names: ["U0SAM", "b@x.io"] }],
  ['["U0SAM", "@everyone"]', { names: [], problem: expect.stringContaining("neither an email nor a user id") }],
  ["args.amount", { names: [], problem: expect.stringContaining("other than text") }],
  ["args.missing", { names: [], problem: expect.stringContaining("missing") }],
])("the computed group %s gives its members, or why it has none", (from, expected) => {
  const asked = { need: { owner: 1 }, escalate: null };
  expect(computeMembers(policyFrom({ groups: { owner: { from } } }), call(), asked)).toEqual({ owner: expected });
});

test.each([
  [{ groups: { admins: { from: "requester.id" } } }, "the admins must be listed"],
  [{ groups: { boss: { from: "requester.emial" } } }, "Did you mean requester.email"],
  [{ groups: { boss: { form: "requester.id" } } }, 'Unknown key "form"'],
  [{ groups: { boss: { from: "requester.id" } }, access: { groups: ["boss"] } }, "can only sign"],
  [{ cover: { groups: ["aprovers"] } }, 'Did you mean "approvers"'],
  [{ rules: [{ ...GRANTED, tier: "forbidden" }] }, "does nothing at tier forbidden"],
  [{ rules: [{ ...HIGH, grant: { for: "1y" } }] }, "must be a duration"],
])("the configuration %j is refused", (config, cause) => {
  expect(() => policyFrom(config)).toThrow(cause);
});

test("a policy without the new keys has none of them, and admins hear when it gains one", () => {
  const [plain, loose] = [policyFrom({ rules: [HIGH] }), policyFrom({ rules: [GRANTED], ...COVER })];
  expect(JSON.stringify(plain)).not.toMatch(/cover|grant|computed/);
  expect(describeLoosening(plain, loose)).toEqual([
    "Signers of `restart` can now grant up to 3 later calls with the same service, for 1h.",
    "Someone in approvers who is away can now have a deputy sign for them.",
  ]);
  expect([...describeLoosening(loose, plain), ...describeLoosening(loose, loose)]).toEqual([]);
});

test.each([
  ["2027-03-27", "Europe/Berlin", "2027-03-27T23:00:00.000Z"],
  ["2027-03-28", "Europe/Berlin", "2027-03-28T22:00:00.000Z"],
  ["2027-04-03", "America/Santiago", "2027-04-04T04:00:00.000Z"],
  ["2027-01-01", "Asia/Kolkata", "2027-01-01T18:30:00.000Z"],
  ["2027-01-01", "Nowhere/Known", "2027-01-02T00:00:00.000Z"],
])("%s in %s ends at %s", (day, zone, end) => {
  expect([endOfDay(day, zone).toISOString(), dayAt(Date.parse(end) - 1, zone)]).toEqual([end, day]);
});
