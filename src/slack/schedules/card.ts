import type { Button, KnownBlock } from "@slack/types";
import { plural } from "../../base/text.js";
import type { ScheduleStatus, Timing } from "../../db/schema.js";
import { LIVE } from "../../runs/save-schedule.js";
import { nextTimes, timingInWords } from "../../runs/timing.js";
import type { ListedSchedule } from "../../schedules/schedule.js";
import { causeInWords, lastOutcomeInWords } from "../../schedules/wording.js";
import { bold, button, buttons, line, link, markup, moment, paragraph, plain, type Line } from "../cards/blocks.js";

/** The address of a thread in the schedule's channel. */
export type ThreadLink = (thread: string) => string;

export const SCHEDULE_LABELS: Record<ScheduleStatus, string> = {
  active: "🗓️ Scheduled",
  paused: "⏸️ Schedule paused",
  finished: "🏁 Schedule finished",
  deleted: "🗑️ Schedule deleted",
};

function nextThree(timing: Timing, after: Date): KnownBlock {
  const times = nextTimes(timing, after, 3).map((time) => moment(time.getTime()));
  return markup(times.length > 0 ? `Next: ${times.join(" · ")}` : "That time has passed.");
}

/** For a plan that waits at the gate. */
export function timingBlocks(timing: Timing, now: Date): KnownBlock[] {
  const lines: Line[] = [
    ["🗓️ ", bold(line(timingInWords(timing), 1000))],
    ["Nothing runs now. Each time, this plan runs in a new thread, and its calls need their approvals as always."],
  ];
  return [paragraph(...lines), nextThree(timing, now)];
}

/** Its state, its next times and its last outcome. `about` says what it does. */
export function scheduleBlocks(schedule: ListedSchedule, about: Line[], linkTo: ThreadLink): KnownBlock[] {
  const { status, cause, timing, nextAt, lastThread, skipped } = schedule;
  const outcome = lastOutcomeInWords(schedule);
  const last: Line = [
    lastThread ? link(linkTo(lastThread), "Its last run") : "Its last run",
    ` ${outcome}.`,
    skipped > 0 ? ` I skipped ${plural(skipped, "time")} while a run was unfinished.` : "",
  ];
  const stopped = cause && `${status === "deleted" ? "Deleted" : "Paused"} ${line(causeInWords(cause), 500)}`;
  return [
    paragraph(
      [bold(SCHEDULE_LABELS[status]), ` · ${line(timingInWords(timing), 1000)}`],
      ...about,
      ...(stopped ? [[stopped]] : []),
      ...(outcome ? [last] : []),
    ),
    ...(nextAt ? [nextThree(timing, new Date(nextAt.getTime() - 1))] : []),
  ];
}

export function scheduleButtons({ id, status }: ListedSchedule): Button[] {
  if (!LIVE.includes(status)) return [];
  const confirm = {
    title: plain("Delete this schedule?"),
    text: plain("It will never run again. A run that is under way goes on."),
    confirm: plain("Delete"),
    deny: plain("Keep it"),
  };
  return [
    status === "paused"
      ? button("Resume schedule", "resume_schedule", id, "primary")
      : button("Pause schedule", "pause_schedule", id),
    { ...button("Delete schedule", "delete_schedule", id, "danger"), confirm },
  ];
}

/** A row of "My schedules". */
export function scheduleEntry(schedule: ListedSchedule, linkTo: ThreadLink): KnownBlock[] {
  const about = [line(schedule.task, 200), " · ", link(linkTo(schedule.thread), "Open the plan")];
  const controls = scheduleButtons(schedule);
  return [...scheduleBlocks(schedule, [about], linkTo), ...(controls.length > 0 ? [buttons(...controls)] : [])];
}
