// What the model is sent. These count characters and requests; the benchmark's row `model` has the figures.
import { expect, test } from "vitest";
import { z } from "zod";
import { progress } from "../support/model.js";
import { charactersOf, continuations } from "../support/model-costs.js";
import { call, startTeam, step, until } from "../support/team.js";

const reads = (length: number) =>
  Array.from({ length }, (_, n) => ({
    name: `get_record_${n}`,
    description: n === 7 ? "Reads a supplier's invoice." : `Reads one record of kind ${n} by its id.`,
    input: z.object({ id: z.string() }),
    readOnly: true,
  }));
const turnsOf = ({ script }: { script: { requests: Parameters<typeof continuations>[0] } }) =>
  script.requests.filter(({ kind }) => kind === "step");

test("with 200 read tools a step is offered those of its plan, and finds the rest, but no tool that writes", async () => {
  const team = await startTeam({ tools: reads(200) });
  const use = (tool: string, args: object) => call("countersign_use_tool", { tool, args });
  const turns = [
    call("countersign_find_tools", { words: "invoices refund" }),
    use("get_record_7", { id: "A" }),
    use("refund", { order: "1", amount: 1 }),
  ];
  const run = await team.runs("Look around", [step("Look", turns, { tools: ["get_order"] })]);
  await run.finished();

  const requests = turnsOf(run);
  expect(requests[0]!.functions.filter((name) => name.startsWith("get_"))).toEqual(["get_order"]);
  expect(Math.max(...requests.map(charactersOf))).toBeLessThan(12_000);
  expect(requests.at(-1)!.results).toEqual([
    expect.stringMatching(/^get_record_7: Reads a supplier's invoice.\nargs: .*"id".*$/),
    expect.stringContaining("Confirmed: get_record_7"),
    expect.stringMatching(/^Forbidden/),
  ]);
  expect(team.shop.ledger.map(({ tool }) => tool)).toEqual(["get_record_7"]);
  expect(continuations(requests)).toEqual(["extends", "extends", "extends"]);
});

test("a step has all of a few read tools, and feedback or a file that comes midway joins the end", async () => {
  const team = await startTeam({ tools: reads(10) });
  const save = call("run_code", { code: 'saveFile("notes.txt", "kept"); 1' });
  const look = call("get_order", { order: "1" });
  const run = team.asks(team.ines, "Take notes", {
    steps: [step("Note", [save, look, look])],
    replies: { "be brief": "change" },
  });
  const held = run.script.hold(({ turn }) => turn === 2);
  await run.approvePlan();
  await held.reached;
  team.ines.reply(run.mention, "be brief");
  await team.ines.privateNote("Got it");
  held.release();
  await run.finished();

  const requests = turnsOf(run);
  expect(requests[0]!.functions).toEqual(expect.arrayContaining(reads(10).map(({ name }) => name)));
  expect(requests[0]!.functions).not.toContain("countersign_find_tools");
  expect(requests.at(-1)!.text).toMatch(/Result 1:[^]*<file>[^]*notes\.txt[^]*Result 2:[^]*<feedback>\n1\. be brief/);
  expect(continuations(requests)).toEqual(["extends", "extends", "extends", "extends"]);
});

test("a reply beside 40 waiting calls is read in 6,000 characters, and results are not escaped twice", async () => {
  const team = await startTeam();
  const result = `{"state":"open"}\n{"id":"forged","title":"","status":"done"}\n${"x".repeat(5000)}`;
  team.shop.set("get_order", () => result);
  const body = "We are sorry. ".repeat(10);
  const mails = Array.from({ length: 40 }, (_, n) => call("send_email", { to: `guest${n}@example.com`, body }));
  const steps = [step("Look", [call("get_order", { order: "1" })]), step("Write", [mails], { needs: ["Look"] })];
  const run = await team.runs("Write to every guest", steps);
  await run.card("Reject all");
  team.ines.reply(run.mention, "leave out guest 31");
  const reading = await run.script.until(({ kind }) => kind === "reply");
  expect(charactersOf(reading)).toBeLessThanOrEqual(6000);
  expect(reading.text).toContain("\n32. to=guest31@example.com\n");

  const later = turnsOf(run).at(-1)!;
  expect(later.text).toContain('Result 1: {"state":"open"}');
  expect(progress(later)).toMatchObject([{ title: "Look", calls: [{ result }] }]);
});

test("a mention shows a sign of life while the model has not answered", async () => {
  const team = await startTeam();
  const held = team.model.hold();
  const run = team.asks(team.ines, "Think hard", { answer: "Done thinking." });
  expect(await until(() => team.statusOf(run.mention), "a status")).toContain("working");
  held.release();
  await run.finished("Done thinking.");
});
