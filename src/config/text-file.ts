import { readFileSync, statSync } from "node:fs";
import { decode } from "../base/text.js";
import { ConfigError } from "./problems.js";

const MOST_BYTES = 1024 * 1024;

/** A file's text, from UTF-8 or from UTF-16 with a byte-order mark. Null if there is no such file. */
export function readText(file: string): string | null {
  const bytes = readBytes(file);
  return bytes && cleanText(decode(bytes, "utf-8"), file);
}

/** Text with plain line ends. A wrongly decoded character could make a condition miss, so it is refused. */
export function cleanText(text: string, file: string): string {
  if (Buffer.byteLength(text) > MOST_BYTES) throw tooLarge(file);
  const clean = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const broken = clean.search(/\uFFFD|(?![\t\n])\p{Cc}/u);
  if (broken === -1) return clean;
  const line = clean.slice(0, broken).split("\n").length;
  throw new ConfigError([{ file, line, cause: "This line is not plain UTF-8 text. Save the file as UTF-8." }]);
}

function readBytes(file: string): Buffer | null {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return null;
    // UTF-16 takes two bytes a character; the exact limit is checked on the text.
    if (stats.size <= 2 * MOST_BYTES + 2) return readFileSync(file);
  } catch (error) {
    const reason = error instanceof Error ? error.message : String(error);
    throw new ConfigError([{ file, line: null, cause: `It cannot be read (${reason}).` }]);
  }
  throw tooLarge(file);
}

function tooLarge(file: string): ConfigError {
  return new ConfigError([{ file, line: null, cause: "It is larger than the limit of 1 MB." }]);
}
