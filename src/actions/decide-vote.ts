import { fillsASeat, isEligible, openSeats, type Signer } from "../policy/seats.js";
import { type Action, isPastExpiry, OPEN, quorumOf, type Vote } from "./action.js";

export type Refusal =
  | "closed"
  | "superseded"
  | "expired"
  | "not_allowed"
  | "own_request"
  | "no_seat"
  | "seat_taken"
  | "already_voted"
  | "requester_inactive"
  | "being_edited";

export type VoteDecision =
  { ok: true; status: "pending" | "approved" | "rejected" | "withdrawn" } | { ok: false; refusal: Refusal };

export interface Voting {
  /** Null if they may not take part. */
  voter: Signer | null;
  /** Those who approved before, as they stand now. Anyone no longer active is left out. */
  signed: Signer[];
  isRequesterActive: boolean;
  now: Date;
}

/** Why nobody can act on this action any more, if that is so. */
export function whyClosed(action: Action, now: Date): Refusal | null {
  if (action.status === "superseded") return "superseded";
  if (action.status === "expired") return "expired";
  if (action.status !== "pending") return "closed";
  return isPastExpiry(action, now) ? "expired" : null;
}

export function decideVote(action: Action, choice: Vote["choice"], voting: Voting): VoteDecision {
  const { voter, signed, now } = voting;
  const quorum = quorumOf(action);
  if (!voter) return { ok: false, refusal: "not_allowed" };
  const isRequester = voter.id === action.requester;
  const hasSeat = isEligible(quorum, voter);
  const withdraws = choice === "reject" && isRequester && (!hasSeat || action.status === "approved");
  if (withdraws && OPEN.includes(action.status)) return { ok: true, status: "withdrawn" };

  const closed = whyClosed(action, now);
  if (closed) return { ok: false, refusal: closed };
  if (!hasSeat) return { ok: false, refusal: isRequester ? "own_request" : "no_seat" };
  if (choice === "reject") return { ok: true, status: "rejected" };
  if (action.slowEdit) return { ok: false, refusal: "being_edited" };
  if (!voting.isRequesterActive) return { ok: false, refusal: "requester_inactive" };

  // A change of groups can leave a quorum met by the votes already cast; a signer's second click then completes it.
  const others = signed.filter(({ id }) => id !== voter.id);
  const isMet = Object.keys(openSeats(quorum, [...others, voter])).length === 0;
  if (isMet) return { ok: true, status: "approved" };
  if (others.length < signed.length) return { ok: false, refusal: "already_voted" };
  return fillsASeat(quorum, others, voter) ? { ok: true, status: "pending" } : { ok: false, refusal: "seat_taken" };
}
