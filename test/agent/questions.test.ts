import { expect, test } from "vitest";
import { section } from "../support/model.js";
import { ask, buttonsOf, call, startTeam, step, type Team, textOf } from "../support/team.js";
import { isA, lookUp, low, NOTE, writeNote } from "./stories.js";

const OFFICE = {
  problem: "There are two offices.",
  question: "Which office should it go to?",
  options: ["London", "Lisbon"],
  context: "Both are open.",
};

test("the planner asks, and plans once it is answered in free text", async () => {
  const team = await startTeam();
  const run = team.asks(team.ines, "Ship it", { question: OFFICE, after: { Oslo: { steps: [lookUp] } } });

  const card = await run.card("Answer", OFFICE.problem, OFFICE.question, OFFICE.context);
  expect(buttonsOf(card).slice(0, 3)).toEqual(["London", "Lisbon", "Answer"]);
  await team.ines.click(card, "Answer");
  await team.ines.submit("Send", "The new one in Oslo");

  await run.plan("Look it up");
  expect(buttonsOf(await team.updated(card, "The new one in Oslo"))).toEqual([]);
});

test("the executor asks; the run is paused until an admin answers for the absent requester", async () => {
  const team = await startTeam(low("add_note"));
  const run = await team.runs("Note the office", [step("Note it", [ask(OFFICE), call("add_note", NOTE)])]);
  const card = await run.card("Lisbon");
  await run.shows("Paused", "Note it");

  await team.sam.click(card, "London");
  await team.sam.privateNote("or an admin, can answer");
  await team.ada.click(card, "Lisbon");
  await team.ines.click(card, "London");
  await team.ines.privateNote("answered already");

  await run.finished();
  expect(await run.result("Note it")).toBe("Answer: Lisbon");
  expect(await team.sql("select answered_by, lesson from questions")).toEqual([
    { answered_by: "U0ADA", lesson: false },
  ]);
});

test("the replanner asks after a failure, and nothing starts until the answer", async () => {
  const team = await startTeam(low("add_note"));
  team.shop.set("get_order", () => Promise.reject(new Error("No such order")));
  const run = await team.runs("Look and note", {
    steps: [lookUp, { ...writeNote, needs: ["Look it up"] }],
    review: (request) =>
      section(request, "answers") ? undefined : { question: { question: "Note it anyway?", options: ["Go on"] } },
  });

  const card = await run.card("Go on", "Note it anyway?");
  await team.idle();
  expect(team.shop.changes()).toEqual([]);
  await team.ines.click(card, "Go on");
  await run.finished();
  expect(team.shop.changes()).toEqual([["add_note", NOTE]]);
});

test("a file sent as the answer reaches the model", async () => {
  const team = await startTeam();
  const run = await team.runs("Import the list", {
    steps: [step("Import it", [ask({ question: "Can you send the list?" })])],
    replies: { "list.csv": "answer" },
  });
  await run.card("Answer");
  await team.idle();
  team.ines.reply(run.mention, "", { files: [{ name: "list.csv", content: "order\n7001" }] });

  expect(section(await run.script.until(({ turn }) => turn === 1), "file")).toContain("7001");
});

/** Ines answers "London" there, and then drops the task. */
async function teach(team: Team, channel = "#general", question = OFFICE, answer = "London") {
  const task = `${question.question} Ask in ${channel.slice(1)}`;
  const run = team.asks(team.ines, task, { question, after: { [answer]: { answer: "Noted." } } }, { channel });
  await team.ines.click(await run.card(answer), answer);
  await run.finished("Noted.");
}

let tasks = 0;
async function lessonsFor(team: Team, channel = "#general", person = team.ines, task = "Ship a mug to my office") {
  const run = team.asks(person, `${task} (${++tasks})`, { steps: [lookUp], lessons: [1] }, { channel });
  return { card: textOf(await run.plan()), shown: section(await run.script.until(isA("plan")), "lessons"), run };
}

test("an answer is used on that person's later tasks, the plan says so, and they can delete it", async () => {
  const team = await startTeam();
  await teach(team);

  const later = await lessonsFor(team);
  expect(later.card).toMatch(/told me before.*Which office should it go to\? → London/);
  await later.run.approvePlan();
  expect(section(await later.run.script.until(isA("step")), "lessons")).toContain("London");
  expect((await lessonsFor(team, "#general", team.sam)).shown).toBe("");

  team.ines.mention("lessons");
  const list = await team.ines.privateNote("Your lessons", "London");
  expect(list.thread_ts).toBeUndefined();
  await team.sam.click(list, "Delete");
  await team.sam.privateNote("gone already");
  expect(await team.events("click.refused")).toMatchObject([{ actor: "U0SAM", data: { tried: "delete-lesson" } }]);
  await team.ines.click(list, "Delete");
  await team.updated(list, "I keep none");
  expect((await lessonsFor(team)).shown).toBe("");
});

test("an answer given in private is used only there and in direct messages", async () => {
  const team = await startTeam();
  team.playground.directory.join("C0FINANCE", "U0INES");
  await teach(team, team.ines.dmChannel);
  await teach(team, "#finance", OFFICE, "Lisbon");
  await teach(team, "#approvals", { ...OFFICE, options: ["Oslo"] }, "Oslo");

  const heardIn = async (channel: string) => (await lessonsFor(team, channel)).shown.match(/London|Lisbon|Oslo/g);
  expect(await heardIn("#general")).toEqual(["Oslo"]);
  expect(await heardIn("#finance")).toEqual(["Oslo", "Lisbon"]);
  expect(await heardIn(team.ines.dmChannel)).toEqual(["Oslo", "Lisbon", "London"]);
});

test("the planner sees five lessons at most, the most relevant first", async () => {
  const team = await startTeam();
  await teach(team);
  await team.sql(`insert into questions (id, run_id, requester, problem, question, options, context, answer, lesson, created_at, closed_at)
    select gen_random_uuid(), id, requester, '', 'Which colour?', '{}', '', 'Blue', true, now(), now() from runs, generate_series(1, 40)`);

  const lines = (await lessonsFor(team)).shown.split("\n");
  expect(lines).toHaveLength(5);
  expect(lines[0]).toContain("London");
});
