// Checks that migrations/ matches src/db/schema.ts. Usage: node scripts/check-migrations.js [project folder]
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const checkout = join(import.meta.dirname, "..");
const project = process.argv[2] ?? checkout;

function findProblem(scratch) {
  for (const name of ["src/base", "src/db", "migrations", "drizzle.config.ts", "package.json"]) {
    cpSync(join(project, name), join(scratch, name), { recursive: true });
  }
  symlinkSync(join(checkout, "node_modules"), join(scratch, "node_modules"));
  const folder = join(scratch, "migrations");
  const sqlFiles = () => readdirSync(folder).filter((name) => name.endsWith(".sql"));
  const before = sqlFiles();

  // drizzle-kit compares the schema with its snapshots only, so it would miss these two.
  const listed = JSON.parse(readFileSync(join(folder, "meta/_journal.json"), "utf8")).entries.map(
    (e) => `${e.tag}.sql`,
  );
  const missing = listed.find((name) => !existsSync(join(folder, name)));
  if (missing) return `migrations/${missing} is in the journal but does not exist.`;
  const stray = before.find((name) => !listed.includes(name));
  if (stray) return `migrations/${stray} is not in the journal, so it would never run.`;

  const kit = join(checkout, "node_modules/.bin/drizzle-kit");
  const run = spawnSync(kit, ["generate"], { cwd: scratch, encoding: "utf8", timeout: 120_000 });
  const added = sqlFiles().filter((name) => !before.includes(name));
  if (added.length > 0) {
    const sql = added.map((name) => readFileSync(join(folder, name), "utf8")).join("\n");
    return `The schema has changes with no migration. Run \`npm run migration\`.\n${sql}`;
  }
  // It exits with 0 and writes nothing after an error too, and when it wants to ask about a rename.
  if (run.status === 0 && run.stdout.includes("No schema changes")) return null;
  return `drizzle-kit did not confirm a match. Run \`npm run migration\`.\n${run.stdout}${run.stderr}`;
}

const scratch = mkdtempSync(join(tmpdir(), "countersign-migrations-"));
try {
  const problem = findProblem(scratch);
  if (problem) {
    console.error(problem);
    process.exitCode = 1;
  } else {
    console.log("The migrations match the schema.");
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
