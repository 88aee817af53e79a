// What waiting and signing cost, in counts.
import { expect, test } from "vitest";
import { call, startTeam, step } from "../support/team.js";
import { onPoint } from "./desk.js";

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

test("after the last vote one job claims, calls, records and takes the next turn", async () => {
  const { team, run, card } = await waitingForTwo();
  await team.omar.click(card, "Approve");
  await team.idle();
  const seen: Record<string, string[]> = { "after:commit": [], "after:work": [], "after:model": [], "after:tool": [] };
  // Cards, chores and the directory go at their own pace.
  const isAside = (detail: string) => /^(show|seal|directory|retention|head|save-people)$/.test(detail);
  onPoint((name, detail) => isAside(detail) || seen[name]?.push(detail));

  await team.wen.click(card, "Approve");
  await run.finished();
  await team.idle();

  expect(seen["after:commit"]).toEqual(["vote", "claim", "record", "commit-turn", "commit-review"]);
  expect(seen["after:work"]!.sort()).toEqual(["review", "step"]);
  expect(seen["after:model"]).toEqual(["step", "review"]);
  expect(seen["after:tool"]).toEqual(["refund"]);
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
