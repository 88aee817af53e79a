import { expect, test } from "vitest";
import { InDoubt } from "../../src/index.js";
import { ask, call, startTeam, step, type Team, type TeamOptions } from "../support/team.js";
import { EMAIL, isA, payBack, REFUND, statuses, writeNote } from "./stories.js";

type Plan = Parameters<Team["runs"]>[1];

/** A run whose cards are all on screen. */
async function waiting(plan: Plan = [payBack], options?: TeamOptions) {
  const team = await startTeam(options);
  const run = await team.runs("Refund it", plan);
  await team.idle();
  async function types(text: string, person = team.ines) {
    person.reply(run.mention, text);
    await team.idle();
  }
  return { team, run, types };
}

test("yes approves a plan, ok a call and n rejects one, all without a model", async () => {
  const team = await startTeam();
  const run = team.asks(team.ines, "Refund it", [step("Do both", [call("refund", REFUND), call("send_email", EMAIL)])]);
  for (const text of ["Yes!", "ok", "n"]) {
    await team.idle();
    team.ines.reply(run.mention, text);
  }

  await run.finished();
  expect(await statuses(team, "actions")).toEqual(["succeeded", "rejected"]);
  expect(run.script.requests.filter(isA("reply"))).toEqual([]);
});

test("JSON is merged over the arguments, through curly quotes and a fence; bad JSON gets the reason", async () => {
  const { team, run, types } = await waiting();

  await types("{amount: 45}");
  await team.ines.privateNote("not valid JSON", "The action is unchanged.");
  await types('{"amount": -1}');
  await team.ines.privateNote("amount must be more than 0", "The action is unchanged.");
  await types('{"amount": 12345678901234567890}');
  await team.ines.privateNote("cannot carry exactly");
  expect(await statuses(team, "actions")).toEqual(["pending"]);

  await types("```\n{“amount”: 45}\n```");
  await run.finished();
  expect(team.shop.changes()).toEqual([["refund", { order: "1042", amount: 45 }]]);
});

test("with two requests open, ok approves neither", async () => {
  const { team, types } = await waiting([payBack, step("Ask", [ask({ question: "Shall I wrap it?" })])]);
  await types("ok");

  await team.ines.privateNote("can't tell which you mean");
  expect(await statuses(team, "actions")).toEqual(["pending"]);
  expect(await team.sql("select answer from questions")).toEqual([{ answer: null }]);
});

test("with two actions waiting, ok approves neither", async () => {
  const { team, types } = await waiting([payBack, writeNote]);
  await types("ok");

  await team.ines.privateNote("can't tell which you mean");
  expect(await statuses(team, "actions")).toEqual(["pending", "pending"]);
});

test("a yes that may be meant for “did it go through?” does not approve another call", async () => {
  const { team, run, types } = await waiting([payBack, writeNote]);
  team.shop.set("add_note", () => Promise.reject(new InDoubt("The line went dead.")));
  await team.ines.click(await run.card("Approve", "add_note"), "Approve");
  const doubt = await run.card("It went through");

  await types("yes");
  await team.ines.privateNote("can't tell which you mean");
  expect((await statuses(team, "actions")).sort()).toEqual(["pending", "unknown"]);

  await team.ines.click(doubt, "It went through");
  await team.idle();
  await types("yes");
  await team.shop.receives("refund");
});

test("a yes after the agent's own question in chat does not approve; after a plain reply it does", async () => {
  const replies = {
    "too much": { intent: "chat", text: "Shall I drop the refund?" },
    "waiting for": { intent: "chat", text: "For your approval." },
  } as const;
  const steps = [step("Do both", [call("send_email", EMAIL), call("refund", REFUND)])];
  const { team, types } = await waiting({ steps, replies });

  await types("what are we waiting for?");
  await types("ok");
  await types("that seems too much");
  await types("yes");
  await team.ines.privateNote("asked you something else");
  expect(team.shop.changes()).toEqual([["send_email", EMAIL]]);
});

test("someone else's ok does nothing, and makes the requester's doubtful", async () => {
  const { team, types } = await waiting();
  await types("ok", team.omar);
  await types("ok");

  await team.ines.privateNote("Someone else has written");
  expect(team.omar.privateNotes()).toEqual([]);
  expect(team.shop.changes()).toEqual([]);
});

test("an ok typed before the card appeared does not approve it", async () => {
  const team = await startTeam();
  const run = team.asks(team.ines, "Refund it", [payBack]);
  const held = run.script.hold(isA("step"));
  await run.approvePlan();
  await held.reached;
  // Typed now, but read only once the card is there.
  await team.sql(
    "insert into work (kind, subject, due_at, sweep_at, lease) values ('thread', $1, now(), now() + '1 h', gen_random_uuid())",
    [`${run.mention.channel} ${run.mention.ts}`],
  );
  team.ines.reply(run.mention, "ok");
  await team.delivered();
  held.release();
  await run.card("Approve", "refund");
  await expect.poll(() => team.sql("select 1 from work where kind = 'show'")).toEqual([]);
  await team.sql("update work set sweep_at = now() where kind = 'thread'");

  await team.idle();
  expect(await statuses(team, "actions")).toEqual(["pending"]);
});

test("a payload that is not whole on screen cannot be approved or edited by typing", async () => {
  const long = step("Write", [call("send_email", { ...EMAIL, body: "word ".repeat(5000) })]);
  const { team, run, types } = await waiting([long]);
  await run.card("Review");
  await types("ok");
  await types('{"urgent": true}');

  expect(team.ines.privateNotes()).toHaveLength(2);
  await team.ines.privateNote("I need the click");
  expect(await statuses(team, "actions")).toEqual(["pending"]);
});

test("group seats are filled by clicks only, and an approver's typed word starts no run", async () => {
  const { team, run, types } = await waiting([payBack], { config: { rules: [{ tool: "refund", tier: "high" }] } });
  await types("@Countersign approve", team.omar);
  await types("@Countersign ok");
  await types("ok");

  await team.omar.privateNote("use the buttons");
  await team.ines.privateNote("Nothing here is waiting for you");
  expect(await team.sql("select * from votes")).toEqual([]);
  expect(await statuses(team, "runs")).toEqual(["running"]);

  await types("@Countersign cancel");
  await run.shows("Task cancelled by user.");
  await types("@Countersign cancel");
  await team.ines.privateNote("nothing to cancel");
});

test("an ok that would be the last vote rechecks those who signed before", async () => {
  const rules = [{ tool: "refund", tier: "high", need: { finance: 1, requester: 1 } }];
  const { team, types } = await waiting([payBack], { config: { rules } });
  await team.felix.click(await team.teamCard(), "Approve");
  await team.idle();
  // Changed in place, so that no event tells of it.
  team.playground.directory.people.get("U0FELIX")!.deactivated = true;

  await types("ok");
  expect(await team.sql("select voter from votes order by at")).toEqual([{ voter: "U0FELIX" }, { voter: "U0INES" }]);
  expect(await statuses(team, "actions")).toEqual(["pending"]);
});
