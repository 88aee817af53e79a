// Promise 3 with cover, computed groups and grants. Each property checks the product against a search by brute force.
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Action } from "../../src/actions/action.js";
import { endCover } from "../../src/actions/cover.js";
import { revokeGrant } from "../../src/actions/grants.js";
import { signersAmong } from "../../src/actions/signers.js";
import type { Profile } from "../../src/people/people.js";
import { seatCount } from "../../src/policy/need.js";
import { seatingOf } from "../../src/policy/seats.js";
import { ADA, FELIX, GRANTED, INES, OMAR, openOffice, policyFrom, SAM, WEN } from "./office.js";

const PEOPLE = [INES, OMAR, WEN, FELIX, SAM, ADA];
const person = fc.constantFrom(...PEOPLE);

interface World {
  /** With the computed group's members for this call. */
  groups: Record<string, string[]>;
  coveredGroups: string[];
  /** By the person who is away. */
  covers: Map<string, { deputy: string; setBy: string }>;
  requester: string;
}

/** The most of these seats that the voters can fill, when no voter and no person's place is used twice. */
function mostFilled(
  world: World,
  [seat, ...seats]: string[],
  voters: string[],
  places = PEOPLE,
  signed = voters,
): number {
  if (seat === undefined) return 0;
  const mayFill = (voter: string, place: string): boolean => {
    const cover = world.covers.get(place);
    if ([voter, place].includes(world.requester) || !world.groups[seat]!.includes(place)) return false;
    const isDeputy = cover?.deputy === voter && cover.setBy !== world.requester && !signed.includes(place);
    return voter === place || (isDeputy && world.coveredGroups.includes(seat));
  };
  const without = (all: string[], one: string) => all.filter((each) => each !== one);
  const filled = voters.flatMap((voter) =>
    places
      .filter((place) => mayFill(voter, place))
      .map((place) => 1 + mostFilled(world, seats, without(voters, voter), without(places, place), signed)),
  );
  return Math.max(mostFilled(world, seats, voters, places, signed), ...filled);
}

test("with any cover, seats are filled by distinct people in distinct places, and as many as can be", () => {
  const some = fc.subarray(PEOPLE);
  const cases = fc.record({
    groups: fc.record({ approvers: some, finance: some, manager: some }),
    coveredGroups: fc.subarray(["approvers", "finance", "manager"], { minLength: 1 }),
    covers: fc.array(fc.tuple(person, fc.record({ deputy: person, setBy: person })), { minLength: 2, maxLength: 8 }),
    requester: person,
    need: fc.record({ approvers: fc.nat(2), finance: fc.nat(1), manager: fc.nat(1) }),
    voters: fc.shuffledSubarray(PEOPLE, { minLength: 2 }),
  });
  const base = policyFrom({});
  fc.assert(
    fc.property(cases, ({ need, voters, ...given }) => {
      const world = { ...given, covers: new Map(given.covers.filter(([away, { deputy }]) => away !== deputy)) };
      const { manager, ...groups } = world.groups;
      const policy = { ...base, groups, cover: { groups: world.coveredGroups, maxMs: 1 } };
      const profileOf = (id: string, depth = 2): Profile => ({
        id,
        name: id,
        email: null,
        timeZone: null,
        standing: "member",
        userGroups: [],
        covering: [...world.covers].flatMap(([away, { deputy, setBy }]) =>
          deputy === id && depth > 0 ? [{ ...profileOf(away, depth - 1), setBy }] : [],
        ),
      });
      const quorum = { need, requester: world.requester, escalatedTo: null, members: { manager: { names: manager } } };
      const { open, places } = seatingOf(
        quorum,
        signersAmong(
          policy,
          [...voters, ...voters].map((id) => profileOf(id)),
        ),
      );

      const seats = Object.entries(need).flatMap(([seat, count]) => Array<string>(count).fill(seat));
      const most = mostFilled(world, seats, voters);
      expect([seats.length - seatCount(open), places.size, new Set(places.values()).size]).toEqual([most, most, most]);
    }),
    { seed: 17, numRuns: 1000 },
  );
});

test("no order of votes, cover and grants lets one person fill two seats, or a requester choose who signs", async () => {
  const listed = { approvers: [OMAR, WEN, INES, FELIX], admins: [ADA] };
  const managerOf = (requester: string) => (requester === INES ? WEN : INES);
  const manager = { from: `requester.id == "${INES}" ? "wen@example.com" : "${INES}"` };
  const coveredGroups = ["approvers", "manager"];
  const office = await openOffice([{ ...GRANTED, need: { approvers: 1, manager: 1 } }], {
    groups: { ...listed, manager },
    cover: { groups: coveredGroups },
  });
  const asker = fc.constantFrom(INES, INES, ADA);
  const steps = fc.array(
    fc.oneof(
      { weight: 3, arbitrary: fc.record({ asks: asker }) },
      {
        weight: 9,
        arbitrary: fc.record({ votes: fc.oneof(person, fc.constant(WEN)), isPlain: fc.nat(5).map((n) => n === 5) }),
      },
      {
        weight: 3,
        arbitrary: fc.record({
          away: fc.constantFrom(WEN, INES, OMAR),
          deputy: person,
          by: fc.option(person),
          isOwn: fc.boolean(),
        }),
      },
      { weight: 1, arbitrary: fc.record({ back: person }) },
      { weight: 1, arbitrary: fc.record({ revokes: person }) },
    ),
    { minLength: 20, maxLength: 24 },
  );
  const seen = { signed: 0, byDeputy: 0, granted: 0 };

  await fc.assert(
    fc.asyncProperty(steps, async (sequence) => {
      await office.sql("update people set deputy = null, away_until = null; update grants set ending = 'expired'");
      const covers: World["covers"] = new Map();
      const isMetBy = (voters: string[], requester: string) => {
        const world = { groups: { ...listed, manager: [managerOf(requester)] }, coveredGroups, covers, requester };
        return mostFilled(world, ["approvers", "manager"], voters) === 2;
      };
      const given = new Map<string, { requester: string; choosers: string[] }>();
      let [open, voters, choosers]: [Action, string[], string[]] = [await office.restart(), [], []];

      for (const step of sequence) {
        if ("asks" in step) {
          const action = await office.restart({ requester: step.asks });
          if (action.status === "pending") {
            [open, voters, choosers] = [action, [], []];
            continue;
          }
          const { id, signers } = action.underGrant!;
          expect(given.get(id)).toEqual({ requester: step.asks, choosers: expect.arrayContaining(signers) });
          expect(isMetBy(signers, step.asks)).toBe(true);
          seen.granted++;
        } else if ("votes" in step) {
          const outcome = await (step.isPlain ? office.vote(step.votes, open) : office.grants(step.votes, open));
          if (!outcome.ok) continue;
          voters = [...new Set([...voters, step.votes])];
          choosers = [...choosers.filter((each) => each !== step.votes), ...(step.isPlain ? [] : [step.votes])];
          expect(outcome.status).toBe(isMetBy(voters, open.requester) ? "approved" : "pending");
          if (outcome.status !== "approved") continue;
          given.set(open.id, { requester: open.requester, choosers });
          seen.signed++;
          if ((await office.newest(open)).votes.some(({ inPlaceOf }) => inPlaceOf)) seen.byDeputy++;
        } else if ("away" in step) {
          const setBy = step.isOwn ? step.away : (step.by ?? ADA);
          const { ok } = await office.cover(step.away, step.deputy, setBy);
          expect(ok).toBe([step.away, ADA].includes(setBy) && step.deputy !== step.away);
          if (ok) covers.set(step.away, { deputy: step.deputy, setBy });
        } else if ("back" in step) {
          await endCover(office.services, step.back, step.back);
          covers.delete(step.back);
        } else {
          for (const id of given.keys())
            if ((await revokeGrant(office.services, id, step.revokes)).ok) given.delete(id);
        }
      }
    }),
    { seed: 17, numRuns: process.env.TEST_FULL ? 200 : 12, endOnFailure: true },
  );
  // The sequences must reach what the property is about.
  expect(Object.entries(seen).filter(([, count]) => count === 0)).toEqual([]);
});
