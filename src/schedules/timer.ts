// A schedule's timer, which is one row of the `work` table. Whenever it wakes it notes how the last firing ended, and
// if a time has come it begins a firing or skips it. The next time is stored in the same transaction, under the
// schedule's lock, so a time is used once however many processes run.
import { randomUUID } from "node:crypto";
import { and, eq, isNull } from "drizzle-orm";
import type { Services } from "../actions/services.js";
import { cut } from "../base/text.js";
import { type FiringOutcome, runs } from "../db/schema.js";
import { tell } from "../people/notes.js";
import type { Again } from "../queue/workers.js";
import { readRun } from "../runs/run.js";
import { readRunState, type RunState, shortfallsOf } from "../runs/state.js";
import { nextTimes, timeInZone } from "../runs/timing.js";
import { halt } from "./manage.js";
import { changeSchedule, lostAccess, type ScheduleCommand, withSchedule } from "./schedule.js";
import { MOST_FAILURES } from "./wording.js";

/** Counting missed times takes a step for each, under the lock, so it stops here. */
export const MOST_MISSED = 100;

/** Stores how the newest firing ended. `failure` says why, if it counts towards pausing the schedule. */
export async function endFiring(command: ScheduleCommand, outcome: FiringOutcome, failure?: string): Promise<void> {
  const { schedule } = command;
  const failures = failure ? schedule.failures + 1 : outcome === "completed" ? 0 : schedule.failures;
  changeSchedule(command, { lastOutcome: outcome, failures });
  if (failure && failures >= MOST_FAILURES && schedule.status === "active")
    await halt(command, { kind: "failures", detail: cut(failure, 300) });
}

/** A rejection or a cancellation is somebody's decision, so it is no failure of the schedule. */
function outcomeOf(state: RunState): [outcome: FiringOutcome, failure?: string] {
  const { status, ending } = state.run;
  if (status === "cancelled") return ["cancelled"];
  if (status === "failed") return ["failed", ending || "Its run failed."];
  const shortfalls = shortfallsOf(state);
  const failed = shortfalls.find((action) => ["failed", "expired", "forbidden"].includes(action.status));
  if (failed) return ["fell_short", `A call to ${failed.tool} ended as ${failed.status}.`];
  return [shortfalls.length > 0 ? "fell_short" : "completed"];
}

async function noteOutcome(command: ScheduleCommand): Promise<void> {
  const { lastFiring, lastOutcome } = command.schedule;
  if (!lastFiring || lastOutcome || !(await readRun(command.tx.db, lastFiring))?.endedAt) return;
  const state = await readRunState(command.tx.db, lastFiring);
  if (state) await endFiring(command, ...outcomeOf(state));
}

async function fireOrSkip(command: ScheduleCommand, dueAt: Date): Promise<void> {
  const { tx, schedule, now } = command;
  const { id, owner, timing, lastFiring, lastOutcome } = schedule;
  const [nextAt = null] = nextTimes(timing, now, 1);
  const onward = nextAt ? { nextAt } : { nextAt, status: "finished" as const };
  const isLate = nextTimes(timing, dueAt, 1).some((time) => time <= now);
  const missed = isLate ? nextTimes(timing, dueAt, MOST_MISSED).filter((time) => time <= now).length : 0;
  // Try again makes a run of this schedule too, beside the firing's own.
  const isOurs = and(eq(runs.requester, owner), eq(runs.scheduleId, id), isNull(runs.endedAt));
  const [unfinished] = await tx.db.select().from(runs).where(isOurs).limit(1);

  if (!unfinished && (!lastFiring || lastOutcome)) {
    const firing = randomUUID();
    changeSchedule(command, { ...onward, lastFiring: firing, lastDueAt: dueAt, lastOutcome: null, missed, skipped: 0 });
    command.record({ kind: "schedule.fired", data: { firing, dueAt, missed } });
    return tx.schedule({ kind: "firing", subject: firing });
  }
  changeSchedule(command, { ...onward, skipped: schedule.skipped + 1 + missed });
  command.record({ kind: "schedule.skipped", data: { dueAt, missed, unfinished: unfinished?.id ?? lastFiring } });
  if (!unfinished) return;
  // Once for each run, or a schedule that fires every minute would bury the card that it waits for.
  const text = `I skipped ${timeInZone(dueAt, timing.timeZone)}, because this run is unfinished. I will skip every time until it ends.`;
  await tell(tx, { id: `skipped ${unfinished.id}`, channel: unfinished.channel, thread: unfinished.thread, text });
}

/** Gives the milliseconds until the schedule's next time, if it has one. */
export function keepTime(services: Services, id: string): Promise<Again> {
  return withSchedule(services, "keep-time", id, async (command) => {
    const { schedule, now } = command;
    await noteOutcome(command);
    const lost = schedule.status === "active" ? lostAccess(command) : null;
    if (lost) await halt(command, { kind: "no_access", detail: lost });
    if (schedule.nextAt && schedule.nextAt <= now) await fireOrSkip(command, schedule.nextAt);
    return schedule.nextAt ? schedule.nextAt.getTime() - now.getTime() : undefined;
  });
}
