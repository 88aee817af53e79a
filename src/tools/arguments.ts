import { type ArgumentProblem, isObject } from "./tool.js";

const MOST_BYTES = 64 * 1024;
const MOST_DEPTH = 32;
const TOO_LARGE = "The arguments are over the limit of 64 KB.";
export const INEXACT = "It holds a number that JSON cannot carry exactly (the limit is 2^53 - 1).";
const UNSTORABLE = /[\0\p{Surrogate}]/u;

function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function faultOf(value: unknown, depth: number, budget: { values: number }): string | null {
  if (--budget.values < 0) return TOO_LARGE;
  if (value === null || typeof value === "boolean") return null;
  if (typeof value === "string")
    return UNSTORABLE.test(value) ? "It holds a NUL or half of a surrogate pair, which cannot be stored." : null;
  if (typeof value === "number") {
    // By now JSON.parse has rounded it, so we would show and send another number than the one meant.
    return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? null : INEXACT;
  }
  if (typeof value !== "object" || !(Array.isArray(value) || isPlain(value)))
    return "It holds a value that JSON cannot carry.";
  if (depth > MOST_DEPTH) return `The arguments are nested over the limit of ${MOST_DEPTH} deep.`;
  if (Object.hasOwn(value, "__proto__")) return 'A key may not be named "__proto__".';
  const parts: unknown[] = Array.isArray(value)
    ? value
    : Object.entries(value).flatMap((entry) => (entry[1] === undefined ? [] : entry));
  for (const part of parts) {
    const fault = faultOf(part, depth + 1, budget);
    if (fault) return fault;
  }
  return null;
}

/** Why these cannot be stored, shown and sent unchanged, if they cannot. */
export function argumentProblem(args: unknown): ArgumentProblem | null {
  if (!isObject(args) || !isPlain(args)) return { argument: null, message: "The arguments must be a JSON object." };
  const budget = { values: MOST_BYTES };
  for (const [argument, value] of Object.entries(args)) {
    const message = faultOf({ [argument]: value }, 1, budget);
    if (message) return { argument: message === TOO_LARGE ? null : argument, message };
  }
  return Buffer.byteLength(JSON.stringify(args)) > MOST_BYTES ? { argument: null, message: TOO_LARGE } : null;
}
