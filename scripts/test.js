// `npm test`. With --full, slow suites run whole. Other arguments go to vitest.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { tsImport } from "tsx/esm/api";

process.chdir(join(import.meta.dirname, ".."));
const args = process.argv.slice(2);
if (args.includes("--full")) process.env.TEST_FULL = "1";

/** The slowest suites. The rest of their folders is the sample; `--full`, or naming one, runs them. */
const SLOW = [
  "accounts/{login,slack}",
  "agent/{files,growth,limits,model-failures,words}",
  "cards/edit-form",
  "cli/{audit,doctor,init,policy,policy-facts,runs,start,usage}",
  "db/local{,-install,-support}",
  "deploy/image",
  "eval/eval",
  "examples/invoice",
  "faults/{bulk,checks,outages,paid-once,twice}",
  "gateway/{commands,examples,mcp,playground,team}",
  "operations/{http,keeping,limits,roles,shutdown,watching}",
  "organisation/{commands,stories}",
  "package/install",
  "playground/{crossed-clicks,facts,page,story}",
  "scenarios/{late-sends,real-tools-browser}",
  "schedules/edges",
  "services/{postgres,proxy,redis}",
  "tools/mcp-servers",
  "tools/web/{click,lifetime,login,portal}",
];

const run = (program, ...rest) => spawnSync(program, rest, { stdio: "inherit" }).status ?? 1;

async function main() {
  const { installPrograms } = await tsImport("./install-programs.js", import.meta.url);
  const missing = await installPrograms(args.includes("--full"));
  if (missing.includes("postgres") || (missing.length > 0 && process.env.CI)) {
    console.error(`The tests need ${missing.join(", ")}, which could not be installed. Install by hand and try again.`);
    return 1;
  }
  const built = run("npm", "run", "--silent", "build");
  if (built !== 0) return built;

  const reporters = ["--reporter=default", "--reporter=./scripts/skip-reporter.js"];
  const leftOut = args.length > 0 ? [] : SLOW.map((suites) => `--exclude=test/${suites}.test.ts`);
  const status = run(
    "node_modules/.bin/vitest",
    "run",
    ...reporters,
    ...leftOut,
    ...args.filter((arg) => arg !== "--full"),
  );
  for (const program of missing) console.error(`Skipped the tests that need ${program}: it could not be installed.`);
  if (leftOut.length > 0) console.error("The slow suites were sampled. `npm run test:full` runs them whole.");
  return status;
}

process.exitCode = await main();
