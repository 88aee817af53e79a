import { expect, test } from "vitest";
import { z } from "../../src/index.js";
import { buttonsOf, call, startTeam, step, textOf } from "../support/team.js";
import { statuses } from "./stories.js";

const book = {
  name: "book",
  input: z.object({
    room: z.enum(["standard", "deluxe"]),
    arrives: z.iso.date(),
    nights: z.int().max(30),
    breakfast: z.boolean(),
    guest: z.object({ name: z.string() }),
  }),
};
const STAY = { room: "standard", arrives: "2031-04-01", nights: 3, breakfast: false, guest: { name: "Ines" } };

async function openForm(rules: object[] = []) {
  const team = await startTeam({ tools: [book], config: { rules } });
  const run = await team.runs("Book a room", [step("Book it", [call("book", STAY)])]);
  await team.ines.click(await run.card("Edit", "book"), "Edit");
  return { team, run, form: await team.ines.modal("Save") };
}

test("the form fits each argument, and the model is told the final ones", async () => {
  const { team, run, form } = await openForm();
  expect(form.blocks.flatMap((it) => (it.type === "input" ? `${it.label.text}: ${it.element.type}` : []))).toEqual([
    "room: static_select",
    "arrives: datepicker",
    "nights: number_input",
    "breakfast: checkboxes",
    "guest: plain_text_input",
  ]);

  const changes = { room: "deluxe", arrives: "2031-05-02", nights: 4, breakfast: true };
  expect(await team.ines.submit("Save", { ...changes, guest: "```{“name”: “Omar”}```" })).toEqual({});

  const final = { ...changes, guest: { name: "Omar" } };
  const told = /Edited by Ines\. Final arguments: (.*)/.exec((await run.result("Book it"))!);
  expect(JSON.parse(told![1]!)).toEqual(final);
  await run.finished();
  expect(team.shop.changes()).toEqual([["book", final]]);
});

test("errors show beside their fields, and leave the action as it was", async () => {
  const { team } = await openForm();

  expect(await team.ines.submit("Save", { guest: "{name: Omar}" })).toEqual({
    guest: expect.stringContaining("not valid JSON"),
  });
  expect(await team.ines.submit("Save", { guest: '{"name": 7}', nights: 31 })).toEqual({
    nights: expect.stringContaining("30"),
    guest: expect.stringContaining("guest.name"),
  });
  await team.idle();
  expect(await statuses(team, "actions")).toEqual(["pending"]);
});

test("an edit is judged again, and its card shows before and after", async () => {
  const { team } = await openForm([{ tool: "book", when: 'args.room == "deluxe"', tier: "high" }]);
  await team.ines.submit("Save", { room: "deluxe" });

  expect(textOf(await team.teamCard("Approve", "Edited by Ines"))).toMatch(/room.*standard.*deluxe/);
  await team.idle();
  expect(team.shop.changes()).toEqual([]);
});

test("a misspelt key is refused though the schema would keep it, and a call with no arguments offers no Edit", async () => {
  const tools = [
    { name: "tag", input: z.looseObject({ label: z.string() }) },
    { name: "restart", input: z.object({}) },
  ];
  const team = await startTeam({ tools });
  const run = await team.runs("Tag it", [step("Do both", [call("tag", { label: "a" }), call("restart")])]);
  await team.idle();
  team.ines.reply(run.mention, '{"lable": "b"}');
  await team.ines.privateNote("lable is not an argument", "Did you mean label?");
  expect(await team.sql("select * from votes")).toEqual([]);

  team.ines.reply(run.mention, "ok");
  expect(buttonsOf(await run.card("Approve", "restart"))).toEqual(["Approve", "Reject"]);
});
