import { expect, test } from "vitest";
import { INES, openDesk } from "../support/desk.js";

// The worker may die before it notices that its lease is gone, so the wake-up must be in the result's own commit.
test("a worker that records a result after its call was given up wakes the step in that commit", async () => {
  const desk = await openDesk();
  const action = await desk.refund(900);
  await desk.vote(INES, action);
  const release = desk.shop.hold("refund");
  const frozen = desk.advance(action);
  await desk.shop.receives("refund");

  await desk.sql("update actions set call_deadline = now() - interval '1 minute'");
  // Nobody looked when it fell due, so its worker gets a moment more to record a result that it may have in hand.
  expect(await desk.advance(action)).toBe(2000);
  expect(await desk.statusOf(action)).toBe("running");
  await desk.sql("update actions set retry_at = now() - interval '1 second'");
  await desk.advance(action);
  expect(await desk.statusOf(action)).toBe("unknown");
  await desk.sql("delete from work");
  release("Paid after all");
  await frozen;

  expect(await desk.statusOf(action)).toBe("succeeded");
  expect(await desk.sql("select kind, subject from work")).toContainEqual(action.wakes);
});

test("a worker that takes over a batch records its own result, however many calls the last one left running", async () => {
  const desk = await openDesk();
  const calls = await desk.refunds(Array.from({ length: 10 }, (_, n) => 900 + n));
  for (const call of calls) await desk.vote(INES, call);
  await desk.sql(
    "update actions set status = 'running', sends = 1, call_deadline = now() + interval '1 hour' where number < 10",
  );
  await desk.advance(calls[0]);

  expect(await desk.statusOf(calls.at(-1)!)).toBe("succeeded");
});
