import { InvalidArgumentError } from "commander";

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?)(Z|[+-]\d\d:\d\d)?)?$/;

function durationOf(text: string): number | null {
  const [, count, unit] = /^(\d{1,5}(?:\.\d+)?) ?([smhd])$/.exec(text.trim().toLowerCase()) ?? [];
  return unit ? Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS] : null;
}

/** The first millisecond of a day or moment, or the first after it. Without a zone it is UTC, as in the trail. */
export function parseMoment(text: string, edge: "start" | "end"): Date {
  const ago = durationOf(text);
  if (ago !== null) return new Date(Date.now() - ago);
  const [, day = "", time, zone = "Z"] = MOMENT.exec(text.trim().toUpperCase()) ?? [];
  const start = Date.parse(`${day}T${time ?? "00:00"}${zone}`);
  // JavaScript reads 30 February as a day in March.
  if (Number.isNaN(start) || !new Date(day).toISOString().startsWith(day)) {
    throw new InvalidArgumentError("Write a day (2026-03-31), a moment (2026-03-31T17:00+01:00) or a time ago (90d).");
  }
  return new Date(edge === "start" ? start : start + (time ? 1 : UNIT_MS.d));
}

/** In milliseconds. Node's timers hold no more than 24 days. */
export function parseTimeout(text: string): number {
  const ms = durationOf(text);
  if (!ms || ms > 24 * UNIT_MS.d) throw new InvalidArgumentError("Write a number and s, m, h or d, up to 24d.");
  return Math.ceil(ms);
}

export function parseHash(text: string): string {
  const hash = text.trim().toLowerCase();
  if (!/^[0-9a-f]{64}$/.test(hash)) throw new InvalidArgumentError("A head is 64 hexadecimal digits.");
  return hash;
}

function parseId(text: string, noun: "run" | "schedule"): string {
  const id = text.trim().toLowerCase();
  if (!/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(id)) {
    throw new InvalidArgumentError(`A ${noun}'s id is a UUID. \`countersign ${noun}s list\` shows them.`);
  }
  return id;
}

export const parseRunId = (text: string): string => parseId(text, "run");
export const parseScheduleId = (text: string): string => parseId(text, "schedule");

export function parseCount(text: string): number {
  if (!/^[1-9]\d{0,4}$/.test(text)) throw new InvalidArgumentError("Write a whole number from 1 to 99999.");
  return Number(text);
}
