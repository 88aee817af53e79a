// An operator's slip must not disarm the policy in silence.
import { expect, test } from "vitest";
import { z } from "zod";
import { toolStore } from "../../src/actions/tool-state.js";
import { watchPolicy } from "../../src/app/policy-watch.js";
import { folderWith } from "../cli/cli.js";
import { call, startTeam, step, type Team, until } from "../support/team.js";

const HIGH = { tool: "refund", tier: "high" };
const LOW = { tool: "refund", tier: "low" };
const refundOf = (order: string, amount: unknown = 900) => call("refund", { order, amount });
const payBack = [step("Pay back", [refundOf("A-1")])];
const warnings = (team: Team) => team.logs.filter((line) => line.includes('"level":"warn"')).join("");

test("a process in a folder with no file leaves a half-signed refund as it is", async () => {
  const team = await startTeam({ config: { rules: [HIGH] } });
  await team.runs("Refund it", payBack);
  await team.omar.click(await team.teamCard(), "Approve");

  const stray = folderWith({}, { PORT: "0", DATABASE_URL: team.databaseUrl });
  expect(await stray.run("start")).toMatchObject({ code: 2, err: expect.stringContaining("--reset-policy") });
  expect(await team.events("policy.changed")).toHaveLength(1);
  await team.wen.click(await team.teamCard(), "Approve");
  await team.shop.receives("refund");
});

test("the admins of the old and the new policy each hear once what became looser", async () => {
  const team = await startTeam({ config: { rules: [HIGH] } });
  await team.idle();
  await team.restart({ config: { groups: { admins: ["sam@example.com"] }, rules: [LOW] } });

  for (const admin of [team.ada, team.sam]) {
    await team.card(admin.dmChannel, "became looser", "was high (2 from approvers), and can now run unasked", "U0ADA");
  }
  await watchPolicy(team.app().services);
  await team.idle();
  expect([team.cards(team.ada.dmChannel), team.cards(team.sam.dmChannel)].map(({ length }) => length)).toEqual([1, 1]);
});

test("a rule whose tool was renamed is reported to the log and the admins", async () => {
  const team = await startTeam({ config: { rules: [HIGH, { ...HIGH, tool: "shop_refund" }] } });
  await team.card(team.ada.dmChannel, "Rule 2", "shop_refund", "matches no tool");
  expect(warnings(team)).toContain("Rule 2 names `shop_refund`");
  expect(warnings(team)).not.toContain("Rule 1");
});

async function startWithProd() {
  const team = await startTeam();
  const { id } = team.playground.directory.addChannel({ name: "prod" });
  await team.idle();
  await team.restart({ config: { rules: [LOW, { ...HIGH, when: 'channelName == "#prod"' }] } });
  await team.idle();
  await until(async () => (await team.sql("select channels from controls"))[0].channels["#prod"], "#prod to be seen");
  return { team, id, rename: (name: string) => team.playground.directory.changeChannel(id, { name }) };
}

test("the first call from a renamed channel still waits for its seats", async () => {
  const { team, id, rename } = await startWithProd();
  rename("production");
  await team.asks(team.ines, "Refund it", payBack, { channel: id }).approvePlan();

  await team.teamCard("Approve", "#prod was renamed or deleted");
  await team.card(team.ada.dmChannel, "Rule 2", "#prod", "counts as failed");
  expect(warnings(team)).toContain("Rule 2 names `#prod`");
  expect(team.shop.changes()).toEqual([]);
});

test("a renaming is noticed with no run there, and so is its undoing", async () => {
  const { team, rename } = await startWithProd();
  rename("production");
  await watchPolicy(team.app().services);
  await team.card(team.ada.dmChannel, "#prod", "renamed or deleted");

  rename("prod");
  await watchPolicy(team.app().services);
  await (await team.runs("Refund it", payBack)).finished();
  expect(team.shop.changes()).toHaveLength(1);
});

test("a channel that the bot has only left has not vanished", async () => {
  const { team, id } = await startWithProd();
  team.playground.directory.leave(id, team.playground.botUserId);
  await watchPolicy(team.app().services);
  expect(warnings(team)).not.toContain("#prod");
});

test("an amount in text counts towards the allowance, and one that cannot be counted waits", async () => {
  const team = await startTeam({
    config: { rules: [LOW, { ...HIGH, when: "has(totals.day.amount) && totals.day.amount > 500" }] },
    tools: [{ name: "refund", input: z.object({ order: z.string(), amount: z.union([z.number(), z.string()]) }) }],
  });
  await team.runs("Refund two", [step("Pay two", [[refundOf("A-1", "300"), refundOf("B-2", "300")]])]);
  await team.teamCard("Approve", "B-2");
  await team.runs("Refund one", [step("Pay one", [refundOf("C-3", "9,000")])], team.sam);
  await team.teamCard("Approve", "C-3", "not a plain number");
  await team.idle();
  expect(team.shop.changes()).toEqual([["refund", { order: "A-1", amount: "300" }]]);
});

test("what tools stored is reported after a change of key, and comes back with the previous one", async () => {
  const team = await startTeam({ config: { rules: [HIGH] } });
  await team.runs("Refund it", payBack);
  await team.teamCard();
  const [{ id: scope }] = await team.sql("select id from scopes");
  const store = () => toolStore(team.app().services, scope);
  for (let at = 0; at <= 100; at++) await store().set(`cookie ${at}`, "signed in");
  const env = { COUNTERSIGN_ENCRYPTION_KEY: "a-new-sample-key-0001" };

  await team.restart({ env });
  expect(warnings(team)).toMatch(/101 stored values .* cannot be decrypted.*COUNTERSIGN_PREVIOUS_KEY/);
  expect(await store().get("cookie 99")).toBeNull();
  expect(warnings(team)).toContain("reads as missing");

  team.logs.length = 0;
  await team.restart({ env: { ...env, COUNTERSIGN_PREVIOUS_KEY: team.playground.botToken } });
  await team.restart({ env });
  expect(await store().get("cookie 99")).toBe("signed in");
  expect(warnings(team)).not.toContain("decrypted");
});
