// Checks that imports in src/ run one way. Usage: node scripts/check-imports.js [project folder]
import { readdirSync, readFileSync } from "node:fs";
import { join, posix, sep } from "node:path";

const row1 = ["policy", "db", "tools", "files", "model", "playground"];
const row2 = ["audit", "queue", "people", "notices", "config", "accounts"];
const row4 = [...row1, ...row2, "actions", "runs"];
const row6 = [...row4, "agent", "schedules", "slack", "gateway", "app"];

/** What each entry of src/ may import, besides itself and base. */
const MAY_IMPORT = new Map([
  ["base", []],
  ...row1.map((folder) => [folder, []]),
  ["audit", ["db"]],
  ["queue", ["db"]],
  ["people", ["db"]],
  ["notices", ["db"]],
  ["accounts", ["db", "tools"]],
  ["config", ["policy", "tools", "model"]],
  ["actions", [...row1, ...row2]],
  ["runs", [...row1, ...row2, "actions"]],
  ["agent", row4],
  ["schedules", row4],
  ["slack", [...row4, "schedules"]],
  ["gateway", [...row1, ...row2, "actions"]],
  ["client", []],
  ["app", row6],
  ["index", row6],
  ["eval", row6],
  ["cli", [...row6, "eval", "client"]],
]);

// `import … from`, `export … from`, a bare `import`, and `import()`. Types count like values.
const IMPORT = /^(?:import|export)\b[^;"'`=]*?\bfrom\s*["']([^"']+)|^import\s*["']([^"']+)|\bimport\(\s*["']([^"']+)/gm;

const entryOf = (path) => path.split("/")[0].replace(/\.[jt]s$/, "");

function problemWith(file, specifier) {
  const from = entryOf(file);
  if (/^@slack\/bolt(\/|$)/.test(specifier) && from !== "slack") return "only slack may import @slack/bolt";
  if (!specifier.startsWith(".")) return null;
  const target = posix.join("src", posix.dirname(file), specifier);
  if (target === "package.json") return null;
  if (!target.startsWith("src/")) return `${specifier} is outside src`;
  const to = entryOf(target.slice("src/".length));
  if (file.startsWith("slack/approvals/") && /^src\/(slack\/)?runs\//.test(target))
    return "approval cards know no runs";
  return to === from || to === "base" || MAY_IMPORT.get(from).includes(to) ? null : `${from} may not import ${to}`;
}

const source = join(process.argv[2] ?? join(import.meta.dirname, ".."), "src");
const files = readdirSync(source, { recursive: true, encoding: "utf8" })
  .map((file) => file.replaceAll(sep, "/"))
  .filter((file) => /\.[cm]?[jt]s$/.test(file));
const problems = files.flatMap((file) => {
  if (!MAY_IMPORT.has(entryOf(file))) return [`src/${file}: ${entryOf(file)} has no row in scripts/check-imports.js`];
  const text = readFileSync(join(source, file), "utf8");
  return [...text.matchAll(IMPORT)].flatMap((match) => {
    const problem = problemWith(file, match[1] ?? match[2] ?? match[3]);
    return problem ? [`src/${file}:${text.slice(0, match.index).split("\n").length}: ${problem}`] : [];
  });
});

if (problems.length > 0) {
  console.error(problems.join("\n"));
  process.exitCode = 1;
} else {
  console.log(`Imports run one way in ${files.length} files.`);
}
