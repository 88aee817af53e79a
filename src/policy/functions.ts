import { type Environment, parse } from "@marcbachmann/cel-js";

/**
 * CEL's own functions that we widen, and the names under which ours are registered. The library lets no function be
 * replaced, so `compile` renames these calls before it parses an expression for use.
 */
export const WIDENED = new Map([
  ["timestamp", "widenedTimestamp"],
  ["duration", "widenedDuration"],
]);

const TIMESTAMP = "google.protobuf.Timestamp";
const DURATION = "google.protobuf.Duration";
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

const libraryTimestamp = parse("timestamp(value)");
const libraryDuration = parse("duration(value)");

/** Records often hold a bare date, or a time with no zone. The server's own zone must not decide what they mean. */
function timestamp(value: string): unknown {
  const [, day, minute = "00:00", second = ":00", zone = "Z"] = ISO_TIME.exec(value.trim()) ?? [];
  if (day === undefined) return libraryTimestamp({ value });
  const offset = zone
    .toUpperCase()
    .replace(/^([+-]\d\d):?(\d\d)?$/, (_, hours, minutes = "00") => `${hours}:${minutes}`);
  const moment = new Date(`${day}T${minute}${second}${offset}`);
  // JavaScript reads 30 February as a day in March.
  const exists = !Number.isNaN(moment.getTime()) && new Date(day).toISOString().startsWith(day);
  if (!exists) throw new Error("timestamp() was given a day or a time that does not exist");
  return moment;
}

/** CEL's longest unit is the hour, but the rest of the configuration counts in days too. */
function duration(value: string): unknown {
  return libraryDuration({ value: value.replace(/^([+-]?)(\d+)d/, (_, sign, days) => `${sign}${Number(days) * 24}h`) });
}

/**
 * Binary arithmetic makes 0.3 - 0.1 a little less than 0.2, which would forbid the refund of an order's last 20 cents.
 * A number that is this close to one with six decimals is taken to be that number.
 */
export function withoutDust(number: number): number {
  const rounded = Number(number.toFixed(6));
  return Math.abs(number - rounded) < 5e-9 ? rounded : number;
}

function numbersIn(list: unknown[], name: string): number[] {
  return list.map((item) => {
    if (typeof item === "number" || typeof item === "bigint") return Number(item);
    throw new Error(`${name}() was given a list that holds something other than numbers`);
  });
}

function sum(list: unknown[]): number {
  return numbersIn(list, "sum").reduce((total, number) => withoutDust(total + number), 0);
}

/** The least or the greatest of numbers, of texts or of timestamps. */
function extreme(list: unknown[], name: "min" | "max"): unknown {
  const isAllText = list.every((item) => typeof item === "string");
  const isAllTimes = list.every((item) => item instanceof Date);
  const items: (string | Date | number)[] = isAllText || isAllTimes ? list : numbersIn(list, name);
  if (items.length === 0) throw new Error(`${name}() was given an empty list`);
  return items.reduce((best, item) => ((name === "min" ? item < best : item > best) ? item : best));
}

function itemAt(list: unknown[], name: "first" | "last"): unknown {
  if (list.length === 0) throw new Error(`${name}() was given an empty list`);
  return list.at(name === "first" ? 0 : -1);
}

function round(number: number | bigint, places: bigint): number {
  const scale = 10 ** Number(places);
  return (Math.sign(Number(number)) * Math.round(withoutDust(Math.abs(Number(number)) * scale))) / scale;
}

/** What rules over records need, and CEL lacks. */
export function registerFunctions(environment: Environment): void {
  environment
    .registerFunction(`${WIDENED.get("timestamp")}(string): ${TIMESTAMP}`, timestamp)
    .registerFunction(`${WIDENED.get("timestamp")}(int): ${TIMESTAMP}`, (value: bigint) => libraryTimestamp({ value }))
    .registerFunction(`${WIDENED.get("timestamp")}(double): ${TIMESTAMP}`, (seconds: number) =>
      libraryTimestamp({ value: BigInt(Math.floor(seconds)) }),
    )
    .registerFunction(`${WIDENED.get("duration")}(string): ${DURATION}`, duration)
    .registerFunction("list.sum(): double", sum)
    .registerFunction("list.min(): dyn", (list: unknown[]) => extreme(list, "min"))
    .registerFunction("list.max(): dyn", (list: unknown[]) => extreme(list, "max"))
    .registerFunction("list.first(): dyn", (list: unknown[]) => itemAt(list, "first"))
    .registerFunction("list.last(): dyn", (list: unknown[]) => itemAt(list, "last"))
    .registerFunction("list.flatten(): list", (list: unknown[]) => list.flat())
    .registerFunction("round(double, int): double", round)
    .registerFunction("round(int, int): double", round);
}
