// When a plan runs, if not at once. Everything here is pure, and is handed the time.
import { Cron } from "croner";
import cronstrue from "cronstrue";
import { z } from "zod";
import { cut } from "../base/text.js";
import type { Timing } from "../db/schema.js";

export type TimingReading = { ok: true; timing: Timing } | { ok: false; problem: string };

const isoTime = z.iso.datetime({ offset: true, local: true });
/** Croner would take a colon for a date, and a question mark for the moment at which it reads the line. */
const CRON_FIELD = /^[\dA-Za-z*,/#-]{1,200}$/;

/** Slack may give no zone, or one that this Node does not know. */
function usableZone(timeZone: string | null): string {
  try {
    new Date().toLocaleString("en", { timeZone: timeZone ?? "UTC" });
    return timeZone ?? "UTC";
  } catch {
    return "UTC";
  }
}

/**
 * Up to `most` of its times after `after`, in order. On the day that the clocks go forward, a time that does not exist
 * comes once they have moved. On the day that they go back, a time of day that comes twice counts once.
 */
export function nextTimes(timing: Timing, after: Date, most: number): Date[] {
  if ("at" in timing) return new Date(timing.at) > after ? [new Date(timing.at)] : [];
  return new Cron(timing.cron, { timezone: timing.timeZone }).nextRuns(most, after);
}

export function timeInZone(at: Date, timeZone: string): string {
  return at.toLocaleString("en-GB", { dateStyle: "full", timeStyle: "short", timeZone });
}

/** Code writes these words from the line that will be run, so the model cannot describe one schedule and save another. */
export function timingInWords(timing: Timing): string {
  const words =
    "at" in timing
      ? `Once, on ${timeInZone(new Date(timing.at), timing.timeZone)}`
      : cronstrue.toString(timing.cron, { use24HourTimeFormat: true, verbose: true, logicalAndDayFields: false });
  return `${words} (${timing.timeZone})`;
}

function readCron(line: string, timeZone: string, now: Date): TimingReading {
  const fields = line.trim().split(/\s+/);
  const refuse = (cause: string): TimingReading => ({
    ok: false,
    problem: `The cron line "${cut(line, 80)}" ${cause}.`,
  });
  if (fields.length === 6) return refuse("counts seconds, and the limit is one firing a minute");
  if (fields.length !== 5 || !fields.every((field) => CRON_FIELD.test(field)))
    return refuse("is not five fields: minute, hour, day of the month, month and day of the week");
  const timing = { cron: fields.join(" "), timeZone };
  try {
    timingInWords(timing);
    return nextTimes(timing, now, 1).length > 0 ? { ok: true, timing } : refuse("never fires, as there is no such day");
  } catch {
    return refuse("has a field that is out of range or cannot be read");
  }
}

function readTime(text: string, timeZone: string, now: Date): TimingReading {
  if (!isoTime.safeParse(text).success)
    return { ok: false, problem: `"${cut(text, 80)}" is not a date and time such as 2031-05-04T09:00:00.` };
  const hasZone = /(Z|[+-]\d\d:\d\d)$/.test(text);
  const at = hasZone ? new Date(text) : new Cron(text, { timezone: timeZone }).getOnce();
  if (at && at > now) return { ok: true, timing: { at: at.toISOString(), timeZone } };
  return { ok: false, problem: `${at ? `${timeInZone(at, timeZone)} (${timeZone})` : text} is in the past.` };
}

/** Checks what the planner wrote. Null if it asks for no schedule. */
export function readTiming(
  asked: { cron: string | null; at: string | null } | null,
  timeZone: string | null,
  now: Date,
): TimingReading | null {
  const [cron, at] = [asked?.cron?.trim(), asked?.at?.trim()];
  if (cron && at) return { ok: false, problem: "A schedule has either a cron line or one time, not both." };
  if (cron) return readCron(cron, usableZone(timeZone), now);
  return at ? readTime(at, usableZone(timeZone), now) : null;
}
