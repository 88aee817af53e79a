import { randomUUID } from "node:crypto";

/** A double holds any number that is this short, unless it has an exponent. */
const SURELY_EXACT = /^[-.\d]{1,15}$/;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const KEY = "structuredContent";
/** 1 is the JSON-RPC envelope and 2 its result. */
const RESULT_DEPTH = 2;
/** No server can guess it, so none of its own strings is taken for a number. */
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}([^"]+)"`, "g");

/**
 * The client library reads messages with `JSON.parse`, which turns the id 7301948826512093187 into …093000. So, as a
 * result streams in, each long number of its structured content becomes a marked string. `exactJson` undoes that.
 */
export class DigitKeeper {
  private depth = 0;
  private inString = false;
  private isEscaped = false;
  private inContent = false;
  /** The start of the latest string. Before a colon, that is a key. */
  private key = "";
  /** The number that is being read. It is held back until it ends, which may be in a later chunk. */
  private number = "";

  /** With `byLine`, each line is a message, or a log line whose quotes and braces need not match. */
  constructor(private readonly byLine: boolean) {}

  push(chunk: Buffer): Buffer {
    // Latin-1 has a character for each byte, so UTF-8 that is split between chunks passes unharmed.
    const text = chunk.toString("latin1");
    let [kept, from] = ["", 0];
    for (let at = 0; at < text.length; at++) {
      const character = text.charAt(at);
      const numeric = this.number ? "0123456789+-.eE" : "0123456789-";
      if (this.inContent && !this.inString && numeric.includes(character)) {
        kept += text.slice(from, at);
        from = at + 1;
        this.number += character;
        continue;
      }
      if (this.number) kept += this.endNumber();
      this.follow(character);
    }
    return Buffer.from(kept + text.slice(from), "latin1");
  }

  private endNumber(): string {
    const { number } = this;
    this.number = "";
    return SURELY_EXACT.test(number) || !NUMBER.test(number) ? number : `"${MARK}${number}"`;
  }

  private follow(character: string): void {
    if (character === "\n") {
      this.inString = this.isEscaped = false;
      if (this.byLine) [this.depth, this.inContent] = [0, false];
    } else if (this.inString) {
      this.inString = this.isEscaped || character !== '"';
      this.isEscaped = !this.isEscaped && character === "\\";
      if (this.inString && this.key.length <= KEY.length) this.key += character;
    } else if (character === '"') {
      [this.inString, this.key] = [true, ""];
    } else if (character === "{" || character === "[") {
      this.depth++;
    } else if (character === "}" || character === "]") {
      if (--this.depth < RESULT_DEPTH) this.inContent = false;
    } else if (character === ":" && this.depth === RESULT_DEPTH) {
      this.inContent = this.key === KEY;
    }
  }
}

/** Structured content as JSON text, and the long numbers in it, each as the server wrote it. */
export function exactJson(content: unknown): { json: string; numbers: string[] } {
  const numbers: string[] = [];
  const json = JSON.stringify(content).replace(MARKED, (_, number: string) => {
    numbers.push(number);
    return number;
  });
  return { json, numbers };
}
