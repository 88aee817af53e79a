// The ways in which an effect could happen twice, with real processes.
import { expect, test } from "vitest";
import { buttonsOf, shows, until } from "../support/slack.js";
import type { Telling } from "./crowd.js";
import { testSite, type TestSite } from "./kit.js";

const SHORT_LEASE = { env: { COUNTERSIGN_LEASE_SECONDS: "1" } };

const asked = (site: TestSite, { mention }: Telling) =>
  until(() => site.slack.cards(mention).find((card) => buttonsOf(card).includes("It went through")), "the question");

test("killed after the tool took effect: one call, an unknown outcome, and a person is asked", async () => {
  const site = await testSite({ ...SHORT_LEASE, toolTimeout: "1s" });
  const first = await site.start();
  const telling = await site.play(site.begin("note"), 0);
  await first.set({ at: "after:tool", nth: 1, signal: "SIGKILL" });
  site.crowd.act(telling);
  await first.ended;
  await site.start();

  await asked(site, telling);
  expect(await site.statuses()).toEqual(["unknown"]);
  await site.play(telling);
  expect(await site.statuses()).toEqual(["succeeded"]);
  expect(site.called()).toEqual(["add_note"]);
  await site.expectPromisesKept();
});

test("two approvers fill the last seat at once, on two processes, and the call outlasts its lease: one call", async () => {
  const site = await testSite(SHORT_LEASE);
  await Promise.all([site.start(), site.start()]);
  const telling = await site.play(site.begin("race"), 1);
  const release = site.holdCalls();
  await site.clickThrough(telling, 2);
  await expect.poll(site.called).toEqual(["refund"]);

  const lease = async () => (await site.sql("select lease from work where kind = 'batch'"))[0].lease;
  const held = await lease();
  await site.sql("update work set lease = null, sweep_at = now() where kind = 'batch'");
  // Work that has been looked at, and put off until the call's deadline, was handed out again.
  await expect.poll(() => site.sql("select from work where kind = 'batch' and due_at > now()")).toHaveLength(1);
  expect(await lease()).not.toBe(held);
  release();

  await site.play(telling);
  expect(site.called()).toEqual(["refund"]);
  expect(await site.statuses()).toEqual(["succeeded"]);
  await site.expectPromisesKept();
});

/** The only worker freezes at the point. Then another starts, and takes its work over. */
async function frozenAt(at: string, upTo: number) {
  const site = await testSite({ ...SHORT_LEASE, toolTimeout: "1s" });
  const [, worker] = await Promise.all([site.start(["--role", "slack"]), site.start(["--role", "worker"])]);
  const telling = await site.play(site.begin("note"), upTo);
  await worker.set({ at, nth: 1, signal: "SIGSTOP" });
  await site.clickThrough(telling, upTo + 1);
  await expect.poll(() => worker.trapped).toBe(1);
  await site.start(["--role", "worker"]);
  return { site, telling, worker };
}

test("a worker that thaws after its call was given up does not make it", async () => {
  const { site, telling, worker } = await frozenAt("before:tool", 0);
  await site.play(telling);
  expect(shows(site.slack.cards(telling.mention), "did not succeed")).toBe(true);

  worker.signal("SIGCONT");
  expect(await worker.end("SIGTERM")).toBe(0);
  expect(site.called()).toEqual([]);
  await site.expectPromisesKept();
});

test("a worker that thaws and posts a card that another has posted leaves one card", async () => {
  const { site, telling, worker } = await frozenAt("before:slack chat.postMessage", -1);
  await site.play(telling);
  const posts = () => site.slack.playground.calls.filter(({ method }) => method === "chat.postMessage").length;
  const before = posts();

  worker.signal("SIGCONT");
  await expect.poll(posts).toBeGreaterThan(before);
  await worker.end("SIGTERM");
  await site.play(telling);
  await site.expectPromisesKept();
});
