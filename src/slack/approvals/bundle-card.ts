import type { KnownBlock } from "@slack/types";
import type { Action } from "../../actions/action.js";
import { locksOf } from "../../actions/fact-locks.js";
import type { Bundle } from "../../actions/view.js";
import { plural } from "../../base/text.js";
import { bold, fallbackText, fitsMessage, line, markup, paragraph, preformatted, type Line } from "../cards/blocks.js";
import type { Content } from "../cards/card.js";
import type { Board } from "./board.js";
import { factsOf, previewText, signedTextOf, summaryOf, warningsOf } from "./evidence.js";
import { compactPayloadOf, mayBeFolded, sumsOf } from "./payload.js";
import {
  askedBy,
  askerOf,
  countedOf,
  describeCalls,
  detailsButton,
  headline,
  inquiryBlocks,
  outcome,
  phaseOf,
  quietUntil,
  scoreOf,
  signingButtons,
  standingLines,
  STATUS,
  terms,
  type Place,
} from "./wording.js";

// The card for three or more calls.

/** The calls on one card, as its rows show them. */
export class Rows {
  readonly #places: Map<string, number>;
  readonly #isMixed: boolean;
  /** Set when every call has the same one, which the card then says once. */
  readonly sharedWhy: string | null;

  constructor(
    readonly board: Board,
    { actions }: Bundle,
  ) {
    this.#places = new Map(actions.map(({ id }, index) => [id, index + 1]));
    this.#isMixed = actions.some(({ tool }) => tool !== actions[0].tool);
    this.sharedWhy = actions.every(({ why }) => why === actions[0].why) ? actions[0].why : null;
  }

  /** From 1. A call keeps its place as others are decided. */
  placeOf({ id }: Action): number {
    return this.#places.get(id) ?? 0;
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
    ];
  }
}

/** How many calls there are, and what they come to. */
export function totalLine(actions: Action[]): Line {
  return [bold([plural(actions.length, "call"), ...sumsOf(actions)].join(" · "))];
}

/** Each such call changes what the next one's signers were shown. */
export function sharedLookupWarning(actions: Action[]): Line[] {
  const keys = actions.flatMap(locksOf);
  const warning =
    "⚠️ Some of these calls are about the same thing. They run one at a time, and each may need signing again if the one before changes its facts.";
  return new Set(keys).size < keys.length ? [[bold(warning)]] : [];
}

/** The list of every call, or null if Slack might fold it. */
export function wholeListOf(board: Board, bundle: Bundle): string | null {
  const shown = bundle.waiting.length > 0 ? bundle.waiting : bundle.actions;
  if (shown.length > 20 || shown.some(({ args }) => args.length > 10_000)) return null;
  const rows = new Rows(board, bundle);
  const list = shown.map((action) => rows.whole(action)).join("\n");
  return mayBeFolded(list) ? null : list;
}

/** Everything but the buttons. Without a `list`, only the first calls are shown. */
export function bundleBlocks(board: Board, bundle: Bundle, place: Place, list: string | null): KnownBlock[] {
  const rows = new Rows(board, bundle);
  const shown = bundle.waiting.length > 0 ? bundle.waiting : bundle.actions;
  const excerpt = shown
    .slice(0, 5)
    .map((action) => rows.brief(action))
    .join("\n");
  const counted = countedOf(bundle);
  return [
    paragraph(headline(bundle)),
    ...(list
      ? preformatted(list)
      : [...preformatted(excerpt), markup("They are too long for a card. Review shows every one.")]),
    paragraph(
      ...(sumsOf(counted).length > 0 ? [totalLine(counted)] : []),
      ...sharedLookupWarning(shown),
      ...rows.background(place),
    ),
    ...inquiryBlocks(board, bundle.actions, list !== null),
    paragraph(...standingLines(board, bundle)),
    terms(shown[0] ?? bundle.actions[0]),
  ];
}

function closedCard(board: Board, bundle: Bundle, place: Place): KnownBlock[] {
  const { actions } = bundle;
  const rows = new Rows(board, bundle);
  const troubleFirst = actions.toSorted((a, b) => Number(a.status === "succeeded") - Number(b.status === "succeeded"));
  const listed = troubleFirst.slice(0, 12).map((action) => `${STATUS[action.status][0]} ${rows.brief(action)}`);
  const others = actions.length > listed.length ? [`and ${plural(actions.length - listed.length, "other")}`] : [];
  const ending = [...(place === "thread" ? [] : [askedBy(board, place)]), ...outcome(board, actions)];
  return [
    paragraph(headline(bundle)),
    ...preformatted([...listed, ...others].join("\n")),
    ...(ending.length > 0 ? [paragraph(...ending)] : []),
    ...detailsButton(actions),
  ];
}

export function bundleCard(board: Board, bundle: Bundle, place: Place): Content {
  const { actions, waiting } = bundle;
  const timing = { phase: phaseOf(board, bundle), notBefore: quietUntil(actions) };
  if (waiting.length === 0) {
    const text = fallbackText(`${scoreOf(actions)}: ${describeCalls(actions)} for ${askerOf(board)}`);
    return { text, blocks: closedCard(board, bundle, place), ...timing };
  }
  const draw = (list: string | null): KnownBlock[] => [
    ...bundleBlocks(board, bundle, place, list),
    signingButtons(bundle, place, list !== null),
  ];
  const list = wholeListOf(board, bundle);
  const full = list === null ? null : draw(list);
  const whole = full !== null && fitsMessage(full);
  const text = fallbackText(`Approval needed: ${describeCalls(waiting)} for ${askerOf(board)}`);
  return { text, blocks: whole ? full : draw(null), whole, ...timing };
}
