import type { KnownBlock } from "@slack/types";
import { type Action, approversOf, escalationOf, expiresAt, quorumOf } from "../../actions/action.js";
import { SKIPPED } from "../../actions/claim.js";
import { signersAmong } from "../../actions/signers.js";
import type { ActionStatus } from "../../db/schema.js";
import { describeNeed, groupSeats } from "../../policy/need.js";
import { fillsASeat, isEligible, openSeats, type Quorum, type Signer } from "../../policy/seats.js";
import { bold, type Line, line, moment, small } from "../cards/blocks.js";
import { type Board, nameOf, namesOf, TIER_ICONS } from "../cards/card.js";

export const STATUS: Record<ActionStatus, [icon: string, label: string]> = {
  pending: ["✋", "Approval needed"],
  approved: ["⏳", "Approved"],
  running: ["⏳", "Approved"],
  succeeded: ["✅", "Done"],
  failed: ["❌", "Failed"],
  unknown: ["❓", "Outcome unknown"],
  rejected: ["🚫", "Rejected"],
  expired: ["⌛", "Expired"],
  withdrawn: ["↩️", "Withdrawn"],
  superseded: ["✏️", "Replaced"],
  forbidden: ["⛔", "Not allowed"],
};

/** In a fixed order, so that a card does not change with the order in which people were read. */
export function everyone(board: Board): Signer[] {
  return signersAmong(board.policy, [...board.people.values()]).sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** Those who could fill some seat. */
export function eligible(board: Board, quorum: Quorum): Signer[] {
  return everyone(board).filter((signer) => isEligible(quorum, signer));
}

/** Why this quorum can never be met, if that is so. */
export function shortfall(board: Board, quorum: Quorum): string | null {
  const missing = openSeats(quorum, everyone(board));
  if (Object.keys(missing).length === 0) return null;
  return `Too few people can sign this: it lacks ${describeNeed(missing)}. An admin must add people to the group.`;
}

export function isForTheTeam({ requirement }: Action): boolean {
  return groupSeats(requirement.need).length > 0;
}

/** Who has signed, and who still may. */
export function tally(board: Board, action: Action): Line[] {
  const quorum = quorumOf(action);
  const signed = signersAmong(
    board.policy,
    approversOf(action).map((id) => board.people.get(id)),
  ).filter((signer) => isEligible(quorum, signer));
  const open = openSeats(quorum, signed);
  const sum = (need: Quorum["need"]): number => Object.values(need).reduce((all, seats) => all + seats, 0);
  const may = everyone(board).filter(
    (signer) => !signed.some(({ id }) => id === signer.id) && fillsASeat(quorum, signed, signer),
  );
  const names = (signers: Signer[]): string =>
    namesOf(
      board,
      signers.map(({ id }) => id),
    );
  const lacking = shortfall(board, quorum);
  return [
    [
      bold(`${sum(quorum.need) - sum(open)} of ${sum(quorum.need)} signed`),
      signed.length > 0 ? `: ${names(signed)}` : "",
      sum(open) > 0 ? ` · ${signed.length > 0 ? "still " : ""}needs ${line(describeNeed(open), 200)}` : "",
    ],
    ...(may.length > 0 ? [[`Can sign: ${names(may)}`]] : []),
    ...(lacking ? [[`⚠️ ${line(lacking, 300)}`]] : []),
  ];
}

const UNDER_WAY = "The result will show here.";

/** What became of an action that no longer waits for votes. */
export function outcome(board: Board, action: Action): Line[] {
  const { status, reason, endedBy } = action;
  const signers = approversOf(action);
  const isSigned = signers.length > 0 && (action.sends > 0 || status === "approved");
  const by = endedBy ? ` by ${nameOf(board, endedBy)}` : "";
  const because = reason ? line(reason, 400) : "";
  const said: Partial<Record<ActionStatus, string>> = {
    // The same words for both, so that starting costs no update.
    approved: board.paused ? "An admin has paused all calls. It runs when they resume." : UNDER_WAY,
    running: UNDER_WAY,
    rejected: `Rejected${by}${because ? `: ${because}` : "."}`,
    withdrawn: action.cause === "skipped" ? SKIPPED : `Withdrawn${by}. ${because}`,
    superseded: endedBy ? `Edited${by}. The new call has its own card.` : `${because} It has been judged again.`,
  };
  const sentence = said[status] ?? because;
  return [...(isSigned ? [[`Signed by ${namesOf(board, signers)}`]] : []), ...(sentence ? [[sentence]] : [])];
}

/** The rule that asks for people, and the deadlines. */
export function terms(action: Action): KnownBlock {
  const { tier, rule, reason } = action.requirement;
  const origin =
    rule === null
      ? action.judged.tier === "medium"
        ? "no rule covers this tool, and it changes things"
        : ""
      : `rule ${rule}`;
  const escalated = action.escalatedTo ? `Escalated: ${line(action.escalatedTo, 60)} may also sign` : "";
  const first = [
    `${TIER_ICONS[tier]} ${tier[0]?.toUpperCase()}${tier.slice(1)} tier`,
    origin,
    line(reason ?? "", 300),
    escalated,
  ]
    .filter(Boolean)
    .join(" · ");
  const [expiry, escalation] = [expiresAt(action), escalationOf(action)];
  const times = [
    ...(escalation ? [`Escalates ${moment(escalation.at)}`] : []),
    ...(expiry ? [`Expires ${moment(expiry)}`] : []),
  ];
  return small(first, times.join(" · "));
}

/** A quick tool has finished before Slack could show that it started. */
const SETTLES_MS = 700;
const PREVIEW_MS = 3000;

/** Until when a card for these actions is better held back. */
export function quietUntil(actions: Action[]): number {
  return Math.max(
    0,
    ...actions.map(({ status, decidedAt, createdAt, preview, requirement }) => {
      if (status === "approved" || status === "running") return (decidedAt?.getTime() ?? 0) + SETTLES_MS;
      return status === "pending" && requirement.preview && !preview ? createdAt.getTime() + PREVIEW_MS : 0;
    }),
  );
}
