import { expect, test } from "vitest";
import { standingOf } from "../../src/slack/directory.js";
import { call, startTeam, step } from "../support/team.js";

test("on Enterprise Grid, colleagues from another workspace ask and sign", async () => {
  const team = await startTeam({ config: { rules: [{ tool: "refund", tier: "high" }] } });
  const { directory } = team.playground;
  directory.organisation = "E0OURS";
  directory.colleagues.add("U0INES").add("U0OMAR");
  await team.restart();

  const run = await team.runs("Refund it", [step("Pay back", [call("refund", { order: "1042", amount: 900 })])]);
  const card = await team.teamCard();
  await team.omar.click(card, "Approve");
  await team.wen.click(card, "Approve");
  await run.finished();
  expect(team.shop.changes()).toHaveLength(1);
});

const of = (enterprise_id: string | null) => ({ enterprise_user: { enterprise_id } });

test.each([
  [{ team_id: "T1", enterprise_id: "E1" }, of("E1"), "member"],
  [{ team_id: "E1" }, { team_id: "T2", ...of("E1") }, "member"],
  [{ team_id: "T1", enterprise_id: "E1" }, { team_id: "E1" }, "member"],
  [{ team_id: "T1", enterprise_id: "E1" }, { team_id: "T2", ...of("E2") }, "outsider"],
  [{ team_id: "T1", enterprise_id: null }, { team_id: "T2", ...of(null) }, "outsider"],
  [{ team_id: "T1" }, {}, "outsider"],
])("to the bot %j, the user %j is a %s", (bot, user, standing) => {
  expect(standingOf({ id: "U1", ...user }, bot)).toBe(standing);
});
