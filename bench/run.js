// Builds Countersign, installs the peers on first use, and runs the benchmark. docs/performance.md has the method.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { fileURLToPath } from "node:url";
import { Command, InvalidArgumentError, Option } from "commander";
import { register } from "tsx/esm/api";

const ROWS = [
  "cycle",
  "backlog",
  "memory",
  "burst",
  "steps",
  "posts",
  "limits",
  "processes",
  "bulk",
  "model",
  "cost",
  "growth",
  "gateway",
];
const here = fileURLToPath(new URL(".", import.meta.url));

function rowsIn(list) {
  if (list.split(",").every((row) => ROWS.includes(row))) return list.split(",");
  throw new InvalidArgumentError(`Choose from ${ROWS.join(", ")}.`);
}

const options = new Command("npm run bench --")
  .option("--quick", "only the cycle, on five contenders and shorter; with --only, smaller sizes")
  .option("--only <rows>", `some of ${ROWS.join(",")}`, rowsIn)
  .option("--contenders <names>", "some of postgres,redis,released,dbos,langGraph,floorRedis,floorPostgres")
  .option("--released <folder>", "a built checkout of the released commit, to measure beside this one")
  .option("--json", "print the figures as JSON, and the ratios as the last line")
  .addOption(new Option("--write", "put the figures in docs/performance.md").conflicts(["quick", "contenders"]))
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts();

// Their output goes to stderr, which leaves stdout to the figures.
const run = (program, args, cwd) => execFileSync(program, args, { cwd, stdio: ["ignore", 2, 2] });
if (!existsSync(`${here}node_modules/.package-lock.json`)) run("npm", ["ci", "--no-audit", "--no-fund"], here);
run("npx", ["--no-install", "tsc", "--noCheck"], `${here}..`);

// For the tests' stand-ins and servers. The processes that are measured run the build, without a loader.
register();
const missing = await (await import("../scripts/install-programs.js")).installPrograms(false, ["postgres", "redis"]);
if (missing.length > 0) {
  console.error(
    `The benchmark needs ${missing.join(" and ")}, which could not be installed. Install by hand and try again.`,
  );
  process.exit(1);
}
const { startServers } = await import("./servers.js");
const { ratiosOf, tablesOf, write } = await import("./report.js");

const servers = await startServers();
const hardware = `${cpus().length} cores (${cpus()[0]?.model.trim()}), ${Math.round(totalmem() / 2 ** 30)} GB`;
const figures = { machine: `${hardware}, Node ${process.versions.node}, Postgres ${servers.version}` };
for (const row of options.only ?? (options.quick ? ["cycle"] : ROWS)) {
  const [began, stops] = [Date.now(), []];
  try {
    const measure = (await import(`./rows/${row}.js`))[row];
    figures[row] = await measure({ servers, options, onStop: (stop) => stops.push(stop) });
    console.error(`Measured ${row} in ${Math.round((Date.now() - began) / 1000)} s.`);
  } catch (error) {
    console.error(`The row "${row}" failed:`, error);
    process.exitCode = 1;
  }
  for (const stop of stops.toReversed()) await stop();
}
await servers.stop();

if (options.write) await write(figures);
const ratios = ratiosOf(figures);
const lines = options.json ? [figures, ratios].map((each) => JSON.stringify(each)) : Object.values(tablesOf(figures));
process.stdout.write(`${lines.filter(Boolean).join(options.json ? "\n" : "\n\n")}\n`, () => process.exit());
