import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

/** A scratch project with some of our files, some new ones, and our libraries. */
function project(copies: string[], files: Record<string, string> = {}) {
  const folder = fs.mkdtempSync(join(tmpdir(), "countersign-test-check-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }));
  for (const name of copies) fs.cpSync(name, join(folder, name), { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
    fs.writeFileSync(join(folder, name), text, { mode: 0o755 });
  }
  fs.symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  return folder;
}

function run(cwd: string, [program, ...args]: string[], env = {}) {
  const ended = spawnSync(program!, args, { cwd, encoding: "utf8", env: { PATH: process.env.PATH, ...env } });
  return { status: ended.status, output: ended.stdout + ended.stderr };
}

test("the import check names every import that runs the wrong way, and no other", () => {
  const folder = project([], {
    "src/runs/fine.ts": 'import { a } from "../actions/a.js";\nimport "./b.js";',
    "src/slack/fine.ts": 'import { App } from "@slack/bolt";',
    "src/actions/up.ts": '\nimport type {\n  Run,\n} from "../runs/run.js";',
    "src/agent/deep/across.ts": 'export * from "../../slack/card.js";',
    "src/config/lazy.ts": 'const db = await import("../db/database.js");',
    "src/app/bolt.ts": 'import "@slack/bolt";\nimport "../../test/rig.js";',
    "src/utils/new.ts": "",
  });
  const { status, output } = run(".", ["node", "scripts/check-imports.js", folder]);
  expect(output.trim().split("\n").sort()).toEqual([
    "src/actions/up.ts:2: actions may not import runs",
    "src/agent/deep/across.ts:1: agent may not import slack",
    "src/app/bolt.ts:1: only slack may import @slack/bolt",
    "src/app/bolt.ts:2: ../../test/rig.js is outside src",
    "src/config/lazy.ts:1: config may not import db",
    "src/utils/new.ts: utils has no row in scripts/check-imports.js",
  ]);
  expect(status).toBe(1);
});

const schema = fs.readFileSync("src/db/schema.ts", "utf8");
const newTable = 'import { pgTable as t, text as c } from "drizzle-orm/pg-core";\nexport const x = t("x", { y: c() });';
test.each([
  ["a new table", { "src/db/schema.ts": `${schema}\n${newTable}` }, 'CREATE TABLE "x"'],
  ["a schema that does not load", { "src/db/schema.ts": 'throw new Error("broken");' }, "did not confirm"],
  ["a file outside the journal", { "migrations/9999_stray.sql": "select 1;" }, "would never run"],
])("the migration check fails on %s", (_, files, complaint) => {
  const folder = project(["src/base", "src/db", "migrations", "drizzle.config.ts", "package.json"], files);
  const result = run(".", ["node", "scripts/check-migrations.js", folder]);
  expect(result).toEqual({ status: 1, output: expect.stringContaining(complaint) });
});

test("lint fails on any, a lost promise, a missing return type and a focused test, but not on an absent library", () => {
  const folder = project([".oxlintrc.json", ".gitignore", "package.json", "tsconfig.json", "test/tsconfig.json"], {
    "src/bad.ts": "export function bad(x: any) {\n  Promise.resolve(x);\n}\n",
    "test/bad.test.ts": 'import { test } from "vitest";\ntest.only("x", () => {\n  Promise.resolve();\n});\n',
    "bench/package.json": '{ "type": "module" }',
    "bench/run.js": 'import { rival } from "not-installed";\nawait rival.run(`${rival.name}`);\n',
  });
  const { status, output } = run(folder, ["npm", "run", "--silent", "lint", "--", "--format=unix"]);
  const found = [...output.matchAll(/^(\S+?):\d+.*\(([\w-]+)\)\]$/gm)].map((match) => `${match[1]} ${match[2]}`);
  expect(found.sort()).toEqual([
    "src/bad.ts explicit-function-return-type",
    "src/bad.ts no-explicit-any",
    "src/bad.ts no-floating-promises",
    "test/bad.test.ts no-floating-promises",
    "test/bad.test.ts no-focused-tests",
  ]);
  expect(status).toBe(1);
});

test("a skipped test is named, and fails the run only in CI", () => {
  const folder = project(["scripts/skip-reporter.js", "package.json"], {
    "a.test.js": 'test("runs", () => {});\ndescribe.skipIf(true)("redis", () => test("waits", () => {}));',
  });
  const vitest = ["node_modules/.bin/vitest", "run", "--globals", "--reporter=./scripts/skip-reporter.js"];
  const output = expect.stringContaining("Skipped: a.test.js > redis > waits\n1 passed, 0 failed, 1 skipped");
  expect(run(folder, vitest)).toEqual({ status: 0, output });
  expect(run(folder, vitest, { CI: "true" })).toEqual({ status: 1, output });
});

test.each(["npm ci", "lint", "prettier", "typecheck", "check-imports", "check-migrations", "npm test", "nothing"])(
  ".ci/run reports it when %s fails",
  (step) => {
    const standIn = `#!/bin/sh\ncase "\${0##*/} $*" in *"${step}"*) exit 1;; esac\n`;
    const folder = project([".ci/run"], { "bin/npm": standIn, "bin/npx": standIn, "bin/node": standIn });
    const { status } = run(folder, ["bash", ".ci/run"], { PATH: `${folder}/bin:${process.env.PATH}` });
    expect(status).toBe(step === "nothing" ? 0 : 1);
  },
);
