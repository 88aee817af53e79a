// The calls that share a card: their numbers, their lines, and what they come to.
import type { Action } from "../../actions/action.js";
import { locksOf } from "../../actions/fact-locks.js";
import { describeSums } from "../../actions/sums.js";
import { BIG_OVER, type Bundle } from "../../actions/view.js";
import { cut, plural } from "../../base/text.js";
import { bold, line, type Line } from "../cards/blocks.js";
import type { Board } from "./board.js";
import { factsOf, previewText, signedTextOf, summaryOf, warningsOf } from "./evidence.js";
import { compactPayloadOf } from "./payload.js";
import { askedBy, whoRuns, type Place } from "./wording.js";

/** In a big batch's file the header comes first. Counting from here gives each call the number that a spreadsheet shows. */
export const FIRST_ROW = 2;

/** Whether it is shown as a summary beside a file. */
export function isBig({ actions }: Pick<Bundle, "actions">): boolean {
  return actions.length > BIG_OVER;
}

/** "3, 17-20", from numbers in rising order. */
export function describeRows(numbers: number[]): string {
  const starts = numbers.filter((number, at) => numbers[at - 1] !== number - 1);
  const ends = numbers.filter((number, at) => numbers[at + 1] !== number + 1);
  return starts.map((start, at) => (start === ends[at] ? start : `${start}-${ends[at]}`)).join(", ");
}

/** The rows that someone typed, or what is wrong with them. Nothing is guessed, since the other rows get signed. */
export function readRows(typed: string, first: number, last: number): Set<number> | string {
  const rows = new Set<number>();
  // "1,000" could be one row or two, and a nought at the start gives it away.
  const ROW = /^([1-9]\d*)(?:-([1-9]\d*))?$/;
  for (const part of typed
    .replace(/\s*[-–—]\s*/g, "-")
    .split(/[\s,;]+/)
    .filter(Boolean)) {
    const [, from, to = from] = ROW.exec(part) ?? [];
    if (!from) return `“${cut(part, 30)}” is no row's number. Write them like this: 3, 17-20, 1000`;
    const [low, high] = [Number(from), Number(to)];
    if (low < first || high > last || low > high)
      return `${cut(part, 30)} is not among the rows, which go from ${first} to ${last}.`;
    for (let row = low; row <= high; row++) rows.add(row);
  }
  return rows;
}

/** The calls on one card, as its rows show them. */
export class Rows {
  readonly #places: Map<string, number>;
  readonly #isMixed: boolean;
  readonly #whoRuns: Line[];
  /** Set when every call has the same one, which the card then says once. */
  readonly sharedWhy: string | null;

  constructor(
    readonly board: Board,
    { actions }: Bundle,
  ) {
    const first = isBig({ actions }) ? FIRST_ROW : 1;
    this.#places = new Map(actions.map(({ id }, index) => [id, index + first]));
    this.#whoRuns = whoRuns(board, actions);
    this.#isMixed = actions.some(({ tool }) => tool !== actions[0].tool);
    this.sharedWhy = actions.every(({ why }) => why === actions[0].why) ? actions[0].why : null;
  }

  /** A call keeps its place as others are decided. */
  placeOf({ id }: Action): number {
    return this.#places.get(id) ?? 0;
  }

  /** "row 3", or "rows 3, 17-20". */
  named(actions: Action[]): string {
    return `${actions.length === 1 ? "row" : "rows"} ${cut(describeRows(actions.map((action) => this.placeOf(action))), 200)}`;
  }

  /** One call, whole, with what is particular to it. */
  whole(action: Action): string {
    const facts = factsOf(this.board, action).map((fact) => fact.join(": "));
    const preview = previewText(action);
    const rows = [
      ...signedTextOf(action, compactPayloadOf).split("\n"),
      ...(facts.length > 0 ? [`📌 ${facts.join(" · ")}`] : []),
      ...(preview ? [`🔎 ${preview}`] : []),
      ...(this.sharedWhy === null ? [`💬 ${line(action.why, 300)}`] : []),
      ...warningsOf(this.board, action),
    ];
    return `${this.placeOf(action)}. ${this.#isMixed ? `${action.tool} ` : ""}${rows.join("\n    ")}`;
  }

  /** Enough to recognise it by. Never for approving. */
  brief(action: Action, most = 100): string {
    return `${this.placeOf(action)}. ${summaryOf(action, most)}`;
  }

  /** Who asks, and why. */
  background(place: Place): Line[] {
    return [
      askedBy(this.board, place),
      ...(this.sharedWhy === null ? [] : [[bold("Why: "), line(this.sharedWhy, 500)]]),
      ...this.#whoRuns,
    ];
  }
}

/** How many calls there are, and what they come to. */
export function totalLine({ policy }: Board, actions: Action[]): Line {
  return [bold([plural(actions.length, "call"), ...describeSums(actions, policy)].join(" · "))];
}

/** Each such call changes what the next one's signers were shown. */
export function sharedLookupWarning(actions: Action[]): Line[] {
  const keys = actions.flatMap(locksOf);
  const warning =
    "⚠️ Some of these calls are about the same thing. They run one at a time, and each may need signing again if the one before changes its facts.";
  return new Set(keys).size < keys.length ? [[bold(warning)]] : [];
}
