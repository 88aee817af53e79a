import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { legacyHookDecode, normalizeEncoding } from "@exodus/bytes/encoding.js";

// Postgres refuses NUL and lone surrogates, and models' APIs refuse the latter. With the `u` flag a whole pair is one
// character, so it does not match.
const UNSTORABLE = /[\0\p{Surrogate}]/gu;

export function storable(text: string): string {
  return text.replace(UNSTORABLE, "\uFFFD");
}

// Control characters, which a terminal obeys, and those that are invisible or reorder the text around them.
const UNSEEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

function escape(found: string): string {
  if (found === "\n") return "\\n";
  return found.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Text that stays on one line and can only be read. The escapes are JSON's, so JSON keeps its meaning. */
export function visible(text: string): string {
  return text.replace(UNSEEN, escape);
}

/** At most `most` code units, ending in an ellipsis if anything was cut, and never inside a surrogate pair. */
export function cut(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/\p{Surrogate}$/u, "")}…`;
}

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/** Bytes as text. A byte-order mark decides first, then `charset` if it names an encoding. */
export function decode(bytes: Uint8Array, charset = ""): string {
  return legacyHookDecode(bytes, normalizeEncoding(charset) ?? (isUtf8(bytes) ? "utf-8" : "windows-1252"));
}

/** "1 call", "1,200 calls". */
export function plural(number: number, noun: string): string {
  return `${number.toLocaleString("en-US")} ${noun}${number === 1 ? "" : "s"}`;
}
