import { setTimeout as delay } from "node:timers/promises";
import { check, duplicates, type Findings } from "../faults/checks.js";
import { Crowd, type Telling } from "../faults/crowd.js";
import { APPROVERS, EVERYTHING, openSite, type Site } from "../faults/site.js";
import { STORIES } from "../faults/stories.js";
import { startPostgres } from "../support/postgres.js";
import { startRedis } from "../support/redis.js";
import type { Message, Person } from "../support/slack.js";
import { LEASE_MS, openFaults } from "./faults.js";
import { type Random, randomFrom } from "./random.js";

export interface ChaosOptions {
  seed: number;
  runs: number;
  backend: "postgres" | "redis";
  /** Each service is also away once for this long. */
  outageSeconds: number;
  onProgress?: (ended: number) => void;
}

export interface Report extends Omit<ChaosOptions, "onProgress"> {
  seconds: number;
  findings: Findings;
  crashes: string[];
  faults: Record<string, number>;
  /** What the runs did, to show that the zeros are not for want of work. */
  totals: Record<string, number>;
}

/** How many of each story there are in a hundred. */
const MIX = {
  whole: 8,
  race: 18,
  note: 14,
  short: 6,
  read: 8,
  question: 6,
  declined: 6,
  stopRace: 5,
  stopped: 3,
  changed: 5,
  bulk: 1,
  granted: 3,
  covered: 3,
  doubled: 2,
  scheduled: 4,
  clientDeploys: 5,
  clientRefunds: 3,
};
const MOST_AT_ONCE = 60;
/** Every kind of fault comes once in this many runs. */
const RUNS_A_ROUND = 200;
/** Longer than the longest back-off. With no run ending for this long, those left are stuck. */
const PATIENCE_MS = 90_000;

async function totalsOf({ site, tellings }: Crowd, doubled: number) {
  const endings = await site.sql(
    "select status || case status when 'failed' then ': ' || ending else '' end as status, count(*)::int from runs group by 1 order by 1",
  );
  const count = async (rows: string) => (await site.sql(`select count(*)::int from ${rows}`))[0].count as number;
  const clicks = tellings.flatMap((telling) => telling.clicks);
  return {
    ...Object.fromEntries(endings.map(({ status, count }) => [`runs ${status}`, count as number])),
    "calls in the ledger": site.ledger().length,
    "calls in bulk batches": await count("actions where status = 'succeeded' and tool = 'credit'"),
    "calls of clients": await count(
      "actions join scopes on scopes.id = scope_id where status = 'succeeded' and client is not null",
    ),
    "calls under a grant": await count("actions where status = 'succeeded' and under_grant is not null"),
    "calls signed by a deputy": await count("votes where in_place_of is not null"),
    "calls asked again for a changed fact": await count("actions where status = 'superseded' and tool = 'refund'"),
    "schedules fired": await count("events where kind = 'schedule.fired'"),
    "stop words acknowledged": tellings.filter(({ stop }) => stop?.ackedAt).length,
    "unknown outcomes": await count("events where kind = 'action.unknown'"),
    "clicks acknowledged": clicks.filter(({ ackedAt }) => ackedAt).length,
    "clicks not acknowledged": clicks.filter(({ ackedAt }) => !ackedAt).length,
    "cards posted twice": doubled,
    "audit events": await count("events"),
  };
}

/** Every story comes once before any comes again, so that a short chaos has them all. */
function cast(runs: number, random: Random): string[] {
  const hundred = Object.entries(MIX).flatMap(([name, share]) => Array<string>(share).fill(name));
  const rest = Array.from({ length: Math.ceil(runs / 100) }, () => random.shuffled(hundred)).flat();
  return [...random.shuffled(Object.keys(MIX)), ...rest];
}

/** The stand-in keeps every request and every echo of the bot's own messages, which no check reads. */
function forgetTraffic({ slack: { playground } }: Site): void {
  const { calls, delivery, botUserId } = playground;
  const isByPerson = ({ event }: { event?: unknown }) => ![undefined, botUserId].includes((event as Message)?.user);
  calls.length = 0;
  for (const entry of delivery.log.splice(0)) if (isByPerson(entry.payload)) delivery.log.push(entry);
}

async function play(site: Site, faults: ReturnType<typeof openFaults>, { seed, runs, onProgress }: ChaosOptions) {
  const crowd = new Crowd(site);
  const [casting, dealing] = [randomFrom(seed, "stories"), randomFrom(seed, "faults")];
  const atOnce = Math.min(MOST_AT_ONCE, Math.ceil(runs / 2));
  const free = Array.from({ length: atOnce }, (_, index) => site.slack.addPerson({ name: `Sample ${index}` }));
  const deck = Array.from({ length: Math.ceil(runs / RUNS_A_ROUND) }, () => dealing.shuffled(faults.all)).flat();
  for (const outage of faults.outages) deck.splice(dealing.between(0, deck.length), 0, outage);
  const names = cast(runs, casting);
  const active = new Map<Telling, Person>();
  await faults.fleet.ready();
  await crowd.arrangeCover();

  let [dealt, ended, movedAt] = [0, 0, Date.now()];
  for (; ended < runs && Date.now() - movedAt < PATIENCE_MS; await delay(50)) {
    // One a tick, so that there are always runs at every stage, and mentions on their way.
    if (crowd.tellings.length < runs && free.length > 0) {
      const [number, person] = [crowd.tellings.length, free.shift()!];
      active.set(crowd.begin(STORIES[names[number]!]!(`A-${number}`, casting.shuffled(APPROVERS)), person), person);
      if (number % 100 === 0) forgetTraffic(site);
    }
    if (faults.isOutage()) movedAt = Date.now();
    // Faults keep pace with the runs, so that a slow machine gets the same ones, and all come while there is work.
    for (; dealt < deck.length && (dealt + 1) / deck.length <= (crowd.tellings.length + ended) / (1.6 * runs); dealt++)
      faults.start(deck[dealt]!, randomFrom(seed, `fault ${dealt}`));
    for (const [telling, person] of active) {
      crowd.act(telling);
      if (!crowd.isOver(telling)) continue;
      active.delete(telling);
      free.push(person);
      movedAt = Date.now();
      ended++;
      onProgress?.(ended);
    }
  }

  await faults.lift();
  // Cards may still be on their way, and one may yet ask about a call that was in hand when its run ended.
  for (const since = Date.now(); Date.now() - since < PATIENCE_MS; await delay(200)) {
    const isIdle = await site.isIdle().catch(() => false);
    const isClicking = crowd.tellings.map((telling) => crowd.act(telling, -1)).includes(true);
    if (isIdle && !isClicking) break;
  }
  return crowd;
}

/** The seed fixes the stories and the sequence of faults. Where each one lands also depends on timing. */
export async function chaos(options: ChaosOptions): Promise<Report> {
  const { seed, runs, backend, outageSeconds } = options;
  const [postgres, redis] = await Promise.all([startPostgres(), backend === "redis" ? startRedis() : undefined]);
  const site = await openSite({
    databaseUrl: postgres.url,
    redisUrl: redis?.url,
    config: EVERYTHING,
    toolTimeout: "2s",
    keep: 1,
    playground: { ackMs: 3000 },
    env: {
      COUNTERSIGN_LEASE_SECONDS: String(LEASE_MS / 1000),
      COUNTERSIGN_LOG_LEVEL: "warn",
      OPENAI_TIMEOUT_SECONDS: "5",
    },
  });
  const faults = openFaults(site, postgres, redis, outageSeconds * 1000);
  const began = Date.now();
  try {
    const crowd = await play(site, faults, options);
    const findings = await check(crowd);
    const unbegun = runs - crowd.tellings.length;
    if (unbegun > 0) findings.stuck.push(`${unbegun} runs were never begun`);
    const totals = await totalsOf(crowd, duplicates(crowd).length);
    const seconds = Math.round((Date.now() - began) / 1000);
    return {
      seed,
      runs,
      backend,
      outageSeconds,
      seconds,
      findings,
      crashes: faults.fleet.crashes,
      faults: faults.count(),
      totals,
    };
  } finally {
    faults.fleet.close();
    await site.close();
    await Promise.all([postgres.destroy(), redis?.destroy()]);
  }
}
