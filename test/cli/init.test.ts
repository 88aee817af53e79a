import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gatherAnswers } from "../../src/cli/init/answers.js";
import { built, folderWith } from "./cli.js";

const USE_THE_TOOLS = `
  const { add, list } = await import("./tools/notes.mjs");
  await add.run({ text: "We ship on Friday", important: true });
  console.log(await list.run());`;

test.each(["installed", "elsewhere"])("what init writes works at once, with the package %s", async (where) => {
  const folder = folderWith();
  const read = (name: string) => readFileSync(join(folder.path, name), "utf8");
  if (where === "installed") {
    mkdirSync(join(folder.path, "node_modules"));
    symlinkSync(built, join(folder.path, "node_modules/countersign"));
  }
  const { code, out } = await folder.run("init");
  expect(code).toBe(0);
  expect(read("tools/notes.mjs") + read("countersign.yaml")).not.toContain(built);
  expect(out.includes("Linked")).toBe(where === "elsewhere");
  expect(statSync(join(folder.path, ".env")).mode & 0o777).toBe(0o600);
  const link = new URL(/https:\/\/api\.slack\.com\S+/.exec(out)![0]);
  expect(JSON.parse(link.searchParams.get("manifest_json")!)).toEqual(JSON.parse(read("slack-manifest.json")));

  expect(await folder.json("policy", "explain", "notes_add", '{"text": "Hi", "important": true}')).toMatchObject({
    need: { approvers: 2 },
  });
  expect(await folder.json("doctor")).toMatchObject({ ok: true });
  const notes = execFileSync(process.execPath, ["--input-type=module", "-e", USE_THE_TOOLS], {
    cwd: folder.path,
    env: {},
  });
  expect(String(notes)).toContain("Important: We ship on Friday");
  expect(read(".countersign/notes.txt")).toContain("We ship on Friday");
});

test("flags answer the questions", async () => {
  const folder = folderWith();
  const flags = ["--name", "Signy", "--approvers", "Dee@Example.com, dee@example.com", "--channel", "Sign-Off"];
  await folder.run("init", ...flags, "--request-url", "https://bot.example.com", "--config", "etc/bot.yaml");
  expect(
    await folder.json("policy", "explain", "notes_add", '{"text": "Hi", "important": true}', "-c", "etc/bot.yaml"),
  ).toMatchObject({
    need: { approvers: 1 },
    channel: "#sign-off",
  });
  expect(JSON.parse(readFileSync(join(folder.path, "slack-manifest.json"), "utf8"))).toMatchObject({
    display_information: { name: "Signy" },
    settings: { socket_mode_enabled: false, interactivity: { request_url: "https://bot.example.com/slack/events" } },
  });
  expect(readFileSync(join(folder.path, ".env"), "utf8")).toContain("SLACK_SIGNING_SECRET=");
});

test("init overwrites nothing", async () => {
  const files = { "countersign.yaml": "# mine", ".env": "A=1", "slack-manifest.json": "{}", ".gitignore": "x" };
  const folder = folderWith(files);
  expect((await folder.run("init")).out.match(/^Kept/gm)).toHaveLength(4);
  const found = readdirSync(folder.path).map((name) => [name, readFileSync(join(folder.path, name), "utf8")]);
  expect(Object.fromEntries(found)).toEqual(files);
});

test.each([
  ["dist\n# .env\n", ".env and .countersign"],
  ["/.env*\r\n", ".countersign"],
  [".env\n**/.countersign/\n", undefined],
])("a .gitignore of %j is told what it lacks", async (text, missing) => {
  const { out } = await folderWith({ ".gitignore": text }).run("init");
  expect(/Add (.+) to it, to keep secrets out of git/.exec(out)?.[1]).toBe(missing);
});

test.each([
  ["--approvers", "Dee"],
  ["--channel", "two words"],
  ["--name", "x".repeat(36)],
  ["--request-url", "bot.example.com"],
])("a bad %s is named, and nothing is written", async (flag, value) => {
  const folder = folderWith();
  expect(await folder.run("init", flag, value)).toMatchObject({ code: 2, err: expect.stringContaining(flag) });
  expect(readdirSync(folder.path)).toEqual([]);
});

test("on a terminal a bad answer is asked for again, and the end of input stops it", async () => {
  const typed = ["", "Dee", "dee@example.com @leads", "ada@example.com"];
  const ask = () => Promise.resolve(typed.shift() ?? null);
  expect(await gatherAnswers({ channel: "C0123456" }, ask)).toEqual({
    name: "Countersign",
    approvers: ["dee@example.com", "@leads"],
    admins: ["ada@example.com"],
    channel: "C0123456",
  });
  await expect(gatherAnswers({}, ask)).rejects.toThrow("Nothing was written");
});
