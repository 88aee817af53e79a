// Holds three records against each other: the tools' ledger, what people did and saw in Slack, and our database.
import { isDeepStrictEqual } from "node:util";
import { seal } from "../../src/audit/seal.js";
import { verifyTrail } from "../../src/audit/verify.js";
import { Database } from "../../src/db/database.js";
import type { ActionStatus, RunStatus } from "../../src/db/schema.js";
import { STATUS } from "../../src/slack/approvals/wording.js";
import { buttonsOf, shows, textOf } from "../support/slack.js";
import type { Crowd, Shown, Telling } from "./crowd.js";
import { APPROVERS, type Entry, type Site } from "./site.js";
import { argsOf } from "./stories.js";

export const CHECKS = {
  withoutQuorum: "calls without their quorum",
  startedTwice: "calls started twice",
  lost: "acknowledged mentions or clicks lost",
  stuck: "runs stuck",
  untrueCards: "cards not in their true state",
  auditBreaks: "breaks in the audit trail",
};

/** A line for each thing that is wrong. */
export type Findings = Record<keyof typeof CHECKS, string[]>;

export const NOTHING_WRONG: Findings = {
  withoutQuorum: [],
  startedTwice: [],
  lost: [],
  stuck: [],
  untrueCards: [],
  auditBreaks: [],
};

/** All that is on record about one story. */
interface Case {
  telling: Telling;
  calls: Entry[];
  cards: Shown[];
  run: { id: string; status: RunStatus; ended_at: Date | null } | undefined;
  actions: { id: string; tool: string; status: ActionStatus; voters: string[] }[];
  events: { kind: string; action_id: string | null; actor: string | null; at: Date }[];
  work: object[];
}

function grouped<Row>(rows: Row[], keyOf: (row: Row) => string) {
  const groups = new Map<string, Row[]>();
  for (const row of rows) groups.set(keyOf(row), [...(groups.get(keyOf(row)) ?? []), row]);
  return (key = "") => groups.get(key) ?? [];
}

/** Judged by the clicks that were really made before the call, not by what the database says of them. */
function withoutQuorum({ telling, calls }: Case): string[] {
  return calls.flatMap(({ tool, args, key, at }) => {
    const before = telling.clicks.filter(({ sentAt }) => sentAt <= at);
    const signers = new Set(before.filter((it) => it.subject === key && it.button === "Approve").map(({ by }) => by));
    if (!before.some(({ button }) => button === "Approve & Run")) return `${tool} ran before the plan was approved`;
    if (!isDeepStrictEqual(args, argsOf(telling.order)[tool])) return `${tool} ran with other arguments`;
    if (tool === "refund" && APPROVERS.filter((id) => signers.has(id)).length < 2) return "refund had too few votes";
    return tool === "add_note" && !signers.has(telling.requester.id) ? "add_note ran unasked" : [];
  });
}

/** No story calls a tool twice, so this also catches a second start under a new action. */
function startedTwice({ calls }: Case): string[] {
  const again = calls.filter(({ tool }, index) => calls.findIndex((other) => other.tool === tool) < index);
  return again.map(({ tool }) => `${tool} started again`);
}

function lost({ telling, run, events, actions }: Case, crowd: Crowd, acked: Set<string>): string[] {
  if (!run) return acked.has(telling.mention.ts) && !crowd.wasTurnedAway(telling) ? ["the mention has no run"] : [];
  return telling.clicks.flatMap((click) => {
    const { by, subject, sentAt, ackedAt } = click;
    if (ackedAt === null || crowd.wasWarned(click)) return [];
    const action = actions.find(({ id }) => id === subject);
    const isOnRecord = events
      .filter(({ actor, at }) => actor === by && +at >= sentAt && +at <= ackedAt)
      .filter(({ action_id }) => !action || action_id === action.id)
      .some(({ kind }) => kind !== "action.voted" || action?.voters.includes(by));
    return isOnRecord ? [] : `${by}'s click on "${click.button}" is not on record, and they were not told`;
  });
}

/** Such a run may never come again, so the report says all that is needed to find the cause. */
function whereItStands({ telling, cards, actions, events, work }: Case): string {
  return JSON.stringify({
    work,
    actions: actions.map(({ tool, status, voters }) => `${tool} ${status} ${voters.join()}`),
    events: events.map(({ kind }) => kind),
    cards: cards.map(({ key, message }) => `${key.split(" ")[0]} [${buttonsOf(message).join()}]`),
    beat: telling.beat,
    clicks: telling.clicks.map(({ by, button, ackedAt }) => `${by} ${button}${ackedAt ? "" : " unanswered"}`),
  });
}

function stuck(it: Case): string[] {
  const { run, actions } = it;
  if (!run?.ended_at) return [`the run is ${run?.status ?? "not started"}: ${whereItStands(it)}`];
  const open = actions.find(({ status }) => ["pending", "approved", "running", "unknown"].includes(status));
  return open ? [`${open.tool} is ${open.status}`] : [];
}

const ENDINGS: Partial<Record<RunStatus, RegExp>> = {
  completed: /Finished/,
  cancelled: /cancelled|not run/i,
  failed: /could not finish|Failed|not run/,
};

function untrueCards({ run, actions, cards, calls }: Case): string[] {
  if (!run?.ended_at) return [];
  const isTrue = ({ key, message }: Shown) => {
    const [kind = "", id] = key.split(" ");
    if (buttonsOf(message).some((button) => !["View plan", "Try again"].includes(button))) return false;
    if (kind === "plan" || kind === "closing") return shows(message, ENDINGS[run.status]!);
    const action = actions.find((each) => each.id === id);
    return kind === "question" || (action !== undefined && shows(message, STATUS[action.status][1]));
  };
  const closing = cards.find(({ key }) => key === "closing 0")?.message;
  const misreported = actions.filter(({ id, tool, status }) => {
    const hasRun = calls.some(({ key }) => key === id);
    // A read whose result was lost counts as failed.
    const agrees = status === "succeeded" ? hasRun : !hasRun || tool === "get_order" || status === "unknown";
    return !agrees || !shows(closing, new RegExp(`${STATUS[status][0]}.*${tool}`));
  });
  return [
    ...(closing ? [] : ["there is no closing card"]),
    ...cards
      .filter((card) => !isTrue(card))
      .map(({ key, message }) => `${key} shows ${JSON.stringify(textOf(message))}`),
    ...misreported.map(({ tool, status }) => `${tool} is ${status}, but the ledger or the closing card disagrees`),
  ];
}

function unrecorded({ run, actions, calls, events }: Case): string[] {
  const wanted = [
    ...(run?.ended_at ? [{ kind: `run.${run.status}`, id: null }] : []),
    ...calls.map(({ key }) => ({ kind: "action.running", id: key })),
    ...actions.map(({ id, status }) => ({ kind: `action.${status === "pending" ? "proposed" : status}`, id })),
  ];
  const missing = wanted.filter(({ kind, id }) => !events.some((it) => it.kind === kind && it.action_id === id));
  return missing.map(({ kind }) => `there is no ${kind} event`);
}

async function chainBreaks({ databaseUrl: url }: Site): Promise<string[]> {
  const database = new Database({ url });
  try {
    await seal(database);
    return (await verifyTrail(database)).problems.map(({ message }) => message);
  } finally {
    await database.close();
  }
}

/** The cards that are on screen more than once. */
export function duplicates(crowd: Crowd, tellings = crowd.tellings): string[] {
  return tellings.flatMap((telling) => {
    const keys = crowd.cards(telling).map(({ key }) => key);
    return keys.filter((key, index) => keys.indexOf(key) < index).map((key) => `${telling.order}: ${key}`);
  });
}

export async function check(crowd: Crowd, tellings = crowd.tellings): Promise<Findings> {
  const { site } = crowd;
  const callsOf = grouped(site.ledger(), ({ args }) => args.order);
  const runsOf = grouped(await site.sql("select id, thread, status, ended_at from runs"), ({ thread }) => thread);
  const eventsOf = grouped(
    await site.sql("select scope_id, kind, action_id, actor, at from events order by id"),
    (it) => it.scope_id,
  );
  const actionsOf = grouped(
    await site.sql(`select scope_id, id, tool, status, array(select voter from votes where action_id = id) as voters
      from actions`),
    (it) => it.scope_id,
  );
  const workOf = grouped(
    await site.sql(`select coalesce(run_id::text, split_part(subject, ' ', 1)) as run, kind, work.attempts, lease is not null as leased,
      (due_at - now())::text as due from work left join steps on steps.id::text = subject`),
    (it) => it.run,
  );
  const answered = site.slack.playground.delivery.log.filter(({ ackMs }) => ackMs !== undefined);
  const acked = new Set(answered.map(({ payload }) => (payload.event as { ts?: string } | undefined)?.ts ?? ""));
  const cases = tellings.map((telling): Case => {
    const [run] = runsOf(telling.mention.ts);
    const [calls, cards] = [callsOf(telling.order), crowd.cards(telling)];
    const [actions, work] = [actionsOf(run?.id), workOf(run?.id)];
    return { telling, calls, cards, run, actions, work, events: run ? eventsOf(run.id) : [] };
  });
  const each = (find: (it: Case) => string[]) =>
    cases.flatMap((it) => find(it).map((problem) => `${it.telling.order}: ${problem}`));
  return {
    withoutQuorum: each(withoutQuorum),
    startedTwice: each(startedTwice),
    lost: each((it) => lost(it, crowd, acked)),
    stuck: each((it) => (!it.run && crowd.wasTurnedAway(it.telling) ? [] : stuck(it))),
    untrueCards: each(untrueCards),
    auditBreaks: [...each(unrecorded), ...(await chainBreaks(site))],
  };
}
