import { visible } from "../base/text.js";

const CHUNK = 64 * 1024;

export class OutputClosed extends Error {}

export function visibleLines(text: string): string {
  return text.split("\n").map(visible).join("\n");
}

/** Resolves once the reader has taken it, so that a slow reader slows the writer. */
export function write(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error?: NodeJS.ErrnoException | null) => {
      if (error) reject(error.code === "EPIPE" ? new OutputClosed() : error);
      else resolve();
    });
  });
}

export async function writeAll(pieces: AsyncIterable<string>): Promise<void> {
  let chunk = "";
  for await (const piece of pieces) {
    chunk += piece;
    if (chunk.length < CHUNK) continue;
    await write(chunk);
    chunk = "";
  }
  await write(chunk);
}

/** Each argument is one line, whatever it holds. */
export function print(...lines: string[]): Promise<void> {
  return write(lines.map((line) => `${visible(line)}\n`).join(""));
}

export function printJson(value: unknown): Promise<void> {
  return write(`${visibleLines(JSON.stringify(value, null, 2))}\n`);
}

/** For standard error, so that piped output stays what was asked for. */
export function remark(text: string): void {
  process.stderr.write(`${visibleLines(text)}\n`);
}

export function widthsOf(rows: string[][]): number[] {
  const widest = (column: number): number =>
    rows.reduce((most, row) => Math.max(most, visible(row[column] ?? "").length), 0);
  return (rows[0] ?? []).map((_, column) => widest(column));
}

export function aligned(row: string[], widths: number[]): string {
  return row
    .map((cell, column) => visible(cell).padEnd(widths[column] ?? 0))
    .join("  ")
    .trimEnd();
}

export function table(rows: string[][]): string[] {
  const widths = widthsOf(rows);
  return rows.map((row) => aligned(row, widths));
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** To the second, in UTC. */
export function clock(at: Date | string): string {
  return new Date(at).toISOString().slice(0, 19).replace("T", " ");
}
