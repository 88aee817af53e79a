// The work that moves a batch along. It alternates between a short command, which records what has come back and claims
// what may start, and waiting for the lookups and calls that the command has asked for.
import { setImmediate as nextTurn } from "node:timers/promises";
import { and, count, desc, eq, inArray, not, or, sql } from "drizzle-orm";
import { within } from "../base/time.js";
import { actions } from "../db/schema.js";
import { type Db, isAmong, prepared } from "../db/transaction.js";
import { Lease } from "../queue/lease.js";
import type { Again } from "../queue/workers.js";
import type { ToolResult } from "../tools/tool.js";
import { type Action, hasEnded, needsPeople, OPEN, type Scope } from "./action.js";
import { callTool, NO_RESULT } from "./call.js";
import {
  claim,
  type Claim,
  type Recheck,
  type Reserve,
  resolveDoubt,
  type StartedCall,
  untilOverdue,
} from "./claim.js";
import { type Command, withScopeReading } from "./command.js";
import { freeLookups, locksOf } from "./fact-locks.js";
import { dependsOnFacts, type Found, recheck, showsTheSame } from "./facts.js";
import { move } from "./move.js";
import { recordResult } from "./outcome.js";
import { rejudgeScope, supersedeStale } from "./rejudge.js";
import type { Services } from "./services.js";
import { actionsIn, selectActions } from "./store.js";
import { BIG_OVER } from "./view.js";

/** A vote cannot wake work that is already running, so while a slow call is out we look for newly approved ones. */
const LOOK_AGAIN_MS = 500;
/** How many lookups and calls one batch may have out at once. Each source has its own limit as well. */
const MOST_OUT = 32;
/** Drawing a big batch reads all of it, so its cards are redrawn at intervals and not for every result. */
const BIG = { calls: BIG_OVER, redrawMs: 2000 };

export const SKIPPED = "Skipped: an earlier call of the same turn did not succeed.";

/** What this worker has out, and what has come back but is not yet on record. All are by action id. */
interface InHand {
  out: Map<string, Promise<void>>;
  results: Map<string, ToolResult>;
  rechecks: Map<string, Recheck>;
  /** When the cards were last asked for, and whether something has changed since. */
  drawing: { at: number; isOwed: boolean };
}

function isOut({ out, results, rechecks }: InHand, { id }: Action): boolean {
  return out.has(id) && !results.has(id) && !rechecks.has(id);
}

/** Whether it gives this worker a call or a lookup to make. */
function isTask(next: Claim): next is Extract<Claim, { action: Action }> {
  return next.kind === "started" || next.kind === "needs_recheck";
}

/** How many of a batch's actions are in one state. */
export type Count = Pick<Action, "stage" | "status" | "cause" | "wakes"> & { calls: number };

/**
 * The first stage that has not ended, and which of the actions after an earlier mishap are skipped. An untick skips
 * only what nobody was shown: whoever unticked one row has ticked the others.
 */
export function progressOf(counts: Count[]): { stage: number | null; skipAllFrom: number; skipUnseenFrom: number } {
  const first = (among: Count[]): number => Math.min(...among.map(({ stage }) => stage));
  const mishaps = counts.filter((each) => hasEnded(each) && !["succeeded", "superseded"].includes(each.status));
  const stage = first(counts.filter((each) => !hasEnded(each)));
  return {
    stage: stage === Infinity ? null : stage,
    skipAllFrom: first(mishaps.filter(({ cause }) => cause !== "unticked" && cause !== "skipped")) + 1,
    skipUnseenFrom: first(mishaps) + 1,
  };
}

const IN_BATCH = and(eq(actions.scopeId, sql.placeholder("scope")), eq(actions.batch, sql.placeholder("batch")));
const STATE = { stage: actions.stage, status: actions.status, cause: actions.cause, wakes: actions.wakes };
const readCounts = prepared("batch-counts", (db) =>
  db
    .select({ ...STATE, calls: count() })
    .from(actions)
    .where(and(IN_BATCH, not(isAmong(actions.id, "except"))))
    .groupBy(...Object.values(STATE)),
);
/**
 * Those that are in hand, those that another worker left running, and then the next that are approved. A big batch is
 * never read whole, so the order matters: a result whose action fell off the end would be lost. External actions are
 * left to their client.
 */
const readFront = prepared("batch-front", (db) => {
  const isInHand = isAmong(actions.id, "ids");
  const front = db
    .select({ id: actions.id })
    .from(actions)
    .where(and(IN_BATCH, not(actions.external), or(isInHand, inArray(actions.status, ["running", "approved"]))))
    .orderBy(
      desc(isInHand),
      desc(eq(actions.status, "running")),
      actions.stage,
      sql`${actions.cause} is not distinct from 'no_account'`,
      sql`${actions.retryAt} nulls first`,
      actions.number,
    )
    .limit(sql.placeholder("most"));
  return selectActions(db, inArray(actions.id, front));
});

/** Skips what a mishap has made pointless, and gives the stage whose actions may start. Null once all have ended. */
async function currentStage(
  command: Command,
  batch: string,
  counted: Count[],
  front: Action[],
): Promise<number | null> {
  const { stage, skipAllFrom, skipUnseenFrom } = progressOf(counted);
  if (!counted.some((each) => each.stage >= skipUnseenFrom && OPEN.includes(each.status))) return stage;
  const open = (await actionsIn(command.tx.db, command.scope.id, OPEN)).filter((action) => action.batch === batch);
  for (const action of open.filter((each) => each.stage >= (needsPeople(each) ? skipAllFrom : skipUnseenFrom)))
    move(command, front.find(({ id }) => id === action.id) ?? action, "withdrawn", {
      cause: "skipped",
      reason: SKIPPED,
    });
  return progressOf(await readCounts(command.tx.db, { scope: command.scope.id, batch, except: [] })).stage;
}

/** A running call that has no result, and that this worker is not waiting for, is sent again or given up. */
function chase(
  command: Command,
  action: Action,
  result: ToolResult | undefined,
  reserve: Reserve,
): Promise<Claim> | Claim {
  const againMs = result ? 0 : untilOverdue(command, action);
  return againMs > 0 ? { kind: "waiting", againMs } : resolveDoubt(command, action, result?.text ?? NO_RESULT, reserve);
}

function paceDrawing({ tx, scope, changed }: Command, drawing: InHand["drawing"], isGoingOn: boolean): void {
  if (isGoingOn && performance.now() - drawing.at < BIG.redrawMs) {
    if (tx.unschedule({ kind: "show", subject: scope.id })) drawing.isOwed = true;
  } else {
    if (drawing.isOwed) changed();
    Object.assign(drawing, { at: performance.now(), isOwed: false });
  }
}

function batchOf({ key }: Lease): { scope: string; batch: string } {
  const [scope = "", batch = ""] = key.subject.split(" ");
  return { scope, batch };
}

/** What a command reads as soon as it has the lock. The counts leave out the calls whose results it is about to record. */
type Reading = [front: Action[], counts: Count[], isOurs: boolean];

function read(db: Db, lease: Lease, hand: InHand): Promise<Reading> {
  const batch = batchOf(lease);
  // After the first look, only as many more are read as could take the places of those that are out.
  const most = hand.out.size === 0 ? 2 * MOST_OUT : 2 * hand.out.size + 4;
  const front = readFront(db, { ...batch, ids: [...hand.out.keys()], most }) as Promise<Action[]>;
  return Promise.all([front, readCounts(db, { ...batch, except: [...hand.results.keys()] }), lease.stands(db)]);
}

/** One command. Its claims say what to do next. */
async function pass(
  command: Command,
  reading: Reading,
  lease: Lease,
  hand: InHand,
  reserve: Reserve,
): Promise<Claim[]> {
  const { tx } = command;
  const [front, counts, isOurs] = reading;
  const mayStart = isOurs && !lease.signal.aborted;

  for (const action of front) {
    const result = hand.results.get(action.id);
    if (!result) continue;
    await recordResult(command, action, result);
    counts.push({ ...action, calls: 1 });
  }
  const stage = await currentStage(command, batchOf(lease).batch, counts, front);
  if (stage === null && counts[0]?.wakes) tx.schedule(counts[0].wakes);

  const ready = front.filter(
    (action) => mayStart && action.status === "approved" && action.stage === stage && !isOut(hand, action),
  );
  const fresh = new Map([...hand.rechecks].flatMap(([id, { found }]) => (found.ok ? [[id, found] as const] : [])));
  await supersedeStale(command, ready, fresh);

  const claims: Claim[] = [];
  for (const action of front.filter((each) => each.status === "running" && !isOut(hand, each)))
    claims.push(await chase(command, action, hand.results.get(action.id), mayStart ? reserve : () => null));
  claims.push(...(await claimReady(command, ready, front, hand, reserve)));
  for (const action of front.filter(({ id, status }) => hand.rechecks.has(id) && status === "approved"))
    freeLookups(command, action);

  // Every move has made this work due again. That is needed only if one has ended an action since we counted, or if
  // this worker will not go on.
  if (mayStart && !claims.some(({ kind }) => kind === "ended")) tx.unschedule(lease.key);
  else if (!mayStart && stage !== null) tx.schedule(lease.key);
  if (mayStart && stage === null && !front.some((action) => isOut(hand, action))) lease.finishWith(tx);
  if (counts.reduce((all, { calls }) => all + calls, 0) > BIG.calls)
    paceDrawing(command, hand.drawing, claims.some(isTask));
  return claims;
}

/** Those that have been rechecked go first, while their facts are fresh. */
async function claimReady(
  command: Command,
  ready: Action[],
  front: Action[],
  hand: InHand,
  reserve: Reserve,
): Promise<Claim[]> {
  const claims: Claim[] = [];
  let out = hand.out.size - hand.results.size - hand.rechecks.size;
  // Asking Postgres for a lock that we know to be taken would cost a round trip for each call that waits.
  const locked = new Set(front.filter((action) => !hasEnded(action) && isOut(hand, action)).flatMap(locksOf));
  for (const action of ready.toSorted((a, b) => Number(hand.rechecks.has(b.id)) - Number(hand.rechecks.has(a.id)))) {
    const recheck = hand.rechecks.get(action.id);
    // A recheck is wasted unless its call finds a slot afterwards.
    const room = dependsOnFacts(command.policy, action)
      ? Math.min(MOST_OUT, command.tools.concurrencyOf(action.tool))
      : MOST_OUT;
    if (action.status !== "approved") claims.push({ kind: "ended" });
    else if (!recheck && locksOf(action).some((key) => locked.has(key)))
      claims.push({ kind: "waiting", againMs: LOOK_AGAIN_MS });
    else if (recheck || out < room) {
      const next = await claim(command, action, reserve, recheck);
      if (isTask(next)) out++;
      for (const key of isTask(next) ? locksOf(action) : []) locked.add(key);
      claims.push(next);
    }
  }
  return claims;
}

/** Runs `pass`, and gives back the slots that it took if it does not commit. */
async function tryPass(
  services: Services,
  lease: Lease,
  hand: InHand,
): Promise<{ scope: Scope; claims: Claim[]; begunAt: number }> {
  const begunAt = performance.now();
  const taken: (() => void)[] = [];
  const reserve: Reserve = ({ spec }) => {
    const release = services.tools.reserve(spec.source);
    if (release) taken.push(release);
    return release;
  };
  try {
    return await withScopeReading(
      services,
      hand.results.size > 0 ? "record" : "claim",
      { scope: batchOf(lease).scope },
      (db) => read(db, lease, hand),
      async (command, reading) => ({
        scope: command.scope,
        claims: await pass(command, reading, lease, hand, reserve),
        begunAt,
      }),
    );
  } catch (error) {
    for (const release of taken) release();
    throw error;
  }
}

/**
 * Runs all of a batch that may run, and wakes its caller once every action has ended. When the lease is lost or the
 * process stops, it starts nothing new, but still waits for the calls that it has started and records them.
 */
export async function moveBatch(services: Services, lease: Lease): Promise<Again> {
  // A worker that died may have owed a drawing.
  const drawing = { at: -Infinity, isOwed: lease.attempts > 1 };
  const hand: InHand = { out: new Map(), results: new Map(), rechecks: new Map(), drawing };
  let rejudging: Promise<void> | undefined;
  // A fact that has changed for one call of a card has often changed for the rest, such as an exchange rate. They are
  // all looked at once, so that they come back on one card and not on hundreds.
  const recheckOnCard = async (scope: Scope, next: Pick<StartedCall, "action" | "tool">): Promise<Found> => {
    const found = await recheck(services, scope, next, lease.signal);
    if (found.ok && next.action.bundle && !showsTheSame(found, next.action.facts))
      await (rejudging ??= rejudgeScope(services, scope.id, lease.signal).catch(() => {}));
    return found;
  };
  for (;;) {
    // What comes back during the command waits for the next one.
    const seen = { ...hand, results: new Map(hand.results), rechecks: new Map(hand.rechecks) };
    const once = (): ReturnType<typeof tryPass> => tryPass(services, lease, seen);
    const { scope, claims, begunAt } = await (hand.out.size > 0 ? services.database.insist(once) : once());
    for (const id of [...seen.results.keys(), ...seen.rechecks.keys()])
      for (const map of [hand.out, hand.results, hand.rechecks]) map.delete(id);

    for (const next of claims.filter(isTask)) {
      const { id } = next.action;
      const task =
        next.kind === "started"
          ? callTool(services, next, begunAt).then((result) => void hand.results.set(id, result))
          : recheckOnCard(scope, next).then((found) => void hand.rechecks.set(id, { token: next.token, found }));
      hand.out.set(id, task);
    }
    const waits = claims.flatMap((next) => (next.kind === "waiting" ? (next.againMs ?? []) : []));
    if (hand.out.size === 0) return waits.length > 0 ? Math.min(...waits) : undefined;
    await within(LOOK_AGAIN_MS, Promise.race(hand.out.values()));
    // Calls that end in the same turn of the event loop share a command.
    await nextTurn();
  }
}
