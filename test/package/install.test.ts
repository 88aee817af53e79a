// The package as a user gets it: installed in an empty folder, outside the checkout.
import { execFile, spawn } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { freePort } from "../../src/db/local/port.js";
import { call, FINAL, startModel, step } from "../support/model.js";
import { newDatabase } from "../support/postgres.js";
import { end, has, need, printed } from "../support/programs.js";
import { launchChromium, SlackPage } from "../support/slack-page.js";
import { startSlack } from "../support/slack.js";

const SOURCES = [
  "src",
  "scripts",
  "migrations",
  "examples",
  "package.json",
  "package-lock.json",
  "tsconfig.json",
  "countersign.schema.json",
  "LICENSE",
  ".gitignore",
];
/** Another Node.js to run the installed package with. */
const NODE = process.env.TEST_NODE ?? process.execPath;

// npm hands its own settings to the scripts that it runs, and they would point these installs at the checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_(local_)?prefix)/i.test(name)),
);
const run = async (cwd: string, program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd, env })).stdout;

async function fromTarball(copy: string) {
  symlinkSync(resolve("node_modules"), join(copy, "node_modules"));
  return join(copy, (await run(copy, "npm", "pack", "--silent")).trim().split("\n").at(-1)!);
}

async function fromGit(copy: string) {
  await run(copy, "git", "init", "-q");
  await run(copy, "git", "add", "-A");
  await run(copy, "git", "-c", "user.name=Sample", "-c", "user.email=sample@example.com", "commit", "-qm", "Sample");
  return `git+file://${copy}`;
}

const WAYS = [
  ["a tarball", fromTarball] as const,
  ...(process.env.TEST_FULL === "1" ? [["a git URL", fromGit] as const] : []),
];

describe.each(WAYS)("installed from %s", (_, make) => {
  const scratch = mkdtempSync(join(tmpdir(), "countersign-package-"));
  const [copy, home] = [join(scratch, "copy"), join(scratch, "home")];
  const bin = join(home, "node_modules/.bin/countersign");

  beforeAll(async () => {
    for (const path of SOURCES) cpSync(path, join(copy, path), { recursive: true });
    mkdirSync(home);
    writeFileSync(join(home, "package.json"), "{}");
    await run(home, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", await make(copy));
  }, 400_000);
  afterAll(() => rmSync(scratch, { recursive: true }));

  async function start(cwd: string, variables: Record<string, string>, line: string) {
    const port = await freePort();
    const PATH = `${need("postgres")}:${process.env.PATH}`;
    const child = spawn(NODE, [bin], { cwd, env: { PATH, HOME: process.env.HOME, PORT: String(port), ...variables } });
    onTestFinished(async () => {
      await end(child, "SIGTERM");
      // As root, the private Postgres may keep its data outside the folder.
      const data = join(cwd, ".countersign/postgres");
      if (existsSync(data)) rmSync(realpathSync(data), { recursive: true });
    });
    await printed(child, line);
    return `http://127.0.0.1:${port}/`;
  }

  test("after init, a high call goes through its quorum", async () => {
    const [slack, model] = await Promise.all([startSlack({ ackMs: 20_000 }), startModel()]);
    onTestFinished(async () => {
      await Promise.all([slack.close(), model.close()]);
    });
    await run(home, NODE, bin, "init", "--yes", "--approvers", "omar@example.com,wen@example.com");
    await start(home, { ...slack.env, ...model.env, DATABASE_URL: await newDatabase() }, "is ready");
    model.script("Note it", [step("Add the note", [call("notes_add", { text: "Ship on Friday", important: true })])]);

    const mention = slack.ines.mention("Note it");
    await slack.ines.click(await slack.card(mention, "Approve & Run"), "Approve & Run");
    const card = await slack.card("#approvals", "Ship on Friday");
    await slack.omar.click(card, "Approve");
    await slack.updated(card, "1 of 2 signed");
    expect(existsSync(join(home, ".countersign/notes.txt"))).toBe(false);
    await slack.wen.click(card, "Approve");
    await slack.card(mention, FINAL);
    expect(readFileSync(join(home, ".countersign/notes.txt"), "utf8")).toBe("Important: Ship on Friday\n");
  });

  test.skipIf(!has("chromium"))("with no settings it serves the playground and runs an example", async () => {
    const empty = join(home, "empty");
    mkdirSync(empty);
    const [url, browser] = await Promise.all([start(empty, {}, "The playground is at"), launchChromium()]);
    onTestFinished(() => browser.close());
    const ui = await SlackPage.open(browser, url);

    await ui.runExample("Total a CSV with code");
    await ui.click("Review the generated plan", "Approve & Run");
    expect(await ui.card("Finished", "What ran").innerText()).toContain("run_code");
  });

  test("the client comes with its types, and needs no other file", async () => {
    const source = `import { Countersign } from "countersign/client";
      export const done: Promise<string> = new Countersign({ url: "", token: "" }).guard("a", { n: 1 }, ({ n }) => n.toFixed());`;
    writeFileSync(join(home, "client.mts"), source);
    await run(home, resolve("node_modules/.bin/tsc"), "--noEmit", "--strict", "--module", "nodenext", "client.mts");
    const probe = 'console.log(Object.keys(await import("countersign/client")).join())';
    expect(await run(home, NODE, "--input-type=module", "-e", probe)).toContain("Countersign");
    expect(readFileSync(join(home, "node_modules/countersign/dist/client.js"), "utf8")).not.toMatch(/^import /m);
  });

  test("defineTool comes with its types", async () => {
    const tool = (use: string) => `import { defineTool, z } from "countersign";
      export default defineTool({ name: "a", input: z.object({ count: z.number() }), run: ({ count }) => ${use} });`;
    const check = (source: string) => {
      writeFileSync(join(home, "tool.mts"), source);
      return run(
        home,
        resolve("node_modules/.bin/tsc"),
        "--noEmit",
        "--strict",
        "--skipLibCheck",
        "--module",
        "nodenext",
        "tool.mts",
      );
    };

    await check(tool("count.toFixed()"));
    await expect(check(tool("count.toUpperCase()"))).rejects.toMatchObject({
      stdout: expect.stringContaining("'number'"),
    });
  });
});
