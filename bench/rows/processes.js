// Four processes on one database. Every run must call its tool once, ask the model four times and post no card twice.
import { startSite } from "../app/site.js";
import { check, inLanes, range } from "../measure.js";

const [PROCESSES, LANES] = [4, 8];
/** The plan, the call, the step's end and the review. */
const MODEL_CALLS = 4;

export async function processes(bench) {
  const runs = bench.options.quick ? 24 : 200;
  const site = await startSite(bench, { hasBudget: false });
  const people = range(LANES).map((lane) => site.slack.addPerson({ name: `Sample ${lane}` }));
  const apps = await Promise.all(range(PROCESSES).map(() => site.startApp()));
  await inLanes(runs, LANES, (number, lane) => site.refund(`${number}`, people[lane]));
  await site.idle();

  const sent = site.slack.playground.calls.filter(({ method }) => method === "chat.postMessage");
  const ids = sent.map(({ args }) => JSON.stringify(args.metadata));
  const duplicates = {
    toolCalls: site.calls.length - runs,
    modelCalls: site.model.requests.length - runs * MODEL_CALLS,
    posts: ids.length - new Set(ids).size,
  };
  check(
    Object.values(duplicates).every((count) => count === 0),
    `Work was done twice: ${JSON.stringify(duplicates)}.`,
  );
  return {
    runs,
    duplicates,
    shares: apps.map(({ child }) => site.calls.filter(({ pid }) => pid === child.pid).length),
  };
}
