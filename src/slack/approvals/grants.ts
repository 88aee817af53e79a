// What cards say of grants: the offer before anyone chooses it, and the grant on the card that gave it.
import type { Button, KnownBlock } from "@slack/types";
import { argsOf, type Action } from "../../actions/action.js";
import { grantName, type Grant } from "../../actions/grant-store.js";
import { fixedArguments } from "../../actions/grant-use.js";
import { grantOn, withholdersOf } from "../../actions/grants.js";
import type { Bundle, Roster } from "../../actions/view.js";
import { groupBy } from "../../base/lists.js";
import { plural } from "../../base/text.js";
import type { GrantEnding } from "../../db/schema.js";
import type { GrantTerms } from "../../policy/policy.js";
import { bold, button, buttons, line, markup, moment, paragraph, plain, quote } from "../cards/blocks.js";
import { nameOf, namesOf } from "../cards/card.js";
import type { Board } from "./board.js";
import { summaryOf } from "./evidence.js";
import { briefOf } from "./payload.js";

/** The id of the checkbox with which a review form gives the grant, and of its block. */
export const GRANT_BOX = "grant";

type Names = Pick<Roster, "people">;

/** Which calls a grant on this action approves. */
export function grantedCalls(names: Names, action: Action, terms: GrantTerms, client: string | null): string {
  const { same, calls } = terms;
  const asker = nameOf(names, action.requester);
  const from = client ? `${line(client, 60)} (for ${asker})` : `${asker} in Slack`;
  const opening = `up to ${plural(calls, "later call")} to ${action.tool} from ${from}`;
  if (!same) return `${opening}, with exactly the same arguments`;
  if (same.length === 0) return `${opening}, with any arguments`;
  const fixed = { args: fixedArguments(action, terms) };
  // A value that is too long to repeat is whole in the payload above, so its name is enough.
  const isShort = fixed.args.length <= 150 && same.every((name) => Object.hasOwn(argsOf(fixed), name));
  const alike = isShort ? briefOf(fixed, Infinity) : `the same ${line(same.join(" and "), 300)}`;
  return `${opening}, with ${alike}, whatever the other arguments are`;
}

/** The grant that a waiting card can still give: none once someone has approved the call alone. */
function openOffer({ waiting: [action], standing }: Bundle): GrantTerms | undefined {
  return action && withholdersOf(action, standing?.signed ?? []).length === 0 ? grantOn(action) : undefined;
}

export function offerBlocks(board: Board, bundle: Bundle): KnownBlock[] {
  const [action] = bundle.actions;
  const terms = grantOn(action);
  if (!terms || !bundle.standing) return [];
  const { signed } = bundle.standing;
  const withholders = withholdersOf(action, signed).map(({ id }) => id);
  if (withholders.length > 0)
    return [quote([`🔒 ${namesOf(board, withholders)} approved this call alone, so later calls will be asked again.`])];
  const chosen =
    signed.length > 0
      ? ` So far: ${namesOf(
          board,
          signed.map(({ id }) => id),
        )}.`
      : "";
  return [
    quote(
      [
        "🔓 ",
        bold(`Approve for ${terms.written}`),
        ` also approves ${grantedCalls(board, action, terms, board.scope.client)}.`,
      ],
      [
        `They run unasked for ${terms.written}, unless the rules ask more of them. Every signer must choose it.${chosen}`,
      ],
    ),
  ];
}

export function offerButton(bundle: Bundle): Button | false {
  const terms = openOffer(bundle);
  return terms !== undefined && button(`Approve for ${terms.written}`, "approve_for", bundle.id);
}

/** The same choice in the review form, which has only one button to submit with. */
export function offerBox(bundle: Bundle): KnownBlock[] {
  const terms = openOffer(bundle);
  if (!terms) return [];
  const options = [{ text: plain(`Approve for ${terms.written}`), value: GRANT_BOX }];
  const element = { type: "checkboxes" as const, action_id: GRANT_BOX, options };
  return [{ type: "input", block_id: GRANT_BOX, optional: true, label: plain("Later calls"), element }];
}

const ENDINGS: Record<GrantEnding, string> = {
  expired: "Its time ran out.",
  used_up: "Its calls are used up.",
  revoked: "It was ended.",
  seat_lost: "One of its signers lost their seat.",
  policy_changed: "The policy changed.",
  call_changed: "Its call had to be signed again.",
};

function usage({ used, calls, until }: Grant): KnownBlock {
  return markup(`${used} of ${plural(calls, "call")} used · Ends ${moment(until.getTime())}`);
}

function titleOf(grant: Grant): string {
  return grantName(grant).replace("g", "G");
}

/** The grant that this action earned, if it did. */
export function givenBlocks(board: Board, action: Action, hasButton = true): KnownBlock[] {
  const [grant, terms] = [board.grants.find(({ id }) => id === action.id), grantOn(action)];
  if (!grant || !terms) return [];
  if (grant.ending) {
    const why = grant.endedBy ? `${nameOf(board, grant.endedBy)} ended it.` : ENDINGS[grant.ending];
    return [quote(["🔒 ", bold(`${titleOf(grant)} has ended`), `, after ${plural(grant.used, "call")}. ${why}`])];
  }
  return [
    quote(["🔓 ", bold(`${titleOf(grant)}: `), `${grantedCalls(board, action, terms, grant.client)}.`]),
    usage(grant),
    ...(hasButton ? [buttons(button("End grant", "end_grant", grant.id, "danger"))] : []),
  ];
}

/** For a card's phase: the end of a grant must show at once, while its count can wait. */
export function grantPhase({ grants }: Board, { id }: Action): string {
  const grant = grants.find((each) => each.id === id);
  return grant ? ` grant ${grant.ending}` : "";
}

/** A live grant in Home, apart from its card. */
export function grantEntry(names: Names, grant: Grant, earnedBy: Action, mayEnd: boolean): KnownBlock[] {
  const terms = grantOn(earnedBy);
  if (!terms) return [];
  const signed = `Given by ${namesOf(names, grant.signers)}. The first call had ${summaryOf(earnedBy, 150)}`;
  return [
    paragraph(["🔓 ", bold(`${titleOf(grant)}: `), `${grantedCalls(names, earnedBy, terms, grant.client)}.`], [signed]),
    usage(grant),
    ...(mayEnd ? [buttons(button("End grant", "end_grant", grant.id, "danger"))] : []),
  ];
}

/** The grants that approved these calls, with their signers, to follow a line about the calls. */
export function grantsUsed(names: Names, actions: Action[]): string {
  const used = groupBy(
    actions.flatMap(({ underGrant }) => underGrant ?? []),
    ({ id }) => id,
  );
  return [...used.values()]
    .map(([grant, ...others]) => {
      const count = others.length + 1 < actions.length ? `${others.length + 1} ` : "";
      return ` · ${count}under ${grantName(grant)} from ${namesOf(names, grant.signers, 3)}`;
    })
    .join("");
}
