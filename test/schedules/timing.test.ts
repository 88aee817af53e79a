import { expect, test } from "vitest";
import { nextTimes, readTiming, timingInWords } from "../../src/runs/timing.js";

const NOW = new Date("2027-01-06T12:00:00Z");
const times = (cron: string, after: string, most = 3) =>
  nextTimes({ cron, timeZone: "America/New_York" }, new Date(after), most).map((time) => time.toISOString());
const read = (asked: { cron?: string; at?: string }, zone: string | null = "Europe/Berlin") =>
  readTiming({ cron: null, at: null, ...asked }, zone, NOW);

/** As the timer does it: each time is found from the one before. */
function oneByOne(cron: string, after: string, most: number): string[] {
  const [next] = times(cron, after, 1);
  return most > 0 && next ? [next, ...oneByOne(cron, next, most - 1)] : [];
}

test("when the clocks go forward, 9:00 stays 9:00 and a time that does not exist still fires once", () => {
  expect(oneByOne("0 9 * * *", "2027-03-13T00:00Z", 2)).toEqual([
    "2027-03-13T14:00:00.000Z",
    "2027-03-14T13:00:00.000Z",
  ]);
  const [skipped, next] = oneByOne("30 2 * * *", "2027-03-13T12:00Z", 2);
  expect(skipped).toMatch(/^2027-03-14T07:[03]0/);
  expect(next).toBe("2027-03-15T06:30:00.000Z");
});

test("when the clocks go back, a time that comes twice fires once, and hourly fires every real hour", () => {
  expect(oneByOne("30 1 * * *", "2027-11-06T12:00Z", 2)).toEqual([
    "2027-11-07T05:30:00.000Z",
    "2027-11-08T06:30:00.000Z",
  ]);
  // A worker that wakes during the repeated hour must not find that day's 1:30 again.
  expect(times("30 1 * * *", "2027-11-07T06:10Z", 1)).toEqual(["2027-11-08T06:30:00.000Z"]);
  expect(oneByOne("0 * * * *", "2027-11-07T04:30Z", 3).map((time) => time.slice(11, 13))).toEqual(["05", "06", "07"]);
});

test("a time without a zone is in the requester's, and an unknown zone is UTC", () => {
  const inBerlin = { ok: true, timing: { at: "2027-07-01T07:00:00.000Z", timeZone: "Europe/Berlin" } };
  expect(["2027-07-01T09:00:00", "2027-07-01T09:00", "2027-07-01T07:00:00Z"].map((at) => read({ at }))).toEqual([
    inBerlin,
    inBerlin,
    inBerlin,
  ]);
  expect(read({ cron: " 0  9 * * 1 " }, "Mars/Olympus")).toEqual({
    ok: true,
    timing: { cron: "0 9 * * 1", timeZone: "UTC" },
  });
  expect(read({})).toBeNull();
});

test("the words say what the line does", () => {
  expect(timingInWords({ cron: "0 9 * * 1-5", timeZone: "Asia/Tokyo" })).toBe(
    "At 09:00, Monday through Friday (Asia/Tokyo)",
  );
  // Cron fires when either of its two day fields matches.
  expect(timingInWords({ cron: "0 9 1 * 1", timeZone: "UTC" })).toMatch(/day 1 of the month, and on Monday/);
});

test.each([
  [{ cron: "0 9 30 2 *" }, "never fires"],
  [{ cron: "*/10 * * * * *" }, "the limit is one firing a minute"],
  [{ cron: "every day" }, "is not five fields"],
  [{ cron: "? ? * * *" }, "is not five fields"],
  [{ cron: "0 25 * * *" }, "out of range"],
  [{ at: "2027-01-05T09:00:00" }, "is in the past"],
  [{ at: "2027-02-30T09:00:00" }, "is not a date and time"],
  [{ cron: "0 9 * * *", at: "2028-01-01T09:00:00Z" }, "not both"],
])("%j is refused: %s", (asked, cause) => {
  expect(read(asked)).toEqual({ ok: false, problem: expect.stringContaining(cause) });
});
