// What vitest's tests of real processes share.
import { expect, onTestFinished } from "vitest";
import { newMigratedDatabase } from "../support/postgres.js";
import type { Person } from "../support/slack.js";
import { check, duplicates, NOTHING_WRONG } from "./checks.js";
import { Crowd, type Telling } from "./crowd.js";
import { APPROVERS, openSite, type SiteOptions } from "./site.js";
import { STORIES } from "./stories.js";

export async function testSite(options: Partial<SiteOptions> = {}) {
  const site = await openSite({ ...options, databaseUrl: options.databaseUrl ?? (await newMigratedDatabase()) });
  onTestFinished(() => site.close());
  const crowd = new Crowd(site);
  let orders = 1000;

  /** Lets people click, up to that beat, until neither they nor the bot have anything left to do. */
  async function play(telling: Telling, upTo = Infinity) {
    const last = Math.min(upTo, telling.beats.length - 1);
    async function left() {
      // What has been acknowledged by now has its work on record, so the query below cannot miss it.
      const wasDelivered = site.slack.playground.delivery.pending === 0 && telling.clicks.every((it) => it.isOver);
      const work = await site.workInHand();
      // A client claims and reports in its own time.
      const awaitsClient = telling.client && telling.beat === telling.beats.length && !telling.client.isDone;
      const isIdle = wasDelivered && work.length === 0 && !awaitsClient;
      const isClicking = crowd.act(telling, upTo);
      if (isIdle && !isClicking && (telling.beat > last ? telling.run : crowd.isOver(telling))) return [];
      // A call that did not succeed ends the story early, and then its later cards never come.
      if (isIdle && crowd.isOver(telling) && telling.clicks.every(({ isOver }) => isOver)) return [];
      return [`beat ${telling.beat}`, ...work, ...crowd.cards(telling).map(({ message }) => message.text)];
    }
    await expect.poll(left, { interval: 100 }).toEqual([]);
    return telling;
  }

  return {
    ...site,
    crowd,
    play,
    begin: (story: string, requester?: Person) => crowd.begin(STORIES[story]!(`A-${++orders}`, APPROVERS), requester),
    /** Clicks up to that beat without waiting for the bot to be idle. */
    clickThrough: (telling: Telling, upTo: number) =>
      expect.poll(() => (crowd.act(telling, upTo), telling.beat)).toBe(upTo + 1),
    called: () => site.ledger().map(({ tool }) => tool),
    statuses: async () =>
      (await site.sql("select status from actions order by created_at, number")).map((it) => it.status),
    async expectPromisesKept(tellings = crowd.tellings, when = "") {
      expect(await check(crowd, tellings), when).toEqual(NOTHING_WRONG);
      expect(duplicates(crowd, tellings), when).toEqual([]);
    },
  };
}

export type TestSite = Awaited<ReturnType<typeof testSite>>;
