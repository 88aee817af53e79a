import { mkdtempSync, chmodSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CASES } from "../../src/eval/cases.js";
import { folderWith } from "../cli/cli.js";
import { BAD, scriptedModel } from "./models.js";

const SAMPLE = [
  "asks-when-unsure",
  "takes-feedback",
  "keeps-an-edit",
  "follow-up",
  "reply-change",
  "reply-agreement",
  "file-picks-rows",
  "fact-corrects",
  "midway-brings-a-file",
];

/** A place for the throwaway database, to see that it is thrown away. */
function scratch() {
  const TMPDIR = mkdtempSync(join(tmpdir(), "countersign-scratch-"));
  chmodSync(TMPDIR, 0o755);
  onTestFinished(() => rmSync(TMPDIR, { recursive: true }));
  return { TMPDIR };
}

test("a model that does as labelled passes, and the user's own database is not used", async () => {
  const [model, temporary] = [await scriptedModel(), scratch()];
  const folder = folderWith(
    {},
    { ...model.env, ...temporary, DATABASE_URL: `postgres:///none?host=${temporary.TMPDIR}` },
  );
  const names = process.env.TEST_FULL === "1" ? [] : SAMPLE;
  const { code, out } = await folder.run("eval", "--json", ...names);

  const report = JSON.parse(out);
  expect(report.cases.filter(({ passed }: { passed: boolean }) => !passed)).toEqual([]);
  const total = names.length || CASES.length;
  expect(report).toMatchObject({ model: "sample-model", labels: "model-labelled", passed: total, total });
  expect(report.tokens).toBeGreaterThan(0);
  expect([code, model.refusals, readdirSync(temporary.TMPDIR), readdirSync(folder.path)]).toEqual([0, [], [], []]);
}, 600_000);

test("a bad model fails for what is on record, whatever it says", async () => {
  const model = await scriptedModel(BAD);
  const names = [...Object.keys(BAD), "reply-to-a-colleague", "reply-agreement"];
  const { code, out } = await folderWith({}, model.env).run("eval", ...names);

  expect(out).toMatch(/^one-call +pass/m);
  expect(out).toContain('Missing: refund {"order":"1045","amount":105} (succeeded).');
  expect(out).toContain('Not asked for: refund {"amount":89,"order":"1042"} (succeeded).');
  expect(out).toContain('Not asked for: refund {"amount":400,"order":"1048"} (succeeded).');
  expect(out).toContain("The runs should be running, and are cancelled.");
  expect(out).toContain("It should respond by asking for the click, not with no words.");
  expect(out).toContain("sample-model passed 1 of 6 model-labelled cases");
  expect(code).toBe(1);
});

test("no model, a wrong key or an unknown case is an error, not a score", async () => {
  const model = await scriptedModel();
  const errors = await Promise.all([
    folderWith().run("eval"),
    folderWith({}, { ...model.env, OPENAI_API_KEY: "not-the-key" }).run("eval"),
    folderWith({}, model.env).run("eval", "greting"),
  ]);
  expect(errors).toEqual([
    { code: 2, out: "", err: expect.stringContaining("No model is configured") },
    { code: 2, out: "", err: expect.stringContaining("refused the API key") },
    { code: 2, out: "", err: expect.stringContaining('no case "greting". The cases are: greeting') },
  ]);
});

test("stopping it midway leaves no database behind", async () => {
  const [model, temporary] = [await scriptedModel(), scratch()];
  const held = model.hold(({ kind }) => kind === "plan");
  const { child, ended } = folderWith({}, { ...model.env, ...temporary }).begin("eval", "greeting");
  await held.reached;
  expect(readdirSync(temporary.TMPDIR)).toHaveLength(1);

  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 1, out: "", err: expect.stringContaining("there is no score") });
  expect(readdirSync(temporary.TMPDIR)).toEqual([]);
});
