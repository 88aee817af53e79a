import { afterAll, expect, test } from "vitest";
import { planSchema, replySchema, reviewSchema } from "../../src/agent/schemas.js";
import { section } from "../../src/agent/sections.js";
import { openModel } from "../../src/model/client.js";
import type { PastTurn } from "../../src/model/model.js";
import { EXAMPLES, NEEDS_KEY, replayExamples } from "../../src/playground/model/examples.js";
import { HOW_TO_CANCEL } from "../../src/playground/model/replies.js";
import { startModelServer } from "../../src/playground/model/server.js";
import { COMPLAINT, LOST_PARCELS } from "../../src/playground/support.js";
import { stepsProblem } from "../../src/runs/check-steps.js";
import { stepRequest, text, verdict } from "../model/setup.js";
import { modelSettings } from "../support/model.js";
import { openSamples } from "./samples.js";

const server = await startModelServer(replayExamples);
const model = openModel(modelSettings(server));
afterAll(() => server.close());

type Sections = Record<string, string>;
const example = (words: string) => EXAMPLES.find(({ task }) => task.includes(words))!;
const [REFUND, TRIP, OFFICE] = ["1042", "Tokyo", "office"].map((words) => example(words).task) as [
  string,
  string,
  string,
];
const parts = (sections: Sections) => Object.entries(sections).flatMap(([name, body]) => section(name, body));
const numbered = (...requests: object[]) => requests.map((it, at) => `${at + 1}. ${JSON.stringify(it)}`).join("\n");
const plan = async (sections: Sections) =>
  (await model.structured({ ...verdict, name: "plan", schema: planSchema, parts: parts(sections) })).value;
const read = async (sections: Sections) =>
  (await model.structured({ ...verdict, name: "reply", schema: replySchema, parts: parts(sections) })).value;

/** Plays a task on the real tools. `decide` stands for people: it gives a refusal, an edit, or nothing to approve. */
async function play(
  sections: Sections,
  decide = (_tool: string, _args: any): string | object | undefined => undefined,
) {
  const samples = await openSamples();
  server.requests.length = 0;
  const { steps } = await plan(sections);
  const tools = new Set(samples.toolbox.specs().map(({ name }) => name));
  expect(stepsProblem(steps, { tools, started: new Set(), mostSteps: 30 })).toBeNull();

  const ended: object[] = [];
  const context = () => parts({ ...sections, progress: ended.map((each) => JSON.stringify(each)).join("\n") });
  for (const step of steps) {
    const history: PastTurn[] = [];
    const calls: object[] = [];
    const next = () => model.turn(stepRequest(history, { title: step.title, context: context() }));
    let turn = await next();
    for (; turn.calls.length > 0; turn = await next()) {
      const results = turn.calls.map(async ({ name: tool, arguments: json }) => {
        expect(step.tools).toContain(tool);
        const decision = decide(tool, JSON.parse(json));
        if (typeof decision === "string") return [text(decision)];
        const args = { ...JSON.parse(json), ...decision };
        const { outcome, number, text: output } = await samples.run(tool, args);
        calls.push({ number, tool, args, status: outcome });
        const edit = decision ? `\nEdited by Ines. Final arguments: ${JSON.stringify(args)}` : "";
        return [text((outcome === "succeeded" ? `Result ${number}:\n` : "Failed: ") + output + edit)];
      });
      history.push({ raw: turn.raw, results: await Promise.all(results) });
    }
    ended.push({ ...step, status: "done", summary: turn.text, calls });
  }
  const { value } = await model.structured({ ...verdict, name: "review", schema: reviewSchema, parts: context() });
  return { ...samples, steps, answer: value.answer };
}

test("the refund is made and noted, for the amount that was signed", async () => {
  const { answer, order } = await play({ task: REFUND }, (tool) =>
    tool === "shop_refund" ? { amount: 450 } : undefined,
  );
  expect(answer).toContain("Refunded $450 on order 1042");
  expect(await order("1042")).toMatchObject({ refundable: 450, notes: [{ text: "Refunded $450." }] });
});

test("the suggested feedback adds a check", async () => {
  const { answer, steps } = await play({ task: REFUND, feedback: `1. ${example("1042").feedback}` });
  expect(steps).toHaveLength(4);
  expect(answer).toContain("now shows $900 of $900 refunded");
});

test("the forwarded complaint starts the refund, and typed feedback revises it", async () => {
  const task = `refund this\nForwarded from Sam:\n> Maya Sample wrote in:\n> > ${COMPLAINT}`;
  const feedback = example("1042").feedback!;
  expect((await plan({ task })).steps).toHaveLength(3);
  const requests = numbered({ task: task.slice(0, 60), plan: [] });
  expect(await read({ task, requests, reply: feedback })).toMatchObject({ intent: "change", about: 1 });
  expect((await plan({ task, feedback: `1. ${feedback}` })).steps).toHaveLength(4);
});

test("a refund asked for under the alert is a batch of three", async () => {
  const { answer } = await play({ task: "refund these", thread: `Monitor: ${LOST_PARCELS}` });
  expect(answer).toBe("Refunded 3 of 3 lost orders, $2,570 in all.");
});

test("a rejected refund is reported, and not noted", async () => {
  const rejection = "Rejected by Omar. Reason: Too late\nDo not try it again.";
  const { answer, order } = await play({ task: REFUND }, (tool) => (tool === "shop_refund" ? rejection : undefined));
  expect(answer).toContain("The refund did not happen. Rejected by Omar. Reason: Too late\nI added no note");
  expect(await order("1042")).toMatchObject({ refunds: [], notes: [] });
});

test("the trip's steps are independent, take eight model calls, and report the edited room", async () => {
  const { answer, steps } = await play({ task: TRIP }, (tool) =>
    tool === "book_hotel" ? { room_type: "deluxe" } : undefined,
  );
  expect(answer).toMatch(/New York to Tokyo.*\n.*a deluxe room.*\$750.*\n.*Senso-ji/);
  expect([steps.map(({ needs }) => needs), server.requests.length]).toEqual([[[], [], []], 8]);
});

test("a typed change has the room proposed anew", async () => {
  const withdrawal = "Withdrawn by Ines, so it did not run. Propose it again with changes: make it deluxe";
  const { answer } = await play({ task: TRIP }, (_, args) => (args.room_type === "standard" ? withdrawal : undefined));
  expect(answer).toContain("a deluxe room");
});

test("forty refunds come in one turn, and those unticked are named", async () => {
  const untick = (_: string, args: any) => (["2001", "2040"].includes(args.order) ? "Rejected by Ines." : undefined);
  const { answer } = await play({ task: example("every damaged").task }, untick);
  expect(answer).toBe("Refunded 38 of 40 damaged orders, $1,035 in all.\nNot refunded: 2001, 2040. Rejected by Ines.");
  expect(server.requests.at(-2)!.turn).toBe(2);
});

test("the CSV is totalled by real code", async () => {
  expect((await play({ task: example("CSV").task })).answer).toMatch(/Exported 40.*Vase: \$220.00.*In all: \$1092.00/s);
});

test("the forbidden call and the reset say what came of them", async () => {
  const forbidden = await play({ task: example("Delete").task }, () => "Forbidden: Never.");
  expect(forbidden.answer).toBe("The orders were not deleted. Forbidden: Never.");
  expect((await play({ task: example("Reset").task })).answer).toContain("126 orders back");
});

test("the question is asked once, and its lesson used next time", async () => {
  const { question } = await plan({ task: OFFICE });
  expect(question?.options).toContain("London");
  expect((await play({ task: OFFICE, answers: `Q: ${question!.question}\nA: London` })).answer).toContain("in London");
  const lessons = `1. Which airport? New York\n2. ${question!.question} Tokyo`;
  expect(await plan({ task: OFFICE, lessons })).toMatchObject({
    question: null,
    lessons: [2],
    steps: [{ title: expect.stringContaining("Tokyo") }],
  });
});

test.each<Sections>([
  { task: "Write a poem", thread: REFUND },
  { task: "Refund order 1043", thread: COMPLAINT },
  { task: "How do I cancel order 1042?" },
  { task: `${REFUND}, but only half` },
  { task: REFUND, feedback: "1. Only half" },
  { task: TRIP, feedback: "1. Make it deluxe\n2. And go to Osaka" },
  { task: TRIP, feedback: "1. Don't make it deluxe" },
])("%j is told how to add a key", async (sections) => {
  expect(await plan(sections)).toMatchObject({ steps: [], answer: NEEDS_KEY });
});

test.each([
  ["nvmd", "cancel"],
  ["make it deluxe", "change"],
  ["looks good!", "approve"],
  ["@Omar lunch?", "ignore"],
  [REFUND, "task"],
  ["stop at Osaka too", "chat"],
])("%j is read as %s", async (reply, intent) => {
  expect((await read({ task: TRIP, reply })).intent).toBe(intent);
});

const [FLIGHT, HOTEL] = [
  { task: TRIP, tool: "book_flight" },
  { task: TRIP, tool: "book_hotel" },
];

test.each([
  ["make it deluxe", "change", 2, [FLIGHT, HOTEL]],
  ["skip the flight", "reject", 1, [FLIGHT, HOTEL]],
  ["nope", "reject", null, [FLIGHT, HOTEL]],
  ["make it deluxe", "change", null, [HOTEL, HOTEL]],
  ["make it deluxe", "chat", null, [FLIGHT]],
  ["make it deluxe", "change", 2, [{ task: REFUND }, { task: TRIP }]],
  ["London", "answer", 2, [HOTEL, { task: OFFICE, question: "Which office do you mean?" }]],
])("%j is read as %s, about request %s", async (reply, intent, about, open) => {
  expect(await read({ task: TRIP, requests: numbered(...open), reply })).toMatchObject({ intent, about });
});

test("it reads the requests as the reader lists them, and the answers to “which do you mean?”", async () => {
  const batch = `${numbered({ task: REFUND, tool: "shop_refund", args: {}, needs: "2 from approvers" })}\n2. order=7`;
  expect((await read({ task: REFUND, requests: batch, reply: "status?" })).text).toBe(
    "shop_refund needs 2 from approvers. Nobody has signed so far.",
  );

  const asked = { task: TRIP, requests: numbered(FLIGHT, HOTEL), reply: "the hotel" };
  const requester = "They wrote “nope”, and you asked which request they meant.";
  expect(await read({ ...asked, requester })).toMatchObject({ intent: "reject", about: 2 });

  const run = [TRIP, REFUND].map((task, at) => JSON.stringify({ about: at + 1, task })).join("\n");
  const stopping = { task: REFUND, run, requester: "They asked to stop, and you asked which task." };
  expect(await read({ ...stopping, reply: "the Tokyo one" })).toMatchObject({ intent: "cancel", about: 1 });
});

test("asked how to cancel, it says how and cancels nothing", async () => {
  expect(await read({ task: TRIP, reply: "how do I cancel?" })).toMatchObject({ intent: "chat", text: HOW_TO_CANCEL });
  expect(await plan({ task: "How can I stop a run?" })).toMatchObject({ steps: [], answer: HOW_TO_CANCEL });
});

test("asked what it waits for, it tells from the open requests", async () => {
  const requests = `1. ${JSON.stringify({ tool: "shop_refund", needs: "2 from approvers", signedBy: ["Omar"] })}`;
  const { text: said } = await read({ task: REFUND, requests, reply: "what are we waiting for?" });
  expect(said).toBe("shop_refund needs 2 from approvers. Omar signed so far.");
});
