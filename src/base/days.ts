// Calendar days, written 2027-01-31, as they fall in a person's time zone.

const DAY_MS = 86_400_000;

/** How far the zone's clocks are ahead of UTC at that moment. A zone that Node does not know counts as UTC. */
function offsetMs(at: number, timeZone: string | null): number {
  try {
    const text = new Intl.DateTimeFormat("en-US", { timeZone: timeZone ?? "UTC", timeZoneName: "longOffset" }).format(
      at,
    );
    const [, sign = "+", hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(text) ?? [];
    return (sign === "+" ? 1 : -1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  } catch {
    return 0;
  }
}

export function dayAt(at: number, timeZone: string | null): string {
  return new Date(at + offsetMs(at, timeZone)).toISOString().slice(0, 10);
}

/** The first moment of the next day. */
export function endOfDay(day: string, timeZone: string | null): Date {
  const midnight = Date.parse(day) + DAY_MS;
  // The clocks may change that night, so the offsets on both sides of it are tried.
  const candidates = [-DAY_MS, DAY_MS].map((shift) => midnight - offsetMs(midnight + shift, timeZone));
  return new Date(Math.min(...candidates.filter((at) => dayAt(at, timeZone) > day)));
}
