// Each fault resolves once it has been lifted. Counts are of what really struck, not of what was set up.
import { setTimeout as delay } from "node:timers/promises";
import type { FaultKind } from "../../src/playground/api/faults.js";
import type { Program } from "../faults/program.js";
import type { Site } from "../faults/site.js";
import type { Answer } from "../support/model.js";
import type { TestPostgres } from "../support/postgres.js";
import type { TestRedis } from "../support/redis.js";
import { Fleet } from "./fleet.js";
import type { Random } from "./random.js";

export const LEASE_MS = 4000;

const TENDER_POINTS = [
  "before:tool",
  "after:tool",
  "after:recheck",
  "before:commit",
  "after:commit",
  "after:commit vote",
  "after:model",
  "before:slack chat.postMessage",
  "after:slack chat.postMessage",
];

interface Fault {
  name: string;
  /** Faults on the same thing take turns. */
  on?: string;
  inject: (random: Random, count: (times?: number) => void) => unknown;
}

export function openFaults(site: Site, postgres: TestPostgres, redis: TestRedis | undefined, outageMs: number) {
  const { playground } = site.slack;
  const counts = new Map<string, number>();
  const add = (name: string, times = 1) => void counts.set(name, (counts.get(name) ?? 0) + times);
  const turns = new Map<string, Promise<unknown>>();
  const inHand: Promise<unknown>[] = [];
  const undo: (() => void)[] = [];

  // Long enough for its leases to run out and its work to be taken over.
  const thaw = (program: Program) => delay(LEASE_MS * 2).then(() => program.signal("SIGCONT"));
  const fleet = new Fleet(site, (program, signal) => {
    add(signal === "SIGKILL" ? "process killed at a named point" : "process frozen at a named point");
    if (signal === "SIGSTOP") inHand.push(thaw(program));
  });

  async function victim(random: Random): Promise<Program> {
    const place = random.between(0, 2);
    while (!fleet.programs[place]!.isAlive || !(await fleet.programs[place]!.started)) await delay(100);
    return fleet.programs[place]!;
  }

  const trap = (name: string, signal: "SIGKILL" | "SIGSTOP"): Fault => ({
    name,
    inject: async (random) => (await victim(random)).set({ at: random.pick(TENDER_POINTS), nth: 1, signal }),
  });

  const slackFault = (name: string, kind: FaultKind, times: number): Fault => ({
    name,
    inject(random, count) {
      for (const method of ["chat.postMessage", "chat.update", random.pick(["users.info", "*"])]) {
        const fault = playground.fail(method, kind, { times });
        undo.push(() => count(fault.hits));
      }
    },
  });

  const modelFault = (name: string, answer: Answer, times: number): Fault => ({
    name,
    inject: (_, count) => undo.push(site.model.fault(answer, { times, when: () => (count(), true) })),
  });

  const faults: Fault[] = [
    { name: "process killed", inject: async (random, count) => (await victim(random)).end().then(() => count()) },
    trap("process killed at a named point", "SIGKILL"),
    {
      name: "process frozen",
      async inject(random, count) {
        const program = await victim(random);
        program.signal("SIGSTOP");
        count();
        await thaw(program);
      },
    },
    trap("process frozen at a named point", "SIGSTOP"),
    {
      name: "Postgres restarted",
      on: "postgres",
      async inject(random, count) {
        await postgres.stop({ crash: random.pick([true, false]) });
        await delay(random.between(0, 1000));
        await postgres.start();
        count();
      },
    },
    {
      name: "socket dropped",
      async inject(_, count) {
        while (playground.sockets.count === 0) await delay(100);
        playground.sockets.drop();
        count();
      },
    },
    {
      name: "delivery repeated",
      inject(random, count) {
        const mentions = playground.delivery.log.filter(({ type }) => type === "app_mention").slice(-100);
        const again = random.shuffled(mentions).slice(0, 20);
        for (const delivered of again) playground.delivery.repeat(delivered);
        count(again.length);
      },
    },
    {
      name: "deliveries reordered",
      on: "delivery",
      async inject(random, count) {
        const release = playground.delivery.hold();
        await delay(1000);
        release((command) => (count(command.length), random.shuffled(command)));
      },
    },
    slackFault("Slack answered 429", 429, 1),
    slackFault("Slack answered 500", 500, 3),
    slackFault("Slack answered nothing", "hang", 1),
    slackFault("Slack acted, but its answer was lost", "drop-reply", 3),
    modelFault("model answered 429", { status: 429, headers: { "retry-after": "1" } }, 5),
    modelFault("model answered 500", { status: 500 }, 5),
    modelFault("model answered nothing", { hang: true }, 2),
  ];
  if (redis)
    faults.push(
      { name: "Redis emptied", on: "redis", inject: (_, count) => redis.flush().then(() => count()) },
      {
        name: "Redis stopped",
        on: "redis",
        async inject(random, count) {
          await redis.stop();
          await delay(random.between(500, 2000));
          await redis.start();
          count();
        },
      },
    );

  let away = 0;
  /** `begin` takes a service away, and gives a function that brings it back. */
  const outage = (what: string, on: string, begin: () => Promise<() => unknown> | (() => unknown)): Fault => ({
    name: `${what} away for ${outageMs / 1000} s`,
    on,
    async inject(_, count) {
      away++;
      const end = await begin();
      await delay(outageMs);
      await end();
      away--;
      count();
    },
  });
  const outages = [
    outage("Postgres", "postgres", () => postgres.stop({ crash: true }).then(() => () => postgres.start())),
    outage("Slack", "slack", () => {
      const fault = playground.fail("*", 500, { times: Infinity });
      playground.sockets.drop();
      return () => fault.clear();
    }),
    outage("model", "model", () => site.model.fault({ status: 503 }, { times: Infinity })),
    outage("source of facts", "shop", site.closeShop),
    ...(redis ? [outage("Redis", "redis", () => redis.stop().then(() => () => redis.start()))] : []),
  ].filter(() => outageMs > 0);
  for (const { name } of [...faults, ...outages]) add(name, 0);

  return {
    fleet,
    all: faults,
    outages,
    isOutage: () => away > 0,
    start({ name, on, inject }: Fault, random: Random) {
      const begin = () => inject(random, (times) => add(name, times));
      const lifted = (on ? (turns.get(on) ?? Promise.resolve()) : Promise.resolve()).then(begin);
      if (on) turns.set(on, lifted);
      // `lift` throws what it throws.
      lifted.catch(() => {});
      inHand.push(lifted);
    },
    async lift() {
      while (inHand.length > 0) await inHand.shift();
      await Promise.all(fleet.programs.map((program) => program.set(null)));
      while (inHand.length > 0) await inHand.shift();
    },
    count() {
      for (const each of undo.splice(0)) each();
      return Object.fromEntries(counts);
    },
  };
}
