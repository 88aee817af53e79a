// The CPU time of a whole run with a two-vote action, in one process that has warmed up.
import { join } from "node:path";
import { besideReleased, startSite } from "../app/site.js";
import { inLanes, range } from "../measure.js";

const LANES = 4;

async function measure(bench, product) {
  const runs = bench.options.quick ? 20 : 60;
  const site = await startSite(bench, { hasBudget: false, product, folder: join(product, "bench/app") });
  const people = range(LANES).map((lane) => site.slack.addPerson({ name: `Sample ${lane}` }));
  const app = await site.startApp();
  async function usageAfter(round) {
    await inLanes(runs, LANES, (number, lane) => site.refund(`${round}-${number}`, people[lane]));
    await site.idle();
    return { ...(await app.ask("usage")), postgresMs: await bench.servers.cpuMs() };
  }
  const [before, after] = [await usageAfter("warm"), await usageAfter("measured")];
  await app.stop();
  const each = (key) => (after[key] - before[key]) / runs;
  return { nodeMs: each("cpuMs"), postgresMs: each("postgresMs"), statements: each("statements") };
}

export const cost = (bench) => besideReleased(bench, measure);
