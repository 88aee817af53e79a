// The words for a schedule's state, which its card, Home, direct messages and the command line share.
import { cut } from "../base/text.js";
import type { FiringOutcome, ScheduleCause } from "../db/schema.js";
import type { ScheduleRefusal } from "./manage.js";
import type { Schedule } from "./schedule.js";

export const MOST_FAILURES = 3;

const OUTCOMES: Record<FiringOutcome, string> = {
  completed: "finished",
  fell_short: "finished, but a call did not go through",
  failed: "failed",
  cancelled: "was cancelled",
  not_started: "could not start",
};

export const SCHEDULE_REFUSALS: Record<ScheduleRefusal, string> = {
  may_not_change: "Only the owner of this schedule, or an admin, can change it.",
  paused_already: "That schedule is paused already.",
  active_already: "That schedule is active already.",
  ended: "That schedule has finished or was deleted, so nothing was changed.",
  time_passed: "Its time has passed, so it cannot be resumed. Delete it, and ask me again with a new time.",
  no_access: "Its owner may not run this task here any more, so it stays paused. An admin can change that.",
};

/** Completes "Its last run …". Null if it has never fired. */
export function lastOutcomeInWords({ lastFiring, lastOutcome }: Schedule): string | null {
  return lastOutcome ? OUTCOMES[lastOutcome] : lastFiring && "is unfinished";
}

/** Completes "Paused …" or "Deleted …", and ends the sentence. */
export function causeInWords({ kind, detail }: ScheduleCause): string {
  if (kind === "person") return `by ${detail}.`;
  if (kind === "failures") return `after ${MOST_FAILURES} failures in a row. The last: ${detail}`;
  if (kind === "no_access") return `because its owner has lost access. ${detail}`;
  return `because Slack will not let me post there (${detail}). Invite me to the channel, or unarchive it.`;
}

/** For a note, which reads backticks and stars as formatting. Inside backticks the task stays as it was typed. */
export function taskInANote(task: string): string {
  return `\`${cut(task.replace(/\s+/g, " ").replaceAll("`", "'"), 150) || "(no words)"}\``;
}
