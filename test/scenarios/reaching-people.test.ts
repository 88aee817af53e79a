import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { expect, onTestFinished, test } from "vitest";
import { probeAgain } from "../support/slack.js";
import { ask, buttonsOf, call, linksTo, shows, startTeam, step, textOf, until } from "../support/team.js";

const refundOf = (order: string) => call("refund", { order, amount: 987 });
const payBack = [step("Pay back", [refundOf("SECRET-1042")])];
const HIGH = { rules: [{ tool: "refund", tier: "high" }] };

test("each person who can sign gets a DM with a link, which says when it no longer waits", async () => {
  const team = await startTeam({ config: HIGH });
  await team.runs("Refund it", payBack);
  const card = await team.teamCard();
  await team.idle();

  const reached = [team.omar, team.wen, team.priya, team.ines, team.sam].map((person) => person.dms().length);
  expect(reached).toEqual([1, 1, 1, 0, 0]);
  expect(JSON.stringify(team.wen.dms()[0]!.blocks)).toContain(`/archives/C0APPROVALS/p${card.ts.replace(".", "")}`);
  await team.omar.click(card, "Reject");
  await team.omar.submit("Reject");
  expect(buttonsOf(await team.card(team.wen.dmChannel, "Rejected by Omar", "amount: 987"))).toEqual([]);
});

test.each([
  ["the bot is not in it", {}, /invite/i],
  ["it is archived", { archived: true }, /Unarchive/],
])("approvers are reached when the team channel cannot be used: %s", async (_, change, fix) => {
  const team = await startTeam({ config: HIGH });
  const { directory, botUserId } = team.playground;
  if ("archived" in change) directory.changeChannel("C0APPROVALS", { archived: true });
  else directory.leave("C0APPROVALS", botUserId);
  const run = await team.runs("Refund it", payBack);

  await run.shows("sent it to them directly");
  await team.card(team.ada.dmChannel, "#approvals", fix);
  for (const person of [team.omar, team.wen])
    await person.click(await team.card(person.dmChannel, "SECRET-1042"), "Approve");
  await run.finished();
});

test("a card that someone deletes is posted again, and the thread and the DMs lead to the new one", async () => {
  const team = await startTeam({ config: HIGH });
  const run = await team.runs("Refund it", payBack);
  const card = await team.teamCard();
  await team.idle();

  team.playground.messages.delete(card);
  const again = await team.teamCard();
  expect(again.ts).not.toBe(card.ts);
  await team.idle();
  const pointers = [await run.shows("Waiting for approval"), ...team.omar.dms()];
  expect(pointers.map((pointer) => linksTo(pointer, again))).toEqual([true, true]);
});

test("the Home tab lists plans, actions and questions oldest first, paged, and acts right there", async () => {
  const team = await startTeam({ config: { ...HIGH, groups: { approvers: ["U0OMAR", "U0WEN"] } } });
  for (const order of ["A", "B", "C", "D"]) {
    await team.runs(`Refund ${order}`, [step("Pay back", [refundOf(order)])]);
    await team.teamCard("Approve", `"${order}"`);
  }
  const own = team.asks(team.omar, "Note it", [step("Ask", [ask({ question: "Which office?", options: ["London"] })])]);
  await own.plan();
  await team.asks(team.omar, "Another", [step("Think")]).plan();

  const home = await team.omar.openHome("Waiting on me");
  expect(textOf(home)).toMatch(/"A".*"B".*"C".*"D".*Note it/s);
  expect(textOf(await team.sam.openHome())).toContain("Nothing is waiting");
  await team.omar.click(home, "Next");
  await until(() => shows(team.omar.home(), "Another", "Previous"), "the second page");

  await team.omar.click(await team.omar.openHome('"A"'), "Approve");
  await until(() => shows(team.omar.home(), /"A".*✓ Signed.*Unsign.*"B"/s), "the signed row to keep its place");
  await team.omar.click(team.omar.home()!, "Refresh");
  await until(() => !shows(team.omar.home(), '"A"'), "the signed action to leave the inbox");
  await team.omar.click(team.omar.home()!, "Approve & Run", { near: "Note it" });
  await team.omar.click(
    await until(() => shows(team.omar.home(), "Which office?") && team.omar.home(), "the question"),
    "London",
  );
  await own.finished();

  await team.omar.click(team.omar.home()!, "My runs");
  await until(() => shows(team.omar.home(), /Paused.*Another.*Finished.*Note it/s), "my runs");
  await team.omar.click(team.omar.home()!, "My lessons");
  await team.omar.click(
    await until(() => shows(team.omar.home(), "→ London") && team.omar.home(), "my lessons"),
    "Delete",
  );
  await until(() => !shows(team.omar.home(), "London"), "the lesson to go");
});

test("email carries a link and no payload, and a dead webhook delays nothing else", async () => {
  const mails: string[] = [];
  const smtp = new SMTPServer({
    disabledCommands: ["STARTTLS", "AUTH"],
    disableReverseLookup: true,
    onData: (stream, _, done) => void text(stream).then((mail) => (mails.push(mail), probeAgain(), done())),
  });
  const hung: string[] = [];
  const webhook = createServer((request) => void text(request).then((body) => (hung.push(body), probeAgain())));
  await Promise.all([
    once(smtp.listen(0, "127.0.0.1"), "listening"),
    once(webhook.listen(0, "127.0.0.1"), "listening"),
  ]);
  const portOf = (server: { address(): unknown }) => (server.address() as AddressInfo).port;
  const notices = {
    email: { url: `smtp://127.0.0.1:${portOf(smtp.server)}`, from: "bot@example.com" },
    webhook: { url: `http://127.0.0.1:${portOf(webhook)}/`, secret: "a-sample-webhook-secret" },
  };
  const team = await startTeam({ config: { ...HIGH, notices } });
  onTestFinished(() => {
    webhook.close().closeAllConnections();
    smtp.close();
  });
  const run = await team.runs("Refund it", payBack);

  await until(() => mails.length === 3 && hung.length === 3, "three mails and three webhook calls");
  for (const sent of [...mails, ...hung]) {
    expect(sent.replaceAll("=\r\n", "")).toContain("/archives/C0APPROVALS/");
    expect(sent).not.toContain("SECRET");
  }
  for (const person of [team.omar, team.wen]) await person.click(await team.teamCard(), "Approve");
  await run.finished();
});

test("the head of the audit chain is posted once a day", async () => {
  const team = await startTeam({ config: { audit: { channel: "#finance" } } });
  const posted = textOf(await team.card("#finance", "audit verify --head"));
  const hashes = (await team.sql("select hash from events")).map(({ hash }) => hash);
  expect(hashes).toContain(/--head (\w+)/.exec(posted)?.[1]);

  await team.restart();
  await until(
    async () => (await team.sql("select 1 from work where kind = 'head' and due_at > now()")).length,
    "the chore",
  );
  await team.idle();
  expect(team.cards("#finance")).toHaveLength(1);
});

test("a deleted card that asks for nothing any more stays deleted", async () => {
  const team = await startTeam({ config: HIGH });
  await team.runs("Refund it", payBack);
  const card = await team.teamCard();
  await team.omar.click(card, "Reject");
  await team.omar.submit("Reject");
  await team.idle();

  team.playground.messages.delete(card);
  await team.idle();
  expect(team.cards("#approvals")).toEqual([]);
});

test("a refusal that we have never heard of also sends the card to the approvers directly", async () => {
  const team = await startTeam({ config: HIGH });
  const when = (args: Record<string, unknown>) => args.channel === "#approvals";
  team.playground.fail("chat.postMessage", { error: "some_new_refusal" }, { when, times: Infinity });
  await team.runs("Refund it", payBack);

  await team.card(team.omar.dmChannel, "SECRET-1042");
  await team.card(team.ada.dmChannel, "some_new_refusal");
});

test("a large group is looked up at a pace that leaves room for votes, and all who are known are told", async () => {
  const team = await startTeam({ config: HIGH });
  const crowd = Array.from({ length: 80 }, (_, index) => team.addPerson({ name: `Approver ${index}` }));
  await team.restart({ config: { ...HIGH, groups: { approvers: crowd.map(({ id }) => id) } } });
  await team.runs("Refund it", payBack);
  const card = await team.teamCard();
  await team.idle();

  const told = crowd.filter((person) => person.dms().length === 1).length;
  expect(told).toBeGreaterThan(30);
  expect(told).toBeLessThan(crowd.length);
  for (const person of crowd.slice(-2)) await person.click(card, "Approve");
  await team.shop.receives("refund");
});
