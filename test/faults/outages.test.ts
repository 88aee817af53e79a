// A waiting run outlives every process, server and connection around it, and /readyz says which is away.
import { expect, onTestFinished, test } from "vitest";
import { startPostgres } from "../support/postgres.js";
import { startRedis } from "../support/redis.js";
import { testSite } from "./kit.js";
import { POLICY } from "./site.js";

const env = { COUNTERSIGN_LEASE_SECONDS: "2" };
const READY = { status: 200, ready: true, postgres: true, queue: true, slack: true };
const NOT_READY = { ...READY, status: 503, ready: false };

async function own<Server extends { destroy: () => Promise<void> }>(starting: Promise<Server>) {
  const server = await starting;
  onTestFinished(server.destroy);
  return server;
}

test("after everything is restarted and Redis is emptied, a click goes on and a deadline still fires", async () => {
  const [postgres, redis] = await Promise.all([own(startPostgres()), own(startRedis())]);
  const config = { tiers: { ...POLICY.tiers, medium: { expires: "1h" } } };
  const site = await testSite({ databaseUrl: postgres.url, redisUrl: redis.url, env, config });
  const first = await site.start();
  const [signed, forgotten] = await Promise.all([site.play(site.begin("race"), 1), site.play(site.begin("note"), 0)]);

  await Promise.all([first.end(), redis.stop(), postgres.stop({ crash: true })]);
  await Promise.all([redis.start(), postgres.start()]);
  // An hour passes.
  await site.sql("update actions set created_at = created_at - interval '1 hour'");
  await site.sql("update work set due_at = due_at - interval '1 hour', sweep_at = sweep_at - interval '1 hour'");
  await site.start();

  await site.slack.card(forgotten.mention, "Expired");
  await site.play(signed);
  await site.play(forgotten);
  expect(site.called()).toEqual(["refund"]);
  await site.expectPromisesKept();
});

test("killed between a commit and adding its job, the sweeper finds the work", async () => {
  const site = await testSite({ env });
  const first = await site.start();
  const telling = await site.play(site.begin("read"), -1);
  await first.set({ at: "after:commit approve-plan", nth: 1, signal: "SIGKILL" });
  site.crowd.act(telling);
  await first.ended;

  await site.start();
  await site.slack.card(telling.mention, "What ran");
  expect(site.called()).toEqual(["get_order"]);
});

test("Postgres restarts during a call: the result is kept, and /readyz and /metrics tell of it", async () => {
  const postgres = await own(startPostgres());
  const site = await testSite({ databaseUrl: postgres.url, env });
  const program = await site.start();
  const telling = await site.play(site.begin("note"), 0);
  const release = site.holdCalls();
  await site.clickThrough(telling, 1);
  await expect.poll(site.called).toEqual(["add_note"]);

  await postgres.stop({ crash: true });
  release();
  await expect.poll(() => program.logs.join()).toContain("tool called");
  expect(await program.readiness()).toEqual({ ...NOT_READY, postgres: false, queue: false });
  expect((await fetch(`${program.url}/healthz`)).status).toBe(200);
  const metrics = await (await fetch(`${program.url}/metrics`)).text();
  expect(metrics).toContain("countersign_postgres_up 0");
  expect(metrics).not.toMatch(/^countersign_(actions_waiting|work_overdue)/m);

  await postgres.start();
  await expect.poll(() => program.readiness()).toEqual(READY);
  await site.play(telling);
  expect(await site.sql("select status, ended_by from actions")).toEqual([{ status: "succeeded", ended_by: null }]);
  await site.expectPromisesKept();
});

test("with Redis down, /readyz says so and a vote still counts; the run goes on when it is back", async () => {
  const redis = await own(startRedis());
  const site = await testSite({ redisUrl: redis.url, env });
  const program = await site.start();
  const telling = await site.play(site.begin("note"), 0);

  await redis.stop();
  await expect.poll(() => program.readiness()).toEqual({ ...NOT_READY, queue: false });
  await site.clickThrough(telling, 1);
  // The process that took the vote needs no job to make the call.
  await expect.poll(site.statuses).toEqual(["succeeded"]);

  await redis.start();
  await expect.poll(() => program.readiness()).toEqual(READY);
  await site.play(telling);
  expect(site.called()).toEqual(["add_note"]);
  await site.expectPromisesKept();
});

test("a dropped socket comes back by itself, even when Slack at first does not answer", async () => {
  const site = await testSite();
  const program = await site.start();
  await expect.poll(() => program.readiness()).toEqual(READY);

  const silence = site.slack.playground.fail("apps.connections.open", "hang");
  site.slack.playground.sockets.drop();
  const telling = site.begin("read");
  await expect.poll(() => program.readiness()).toEqual({ ...NOT_READY, slack: false });

  await expect.poll(() => program.readiness(), { interval: 250 }).toEqual(READY);
  expect(silence.hits).toBe(1);
  await site.play(telling);
  expect(site.called()).toEqual(["get_order"]);
});

test("a worker that thaws while Postgres is down, and posts a card that another has posted, leaves one card", async () => {
  const postgres = await own(startPostgres());
  const site = await testSite({ databaseUrl: postgres.url, env });
  const [, worker] = await Promise.all([site.start(["--role", "slack"]), site.start(["--role", "worker"])]);
  const telling = await site.play(site.begin("note"), -1);
  await worker.set({ at: "before:slack chat.postMessage", nth: 1, signal: "SIGSTOP" });
  await site.clickThrough(telling, 0);
  await expect.poll(() => worker.trapped).toBe(1);
  await site.start(["--role", "worker"]);
  await site.play(telling);
  const sent = (wanted: string) => site.slack.playground.calls.filter(({ method }) => method === wanted).length;
  const [posts, deletions] = [sent("chat.postMessage"), sent("chat.delete")];

  await postgres.stop();
  worker.signal("SIGCONT");
  await expect.poll(() => sent("chat.postMessage")).toBeGreaterThan(posts);
  await postgres.start();
  await expect.poll(() => sent("chat.delete")).toBeGreaterThan(deletions);
  await site.play(telling);
  await site.expectPromisesKept();
});
