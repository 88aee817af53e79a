// A crash in the middle of a large batch leaves every call that was out in doubt. One card asks about them all.
import type { KnownBlock, ModalView, PlainTextOption } from "@slack/types";
import type { Action } from "../../actions/action.js";
import { groupBy } from "../../base/lists.js";
import { cut, plural } from "../../base/text.js";
import {
  bold,
  button,
  buttons,
  code,
  fallbackText,
  line,
  markup,
  paragraph,
  plain,
  preformatted,
  small,
} from "../cards/blocks.js";
import type { Content, Timed } from "../cards/card.js";
import { modal } from "../cards/modal.js";
import { unknownCard } from "./action-card.js";
import { choiceOf } from "./big-batch.js";
import type { Board } from "./board.js";
import { compactPayloadOf } from "./payload.js";
import { describeCalls } from "./wording.js";

/** In a batch of more calls than this, those in doubt share a card. */
const TOGETHER_OVER = 10;
const ON_THE_CARD = { calls: 32, characters: 5000 };
const IN_THE_FORM = 80;
/** Calls that were out together are given up within a moment of each other. */
const GATHERS_MS = 1000;
const SETTLED = "settled";

/** The id of every input in the form, and the block of the one that answers for the rest. */
export const OUTCOME = "outcome";
export const WENT_THROUGH = "went_through";

const ANSWERS: PlainTextOption[] = [
  { text: plain("It went through"), value: WENT_THROUGH },
  { text: plain("It did not happen"), value: "did_not_happen" },
];

function inALine(action: Action): string {
  return cut(`${action.tool} ${compactPayloadOf(action).replaceAll("\n", ", ")}`, 400);
}

function togetherCard(unknown: [Action, ...Action[]]): Content {
  const [first] = unknown;
  const all = unknown.slice(0, ON_THE_CARD.calls + 1).map(inALine);
  const isWhole = all.length <= ON_THE_CARD.calls && JSON.stringify(all).length <= ON_THE_CARD.characters;
  const listed = isWhole
    ? all
    : [...all.slice(0, 5), `and ${plural(unknown.length - Math.min(5, all.length), "other")}`];
  // The buttons name the calls that were listed, so one that joins them later is not settled unseen.
  const value = `${first.id} ${choiceOf(unknown)}`;
  return {
    text: fallbackText(`Did ${describeCalls(unknown)} go through? No result came back.`),
    blocks: [
      paragraph([bold("❓ Outcome unknown: "), code(describeCalls(unknown))]),
      ...preformatted(listed.join("\n")),
      paragraph(
        [line(first.reason ?? "", 400)],
        ["I can't tell whether they took effect, and I won't send them again. Please check, and tell me."],
      ),
      buttons(
        isWhole && button("They all went through", "all_went_through", value),
        isWhole && button("None of them happened", "none_happened", value),
        button("One by one", "settle_each", first.id, "primary"),
      ),
      markup("The requester, the people who signed them, or an admin can answer."),
    ],
    phase: unknown.length > ON_THE_CARD.calls ? "many" : `${unknown.length}`,
    notBefore: Math.min(...unknown.map(({ changedAt }) => changedAt.getTime())) + GATHERS_MS,
  };
}

const SETTLED_CARD: Content = {
  text: "The calls of unknown outcome have been settled.",
  blocks: [paragraph([bold("✅ Settled: "), "the outcome of each call that was in doubt here is on record."])],
  phase: SETTLED,
};

/** A card that has been settled stays so. Calls that fall into doubt after that get a new one, which people will notice. */
function cardsOfBatch(board: Board, batch: string, unknown: Action[], at: Date): Timed[] {
  const keyOf = (round: number): string => `unknowns ${batch} ${round}`;
  const cards: Timed[] = [];
  while (board.sent.get(keyOf(cards.length))?.phase === SETTLED)
    cards.push({ at, content: { ...SETTLED_CARD, key: keyOf(cards.length) } });
  const [first, ...rest] = unknown;
  const key = keyOf(cards.length);
  if (!first) return board.sent.has(key) ? [...cards, { at, content: { ...SETTLED_CARD, key } }] : cards;
  const content = rest.length > 0 ? togetherCard([first, ...rest]) : unknownCard(board, first);
  return [...cards, { at: first.changedAt, content: { ...content, key } }];
}

/** Every card that asks, or has asked, whether calls took effect. */
export function unknownCards(board: Board): Timed[] {
  return [...groupBy(board.actions, ({ batch }) => batch)].flatMap(([batch, actions]) => {
    const hasOwnCard = (action: Action): boolean =>
      board.sent.has(`unknown ${action.id}`) || (action.status === "unknown" && actions.length <= TOGETHER_OVER);
    const own = actions.filter(hasOwnCard).map((action) => {
      return { at: action.changedAt, content: { ...unknownCard(board, action), key: `unknown ${action.id}` } };
    });
    const shared = actions.filter((action) => action.status === "unknown" && !hasOwnCard(action));
    return [...own, ...cardsOfBatch(board, batch, shared, actions[0].createdAt)];
  });
}

/** A choice for each call, whose block has the call's id. */
export function settleModal(unknown: [Action, ...Action[]]): ModalView {
  const page = unknown.slice(0, IN_THE_FORM);
  const choice = (block_id: string, label: string): KnownBlock => ({
    type: "input",
    block_id,
    optional: true,
    label: plain(label),
    element: { type: "radio_buttons", action_id: OUTCOME, options: ANSWERS },
  });
  const blocks = [
    ...page.map((action) => choice(action.id, inALine(action))),
    choice(OUTCOME, "Each call above that you have not marked"),
    small(
      `A call with no answer stays open.${page.length < unknown.length ? ` These are ${page.length} of ${unknown.length}.` : ""}`,
    ),
  ];
  return modal("Did they go through?", blocks, { form: "settle_each", label: "Save", value: unknown[0].id });
}
