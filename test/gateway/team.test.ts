// What the queue does for a run's calls, it does for a client's.
import { expect, test } from "vitest";
import { Countersign } from "../../src/client.js";
import { shows, until } from "../support/team.js";
import { CLIENTS, OTHER_TOKEN, startGateway } from "./kit.js";

const HIGH = { tool: "deploy", tier: "high", need: { approvers: 1 } };

test("a client's call is reminded of, escalated and asked about, and its owner can withdraw it", async () => {
  const rules = [{ ...HIGH, remind: "1s", escalate: { after: "1s", to: "admins" } }];
  const team = await startGateway({ config: { rules } });
  const { bot, ines, wen, ada } = team;
  const { id } = await bot.ask("deploy", { service: "billing" });
  await team.card(wen.dmChannel, "Reminder", "deploy-bot (for Ines");
  await team.card(ada.dmChannel, "Escalated to you", "deploy-bot");

  await wen.click(await team.teamCard("Ask", "billing"), "Ask");
  await wen.submit("Ask", "Why today?");
  await ines.click(await team.card(ines.dmChannel, "asks: Why today?"), "Answer");
  await ines.submit("Answer", "It can wait.");
  await team.card("#approvals", "It can wait.");
  await ines.click(
    await until(() => ines.dms().find((dm) => shows(dm, "Waiting for approval")), "her card"),
    "Withdraw",
  );
  expect((await bot.get(id, { wait: 50 })).status).toBe("withdrawn");
});

test("a grant covers only the client that earned it", async () => {
  const clients = { ...CLIENTS, "other-bot": { ...CLIENTS["deploy-bot"], token: OTHER_TOKEN } };
  const team = await startGateway({ config: { clients, rules: [{ ...HIGH, grant: { for: "1h", same: [] } }] } });
  const first = team.bot.guard("deploy", { service: "billing" }, () => "out");
  await team.wen.click(await team.teamCard("Approve for 1h"), "Approve for 1h");
  await first;
  expect(await team.bot.guard("deploy", { service: "search" }, () => "out")).toBe("out");
  const other = new Countersign({ url: team.app().url, token: OTHER_TOKEN });
  expect((await other.ask("deploy", { service: "mail" })).status).toBe("pending");
});

test("past 600 requests a client gets 429, but may still renew its wait", async () => {
  const team = await startGateway();
  const { id } = await team.bot.ask("deploy", { service: "billing" });
  const replies = await Promise.all(Array.from({ length: 600 }, () => team.send("/v1/tools")));
  const refused = replies.filter(({ status }) => status !== 200);
  expect(refused.map(({ body, headers }) => [body.code, headers.has("retry-after")])).toEqual([
    ["too_many_requests", true],
  ]);
  expect(await team.send(`/v1/actions/${id}?wait=1`)).toMatchObject({ status: 200, body: { status: "pending" } });
});
