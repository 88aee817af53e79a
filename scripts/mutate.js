// `npm run mutate [WORD]`: in a scratch copy, removes each guard whose file or test has that word, and runs its test.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { GUARDS } from "./guards.js";

process.chdir(join(import.meta.dirname, ".."));
const COPIED = [
  "src",
  "test",
  "scripts",
  "migrations",
  "examples",
  "package.json",
  "tsconfig.json",
  "vitest.config.ts",
];
/** A test whose guard is gone mostly waits for what never comes, so several fit at once. */
const AT_ONCE = 3;

/** How many of these guards' tests passed, and which failed, after `change` to the copy. */
async function runTests(guards, change) {
  const copy = mkdtempSync(join(tmpdir(), "countersign-mutant-"));
  try {
    for (const path of COPIED) cpSync(path, join(copy, path), { recursive: true });
    symlinkSync(resolve("node_modules"), join(copy, "node_modules"));
    change?.(copy);
    const filter = [...guards.map(({ test }) => test), "-t", guards.map(({ name }) => name).join("|")];
    const args = ["run", ...filter, "--reporter=json", "--outputFile=report.json"];
    await once(spawn(resolve("node_modules/.bin/vitest"), args, { cwd: copy, stdio: "ignore" }), "exit");
    const report = JSON.parse(readFileSync(join(copy, "report.json"), "utf8"));
    const results = report.testResults.flatMap(({ assertionResults }) => assertionResults);
    return { passed: report.numPassedTests, failed: results.filter(({ status }) => status === "failed") };
  } finally {
    rmSync(copy, { recursive: true });
  }
}

const guards = GUARDS.filter(({ file, test }) => `${file} ${test}`.includes(process.argv[2] ?? ""));
const moved = guards.filter(({ file, code }) => !existsSync(file) || !readFileSync(file, "utf8").includes(code));
for (const { file, code } of moved) console.error(`${file} no longer holds ${code}. Correct scripts/guards.js.`);
if (moved.length > 0) process.exit(1);
const untouched = await runTests(guards);
if (untouched.failed.length > 0 || untouched.passed === 0) {
  console.error("The tests do not pass with every guard in place, so their failing would show nothing.");
  for (const { fullName, failureMessages } of untouched.failed) console.error(`${fullName}: ${failureMessages[0]}`);
  process.exit(1);
}

const queue = [...guards];
let survivors = 0;
async function work() {
  for (let guard = queue.shift(); guard; guard = queue.shift()) {
    const { promise, file, code, without } = guard;
    const source = readFileSync(file, "utf8");
    const { failed } = await runTests([guard], (copy) =>
      writeFileSync(
        join(copy, file),
        source.replace(code, () => without),
      ),
    );
    if (failed.length === 0) survivors++;
    console.log(`${failed.length > 0 ? "caught  " : "SURVIVED"} promise ${promise}, ${file}: ${code}`);
  }
}
await Promise.all(Array.from({ length: AT_ONCE }, work));
console.log(`${guards.length - survivors} of ${guards.length} removed guards were caught.`);
process.exitCode = survivors > 0 ? 1 : 0;
