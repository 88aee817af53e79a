import fc from "fast-check";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ConfigError, loadEnvironment, loadStorage, readVariables } from "../../src/config/load.js";
import { folderWith, problemsOf, SAVED_AS } from "./samples.js";

const SLACK = { SLACK_BOT_TOKEN: "xoxb-sample", SLACK_APP_TOKEN: "xapp-sample" };
const KEY = { OPENAI_API_KEY: "sk-sample" };
const DOTENV =
  "# Sample\nSLACK_BOT_TOKEN=xoxb-sample\nSLACK_APP_TOKEN=xapp-sample\n\nOPENAI_API_KEY=sk-sample\nPORT=3100\n";
const load = (env: Record<string, string>) => loadEnvironment({ env, cwd: folderWith({}) });

test("with nothing set it is the playground, on loopback", () => {
  const cwd = folderWith({});
  expect(loadEnvironment({ env: { SLACK_BOT_TOKEN: "", PORT: " " }, cwd })).toEqual({
    slack: null,
    model: null,
    network: { httpProxy: null, httpsProxy: null, noProxy: [], authorities: null },
    databaseUrl: null,
    databasePool: 10,
    redisUrl: null,
    host: "127.0.0.1",
    port: 3000,
    publicUrl: null,
    dataFolder: join(cwd, ".countersign"),
    leaseMs: 30_000,
    concurrency: 64,
    shutdownMs: 30_000,
    encryptionKey: null,
    previousKey: null,
    logLevel: "info",
    mcpHoldMs: 45_000,
    secrets: [],
  });
});

test("the real environment wins over .env, and neither it nor process.env changes", () => {
  const cwd = folderWith({ ".env": 'ONLY_IN_FILE="a#b\nc" # note\nPORT=1\nEMPTIED=x\nLATER=\nLATER=y\n' });
  const env = Object.freeze({ PORT: "2", EMPTIED: "", LATER: undefined });
  expect(readVariables({ env, cwd })).toEqual({ ONLY_IN_FILE: "a#b\nc", PORT: "2", EMPTIED: "", LATER: "y" });
  expect(process.env.ONLY_IN_FILE).toBeUndefined();
});

test.each([
  ...SAVED_AS,
  ["export", (text) => text.replace(/^(?=\w)/gm, "export ")],
  ["double quotes", (text) => text.replace(/=(.*)/g, '="$1"')],
  ["single quotes and comments", (text) => text.replace(/=(.*)/g, "='$1' # note")],
  ["spaces around =", (text) => text.replace(/^(\w+)=/gm, "  $1 = ")],
] satisfies typeof SAVED_AS)("a .env with %s gives the same result", (_, change) => {
  expect(loadEnvironment({ env: {}, cwd: folderWith({ ".env": change(DOTENV) }) })).toMatchObject({
    slack: { mode: "socket", botToken: "xoxb-sample", appToken: "xapp-sample", apiUrl: null },
    model: { apiKey: "sk-sample" },
    port: 3100,
  });
});

test.each([
  ["PORT=3200", "PORT is also set on line 6"],
  ["SHOP_KEY sample-value", "not NAME=value"],
  ["SHOP_KEY=sample#value", "Put the value in quotes"],
  ['SHOP_KEY="sample-value', "never closed"],
  ['SHOP_KEY="sample"-value', "after its closing quote"],
  ["SHOP_KEY=“sample-value”", "curly quotes"],
  ["COUNTERSIGN_LEASE_SECOND=5", "Did you mean COUNTERSIGN_LEASE_SECONDS?"],
  ["database_url=postgres://sample", "Did you mean DATABASE_URL?"],
  ["DATABASE_URL=mysql://sample", "must be a URL that starts with postgres://"],
])("%s in .env is refused with its line, and without its value", (line, cause) => {
  const cwd = folderWith({ ".env": DOTENV + line });
  const [problem = "", ...rest] = problemsOf(() => loadEnvironment({ env: {}, cwd }));
  expect(problem).toContain(`${cwd}/.env:7: `);
  expect(problem).toContain(cause);
  expect(problem).not.toContain("sample");
  expect(rest).toEqual([]);
});

test.each<[Record<string, string>, string]>([
  [{ ...KEY, SLACK_BOT_TOKEN: "xoxb-sample" }, "so set SLACK_APP_TOKEN"],
  [{ SLACK_APP_TOKEN: "xapp-sample" }, "but SLACK_BOT_TOKEN is not"],
  [{ SLACK_SIGNING_SECRET: "sample" }, "but SLACK_BOT_TOKEN is not"],
  [{ ...KEY, SLACK_BOT_TOKEN: "xapp-sample", SLACK_APP_TOKEN: "xoxb-sample" }, "are swapped"],
  [{ ...KEY, ...SLACK, SLACK_BOT_TOKEN: "xoxp-sample" }, "must start with xoxb-"],
  [{ ...KEY, ...SLACK, SLACK_APP_TOKEN: "sample" }, "must start with xapp-"],
  [{ ...KEY, SLACK_BOT_TOKEN: "xoxb-sample", SLACK_SIGNING_SECRET: "xapp-sample" }, "holds a token"],
  [SLACK, "but no model is"],
  [{ OPENAI_API_KEY: "sk-sam ple" }, "Copy it again"],
  [{ OPENAI_BASE_URL: "http://127.0.0.1:11434/v1" }, "OPENAI_MODEL must be set too"],
  [{ OPENAI_BASE_URL: "localhost:11434", OPENAI_MODEL: "m" }, "must be a URL"],
  [{ ...KEY, OPENAI_BY_AZURE: "true", OPENAI_MODEL: "m" }, "OPENAI_BASE_URL must be set too"],
  [{ MODEL_TYPE: "ark", ARK_MODEL: "m" }, "ARK_API_KEY must be set too"],
  [{ ...KEY, OPENAI_API: "completions" }, "one of responses, chat"],
  [{ PORT: "70000" }, "from 0 to 65535"],
  [{ HOST: "localhost:3000" }, "with no port"],
  [{ COUNTERSIGN_LEASE_SECONDS: "0" }, "from 0.1"],
  [{ COUNTERSIGN_ENCRYPTION_KEY: "short" }, "at least 16"],
])("%j is refused", (env, cause) => {
  expect(problemsOf(() => load(env))).toEqual([expect.stringContaining(cause)]);
});

test("each provider gets its own defaults, with or without Slack", () => {
  expect(load({ ...KEY, OPENAI_BY_AZURE: "False" })).toMatchObject({
    slack: null,
    model: { provider: "openai", api: "responses", baseUrl: null, maxTokensField: "max_completion_tokens" },
  });
  const local = { OPENAI_BASE_URL: "http://127.0.0.1:11434/v1", OPENAI_MODEL: '"local"', OPENAI_TEMPERATURE: "0" };
  expect(load(local).model).toMatchObject({ provider: "compatible", api: "chat", model: "local", temperature: 0 });
  const azure = { ...KEY, ...local, OPENAI_BY_AZURE: "1", OPENAI_API_VERSION: "v", OPENAI_IMAGES: "no" };
  expect(load(azure).model).toMatchObject({ provider: "azure", api: "responses", azureApiVersion: "v", images: false });
  const ark = { ...KEY, ...local, MODEL_TYPE: "Ark", ARK_API_KEY: "ark-sample", ARK_MODEL: "ep-1" };
  expect(load(ark).model).toMatchObject({ provider: "ark", apiKey: "ark-sample", model: "ep-1", baseUrl: null });
});

test("Slack over HTTP is read, and every credential is listed as a secret", () => {
  const { slack, secrets } = load({
    ...KEY,
    SLACK_BOT_TOKEN: "xoxb-sample",
    SLACK_SIGNING_SECRET: "signing-sample",
    SLACK_API_URL: "http://127.0.0.1:9/api",
    DATABASE_URL: "postgres://bot:db%2Fsample@127.0.0.1/bot",
    REDIS_URL: "redis://:password@127.0.0.1",
  });
  expect(slack).toMatchObject({ mode: "http", signingSecret: "signing-sample", apiUrl: "http://127.0.0.1:9/api/" });
  expect(secrets).toEqual(["xoxb-sample", "signing-sample", "sk-sample", "db%2Fsample", "db/sample"]);
});

test("storage is read even when Slack is half configured", () => {
  const cwd = folderWith({
    ".env": "SLACK_BOT_TOKEN=xoxb-sample\nREDIS_URL=redis://127.0.0.1\nCOUNTERSIGN_DATA=state",
  });
  expect(loadStorage({ env: {}, cwd })).toEqual({
    databaseUrl: null,
    redisUrl: "redis://127.0.0.1",
    dataFolder: join(cwd, "state"),
  });
});

test("any damage to .env gives settings or problems with their lines", () => {
  const cwd = folderWith({});
  const added = fc.oneof(fc.constantFrom("", '"', "'", "#", "=", "\n", " ", "\\"), fc.string({ unit: "binary" }));
  const property = fc.property(fc.nat(DOTENV.length), fc.nat(5), added, (at, cut, text) => {
    writeFileSync(join(cwd, ".env"), DOTENV.slice(0, at) + text + DOTENV.slice(at + cut));
    try {
      expect(loadEnvironment({ env: {}, cwd }).slack?.botToken ?? "xoxb-").toMatch(/^xoxb-[!-~]*$/);
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      expect(error.problems.map(({ line }) => line)).not.toContain(null);
    }
  });
  fc.assert(property, { seed: 20261225, numRuns: 500 });
}, 60_000);
