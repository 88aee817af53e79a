import type { KnownBlock } from "@slack/types";
import type { Action } from "../../actions/action.js";
import { describeSums } from "../../actions/sums.js";
import type { Bundle } from "../../actions/view.js";
import { plural } from "../../base/text.js";
import { fallbackText, fitsMessage, markup, paragraph, preformatted } from "../cards/blocks.js";
import type { Content } from "../cards/card.js";
import { listKey, summaryBlocks } from "./big-batch.js";
import type { Board } from "./board.js";
import { mayBeFolded } from "./payload.js";
import { isBig, Rows, sharedLookupWarning, totalLine } from "./rows.js";
import { phaseOf, quietUntil } from "./timing.js";
import {
  askedBy,
  askedByClient,
  askerOf,
  countedOf,
  describeCalls,
  detailsButton,
  headline,
  inquiryBlocks,
  outcome,
  scoreOf,
  signingButtons,
  standingLines,
  STATUS,
  terms,
  type Place,
} from "./wording.js";

// The card for three or more calls.

/** The list of every call, or null if Slack might fold it. */
export function wholeListOf(board: Board, bundle: Bundle): string | null {
  const shown = bundle.waiting.length > 0 ? bundle.waiting : bundle.actions;
  if (isBig(bundle) || shown.length > 20 || shown.some(({ args }) => args.length > 10_000)) return null;
  const rows = new Rows(board, bundle);
  const list = shown.map((action) => rows.whole(action)).join("\n");
  return mayBeFolded(list) ? null : list;
}

function listBlocks(rows: Rows, shown: Action[], list: string | null): KnownBlock[] {
  if (list) return preformatted(list);
  const excerpt = shown.slice(0, 5).map((action) => rows.brief(action));
  return [...preformatted(excerpt.join("\n")), markup("They are too long for a card. Review shows every one.")];
}

/** Everything but the buttons. Without a `list`, only the first calls are shown, or of a big batch a summary. */
export function bundleBlocks(board: Board, bundle: Bundle, place: Place, list: string | null): KnownBlock[] {
  const rows = new Rows(board, bundle);
  const shown = bundle.waiting.length > 0 ? bundle.waiting : bundle.actions;
  const counted = countedOf(bundle);
  const calls = isBig(bundle)
    ? [
        ...summaryBlocks(board, bundle, counted, board.lists.get(listKey(bundle, place))),
        paragraph(...rows.background(place)),
      ]
    : [
        ...listBlocks(rows, shown, list),
        paragraph(
          ...(describeSums(counted, board.policy).length > 0 ? [totalLine(board, counted)] : []),
          ...sharedLookupWarning(shown),
          ...rows.background(place),
        ),
      ];
  return [
    paragraph(headline(bundle)),
    ...calls,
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
  const ending = [...(place === "thread" ? askedByClient(board) : [askedBy(board, place)]), ...outcome(board, actions)];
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
  // A big batch's file is its whole payload.
  const hasFile = Boolean(board.lists.get(listKey(bundle, place)));
  const draw = (list: string | null): KnownBlock[] => [
    ...bundleBlocks(board, bundle, place, list),
    signingButtons(bundle, place, list !== null || hasFile),
  ];
  const list = wholeListOf(board, bundle);
  const full = list === null ? null : draw(list);
  const whole = full !== null && fitsMessage(full);
  const text = fallbackText(`Approval needed: ${describeCalls(waiting)} for ${askerOf(board)}`);
  return { text, blocks: whole ? full : draw(null), whole: whole || hasFile, ...timing };
}
