// Redis as companies have it: in cluster mode, with a login, or behind a private authority.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { Redis } from "ioredis";
import { describe, expect, onTestFinished, test } from "vitest";
import { freePort } from "../../src/db/local/port.js";
import { type TestSite, testSite } from "../faults/kit.js";
import { has } from "../support/programs.js";
import { startRedis } from "../support/redis.js";
import { certificates, doctorOn } from "./kit.js";

async function redisWith(settings: Record<string, string> = {}) {
  const server = await startRedis(settings);
  const client = new Redis(server.url, { lazyConnect: true }).on("error", () => {});
  onTestFinished(() => (client.disconnect(), server.destroy()));
  return { url: server.url, client };
}

/** A cluster whose first node has all slots, and whose others have none. */
async function cluster(size: number) {
  const nodes = [];
  for (let at = 0; at < size; at++) {
    const bus = String(await freePort());
    nodes.push({ ...(await redisWith({ "cluster-enabled": "yes", "cluster-port": bus })), bus });
  }
  const [first] = nodes;
  await first!.client.call("cluster", "addslotsrange", 0, 16_383);
  for (const { url, bus } of nodes.slice(1))
    await first!.client.call("cluster", "meet", "127.0.0.1", new URL(url).port, bus);
  for (const { client } of nodes) await expect.poll(() => client.call("cluster", "info")).toContain("cluster_state:ok");
  return nodes;
}

async function expectToWork(site: TestSite) {
  expect(await doctorOn(site, "queue")).toEqual([expect.stringMatching(/^ok: A job got through/)]);
  const bot = await site.start();
  await expect.poll(() => bot.readiness()).toMatchObject({ status: 200, queue: true });
  await site.play(site.begin("note"));
  expect(site.called()).toEqual(["add_note"]);
}

/** The bot starts, since votes can still be stored. It is not ready, and its log says what `doctor` says. */
async function expectProblem(site: TestSite, words: RegExp) {
  expect(await doctorOn(site, "queue")).toEqual([expect.stringMatching(words)]);
  const bot = await site.start();
  expect(await bot.readiness()).toMatchObject({ status: 503, queue: false });
  await expect.poll(() => bot.logs.join("\n")).toMatch(words);
  await bot.end();
}

describe.skipIf(!has("redis"))("Redis", () => {
  test("a cluster with one shard carries a run", async () => {
    const [node] = await cluster(1);
    await expectToWork(await testSite({ redisUrl: node!.url }));
  });

  test("a cluster that keeps our keys on another node answers a ping, but is not ready", async () => {
    const [, other] = await cluster(2);
    await expectProblem(await testSite({ redisUrl: other!.url }), /Redis at .*MOVED.*must have one shard/);
  });

  test("a user who may touch only our keys will do, and a wrong password or a lack of rights is named", async () => {
    const { url, client } = await redisWith();
    await client.call("acl", "setuser", "bot", "on", ">sample-password", "~countersign:*", "+@all");
    await client.call("acl", "setuser", "weak", "on", ">sample-password", "~other:*", "+@all");
    const as = (login: string) => testSite({ redisUrl: url.replace("//", `//${login}@`) });
    await expectToWork(await as("bot:sample-password"));
    await expectProblem(await as("bot:wrong-password"), /Redis at .*WRONGPASS.*password in REDIS_URL/);
    await expectProblem(await as("weak:sample-password"), /Redis at .*NOPERM.*keys countersign:\*/);
  });

  test.skipIf(!has("openssl"))("a private authority is named, and can be trusted from .env", async () => {
    const [{ ca, cert, key }, port] = [certificates(), String(await freePort())];
    await redisWith({ "tls-port": port, "tls-cert-file": cert, "tls-key-file": key, "tls-auth-clients": "no" });
    const site = await testSite({ redisUrl: `rediss://127.0.0.1:${port}` });
    await expectProblem(site, /Redis at .*not trusted.*NODE_EXTRA_CA_CERTS/);
    appendFileSync(join(site.folder, ".env"), `NODE_EXTRA_CA_CERTS=${ca}\n`);
    await expectToWork(site);
  });
});
