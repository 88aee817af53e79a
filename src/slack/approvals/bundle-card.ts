import type { KnownBlock } from "@slack/types";
import { type Action, escalationOf } from "../../actions/action.js";
import { groupBy } from "../../base/lists.js";
import { plural } from "../../base/text.js";
import { background, type Place } from "./action-card.js";
import {
  bold,
  button,
  buttons,
  code,
  fitsMessage,
  type Line,
  line,
  markup,
  fallbackText,
  paragraph,
  preformatted,
} from "../cards/blocks.js";
import { type Board, type Content, nameOf } from "../cards/card.js";
import { previewText, warningsOf } from "./evidence.js";
import { briefOf, compactPayloadOf, sumsOf } from "./payload.js";
import { isForTheTeam, outcome, quietUntil, STATUS, tally, terms } from "./wording.js";

/** Actions that share a card. */
export type Together = [Action, ...Action[]];

export function waitingOf(actions: Action[]): Action[] {
  return actions.filter(({ status }) => status === "pending");
}

export function describeCalls(actions: Action[]): string {
  const tools = [...new Set(actions.map(({ tool }) => tool))];
  return actions.length === 1 ? tools.join() : `${actions.length} calls to ${line(tools.join(", "), 140)}`;
}

/** Counted once for a board's actions, since every line of every card asks. */
const places = new WeakMap<Action[], Map<string, number>>();

/** A call's place on its card, from 1. It keeps it as others are decided. */
export function placeOf({ actions }: Board, { id }: Action): number {
  if (!places.has(actions)) {
    const bundles = [...groupBy(actions, ({ bundle }) => bundle).values()];
    places.set(actions, new Map(bundles.flatMap((together) => together.map((each, index) => [each.id, index + 1]))));
  }
  return places.get(actions)?.get(id) ?? 0;
}

/** One waiting call, whole, with what is particular to it. */
export function entryOf(board: Board, action: Action, isMixed: boolean): string {
  const preview = previewText(action);
  const rows = [...compactPayloadOf(action).split("\n"), ...warningsOf(action), ...(preview ? [`🔎 ${preview}`] : [])];
  return `${placeOf(board, action)}. ${isMixed ? `${action.tool} ` : ""}${rows.join("\n    ")}`;
}

/** How many calls there are, and what they come to. */
export function totalLine(actions: Action[]): Line {
  return [bold([plural(actions.length, "call"), ...sumsOf(actions)].join(" · "))];
}

export function isMixed(actions: Action[]): boolean {
  return actions.some(({ tool }) => tool !== actions[0]?.tool);
}

/** "38 done · 2 rejected", for those that no longer wait. */
export function scoreOf(actions: Action[]): string {
  const labels = actions.filter(({ status }) => status !== "pending").map(({ status }) => STATUS[status]);
  return [...new Set(labels.map(([, label]) => label))]
    .map((label) => {
      const alike = labels.filter((each) => each[1] === label);
      return `${alike[0]?.[0]} ${alike.length} ${label.toLowerCase()}`;
    })
    .join(" · ");
}

function waitingCard(board: Board, actions: Together, first: Action, place: Place, isWhole: boolean): KnownBlock[] {
  const waiting = waitingOf(actions);
  const mixed = isMixed(actions);
  const list = isWhole
    ? preformatted(waiting.map((action) => entryOf(board, action, mixed)).join("\n"))
    : [
        ...preformatted(
          waiting
            .slice(0, 5)
            .map((action) => `${placeOf(board, action)}. ${briefOf(action, 100)}`)
            .join("\n"),
        ),
        markup("They are too long for a card. Review shows every one."),
      ];
  const leastSigned = waiting.reduce(
    (least, action) => (action.votes.length < least.votes.length ? action : least),
    first,
  );
  const standing: Line[] = isForTheTeam(first)
    ? tally(board, leastSigned)
    : [[`Only ${nameOf(board, first.requester)} can sign these.`]];
  return [
    paragraph(["✋ ", bold("Approval needed: "), code(describeCalls(waiting))], ...background(board, first, place)),
    ...list,
    paragraph(
      ...(sumsOf(waiting).length > 0 ? [totalLine(waiting)] : []),
      ...standing,
      ...(waiting.length < actions.length ? [[scoreOf(actions)]] : []),
    ),
    terms(first),
    buttons(
      isWhole && button("Approve all", "approve_all", first.id, "primary"),
      button("Review", "review", first.id, isWhole ? undefined : "primary"),
      button("Reject all", "reject", first.id, "danger"),
      place !== "thread" && escalationOf(first) !== null && button("Escalate now", "escalate", first.id),
    ),
  ];
}

function closedCard(board: Board, actions: Together, place: Place): KnownBlock[] {
  const ordered = actions.toSorted((a, b) => Number(a.status === "succeeded") - Number(b.status === "succeeded"));
  const rows = ordered
    .slice(0, 12)
    .map((action) => `${STATUS[action.status][0]} ${placeOf(board, action)}. ${briefOf(action, 100)}`);
  const endings = [...new Set(actions.flatMap((action) => outcome(board, action).flat()))].filter(
    (part) => typeof part === "string",
  );
  return [
    paragraph(
      [bold(`${scoreOf(actions)}: `), code(describeCalls(actions))],
      ...background(board, actions[0], place).slice(0, place === "thread" ? 0 : 1),
    ),
    ...preformatted(
      [...rows, ...(actions.length > rows.length ? [`and ${plural(actions.length - rows.length, "other")}`] : [])].join(
        "\n",
      ),
    ),
    ...(endings.length > 0 ? [paragraph(...endings.slice(0, 4).map((ending) => [ending]))] : []),
  ];
}

/** One card for three or more calls. Approve all appears only beside every payload. */
export function bundleCard(board: Board, actions: Together, place: Place): Content {
  const [first] = waitingOf(actions);
  const who = nameOf(board, actions[0].requester);
  const notBefore = quietUntil(actions);
  if (!first) {
    const isBusy = actions.some(({ status }) => status === "approved" || status === "running");
    const text = fallbackText(`${scoreOf(actions)}: ${describeCalls(actions)} for ${who}`);
    return { text, blocks: closedCard(board, actions, place), phase: isBusy ? "running" : scoreOf(actions), notBefore };
  }
  const isSmall = waitingOf(actions).reduce((size, { args }) => size + args.length, 0) < 10_000;
  const full = isSmall ? waitingCard(board, actions, first, place, true) : null;
  const whole = full !== null && fitsMessage(full);
  return {
    text: fallbackText(`Approval needed: ${describeCalls(waitingOf(actions))} for ${who}`),
    blocks: whole ? full : waitingCard(board, actions, first, place, false),
    whole,
    phase: [waitingOf(actions).length, actions.flatMap(({ votes }) => votes).length, first.escalatedTo].join(),
    notBefore,
  };
}
