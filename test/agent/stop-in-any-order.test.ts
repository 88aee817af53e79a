// Slack's events, the reply reader, votes and workers as real commands on real Postgres, several at once, in seeded
// orders. An event counts as acknowledged when `storeEvent` has resolved, which is when Bolt answers Slack.
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Agent } from "../../src/agent/agent.js";
import { readConversation } from "../../src/agent/thread.js";
import type { Workspace } from "../../src/agent/workspace.js";
import { parseConfiguration } from "../../src/config/load.js";
import { ModelError } from "../../src/model/model.js";
import { Lease } from "../../src/queue/lease.js";
import { cancelRun } from "../../src/runs/end.js";
import { conversationKey, receive } from "../../src/runs/messages.js";
import { startRun } from "../../src/runs/start.js";
import { decideHold } from "../../src/runs/stop.js";
import { storeEvent } from "../../src/slack/intake/events.js";
import type { SlackServices } from "../../src/slack/services.js";
import { INES, OMAR, openDesk, WEN } from "../support/desk.js";

const RULES = [
  { tool: "refund", when: "args.amount > 500", tier: "high", need: { approvers: 2 } },
  { tool: "refund", when: "args.amount < 100", tier: "low" },
];
/** One call that needs nobody, one that needs the requester and one that needs two approvers. */
const AMOUNTS = [10, 200, 900];

const target = fc.nat(5);
const move = fc.oneof(
  { weight: 4, arbitrary: fc.record({ kind: fc.constant("sign"), target }) },
  { weight: 4, arbitrary: fc.record({ kind: fc.constant("work"), target }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant("say"), text: fc.constantFrom("hmm", "halve it", "ok") }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant("stop"), text: fc.constantFrom("nvmd", "Cancel!") }) },
  { weight: 3, arbitrary: fc.record({ kind: fc.constant("read"), isModelAway: fc.boolean() }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant("go_on"), target }) },
);
type Move = typeof move extends fc.Arbitrary<infer Value> ? Value : never;

const workspace: Workspace = {
  refresh: async () => {},
  thread: async () => [],
  withNames: async (text) => text,
  channelName: async () => "",
  download: () => Promise.reject(new Error("Nothing is attached.")),
  setStatus: async () => {},
};

let lastTs = 0;
const nextTs = () => ((lastTs = Math.max(lastTs + 1, Date.now())) / 1000).toFixed(6);
let conversations = 0;

async function openConversation(desk: Awaited<ReturnType<typeof openDesk>>, isDirect: boolean, runCount: number) {
  const services = { ...desk.services, settings: parseConfiguration("", { file: null, variables: {} }) };
  const slack = { ...services, identity: { user_id: "U0BOT", bot_id: "B0BOT" } } as unknown as SlackServices;
  const [channel, root] = [`${isDirect ? "D" : "C"}${++conversations}`, nextTs()];
  const runs: string[] = [];
  const actions: Awaited<ReturnType<typeof desk.refund>>[] = [];
  while (runs.length < runCount) {
    const ts = nextTs();
    const task = { requester: INES, channel, channelName: "", task: "Refund", context: "", files: [] };
    const started = await startRun(services, { ...task, origin: `${channel} ${ts}`, thread: isDirect ? ts : root });
    const { id } = started as { id: string };
    runs.push(id);
    // No two calls are the same, since a repeat would ask for more.
    for (const amount of AMOUNTS) actions.push(await desk.refund(amount + conversations / 100 + runs.length * 20, id));
  }

  async function read(isModelAway: boolean) {
    const key = { kind: "thread" as const, subject: conversationKey({ channel, thread: root }) };
    await desk.sql("delete from work where kind = $1 and subject = $2", [key.kind, key.subject]);
    await desk.database.schedule(key);
    const lease = await Lease.take(desk.database, key);
    const structured = async ({ parts }: { parts: unknown[] }) => {
      if (isModelAway) throw new ModelError("The model is away.", { retryable: true });
      const intent = JSON.stringify(parts.at(-1)).includes("halve") ? "change" : "ignore";
      return { value: { intent, text: "", about: 1 }, usage: { input: 0, output: 0 } };
    };
    const agent = { ...services, model: { structured }, channels: { isPublic: async () => false } };
    await readConversation(agent as unknown as Agent, workspace, key.subject, lease!);
  }

  return {
    services,
    channel,
    root,
    runs,
    actions,
    read,
    say: (text: string) =>
      storeEvent(slack, {
        type: "message",
        channel,
        user: INES,
        text,
        ts: nextTs(),
        thread_ts: isDirect ? null : root,
      }),
    goOn: (run: string) => decideHold(services, { run, upTo: "9" }, INES, "go_on"),
    started: async (): Promise<string[]> =>
      (await desk.sql("select id from actions where scope_id = any($1) and sends > 0 order by id", [runs])).map(
        ({ id }) => id,
      ),
  };
}

test("in any order of replies, votes and worker steps, no call starts after a stop word or behind an unread reply", async () => {
  const desk = await openDesk(RULES);
  const seen = { callsBeforeAStop: 0, callsStopped: 0, callsWithNoStop: 0 };
  const rounds = fc.array(fc.array(move, { minLength: 1, maxLength: 4 }), { minLength: 3, maxLength: 7 });

  const property = fc.asyncProperty(fc.boolean(), fc.constantFrom(1, 2), rounds, async (isDirect, count, given) => {
    const talk = await openConversation(desk, isDirect, count);
    desk.shop.ledger.length = 0;
    const state = { startedAtStop: null as string[] | null, isUnread: false };

    async function act(next: Move) {
      if (next.kind === "say") await talk.say(next.text);
      else if (next.kind === "stop") {
        await talk.say(next.text);
        const started = await talk.started();
        state.startedAtStop ??= started;
      } else if (next.kind === "read") await talk.read(next.isModelAway);
      // With two runs in a direct message a stop word only asks which, and Go on would then mean neither.
      else if (next.kind === "go_on") await (isDirect && count > 1 ? null : talk.goOn(talk.runs[next.target % count]!));
      else {
        const action = talk.actions[next.target % talk.actions.length]!;
        if (next.kind === "work") await desk.advance(action);
        else await Promise.all([INES, OMAR, WEN].map((voter) => desk.vote(voter, action)));
      }
    }

    const everyCall = (kind: "sign" | "work") => talk.actions.map((_, at): Move => ({ kind, target: at }));
    try {
      for (const round of [
        ...given,
        [{ kind: "read", isModelAway: false } as Move],
        everyCall("sign"),
        everyCall("work"),
      ]) {
        // One worker at a time holds a conversation's lease.
        const moves = round.filter(
          (next, at) => next.kind !== "read" || round.findIndex(({ kind }) => kind === "read") === at,
        );
        const has = (...kinds: Move["kind"][]) => moves.some(({ kind }) => kinds.includes(kind));
        const [before, staysUnread] = [desk.shop.ledger.length, state.isUnread && !has("read", "go_on")];
        await Promise.all(moves.map(act));
        if (staysUnread) expect(desk.shop.ledger, "calls behind an unread reply").toHaveLength(before);
        state.isUnread = (state.isUnread || has("say")) && !has("read", "go_on");
      }

      const called = desk.shop.ledger.map(({ key }) => key).sort();
      if (!state.startedAtStop) return void (seen.callsWithNoStop += called.length);
      expect(called, "calls in all, against those that had started at the stop word").toEqual(state.startedAtStop);
      seen.callsBeforeAStop += called.length;
      seen.callsStopped += talk.actions.length - called.length;
    } finally {
      // In a direct message, a reply that comes after the stop word starts a run of its own.
      for (const { id } of await desk.sql("select id from runs where ended_at is null"))
        await cancelRun(talk.services, id, { id: INES });
    }
  });
  await fc.assert(property, { seed: 1042, numRuns: process.env.TEST_FULL === "1" ? 300 : 30, endOnFailure: true });

  expect(Math.min(...Object.values(seen))).toBeGreaterThan(0);
});

test("Go on cannot lift a stop word that was stored by a process that died before obeying it", async () => {
  const desk = await openDesk(RULES);
  const { channel, root, runs, actions, goOn, read } = await openConversation(desk, false, 1);
  const stop = { channel, thread: root, ts: nextTs(), author: INES, text: "stop", files: [], addressed: false };
  await receive(desk.database, stop);

  await goOn(runs[0]!);
  await desk.advance(actions[0]!);
  await read(true);
  expect(desk.shop.ledger).toEqual([]);
  expect(await desk.statusOf(actions[0]!)).toBe("withdrawn");
});
