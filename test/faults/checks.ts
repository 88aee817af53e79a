// Holds the records of each story against each other.
import { isDeepStrictEqual } from "node:util";
import { UNENDED } from "../../src/actions/action.js";
import { seal } from "../../src/audit/seal.js";
import { verifyTrail } from "../../src/audit/verify.js";
import { groupBy } from "../../src/base/lists.js";
import { Database } from "../../src/db/database.js";
import type { RunStatus } from "../../src/db/schema.js";
import { STATUS } from "../../src/slack/approvals/wording.js";
import { buttonsOf, shows, textOf } from "../support/slack.js";
import { type Case, casesOf } from "./cases.js";
import type { Click, Crowd, Shown } from "./crowd.js";
import { APPROVERS, COVER, type Entry, type Site } from "./site.js";

export const CHECKS = {
  withoutQuorum: "calls without their quorum",
  startedTwice: "calls started twice",
  onChangedFact: "calls started on a fact that had changed before the recheck",
  afterStop: "calls started after an acknowledged stop word",
  lost: "acknowledged mentions or clicks lost",
  stuck: "runs stuck",
  untrueCards: "cards not in their true state",
  auditBreaks: "breaks in the audit trail",
};

/** A line for each thing that is wrong. */
export type Findings = Record<keyof typeof CHECKS, string[]>;

export const NOTHING_WRONG = Object.fromEntries(Object.keys(CHECKS).map((name) => [name, []])) as unknown as Findings;

const FOR_A_GRANT = "Approve for 1h";

/** The approving clicks that were really made on a call's card before it started, whatever the database says of them. */
function signaturesOf({ telling, actions }: Case, { key, at }: Entry): Click[] {
  const { bundle } = actions.find(({ id }) => id === key) ?? {};
  const onCard = [key, ...actions.filter((action) => bundle && action.bundle === bundle).map(({ id }) => id)];
  return telling.clicks.filter(
    (it) => it.sentAt <= at && it.button.startsWith("Approve") && onCard.includes(it.subject),
  );
}

function fillTwoSeats(clicks: Click[]): boolean {
  const seats = new Set(clicks.map(({ by }) => (by === COVER.deputy ? COVER.away : by)));
  return APPROVERS.filter((id) => seats.has(id)).length >= 2;
}

function withoutQuorum(it: Case): string[] {
  const { clicks, wanted, requester, isByClient } = it.telling;
  // A grant covers one call.
  let granted = 0;
  return it.calls.flatMap((call) => {
    const { tool, args, at } = call;
    const [before, signatures] = [clicks.filter(({ sentAt }) => sentAt <= at), signaturesOf(it, call)];
    if (!isByClient && !before.some(({ button }) => button.startsWith("Approve & ")))
      return `${tool} ran before the plan was approved`;
    if (!wanted.some((each) => isDeepStrictEqual(each, { tool, args }))) return `${tool} ran with other arguments`;
    if (tool === "add_note") return signatures.some(({ by }) => by === requester.id) ? [] : "add_note ran unasked";
    if (tool === "get_order" || fillTwoSeats(signatures)) return [];
    const hasGrant = fillTwoSeats(before.filter(({ button }) => button === FOR_A_GRANT)) && granted++ === 0;
    return hasGrant ? [] : `${tool} had too few votes`;
  });
}

/** No story makes a call twice, so this also catches a second start under a new action. */
function startedTwice({ calls, firings }: Case): string[] {
  const made = calls.map(({ tool, args }) => JSON.stringify([tool, args]));
  const again = calls.filter((_, index) => made.indexOf(made[index]!) < index);
  return [...again.map(({ tool }) => `${tool} started again`), ...(firings > 1 ? ["the schedule fired again"] : [])];
}

/** The recheck comes after the last vote, so it must find what had changed by then. */
function onChangedFact(it: Case): string[] {
  const { refundedByHandAt = Infinity } = it.telling;
  return it.calls.flatMap((call) => {
    const signatures = signaturesOf(it, call);
    const wasSignedFirst = fillTwoSeats(signatures.filter(({ sentAt }) => sentAt < refundedByHandAt));
    const stale = call.tool === "refund" && !wasSignedFirst && signatures.find(({ times }) => times !== call.times);
    return stale ? `refund was signed at ${stale.times} earlier refunds, and ran at ${call.times}` : [];
  });
}

/** A call starts with its claim. A process that is frozen just after that may reach the tool a moment later. */
function afterStop(it: Case, crowd: Crowd): string[] {
  const stoppedAt = crowd.stoppedAt(it.telling) ?? Infinity;
  return it.calls.flatMap((call) => {
    const claim = it.events.find(({ kind, action_id }) => kind === "action.running" && action_id === call.key);
    const signatures = signaturesOf(it, call);
    const wasSignedAfter =
      fillTwoSeats(signatures) && !fillTwoSeats(signatures.filter(({ sentAt }) => sentAt <= stoppedAt));
    return wasSignedAfter || +(claim?.at ?? call.at) > stoppedAt ? `${call.tool} started after the stop word` : [];
  });
}

function lost({ telling, wasTaken, run, events, actions }: Case, crowd: Crowd): string[] {
  if (!run && actions.length === 0)
    return wasTaken ? [`the ${telling.client ? "request has no action" : "mention has no run"}`] : [];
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

function stuck(it: Case, crowd: Crowd): string[] {
  const { run, actions, telling } = it;
  if (!run && crowd.wasTurnedAway(telling)) return [];
  const { client } = telling;
  if (client && (!client.isDone || client.failure))
    return [`the client ${client.failure ?? "waits"}: ${whereItStands(it)}`];
  if (!client && (!run?.ended_at || run.status === "scheduled"))
    return [`the run is ${run?.status ?? "not started"}: ${whereItStands(it)}`];
  const open = actions.find(({ status }) => UNENDED.includes(status));
  return open ? [`${open.tool} is ${open.status}`] : [];
}

const ENDINGS: Partial<Record<RunStatus, RegExp>> = {
  completed: /Finished/,
  cancelled: /cancelled|not run/i,
  failed: /could not finish|Failed|not run/,
};

const LASTING_BUTTONS = ["View plan", "Try again", "Details", "End grant"];

function isTrue({ run, actions }: Case, { key, message }: Shown): boolean {
  const [kind = "", id] = key.split(" ");
  if (buttonsOf(message).some((button) => !LASTING_BUTTONS.includes(button))) return false;
  if (kind === "plan" && shows(message, "Schedule finished")) return true;
  if (kind === "plan" || kind === "closing") return shows(message, ENDINGS[run!.status]!);
  if (kind === "unknowns") return shows(message, "Settled");
  if (kind === "question" || kind === "firing") return true;
  const together = actions.filter(({ bundle }) => bundle === id);
  const counts = [...groupBy(together, ({ status }) => STATUS[status][1].toLowerCase())];
  if (counts.length > 0) return shows(message, ...counts.map(([label, { length }]) => `${length} ${label}`));
  const action = actions.find((each) => each.id === id);
  return action !== undefined && shows(message, STATUS[action.status][1]);
}

function untrueCards(it: Case): string[] {
  const { telling, run, actions, cards, calls } = it;
  if (telling.client ? !telling.client.isDone : !run?.ended_at || run.status === "scheduled") return [];
  const closing = cards.find(({ key }) => key === "closing 0")?.message;
  const misreported = actions.filter(({ id, tool, status }) => {
    const hasRun = calls.some(({ key }) => key === id);
    // A read whose result was lost counts as failed. A script is in no ledger.
    const agrees =
      status === "succeeded" ? hasRun || tool === "run_code" : !hasRun || tool === "get_order" || status === "unknown";
    return !agrees || (run && status !== "superseded" && !shows(closing, new RegExp(`${STATUS[status][0]}.*${tool}`)));
  });
  return [
    ...(closing || !run ? [] : ["there is no closing card"]),
    ...cards
      .filter((card) => !isTrue(it, card))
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
    const keys = crowd.cards(telling).map(({ scope, key }) => `${key} of ${scope}`);
    return keys.filter((key, index) => keys.indexOf(key) < index).map((key) => `${telling.order}: ${key}`);
  });
}

export async function check(crowd: Crowd, tellings = crowd.tellings): Promise<Findings> {
  const cases = await casesOf(crowd, tellings);
  const each = (find: (it: Case, crowd: Crowd) => string[]) =>
    cases.flatMap((it) => find(it, crowd).map((problem) => `${it.telling.order}: ${problem}`));
  return {
    withoutQuorum: each(withoutQuorum),
    startedTwice: each(startedTwice),
    onChangedFact: each(onChangedFact),
    afterStop: each(afterStop),
    lost: each(lost),
    stuck: each(stuck),
    untrueCards: each(untrueCards),
    auditBreaks: [...each(unrecorded), ...(await chainBreaks(crowd.site))],
  };
}
