// Approving a plan that has a timing saves it and runs nothing. From then on it belongs to src/schedules.
import { and, eq, inArray } from "drizzle-orm";
import { changeScope } from "../actions/scope.js";
import { type ScheduleStatus, schedules, type Timing } from "../db/schema.js";
import type { Db } from "../db/transaction.js";
import { endRun } from "./end.js";
import type { RunCommand } from "./run.js";
import { nextTimes } from "./timing.js";

export const MOST_SCHEDULES = 20;
export const TOO_MANY_SCHEDULES = `You have ${MOST_SCHEDULES} schedules, which is the limit. Delete one first; my Home tab lists them.`;

/** The statuses of a schedule that may fire again. */
export const LIVE: ScheduleStatus[] = ["active", "paused"];

export type SaveRefusal = "time_passed" | "too_many_schedules";

export async function hasRoomForSchedule(db: Db, owner: string): Promise<boolean> {
  return (
    (await db.$count(schedules, and(eq(schedules.owner, owner), inArray(schedules.status, LIVE)))) < MOST_SCHEDULES
  );
}

export async function whyNotSchedule({ tx, run, now }: RunCommand, timing: Timing): Promise<SaveRefusal | null> {
  if (nextTimes(timing, now, 1).length === 0) return "time_passed";
  // Two plans that are approved at the same moment must not both take the last place.
  await tx.lock(`schedules ${run.requester}`);
  return (await hasRoomForSchedule(tx.db, run.requester)) ? null : "too_many_schedules";
}

export async function saveSchedule(command: RunCommand, timing: Timing, approvedTools: string[]): Promise<void> {
  const { tx, run, now } = command;
  const [nextAt] = nextTimes(timing, now, 1);
  await tx.db
    .insert(schedules)
    .values({ id: run.id, owner: run.requester, timing, approvedTools, status: "active", nextAt, createdAt: now });
  command.record({ kind: "schedule.saved", actor: run.requester, data: { timing, nextAt, tools: approvedTools } });
  await endRun(command, "scheduled", null);
  // Every firing copies this run's task and files, so retention must leave them until the schedule has ended.
  changeScope(command, { idleFrom: null });
  tx.schedule({ kind: "schedule", subject: run.id });
}
