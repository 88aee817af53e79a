import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import type { Finding } from "../../src/cli/doctor/finding.js";
import { freePort } from "../../src/db/local/port.js";
import { type Answer, startModelServer } from "../../src/playground/model/server.js";
import { SCOPES } from "../../src/slack/manifest.js";
import { openDatabase } from "../audit/office.js";
import { startMailServer } from "../notices/servers.js";
import { newDatabase } from "../support/postgres.js";
import { has } from "../support/programs.js";
import { startRedis } from "../support/redis.js";
import { startSlack } from "../support/slack.js";
import { folderWith, shopWith } from "./cli.js";

const policy = (groups: string, high = 'channel: "#approvals"') => `
groups: { ${groups} }
tiers: { high: { ${high} } }
rules: [{ tool: shop_refund, when: args.amount > 500, tier: high }]`;
const SOUND = policy('approvers: [U0OMAR, wen@example.com, "@finance-leads"]');
const CALL = { calls: [{ tool: "echo", args: { word: "ready" } }] };

async function setUp(turn: Answer = CALL) {
  const slack = await startSlack();
  const model = await startModelServer(({ kind }) => (kind === "step" ? turn : { text: '{"word": "ready"}' }));
  onTestFinished(() => slack.close());
  onTestFinished(() => model.close());
  const database = await openDatabase();
  const usual = {
    ...slack.env,
    OPENAI_API_KEY: model.apiKey,
    OPENAI_BASE_URL: model.url,
    OPENAI_MODEL: "sample-model",
    DATABASE_URL: database.url,
  };
  const folder = (yaml = SOUND, env = {}) => folderWith(shopWith(yaml), { ...usual, ...env });

  /** The exit code, and each line that is a failure or a warning. */
  async function doctor(yaml?: string, env?: object) {
    const { code, out } = await folder(yaml, env).run("doctor", "--json");
    const complaints = (JSON.parse(out).checks as Finding[]).filter(({ status }) =>
      ["failed", "warning"].includes(status),
    );
    return [code, ...complaints.map(({ status, check, message }) => `${status} ${check}: ${message}`)];
  }
  return { playground: slack.playground, model, database, folder, doctor };
}

const lines = (code: number, ...patterns: RegExp[]) => [
  code,
  ...patterns.map((pattern) => expect.stringMatching(pattern)),
];

test("a sound set-up passes, and nothing is posted or connected", async () => {
  const { folder, playground, model } = await setUp();
  const mail = await startMailServer();
  const sockets: number[] = [];
  playground.onChange(() => sockets.push(playground.sockets.count));
  const { code, out } = await folder(`${SOUND}\nnotices: { email: { url: "${mail.url}", from: bot@example.com } }`).run(
    "doctor",
  );
  expect(code).toBe(0);
  for (const check of [
    "settings",
    "database",
    "slack",
    "queue",
    "scopes",
    "cards",
    "channels",
    "people",
    "quorums",
    "model",
    "tools",
    "rules",
    "email",
  ]) {
    expect(out).toMatch(new RegExp(`^ok +${check} `, "m"));
  }
  expect(out).toContain("Ready to start.");
  expect([model.requests.length, model.refusals, playground.messages.all(), mail.mails]).toEqual([4, [], [], []]);
  const asked = playground.calls.map(({ method }) => method);
  expect(asked).toEqual(expect.arrayContaining(["apps.connections.open", "blocks.validate", "users.conversations"]));
  expect(new Set(sockets)).toEqual(new Set([0]));
  expect(asked).not.toContain("conversations.list");
});

test("swapped and refused tokens and a wrong key are named, and not shown", async () => {
  const { doctor, playground } = await setUp();
  const swapped = { SLACK_BOT_TOKEN: playground.appToken, SLACK_APP_TOKEN: playground.botToken };
  expect(await doctor(SOUND, swapped)).toEqual(lines(2, /are swapped/));
  expect(await doctor(SOUND, { SLACK_BOT_TOKEN: "xoxb-wrong" })).toEqual(
    lines(1, /refuses SLACK_BOT_TOKEN \(invalid_auth\)/),
  );
  const found = await doctor(SOUND, { SLACK_APP_TOKEN: "xapp-wrong-token", OPENAI_API_KEY: "sample-wrong-key" });
  expect(found).toEqual(lines(1, /SLACK_APP_TOKEN.*connections:write/, /failed model: .*OPENAI_API_KEY/));
  expect(found.join()).not.toMatch(/wrong-(token|key)/);
});

test("a missing scope is named, and nobody is called unknown because of it", async () => {
  const { doctor, playground } = await setUp();
  playground.setScopes(SCOPES.filter((scope) => scope !== "users:read.email"));
  expect(await doctor()).toEqual(
    lines(1, /scopes: The bot lacks users:read.email/, /people: .*Add the scope users:read.email/),
  );
});

test("an app that was installed before the message shortcut existed only gets a warning", async () => {
  const { doctor, playground } = await setUp();
  playground.setScopes(SCOPES);
  expect(await doctor()).toEqual(lines(0, /scopes: The bot lacks commands, for the message shortcut/));
});

test("each channel that the bot cannot post in has its fix", async () => {
  const { doctor, playground } = await setUp();
  playground.directory.leave("C0APPROVALS", playground.botUserId);
  playground.directory.addChannel({ name: "old", archived: true });
  expect(await doctor(`${SOUND}\naccess: { channels: ["#genral", C0FINANCE] }\naudit: { channel: "#old" }`)).toEqual(
    lines(1, /not in #approvals. Type \/invite @countersign/, /#genral. Did you mean #general\?/, /#old is archived/),
  );
});

test("people who cannot sign are named, and so is the quorum that this leaves short", async () => {
  const { doctor, playground } = await setUp();
  playground.directory.deactivate("U0WEN");
  expect(
    await doctor(policy('approvers: [U0OMAR, omar@example.com, U0WEN, U0NOBODY, no@example.com, "@finance-lead"]')),
  ).toEqual(
    lines(
      1,
      /U0WEN \(in approvers\) is deactivated/,
      /U0NOBODY .* is nobody/,
      /no@example.com .* is nobody/,
      /Did you mean @finance-leads\?/,
      /failed quorums: 2 from approvers \(for shop_refund\).* 1 from approvers would be missing/,
    ),
  );
});

test("a quorum that needs escalation, or that an approver's own request cannot reach, is a warning", async () => {
  const { doctor } = await setUp();
  expect(await doctor(policy("approvers: [U0OMAR, U0WEN]"))).toEqual(
    lines(0, /warning quorums: .*when Omar.* or Wen.* asks/),
  );
  expect(await doctor(policy("approvers: [U0OMAR], admins: [U0ADA]", "escalate: { after: 1h, to: admins }"))).toEqual(
    lines(0, /warning quorums: .*only once it escalates to admins/),
  );
});

test("a model that makes no call, a dead server and a missing Chromium each fail", async () => {
  const { doctor } = await setUp({ text: "I cannot call tools." });
  const broken = "mcpServers: { crm: { command: no-such-program } }\nweb: { sites: [localhost], chromium: ./none }";
  const found = await doctor(`${SOUND}\n${broken}`);
  for (const words of [
    /model: It did not make a tool call/,
    /tools: crm: .*no-such-program/,
    /chromium: There is no Chromium at/,
  ]) {
    expect(found).toContainEqual(expect.stringMatching(words));
  }
});

test("a tool whose schema the model's API refuses is named", async () => {
  const { doctor, model } = await setUp();
  const message = "Invalid schema for function 'shop_refund': 'default' is not permitted.";
  model.fault({ status: 400, message }, { when: ({ functions }) => functions.includes("shop_refund") });
  expect(await doctor()).toEqual(lines(0, /warning model: It refuses the schema of shop_refund\./));
});

test("a server that cuts a long prompt in silence fails, and one that refuses it is a warning", async () => {
  const { doctor, model } = await setUp();
  const when = ({ text }: { text: string }) => text.length > 20_000;
  model.fault({ json: { word: "sun" }, usage: { input: 4096, output: 5 } }, { when });
  expect(await doctor()).toEqual(lines(1, /failed model: It read only 4,096 .*OLLAMA_CONTEXT_LENGTH=64000/));
  model.fault({ status: 400, message: "the request exceeds the available context size" }, { when });
  expect(await doctor()).toEqual(lines(0, /warning model: .*Long tasks will fail.*--ctx-size/));
});

test("a sample card that Slack refuses fails, but Slack's being unable to say is only a warning", async () => {
  const { doctor, playground } = await setUp();
  playground.fail("blocks.validate", { error: "invalid_blocks" });
  expect(await doctor()).toEqual(lines(1, /failed cards: Slack refuses the sample approval card/));
  playground.fail("blocks.validate", { error: "unknown_method" });
  expect(await doctor()).toEqual(lines(0, /warning cards: .*unknown_method/));
});

test("with every server down, each is named", async () => {
  const { doctor } = await setUp();
  const down = `127.0.0.1:${await freePort()}`;
  const env = {
    DATABASE_URL: `postgres://${down}/x`,
    REDIS_URL: `redis://${down}`,
    SLACK_API_URL: `http://${down}/api/`,
    OPENAI_BASE_URL: `http://${down}/v1`,
  };
  expect(await doctor(`${SOUND}\nnotices: { email: { url: "smtp://${down}", from: bot@example.com } }`, env)).toEqual(
    lines(
      1,
      /database: .*DATABASE_URL/,
      /queue: .*ECONNREFUSED.*REDIS_URL/,
      /slack: .*SLACK_API_URL/,
      /model: .*OPENAI_BASE_URL/,
      /email: .*notices.email.url/,
    ),
  );
});

test("an empty database is fine, a paused one is a warning, and a newer one fails", async () => {
  const { doctor, database } = await setUp();
  expect(await doctor(SOUND, { DATABASE_URL: await newDatabase() })).toEqual([0]);
  await database.pool.query("update controls set paused = true");
  expect(await doctor()).toEqual(lines(0, /warning database: .*countersign resume/));
  await database.pool.query("insert into drizzle.__drizzle_migrations (hash, created_at) values ('newer', 9e12)");
  expect(await doctor()).toEqual(lines(1, /newer version/));
});

test.skipIf(!has("redis"))("a Redis that may evict jobs fails", async () => {
  const { doctor } = await setUp();
  const server = await startRedis();
  onTestFinished(() => server.destroy());
  expect(await doctor(SOUND, { REDIS_URL: server.url })).toEqual([0]);
  const redis = new Redis(server.url);
  await redis.config("SET", "maxmemory-policy", "allkeys-lru");
  redis.disconnect();
  expect(await doctor(SOUND, { REDIS_URL: server.url })).toEqual(lines(1, /allkeys-lru. Set it to noeviction/));
});
