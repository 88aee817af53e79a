// `npm run chaos -- --seed 7 --runs 200 --backend redis --json`
import { randomInt } from "node:crypto";
import { Command, InvalidArgumentError, Option } from "commander";
import { chaos, type Report } from "./chaos.js";
import { describe, hasPassed } from "./report.js";

const atLeast = (least: number) => (text: string) => {
  if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number, ${least} or more.`);
};

const { seed, runs, backend, outage, json } = new Command("npm run chaos --")
  .description("Runs tasks on three real processes while everything around them fails. Exits 1 if a promise broke.")
  .option("--seed <number>", "fixes the stories and the sequence of faults", atLeast(0), randomInt(1_000_000))
  .option("--runs <number>", "runs on each backend", atLeast(1), 1000)
  .option("--outage <seconds>", "how long each service is away once; 0 for never", atLeast(0), 120)
  .addOption(new Option("--backend <queue>", "BullMQ's backend").choices(["postgres", "redis", "both"]).default("both"))
  .option("--json", "print one line of JSON")
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse()
  .opts<{ seed: number; runs: number; outage: number; backend: "postgres" | "redis" | "both"; json?: true }>();

// Exiting, unlike dying of the signal, takes the frozen processes along.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

const reports: Report[] = [];
for (const each of backend === "both" ? (["postgres", "redis"] as const) : [backend]) {
  console.error(`Starting on the ${each} queue with seed ${seed}.`);
  const onProgress = (ended: number) => ended % 100 === 0 && console.error(`${ended} of ${runs} runs have ended.`);
  reports.push(await chaos({ seed, runs, backend: each, outageSeconds: outage, onProgress }));
  if (!json) console.log(describe(reports.at(-1)!));
}
const ok = reports.every(hasPassed);
const last = json ? JSON.stringify({ ok, reports }) : ok ? "Every promise held." : "A promise was broken.";
// Calls that a stand-in was told never to answer would keep the process alive.
process.stdout.write(`${last}\n`, () => process.exit(ok ? 0 : 1));
