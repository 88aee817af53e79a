// Files in runs: what the model is told, what scripts get, and what the thread hears.
import { expect, test } from "vitest";
import { withFiles } from "../../src/index.js";
import { pdf, workbook } from "../files/samples.js";
import { section } from "../support/model.js";
import { ask, call, shows, startTeam, step, textOf } from "../support/team.js";
import { serve } from "../tools/toolbox-kit.js";
import { isA, lookUp } from "./stories.js";

const WARNING = "This answer may be wrong or incomplete";
const script = (code: string, inputs?: object) => call("run_code", { code, inputs });
const sumOf = (name: string) => `files["${name}"].rows.reduce((sum, row) => sum + Number(row.amount), 0)`;
const ledger = (rows: number) => `order,amount\n${Array.from({ length: rows }, (_, n) => `A-${n + 1},2\n`).join("")}`;
const LONG = { name: "late.csv", content: ledger(9000) };

test("the model gets a long table's outline, and a script gets all of it", async () => {
  const team = await startTeam();
  const run = team.asks(team.ines, "Add up", [step("Sum", [script(sumOf("late.csv"))])], { files: [LONG] });
  await run.approvePlan();

  expect(await run.result("Sum")).toBe("Result 1:\n18000");
  expect(textOf(await run.finished())).toMatch(/^✅ Finished\nThat is everything/);
  const told = section(run.script.requests[0]!, "file");
  expect(told).toMatch(/9,000 rows.*"order","amount"[^]*A-5"[^]*not shown[^]*files\["late.csv"\]/);
  expect(told.length).toBeLessThan(600);
});

test("an answer from part of a file or a result carries a warning, and a script that failed does not lift it", async () => {
  const team = await startTeam();
  const guess = team.asks(team.ines, "Guess", { answer: "About 10." }, { files: [LONG] });
  expect(textOf(await guess.finished("About 10."))).toContain(`${WARNING}.\nI saw only part of late.csv.`);

  team.shop.set("get_order", () => "x".repeat(30_000));
  const turns = [script(`${sumOf("late.csv")}; throw new Error("No")`), call("get_order", { order: "1" })];
  const run = team.asks(team.ines, "Try", [step("Look", turns)], { files: [LONG] });
  await run.approvePlan();
  expect(textOf(await run.finished())).toMatch(/^⚠️[^]*part of late.csv.\nI saw only part of a result of get_order/);

  const read = await team.runs("Read", [step("Look", [turns[1]!, script("inputs.all.length", { all: 1 })])]);
  expect(textOf(await read.finished())).not.toContain(WARNING);
});

test("without run_code the model gets the first 50,000 characters, and the card says that there was more", async () => {
  const team = await startTeam({ config: { code: false } });
  const run = team.asks(team.ines, "Add up", { answer: "Some." }, { files: [LONG] });
  await run.shows("Some.", WARNING);
  expect(section(run.script.requests[0]!, "file")).toMatch(/^late.csv:\norder,amount\n[^]{49000,50000}\[Cut from/);
});

test("scripts get files from the thread, feedback, answers and tools, and the newest of one name", async () => {
  const team = await startTeam();
  team.shop.set("get_order", () => withFiles("Here.", { files: [{ name: "export.csv", content: ledger(4) }] }));
  const code = `[Object.keys(files), ${["late.csv", "more.xlsx", "export.csv"].map(sumOf)}, files["terms.pdf"].text]`;
  const work = step("Work", [ask({ question: "Any more?" }), call("get_order", { order: "1" }), script(code)]);
  const plan = {
    steps: [lookUp],
    after: { corrected: { steps: [work] } },
    replies: { corrected: "change", xlsx: "answer" },
  };
  const thread = team.omar.say("Our terms", { files: [{ name: "terms.pdf", content: pdf(["Net 30"]) }] });
  const run = team.asks(team.ines, "Add up", plan as never, {
    thread,
    files: [{ name: "late.csv", content: ledger(1) }],
  });
  await run.plan();
  team.ines.reply(thread, "corrected", { files: [{ name: "late.csv", content: ledger(3) }] });
  await run.approvePlan("version 2");
  await run.card("Answer");
  const more = workbook({
    March: [
      ["order", "amount"],
      ["007", { number: "2.5" }],
    ],
  });
  team.ines.reply(thread, "", { files: [{ name: "more.xlsx", content: more }] });

  expect(JSON.parse((await run.result("Work", 2))!.replace(/^Result.*/, ""))).toEqual([
    ["terms.pdf", "late (earlier 1).csv", "late.csv", "more.xlsx", "export.csv"],
    6,
    2.5,
    8,
    "Net 30",
  ]);
  expect((await run.script.until(isA("review"))).text).toMatch(/returned this file.*\nThe file "export.csv"/);
});

test("each file that cannot be read is named once with its cause, and the run goes on", async () => {
  const team = await startTeam();
  const files = [
    { name: "huge.csv", content: Buffer.alloc(21 * 1024 * 1024, "a") },
    { name: "locked.pdf", content: pdf(["Secret"], { isLocked: true }) },
    { name: "scan.pdf", content: pdf([""]) },
    { name: "torn.xlsx", content: workbook({ A: [["a"]] }).subarray(0, 200) },
    { name: "bare.csv", content: "1,2\n3,4\n" },
    { name: "clip.mp4", content: "…", mimetype: "video/mp4" },
  ];
  const run = team.asks(team.ines, "Look", [lookUp], { files });
  await run.approvePlan();
  await run.shows(WARNING, "I could not read huge.csv");

  const notes = run.cards().filter((card) => shows(card, "going on without"));
  expect(notes.map((note) => textOf(note).split("\n"))).toEqual([
    [
      /huge.csv: it is too large: the limit is 20 MB/,
      /locked.pdf: it is encrypted/,
      /scan.pdf: it has no text/,
      /torn.xlsx: it is damaged/,
      /bare.csv: it has no clear header/,
      /clip.mp4: its type is not supported/,
      /going on without them/,
    ].map((line) => expect.stringMatching(line)),
  ]);
});

test("a run takes ten files, the newest, and names those that it leaves out", async () => {
  const team = await startTeam();
  const picture = (n: number) => ({ name: `${n}.png`, content: Buffer.from("89504e470d0a1a0a", "hex") });
  const files = Array.from({ length: 11 }, (_, n) => picture(n + 1));
  const run = team.asks(team.ines, "Look", { steps: [lookUp], replies: { also: "change" } }, { files });
  await run.shows("1.png: the limit is 10 files");
  await run.plan();
  team.ines.reply(run.mention, "also", { files: [picture(12)] });
  await run.shows("12.png: the limit is 10 files");
  expect(run.script.requests[0]!.images).toHaveLength(10);
});

test("a long answer is one message and a file", async () => {
  const team = await startTeam();
  const answer = Array.from({ length: 900 }, (_, n) => `- Order ${n} is late.`).join("\n");
  const run = team.asks(team.ines, "List them", { answer });
  await run.finished("• Order 0 is late.");
  await team.idle();

  const [file, card, ...more] = run.cards();
  expect([textOf(card), more]).toEqual([expect.stringMatching(/is late\.\n….*answer\.md/), []]);
  expect(team.playground.files.content(file!.files![0]!.id).toString()).toBe(answer);
});

test("a PDF that an HTTP tool returns can be read by a script, and is not posted", async () => {
  const server = await serve((_, response) =>
    response.writeHead(200, { "content-type": "application/pdf" }).end(pdf(["Net 30"])),
  );
  const get_terms = {
    description: "The terms.",
    method: "GET",
    url: `${server.url}/terms`,
    readOnly: true,
    input: { type: "object" },
  };
  const team = await startTeam({ config: { httpTools: { get_terms } } });
  const run = await team.runs("Read the terms", [step("Read", [call("get_terms"), script('files["terms.pdf"].text')])]);

  expect(await run.result("Read", 1)).toContain("Net 30");
  await run.finished();
  await team.idle();
  expect(team.playground.calls.filter(({ method }) => method.startsWith("files."))).toEqual([]);
});
