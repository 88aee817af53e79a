// Each change to a card costs a Slack update, and Slack allows about fifty a minute.
import { expect, test } from "vitest";
import type { Sent } from "../../src/slack/cards/card.js";
import { action, board, delivered, OMAR, plan, stepsOf, WEN } from "./board.js";

const approved = plan({ status: "approved" });

function journey() {
  const sent = new Map<string, Sent>();
  const steps = stepsOf(approved, ["done", "running"]);
  let onScreen = new Map<string, string>();
  /** Moves to a state, and names the cards that Slack must be sent. */
  return (call: Parameters<typeof action>[0], more: Parameters<typeof board>[0] = {}) => {
    const cards = delivered(board({ plans: [approved], steps, actions: [action(call)], sent, ...more }));
    const before = onScreen;
    onScreen = new Map(cards.map(({ key, text, blocks }) => [key, JSON.stringify([text, blocks])]));
    const changed = [...onScreen].filter(([key, content]) => before.get(key) !== content);
    return changed.map(([key]) => key.replace(/ [\da-f-]{36}/, "")).sort();
  };
}

test("a two-vote action changes only the cards whose readers need to know", () => {
  const moveTo = journey();
  const signed = [OMAR, WEN];
  expect(moveTo({})).toEqual(["direct U0OMAR", "direct U0PRIYA", "direct U0WEN", "plan 1", "team", "thread"]);
  expect(moveTo({ signed: [OMAR] })).toEqual(["direct U0OMAR", "team"]);
  expect(moveTo({ signed, status: "approved" })).toEqual([
    "direct U0OMAR",
    "direct U0PRIYA",
    "direct U0WEN",
    "plan 1",
    "team",
    "thread",
  ]);
  expect(moveTo({ signed, status: "running" })).toEqual([]);
  expect(moveTo({ signed, status: "succeeded" })).toEqual([
    "direct U0OMAR",
    "direct U0PRIYA",
    "direct U0WEN",
    "team",
    "thread",
  ]);
});

test("time, tokens, a reminder and the order in which people were read change no card", () => {
  const moveTo = journey();
  moveTo({});
  const later = new Date("2027-01-12T15:00:00Z");
  const people = new Map([...board().people].reverse());
  expect(moveTo({ changedAt: later, remindAt: later }, { people, run: { tokens: 9999, changedAt: later } })).toEqual(
    [],
  );
});
