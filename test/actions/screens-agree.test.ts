// After any sequence of commands, the team's card, the direct messages, Home and the thread name the same people, and
// those are exactly the people whose yes the vote command then counts.
import fc from "fast-check";
import { expect, test } from "vitest";
import { escalateNow } from "../../src/actions/deadline.js";
import { editAction } from "../../src/actions/edit.js";
import { signerOf } from "../../src/actions/signers.js";
import { actionsOf } from "../../src/actions/store.js";
import { bundlesOf } from "../../src/actions/view.js";
import { unsign } from "../../src/actions/vote.js";
import { readBoard, signingKey } from "../../src/slack/approvals/board.js";
import { scopeCards } from "../../src/slack/approvals/cards.js";
import type { Sent } from "../../src/slack/cards/card.js";
import { bundleRow, waitingRows } from "../../src/slack/home/rows.js";
import type { SlackServices } from "../../src/slack/services.js";
import { FELIX, INES, OMAR, openDesk, WEN } from "../support/desk.js";
import { buttonsOf, textOf } from "../support/slack-screen.js";

const PEOPLE = [INES, OMAR, WEN, FELIX];
const RULE = {
  tool: "refund",
  tier: "high",
  channel: "#approvals",
  need: { approvers: 1, finance: 1 },
  escalate: { after: "1d", to: "admins" },
};
const KINDS = [
  "approve",
  "approve",
  "approve",
  "approve",
  "unsign",
  "untick",
  "reject",
  "edit",
  "escalate",
  "leave",
  "work",
] as const;
const move = fc.record({ kind: fc.constantFrom(...KINDS), person: fc.constantFrom(...PEOPLE), target: fc.nat(7) });
const asks = (blocks: unknown[]) => buttonsOf({ blocks }).some((label) => /^(Approve|Review)/.test(label));

test("every screen agrees with the view, and the view with the vote", async () => {
  const desk = await openDesk([RULE]);
  const { services, database } = desk;
  const slack = { ...services, identity: { url: "https://sample.slack.com/" } } as unknown as SlackServices;
  const seen = { asked: 0, seatTaken: 0 };
  let cases = 0;

  /** The people whom each waiting action awaits, once all the screens have been found to agree on that. */
  async function awaitedOn(scope: string, sent: Map<string, Sent>) {
    const board = { ...(await readBoard(slack, scope))!, sent };
    // Direct messages are drawn once the team's card has a place.
    for (let round = 0; round < 2; round++)
      for (const { key, person = null } of scopeCards(board))
        sent.set(key, { key, person, ts: "1.1", problem: null } as Sent);
    const cards = new Map(scopeCards(board).map((card) => [card.key, card]));
    const awaited = new Map<string, string[]>();
    for (const id of PEOPLE) {
      const signer = signerOf(board.policy, board.people.get(id));
      const home = signer ? await waitingRows(database.db, board.policy, signer, 50) : [];
      for (const bundle of bundlesOf(board.actions, board)) {
        const theirs = bundle.awaited.get(id) ?? [];
        const isAwaited = theirs.length > 0;
        const direct = cards.get(`direct ${bundle.id} ${id}`);
        expect(
          home.some((row) => row.id === bundle.id),
          "Home's list",
        ).toBe(isAwaited);
        expect(asks(bundleRow(board, bundle, id)), "Home's row").toBe(isAwaited);
        if (id !== INES) expect(asks(direct?.blocks ?? []), "the direct message").toBe(isAwaited);
        if (isAwaited && id !== INES && theirs.length > 1) expect(direct!.text).toContain(`${theirs.length} calls`);

        const team = cards.get(signingKey(bundle.actions[0]));
        expect(asks(team?.blocks ?? []), "the team's card").toBe(bundle.waiting.length > 0);
        const named = /Can sign: (.*)/.exec(textOf(team))?.[1]?.includes(id) ?? false;
        if (named || bundle.waiting.length === 1) expect(named, "the team's card").toBe(isAwaited);
        if (bundle.waiting.length > 1)
          for (const card of [team, cards.get(`thread ${bundle.id}`)])
            expect(card!.text).toContain(`${bundle.waiting.length} calls`);
        for (const action of theirs) awaited.set(action.id, [...(awaited.get(action.id) ?? []), id]);
      }
    }
    return awaited;
  }

  const property = fc.asyncProperty(
    fc.constantFrom(1, 4),
    fc.array(move, { minLength: 4, maxLength: 10 }),
    async (size, moves) => {
      await desk.sql(
        "update actions set status = 'withdrawn' where status = 'pending'; update people set standing = 'member'",
      );
      const scope = await desk.newScope();
      await desk.refunds(
        Array.from({ length: size }, (_, index) => ++cases * 10 + index),
        scope,
      );
      const sent = new Map<string, Sent>();
      for (const { kind, person, target } of moves) {
        const awaited = await awaitedOn(scope, sent);
        const all = await actionsOf(database.db, scope);
        const action = all[target % all.length]!;
        if (kind === "approve") {
          const outcome = await desk.vote(person, action);
          expect(outcome.ok, JSON.stringify(outcome)).toBe(awaited.get(action.id)?.includes(person) ?? false);
          seen.asked += Number(outcome.ok);
          seen.seatTaken += Number(!outcome.ok && outcome.refusal === "seat_taken");
        } else if (kind === "untick" || kind === "reject") await desk.vote(person, action, kind);
        else if (kind === "unsign") await unsign(services, action, person);
        else if (kind === "escalate") await escalateNow(services, action, person, "Urgent");
        else if (kind === "work") await desk.advance(action);
        else if (kind === "leave")
          await desk.sql("update people set standing = 'deactivated' where id = $1 and id <> $2", [person, INES]);
        else
          await editAction(services, action, person, {
            args: { order: "1042", amount: ++cases * 10 },
            isAllShown: true,
          });
      }
      await awaitedOn(scope, sent);
    },
  );
  await fc.assert(property, { seed: 12, endOnFailure: true, numRuns: process.env.TEST_FULL === "1" ? 300 : 30 });
  expect(Math.min(seen.asked, seen.seatTaken)).toBeGreaterThan(0);
});
