// Drawing ten times as much may cost ten times the work. These count; they do not time.
import { expect, test } from "vitest";
import type { Action } from "../../src/actions/action.js";
import { bundleOn } from "../../src/slack/approvals/board.js";
import { bundleModal, reviewModal } from "../../src/slack/approvals/forms.js";
import type { Sent } from "../../src/slack/cards/card.js";
import type { RunBoard } from "../../src/slack/runs/board.js";
import { planModal } from "../../src/slack/runs/forms.js";
import { runCards } from "../../src/slack/runs/run-cards.js";
import { action, board, BUNDLE, delivered, plan, stepsOf } from "./board.js";

const many = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));
const calls = (size: number, given: (index: number) => Omit<Partial<Action>, "args"> = () => ({})) =>
  many(size, (n) => action({ number: n + 1, args: { order: `A-${1000 + n}`, amount: 900 }, ...given(n) }));
const chain = (size: number) =>
  many(size, (n) => ({ id: `s${n}`, title: `Do ${100 + n}`, tools: ["shop_refund"], needs: [`s${n - 1}`] }));

/** How often drawing looks at an action, a step or a sent card, and how many bytes it draws. */
function costOf(given: RunBoard) {
  let looks = 0;
  const watched = <T extends object>(item: T) => new Proxy(item, { get: (it, key) => (looks++, Reflect.get(it, key)) });
  class Watched extends Map<string, Sent> {
    override values() {
      looks += this.size;
      return super.values();
    }
  }
  delivered(given);
  const drawn: RunBoard = {
    ...given,
    actions: given.actions.map(watched),
    steps: given.steps.map(watched),
    plans: given.plans.map((each) => ({ ...each, steps: each.steps.map(watched) })),
    sent: new Watched(given.sent),
  };
  const [first] = drawn.actions;
  const modals = [
    ...drawn.plans.map((each) => planModal(drawn, each, true)),
    first &&
      (first.bundle
        ? bundleModal(drawn, bundleOn(drawn, first.id)!, drawn.actions, "signer", true)
        : reviewModal(drawn, bundleOn(drawn, first.id)!, "signer", true)),
  ];
  const bytes = JSON.stringify([runCards(drawn), modals]).length;
  return { looks, bytes };
}

test.each<[string, number, (size: number) => RunBoard]>([
  ["calls on one card", 20, (size) => board({ actions: calls(size, () => ({ bundle: BUNDLE })) })],
  ["calls on a card each", 20, (size) => board({ actions: calls(size) })],
  ["calls in threes", 18, (size) => board({ actions: calls(size, (n) => ({ bundle: `${Math.floor(n / 3)}` })) })],
  [
    "calls that have run",
    20,
    (size) => board({ run: { status: "completed" }, actions: calls(size, () => ({ status: "succeeded" })) }),
  ],
  ["steps at the gate", 3, (size) => board({ plans: [plan({ steps: chain(size) })] })],
  [
    "steps under way",
    3,
    (size) => {
      const approved = plan({ steps: chain(size), status: "approved" });
      return board({ plans: [approved], steps: stepsOf(approved, ["running"]), actions: calls(size) });
    },
  ],
  [
    "lines of a payload",
    400,
    (size) => board({ actions: [action({ args: { body: "A plain line\n".repeat(size) } })] }),
  ],
])("drawing ten times as many %s costs about ten times as much", (_, size, boardOf) => {
  const [small, large] = [costOf(boardOf(size)), costOf(boardOf(10 * size))];
  expect(small.looks).toBeGreaterThan(0);
  // A little over ten, because the first of a chain costs less than each of the rest.
  expect(large.looks).toBeLessThanOrEqual(11 * small.looks);
  expect(large.bytes).toBeLessThanOrEqual(10 * small.bytes);
});
