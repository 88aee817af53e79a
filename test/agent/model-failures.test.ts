import { expect, test } from "vitest";
import { section } from "../support/model.js";
import { buttonsOf, call, startTeam, step, textOf, until } from "../support/team.js";
import { after, isA, lookUp, low, NOTE, payBack, statuses, writeNote } from "./stories.js";

const AT_ONCE = { "retry-after-ms": "1" };
const planned = (id: string, tools: string[] = [], needs: string[] = []) => ({ id, title: `Do ${id}`, tools, needs });

test("plans with a cycle, an unknown tool or a duplicate id go back to the model", async () => {
  const team = await startTeam();
  const mistakes = {
    "form a cycle": [planned("a", [], ["b"]), planned("b", [], ["a"])],
    '"teleport", which is not a tool': [planned("a", ["teleport"])],
    '"a" is used twice': [planned("a"), planned("a")],
  };
  for (const [index, [problem, steps]] of Object.entries(mistakes).entries()) {
    const run = team.asks(team.ines, `Mistake ${index}`, [lookUp]);
    run.script.fault({ json: { steps } });
    await run.plan("Look it up");
    expect(run.script.requests.map(({ text }) => text.includes(problem))).toEqual([false, true]);
  }
});

test("JSON is read inside a code fence, after a think block", async () => {
  const team = await startTeam();
  const run = team.asks(team.ines, "Look", [lookUp]);
  const json = JSON.stringify({ description: "", reasoning: "", steps: [planned("this")] });
  run.script.fault({ text: `<think>{"steps": []}</think>\n\`\`\`json\n${json}\n\`\`\`` });

  await run.plan("Do this");
  expect(run.script.requests).toHaveLength(1);
});

test("invalid output twice fails the run; Try again knows what was done, said and ticked", async () => {
  const team = await startTeam(low("add_note"));
  const run = team.asks(team.ines, "Note it", {
    steps: [writeNote],
    after: { polite: { steps: [{ ...writeNote, title: "Write a polite note" }] } },
    replies: { polite: "change" },
  });
  run.script.fault({ text: "I would rather not." }, { when: isA("review"), times: 2 });
  await team.ines.tick(await run.plan(), "Require approval before each web action");
  team.ines.reply(run.mention, "be polite");
  await run.approvePlan("version 2");

  const failed = await run.card("Try again", "twice gave an answer that could not be used");
  await team.sam.click(failed, "Try again");
  await team.sam.privateNote("Only the person who asked");
  expect(await team.events("click.refused")).toMatchObject([{ actor: "U0SAM", data: { tried: "retry" } }]);
  await team.ines.click(failed, "Try again");
  await team.ines.click(failed, "Try again");
  await team.idle();

  expect(await statuses(team, "runs")).toEqual(["failed", "awaiting_approval"]);
  expect(buttonsOf(team.latest(failed))).toEqual([]);
  expect(team.ines.ticked(await run.plan())).toEqual(["Require approval before each web action"]);
  expect(section(run.script.requests.at(-1)!, "earlier_runs")).toMatch(/be polite.*add_note.*succeeded/);
  expect(team.shop.changes()).toEqual([["add_note", NOTE]]);
});

test("a 429, a 5xx, a cut connection and a hang are waited out, and no call is made twice", async () => {
  const team = await startTeam({ ...low("add_note"), env: { OPENAI_TIMEOUT_SECONDS: "2" } });
  const run = team.asks(team.ines, "Note it", [writeNote]);
  run.script.fault({ status: 429, headers: AT_ONCE }, { when: isA("plan"), times: 2 });
  run.script.fault({ status: 503, headers: AT_ONCE }, { when: ({ turn }) => turn === 1, times: 2 });
  run.script.fault({ drop: true }, { when: ({ kind, turn }) => kind === "step" && turn === 0 });
  run.script.fault({ hang: true }, { when: isA("review") });
  await run.approvePlan();

  await run.finished();
  expect(run.script.requests.length).toBeGreaterThanOrEqual(10);
  expect(team.shop.changes()).toEqual([["add_note", NOTE]]);
});

test("the next try waits as long as the server asks, or else longer after each failure", async () => {
  const team = await startTeam();
  const run = team.asks(team.ines, "Look", [lookUp]);
  run.script.fault({ status: 429, headers: { "retry-after": "600" } });
  run.script.fault({ status: 500 });
  const PUT_OFF = `select from work where kind = 'plan' and lease is null and due_at - now() between $1::interval and $2::interval`;
  const putOff = (least: string, most: string) =>
    until(async () => (await team.sql(PUT_OFF, [least, most])).length, `a wait of ${least}`);

  await putOff("9 minutes", "13 minutes");
  await team.sql("update runs set model_away_since = now() - interval '10 minutes'");
  await team.sql("update work set due_at = now(), sweep_at = now() where kind = 'plan'");
  await putOff("15 seconds", "1 minute");
  expect(run.script.requests).toHaveLength(2);
});

test("an empty question from the planner or the replanner goes back to the model", async () => {
  const team = await startTeam();
  const run = team.asks(team.ines, "Look", [lookUp]);
  for (const kind of ["plan", "review"])
    run.script.fault({ json: { question: { question: " " } } }, { when: isA(kind) });
  await run.approvePlan();

  await run.finished();
  const told = run.script.requests.filter(({ text }) => text.includes("The question is empty."));
  expect(told.map(({ kind }) => kind)).toEqual(["plan", "review"]);
});

test("a server that stays down is given up when our patience ends; a wrong key or an empty account at once", async () => {
  const team = await startTeam({ app: { patience: { firstRetryMs: 10, modelMs: 300 } } });
  const faults = [
    { fault: { status: 500, headers: AT_ONCE }, words: "it did not come back", isRetried: true },
    { fault: { status: 401, code: "invalid_api_key" }, words: "check OPENAI_API_KEY", isRetried: false },
    { fault: { status: 429, code: "insufficient_quota" }, words: "quota or credit is used up", isRetried: false },
  ];
  for (const { fault, words, isRetried } of faults) {
    const run = team.asks(team.ines, `Meet a ${fault.status}`, [lookUp]);
    run.script.fault(fault, { times: 99 });
    expect(textOf(await run.card("Try again", words))).toContain("No changes were made.");
    expect(run.script.requests.length > 1).toBe(isRetried);
  }
});

test("a reply that the model cannot read holds the calls, and the next one is still handled", async () => {
  const team = await startTeam();
  const run = await team.runs("Refund it", [payBack]);
  await team.idle();
  run.script.fault({ status: 401 }, { when: isA("reply"), times: 99 });

  team.ines.reply(run.mention, "hmm, let me think");
  team.ines.reply(run.mention, "ok");
  await team.idle();
  expect(await statuses(team, "actions")).toEqual(["approved"]);
  await team.ines.click(await run.card("Go on"), "Go on");
  await run.finished();
});

test("a run that fails withdraws what still waits", async () => {
  const team = await startTeam();
  const run = team.asks(team.ines, "Refund and look", [
    payBack,
    lookUp,
    after(lookUp, step("Stumble", [call("x")], { tools: [] })),
  ]);
  const held = run.script.hold(({ title }) => title === "Look it up");
  run.script.fault({ status: 401 }, { when: ({ title }) => title === "Stumble" });
  await run.approvePlan();
  await run.card("Approve", "refund");
  held.release();

  await run.card("Try again");
  expect(await statuses(team, "actions")).toEqual(["withdrawn", "succeeded"]);
});
