// What waiting and signing cost, in counts.
import { expect, test } from "vitest";
import { call, startTeam, step } from "../support/team.js";

const HIGH = { tool: "refund", tier: "high" };

async function waitingForTwo() {
  const team = await startTeam({ config: { rules: [HIGH] } });
  const run = await team.runs("Refund it", [step("Pay back", [call("refund", { order: "1042", amount: 900 })])]);
  const card = await team.teamCard();
  await team.idle();
  return { team, run, card };
}

test("a waiting run holds no job, lease or timer", async () => {
  const { team } = await waitingForTwo();

  const CHORES = "('seal', 'directory', 'retention', 'head')";

  expect(await team.sql("select status from actions")).toEqual([{ status: "pending" }]);
  expect(await team.sql(`select kind from work where kind not in ${CHORES}`)).toEqual([]);
  // A job that was delayed for a card which has since been sent is still on its way out.
  await expect.poll(() => team.sql(`select name from bullmq.job where name not in ${CHORES}`)).toEqual([]);
});

test("a two-vote action costs at most six posts and updates, DMs aside", async () => {
  const { team, run, card } = await waitingForTwo();
  await team.omar.click(card, "Approve");
  await team.idle();
  await team.wen.click(card, "Approve");
  await run.finished();
  await team.idle();

  const cards = await team.sql("select channel, ts from cards where key ~ '^(team|thread) '");
  expect(cards).toHaveLength(2);
  expect(cards.flatMap((each) => team.versions(each)).length).toBeLessThanOrEqual(6);
});
