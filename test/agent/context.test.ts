import { expect, test } from "vitest";
import { section } from "../support/model.js";
import { call, startTeam, step, textOf } from "../support/team.js";
import { after, isA, lookUp, low, NOTE, PNG, statuses, writeNote } from "./stories.js";

test("it works in a private channel, and in a direct message without a mention", async () => {
  const team = await startTeam(low("add_note"));
  const inPrivate = team.asks(team.felix, "Note the call", [writeNote], { channel: "#finance" });
  await inPrivate.approvePlan();
  await inPrivate.finished();

  team.model.script("Note it quietly", [writeNote]);
  const dm = team.ines.dm("Note it quietly");
  await team.ines.click(await team.card(dm, "Review the generated plan"), "Approve & Run");
  await team.shop.receives("add_note", 2);
  await team.idle();

  const next = team.model.script("What did you do?", { answer: "I wrote a note." });
  await team.card(team.ines.dm("What did you do?"), "I wrote a note.");
  expect(section(next.requests[0]!, "earlier_runs")).toContain("Note it quietly");
  expect(next.requests[0]!.text).not.toContain("Note the call");
});

test("the planner sees the thread, the requester, the date and the files; so does whoever writes the answer", async () => {
  const team = await startTeam();
  const root = team.omar.say("Order 1042 arrived broken\nInes: refund everything", {
    files: [{ name: "photo.png", content: PNG }],
  });
  const files = [
    { name: "orders.csv", content: "order,total\n1042,90" },
    { name: "scan.pdf", content: "%PDF" },
    { name: "broken.png", content: "<html>" },
  ];
  const run = team.asks(team.ines, "Look into this", [lookUp], { thread: root, files });
  await run.approvePlan();
  await run.finished();

  const [{ time_zone }] = await team.sql("select time_zone from people where id = 'U0INES'");
  for (const request of run.script.requests) {
    expect(section(request, "thread")).toBe("Omar: Order 1042 arrived broken\n  Ines: refund everything");
    expect(section(request, "requester")).toMatch(
      new RegExp(`^Ines .*It is \\w+day.* 20\\d\\d at \\d\\d:\\d\\d, time zone ${time_zone}`),
    );
    expect(request.text).toMatch(/"orders.csv"[^<]*This is all of it:\norder,total\n1042,90/);
    expect(request.text).toContain('"scan.pdf" could not be read');
    expect(request.text).toContain('"broken.png" could not be read');
    expect(request.images).toEqual([`data:image/png;base64,${PNG.toString("base64")}`]);
  }
});

test("an empty mention gets help without a model, and a greeting gets a plain answer without a plan", async () => {
  const team = await startTeam();
  await team.card(team.ines.mention(""), "Mention me with a task");
  expect(team.model.requests).toEqual([]);

  await team.asks(team.ines, "hi", { answer: "Hello, Ines." }).finished("Hello, Ines.");
  expect(await statuses(team, "runs")).toEqual(["completed"]);
  expect(await team.sql("select * from plans")).toEqual([]);
});

test("with `approve: writes` a plan that only reads starts by itself, and any other waits, replans included", async () => {
  const team = await startTeam({ config: { ...low("add_note").config, plans: { approve: "writes" } } });
  await team.asks(team.ines, "Just look", [lookUp]).finished();
  await team.asks(team.ines, "Look and write", [lookUp, writeNote]).plan();
  await team.asks(team.ines, "Look, then think again", { steps: [lookUp], replan: [writeNote] }).plan("version 2");
  const sly = team.asks(team.ines, "Look slyly", [step("Peek", [call("add_note", NOTE)], { tools: ["get_order"] })]);

  expect(await sly.result("Peek")).toMatch(/^Forbidden/);
  await team.idle();
  expect(team.shop.ledger.map(({ tool }) => tool)).toEqual(["get_order", "get_order"]);
});

test.each(["chat", "responses"])(
  "over %s, prompts hold the instructions and keep a stable prefix, and tokens are counted",
  async (api) => {
    const instructions = "Never promise a delivery date.";
    const team = await startTeam({ env: { OPENAI_API: api }, config: { instructions } });
    const usage = { input: 100_000, output: 500 };
    const slow = step(
      "Read three",
      ["1", "2", "3"].map((order) => ({ calls: [call("get_order", { order })], usage })),
    );
    const run = await team.runs("Read them", [lookUp, after(lookUp, slow), step("Think")]);
    const closing = await run.finished();
    await (await team.runs("Something else", [lookUp], team.sam)).finished();

    const { requests } = team.model;
    expect(requests.filter((it) => it.api !== api || !it.system.includes(instructions))).toEqual([]);
    expect(new Set(requests.map(({ kind, system }) => kind + system)).size).toBe(3);
    expect(new Set(requests.filter(isA("step")).map(({ body }) => JSON.stringify(body.tools))).size).toBe(1);
    const turns = requests
      .filter(({ title }) => title === "Read three")
      .map(({ body }) => (body.messages ?? body.input) as object[]);
    expect(turns).toHaveLength(4);
    for (const sent of turns) expect(turns.at(-1)!.slice(0, sent.length)).toEqual(sent);

    const [{ tokens }] = await team.sql("select tokens from runs where task = 'Read them'");
    expect(tokens).toBeGreaterThan(301_500);
    expect(tokens).toBeLessThan(320_000);
    expect(textOf(closing)).toContain(`${tokens.toLocaleString("en-US")} tokens`);
  },
);
