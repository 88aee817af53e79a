// A post or an update can land after the one that was meant to replace it. Each card must still end up once, and true.
import { WebClient } from "@slack/web-api";
import { describe, expect, test } from "vitest";
import type { FaultKind } from "../../src/playground/api/faults.js";
import { buttonsOf, call, endOfWork, shows, startTeam, step, until } from "../support/team.js";

const payBack = [step("Pay back", [call("refund", { order: "1042", amount: 900 })])];
const [PLAN, TEAM] = ["plan 1", "team "];
const ENDED = /cancelled|not run|withdrawn/i;

/** Slack holds the first such call for that card until `land` is called. */
async function held(method: "chat.postMessage" | "chat.update", key: string) {
  // Leases end only when the test says so.
  const env = { COUNTERSIGN_LEASE_SECONDS: "3600" };
  const team = await startTeam({ config: { rules: [{ tool: "refund", tier: "high" }] }, env });
  const { playground } = team;
  const isMarked = ({ metadata }: { metadata?: unknown }) => JSON.stringify(metadata ?? "").includes(` ${key}`);
  const onScreen = () => [...run.cards(), ...team.cards("#approvals")].filter(isMarked);
  const when = (args: Record<string, unknown>) =>
    method === "chat.update" ? args.ts === onScreen()[0]?.ts : isMarked(args);
  const fail = (kind: FaultKind, times = 1) => playground.fail(method, kind, { when, times });
  const calls = () => playground.calls.filter((it) => it.method === method && when(it.args));

  const hold = fail("hang");
  const run = team.asks(team.ines, "Refund it", payBack);
  if (key === TEAM) await run.approvePlan();
  if (method === "chat.update") await team.omar.click(await team.teamCard(), "Approve");
  await until(() => hold.hits, method);

  async function delivery(cause: () => unknown) {
    const ended = endOfWork("show");
    await cause();
    await ended;
  }
  async function hoursPass() {
    await team.idle();
    await team.sql("update cards set tried_at = tried_at - interval '2 hours'");
    await team.sql(
      "update late_sends set begun_at = begun_at - interval '2 hours', noted_at = noted_at - interval '2 hours'",
    );
    await team.sql("update work set due_at = now(), sweep_at = now() where kind = 'show'");
    await team.idle();
  }
  const cancel = async () => team.ines.click(await run.card("Cancel Run"), "Cancel Run");
  return {
    team,
    calls,
    fail,
    cancel,
    hoursPass,
    onScreen,
    land: () => delivery(() => hold.clear()),
    takeOver: () =>
      delivery(() => team.sql("update work set lease = null, due_at = now(), sweep_at = now() where kind = 'show'")),
    /** Slack gets round to the first call, though it had answered it with an error. */
    actLate: () =>
      new WebClient(playground.botToken, { slackApiUrl: playground.apiUrl }).apiCall(method, calls()[0]!.args),
    /** One card is left, it is the one that is kept up to date, and nothing more is to be done. */
    async expectOneTrueCard() {
      await hoursPass();
      expect(onScreen()).toHaveLength(1);
      if (method === "chat.postMessage") await cancel();
      await team.idle();
      expect(shows(onScreen(), ENDED)).toBe(true);
      expect(await team.sql("select from work where kind = 'show'")).toEqual([]);
    },
  };
}

describe.each([
  ["in a thread", PLAN],
  ["in a channel", TEAM],
])("a card %s is left once", (_, key) => {
  test("when an overtaken worker posts it much later, and gets no answer", async () => {
    const it = await held("chat.postMessage", key);
    await it.takeOver();
    await it.hoursPass();
    it.fail("drop-reply");
    await it.land();

    expect(it.onScreen()).toHaveLength(2);
    await it.expectOneTrueCard();
  });

  test.each(["drop-reply", 429] as const)("when an overtaken worker posts it after the next met %s", async (kind) => {
    const it = await held("chat.postMessage", key);
    const fault = it.fail(kind);
    await it.takeOver();
    await it.land();

    expect(fault.hits).toBe(1);
    await it.expectOneTrueCard();
  });

  test("when Slack posts it after answering with an error", async () => {
    const it = await held("chat.postMessage", key);
    it.fail(500);
    await it.land();
    await it.team.idle();
    await it.actLate();

    expect(it.onScreen()).toHaveLength(2);
    await it.expectOneTrueCard();
  });
});

test("however many of a card's posts failed, their copies are looked for once", async () => {
  const it = await held("chat.postMessage", TEAM);
  const looks = () => it.team.playground.calls.filter(({ method }) => method === "conversations.history").length;
  it.fail(500, 2);
  await it.land();
  await it.team.teamCard();
  await it.team.idle();
  const before = looks();

  await it.expectOneTrueCard();
  expect(looks() - before).toBe(1);
});

describe("an old update is undone", () => {
  test("at once, when an overtaken worker sends it", async () => {
    const it = await held("chat.update", TEAM);
    await it.cancel();
    await it.takeOver();
    await it.team.idle();
    await it.land();
    await it.team.idle();

    expect(it.team.versions(it.onScreen()[0]!).map((card) => shows(card, ENDED))).toEqual([false, true, false, true]);
  });

  test("when an overtaken worker sends it, and gets no answer", async () => {
    const it = await held("chat.update", TEAM);
    await it.cancel();
    await it.takeOver();
    await it.hoursPass();
    const lost = it.fail("drop-reply");
    await it.land();

    expect(lost.hits).toBe(1);
    await it.expectOneTrueCard();
  });

  test("when Slack applies it after answering with an error", async () => {
    const it = await held("chat.update", TEAM);
    it.fail(500);
    await it.land();
    await it.cancel();
    await it.team.idle();
    await it.actLate();

    expect(buttonsOf(it.onScreen()[0]!)).toContain("Approve");
    await it.expectOneTrueCard();
  });
});
