// One approval cycle on each contender: throughput at concurrency 32, and latency one cycle at a time.
import { resolve } from "node:path";
import { startChild } from "../child.js";
import { median, percentile, range, sum } from "../measure.js";

const CONTENDERS = {
  postgres: { module: "countersign" },
  redis: { module: "countersign", onRedis: true },
  released: { module: "countersign", isReleased: true },
  releasedRedis: { module: "countersign", isReleased: true, onRedis: true },
  dbos: { module: "dbos" },
  langGraph: { module: "langgraph" },
  floorRedis: { module: "floor", onRedis: true },
  floorPostgres: { module: "floor" },
};
/** Those that the four ratios need. */
const QUICK = ["redis", "postgres", "dbos", "langGraph", "floorRedis"];
const [CONCURRENCY, POOL_SIZE] = [32, 10];
/** So that the approval finds a call that is already waiting. */
const PAUSE_MS = 5;

async function enter({ servers, options, onStop }, name) {
  const { module, onRedis, isReleased } = CONTENDERS[name];
  const file = isReleased
    ? resolve(options.released, "bench/cycle/contender.js")
    : new URL("../cycle/contender.js", import.meta.url);
  const child = startChild(file, []);
  onStop(child.stop);
  await child.prints(/listening/);
  const places = { databaseUrl: await servers.newDatabase(), redisUrl: onRedis ? servers.newRedis() : null };
  await child.ask("start", { module, ...places, poolSize: POOL_SIZE, concurrency: CONCURRENCY });
  return { name, ask: child.ask, databaseUrl: places.databaseUrl, rounds: [] };
}

async function round(servers, { ask }, ms) {
  // Pools close connections while the others have their turns.
  await ask("run", { ms: 250, concurrency: CONCURRENCY });
  const [before, postgresBefore] = [await ask("usage"), await servers.cpuMs()];
  const { latencies: loaded, perSecond } = await ask("run", { ms, concurrency: CONCURRENCY });
  const [after, postgresAfter] = [await ask("usage"), await servers.cpuMs()];
  const { latencies: alone } = await ask("run", { ms: ms / 2, concurrency: 1, pauseMs: PAUSE_MS });
  const [statements, nodeMs] = ["statements", "cpuMs"].map((key) => after[key] - before[key]);
  return { perSecond, loaded, alone, statements, nodeMs, postgresMs: postgresAfter - postgresBefore };
}

function summarise(rounds) {
  const all = (key) => rounds.flatMap((each) => each[key]);
  const cycles = all("loaded").length;
  const spread = (key) => ({ p50: median(all(key)), p99: percentile(all(key), 99), samples: all(key).length });
  return {
    perSecond: median(all("perSecond")),
    slowest: Math.min(...all("perSecond")),
    fastest: Math.max(...all("perSecond")),
    alone: spread("alone"),
    loaded: spread("loaded"),
    ...Object.fromEntries(["statements", "nodeMs", "postgresMs"].map((key) => [key, sum(all(key)) / cycles])),
  };
}

export async function cycle(bench) {
  const { servers, options } = bench;
  const known = Object.keys(CONTENDERS).filter((name) => options.released || !CONTENDERS[name].isReleased);
  const names = options.contenders?.split(",") ?? (options.quick ? QUICK : known);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new Error(`There is no contender "${unknown}". Choose from ${known.join(", ")}.`);
  const entered = [];
  for (const name of names) entered.push(await enter(bench, name));
  // V8 goes on compiling for many seconds, and takes a core from whoever is being measured.
  for (const { ask, databaseUrl } of entered) {
    await ask("run", { ms: options.quick ? 12_000 : 25_000, concurrency: CONCURRENCY });
    await servers.analyze(databaseUrl);
  }
  // The order turns, so that nobody always follows the same neighbour's checkpoint or vacuum.
  for (const turn of range(options.quick ? 3 : 5)) {
    for (const place of range(entered.length)) {
      const contender = entered[(place + turn) % entered.length];
      contender.rounds.push(await round(servers, contender, 2500));
    }
  }
  for (const { ask } of entered) await ask("verify");
  return Object.fromEntries(entered.map(({ name, rounds }) => [name, summarise(rounds)]));
}
