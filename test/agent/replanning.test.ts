import { expect, test } from "vitest";
import { progress, section } from "../support/model.js";
import { call, startTeam, step, textOf } from "../support/team.js";
import { after, EMAIL, isA, lookUp, low, NOTE, payBack, REFUND, sendEmail, stepsOf, writeNote } from "./stories.js";

const rethink = (reason = "Things look different.") => call("replan", { reason });
const lookAndRethink = step("Look it up", [call("get_order", { order: "1042" }), rethink("It is paid already.")]);

test("a step whose goal is already reached is dropped, and a later one may still name it", async () => {
  const team = await startTeam(low("refund", "add_note"));
  const shortNote = step("Note that it was paid", [call("add_note", NOTE)], { needs: ["Pay back"] });
  const run = await team.runs("Refund and note it", {
    steps: [lookAndRethink, after(lookUp, payBack), after(payBack, writeNote)],
    review: (_, steps) => (steps.length === 3 ? { reached: ["Pay back"], steps: [shortNote] } : undefined),
  });

  await run.finished();
  expect(section(run.script.requests.find(isA("review"))!, "concerns")).toContain("It is paid already.");
  expect(team.shop.changes()).toEqual([["add_note", NOTE]]);
  expect(await stepsOf(team)).toEqual([
    "Look it up: stopped",
    "Pay back: reached",
    "Write the note: dropped",
    "Note that it was paid: done",
  ]);
});

test("after a rejection the steps that relied on the call do not start, and the answer comes", async () => {
  const team = await startTeam(low("send_email"));
  const run = await team.runs("Refund and tell them", { steps: [payBack, after(payBack, sendEmail)], replan: [] });

  await team.ines.click(await run.card("Reject", "refund"), "Reject");
  await team.ines.submit("Reject", "Wrong order");

  await run.finished();
  expect(await run.result("Pay back")).toMatch(/Rejected by Ines\. Reason: Wrong order/);
  const [refund] = progress(run.script.requests.find(isA("review"))!)[0]!.calls;
  expect(refund).toMatchObject({ status: "rejected", result: "Wrong order" });
  expect(team.shop.ledger).toEqual([]);
});

test("failed work is redone under a new version that needs no approval, as its tools have one", async () => {
  const team = await startTeam(low("add_note"));
  let calls = 0;
  team.shop.set("add_note", () => (calls++ === 0 ? Promise.reject(new Error("The log is locked.")) : "Noted."));
  const again = step("Write the note again", [call("add_note", NOTE)]);
  const run = await team.runs("Note the call", { steps: [writeNote], replan: [again] });

  expect(textOf(await run.finished())).toMatch(/^✅ Finished\n[^]*❌ add_note.*The log is locked\.\n✅ add_note/);
  expect(await run.result("Write the note")).toBe("Failed: The log is locked.");
  expect(await stepsOf(team)).toEqual(["Write the note: failed", "Write the note again: done"]);
  expect(await team.sql("select status from plans order by version")).toEqual([
    { status: "approved" },
    { status: "adopted" },
  ]);
});

test("a replan with a new writing tool goes back to the gate, takes feedback, and costs no revision", async () => {
  const team = await startTeam(low("send_email", "add_note"));
  const run = await team.runs("Find out why it is late", {
    steps: [lookAndRethink],
    review: (_, steps) => (steps.length === 1 ? { steps: [sendEmail], reasoning: "They should be told." } : undefined),
    after: { "note instead": { steps: [writeNote] } },
    replan: [writeNote],
  });

  const second = await run.plan("version 2", "Tell the customer", "They should be told.");
  await team.idle();
  expect(team.shop.changes()).toEqual([]);
  expect(await team.sql("select feedback, replans from runs")).toEqual([{ feedback: [], replans: 1 }]);

  await team.ines.click(second, "Request Changes");
  await team.ines.submit("Submit Feedback", "Leave a note instead");
  await run.approvePlan("version 3", "Write the note");
  await run.finished();
  expect(progress(run.script.requests.findLast(isA("plan"))!).map(({ title }) => title)).toEqual(["Look it up"]);
  expect(team.shop.ledger.map(({ tool }) => tool)).toEqual(["get_order", "add_note"]);
});

test("a started step goes on under its own plan while a replan waits at the gate", async () => {
  const team = await startTeam(low("send_email"));
  const run = await team.runs("Refund and look", { steps: [payBack, lookAndRethink], replan: [sendEmail] });

  await run.plan("version 2");
  await team.ines.click(await run.card("Approve", "refund"), "Approve");
  await team.idle();
  expect(team.shop.changes()).toEqual([["refund", REFUND]]);

  await run.approvePlan("version 2");
  await run.finished();
  expect(team.shop.changes().at(-1)).toEqual(["send_email", EMAIL]);
});

test("a replan that would repeat an effect has to ask a person, though the tool is low", async () => {
  const team = await startTeam(low("add_note"));
  const run = await team.runs("Note the call", {
    steps: [writeNote],
    replan: [step("Write it once more", [call("add_note", NOTE)])],
  });

  await run.card("Approve", "add_note", /repeat/i);
  await team.idle();
  expect(team.shop.changes()).toEqual([["add_note", NOTE]]);
});

test("an edit has the replanner look before the next step starts; a plain approval does not", async () => {
  const team = await startTeam(low("send_email"));
  const steps = [payBack, after(payBack, sendEmail)];
  const kinds = (run: { script: { requests: { kind: string }[] } }) => run.script.requests.map(({ kind }) => kind);

  const plain = await team.runs("Refund as it is", steps);
  await team.ines.click(await plain.card("Approve", "refund"), "Approve");
  await plain.finished();
  expect(kinds(plain)).toEqual(["plan", "step", "step", "step", "step", "review"]);

  const edited = await team.runs("Refund after an edit", steps);
  await team.ines.click(await edited.card("Edit", "refund"), "Edit");
  await team.ines.submit("Save", { amount: 45 });
  await edited.finished();
  expect(kinds(edited)).toEqual(["plan", "step", "step", "review", "step", "step", "review"]);
  expect((await edited.script.until(isA("review"))).text).toContain('"amount":45,"order":"1042"},"status":"succeeded"');
});

test("a call to replan with a blank reason still brings in the replanner", async () => {
  const team = await startTeam(low("add_note"));
  const think = step("Think", [rethink("")]);
  const run = await team.runs("Think and note", { steps: [think, after(think, writeNote)], replan: [] });

  await run.finished();
  expect(team.shop.changes()).toEqual([]);
});

test("a model that keeps replanning meets the limit, and the run says so", async () => {
  const team = await startTeam({ config: { limits: { replans: 2 } } });
  const run = await team.runs("Go round", {
    steps: [step("Try 0")],
    review: (_, steps) => ({ steps: [step(`Try ${steps.length}`)] }),
  });

  await run.finished("I changed the plan 2 times without finishing, which is the limit of replans");
  expect(await stepsOf(team)).toEqual(["Try 0: done", "Try 1: done", "Try 2: done"]);
});
