// Pausing, resuming and deleting a schedule, by a person or because it cannot go on.
import { and, eq } from "drizzle-orm";
import { refuse, type Refused } from "../actions/command.js";
import type { Services } from "../actions/services.js";
import { isAdmin, signerOf, tellAdmins } from "../actions/signers.js";
import { type ScheduleCause, schedules } from "../db/schema.js";
import { tell } from "../people/notes.js";
import { readPerson } from "../people/people.js";
import { LIVE } from "../runs/save-schedule.js";
import { nextTimes } from "../runs/timing.js";
import { changeSchedule, lostAccess, type ScheduleCommand, withSchedule } from "./schedule.js";
import { causeInWords, taskInANote } from "./wording.js";

export type ScheduleChange = "pause" | "resume" | "delete";

export type ScheduleRefusal =
  "may_not_change" | "paused_already" | "active_already" | "ended" | "time_passed" | "no_access";

const DONE = { pause: "paused", resume: "resumed", delete: "deleted" } as const;

/**
 * Pauses a schedule that cannot go on, and tells its owner, or the admins if the owner can no longer be told. That holds
 * for one whose last time has just come too, since it must not pass for finished.
 */
export async function halt(command: ScheduleCommand, cause: ScheduleCause): Promise<void> {
  const { tx, run, policy, requester, schedule, now } = command;
  changeSchedule(command, { status: "paused", cause, nextAt: null });
  command.record({ kind: "schedule.paused", data: { cause: cause.kind, reason: cause.detail } });
  if (signerOf(policy, requester)) {
    const text = `I paused your schedule for ${taskInANote(run.task)} ${causeInWords(cause)}\nYou can resume or delete it under My schedules in my Home tab.`;
    return tell(tx, { person: requester.id, text });
  }
  // The task may be private, so the admins get only its id.
  const text = `I paused a schedule of ${taskInANote(requester.name)} ${causeInWords(cause)}\nTo remove it: \`countersign schedules delete ${schedule.id}\``;
  await tellAdmins(tx, policy, `schedule ${schedule.id} ${now.toISOString()}`, text);
}

/** What the change would make of the schedule, or why it cannot be made. */
function decide(
  command: ScheduleCommand,
  change: ScheduleChange,
  cause: ScheduleCause,
): Parameters<typeof changeSchedule>[1] | ScheduleRefusal {
  const { status, timing } = command.schedule;
  if (!LIVE.includes(status)) return "ended";
  if (change === "delete") return { status: "deleted", cause, nextAt: null };
  if (change === "pause") return status === "paused" ? "paused_already" : { status: "paused", cause, nextAt: null };
  if (status === "active") return "active_already";
  if (lostAccess(command)) return "no_access";
  // The times that passed while it was paused were not wanted, so they are not made up for.
  const [nextAt] = nextTimes(timing, command.now, 1);
  return nextAt ? { status: "active", cause: null, nextAt, failures: 0 } : "time_passed";
}

/** A run that is under way goes on. `by.id` is null for the operator at the command line, who needs no permission. */
export function manageSchedule(
  services: Services,
  id: string,
  change: ScheduleChange,
  by: { id: string } | { id: null; name: string },
): Promise<{ ok: true } | Refused<ScheduleRefusal>> {
  return withSchedule(services, `${change}-schedule`, id, async (command) => {
    const { tx, run, policy, schedule } = command;
    const person = by.id === null ? undefined : await readPerson(tx.db, by.id);
    const name = by.id === null ? by.name : (person?.name ?? by.id);
    const isEntitled = by.id === null || by.id === schedule.owner || isAdmin(policy, person);
    const decision = isEntitled ? decide(command, change, { kind: "person", detail: name }) : "may_not_change";
    if (typeof decision === "string")
      return by.id === null ? { ok: false, refusal: decision } : refuse(command, by.id, `${change}-schedule`, decision);

    changeSchedule(command, decision);
    command.record({ kind: `schedule.${DONE[change]}`, actor: by.id, data: { by: name } });
    tx.schedule({ kind: "schedule", subject: id });
    if (by.id !== schedule.owner && signerOf(policy, command.requester))
      await tell(tx, {
        person: schedule.owner,
        text: `${name} ${DONE[change]} your schedule for ${taskInANote(run.task)}.`,
      });
    return { ok: true };
  });
}

/** Has someone's active schedules looked at now, so that their cards promise no times that will not be kept. */
export function wakeSchedulesOf({ database }: Services, owner: string): Promise<void> {
  return database.transact("wake-schedules", async (tx) => {
    const isActive = and(eq(schedules.owner, owner), eq(schedules.status, "active"));
    for (const { id } of await tx.db.select({ id: schedules.id }).from(schedules).where(isActive))
      tx.schedule({ kind: "schedule", subject: id });
  });
}
