import type { EscalateRefusal } from "./deadline.js";
import type { EditRefusal } from "./edit.js";
import type { GrantRefusal } from "./grants.js";
import { MOST_INQUIRIES, type InquiryRefusal } from "./inquiry.js";
import type { SettleRefusal } from "./outcome.js";
import type { UnsignRefusal } from "./vote.js";

export type ActionRefusal =
  EditRefusal | EscalateRefusal | SettleRefusal | UnsignRefusal | InquiryRefusal | GrantRefusal | "may_not_withdraw";

export const NOT_A_MEMBER =
  "Countersign is for full members of this workspace. An admin can list you by name in its configuration.";

export const EDIT_WAITS =
  "I am still looking up the facts for your edit. Nobody can approve the call meanwhile. Its card will show the edit, or I will tell you why it was not saved.";

/** What a person is told, privately, when what they did to an action changes nothing. */
export const ACTION_REFUSALS: Record<ActionRefusal, string> = {
  closed: "That action has been decided already, so nothing was changed.",
  superseded: "That action was replaced by a newer one, so nothing was changed. Look at the new card.",
  expired: "That action has expired, so it will not run.",
  not_allowed: NOT_A_MEMBER,
  own_request: "You cannot approve your own request. It needs other people.",
  no_seat: "You are not one of the people who can sign that action. Its card says who is.",
  seat_taken: "The seats that you could fill are filled already. The card says who is still needed.",
  already_voted: "You have signed that action already. It is waiting for someone else.",
  requester_inactive: "The person who asked for that can no longer use Countersign, so it cannot be approved.",
  not_editable: "That action was read from a page, so it cannot be edited. Reject it, and say what should change.",
  may_not_escalate: "Only an admin or someone who can sign may escalate early, and never the requester.",
  escalated: "That action cannot be escalated any further.",
  may_not_withdraw: "Only the person who asked for this can withdraw it. Approvers can reject it on its card.",
  may_not_settle: "Only the requester, the people who signed the call, or an admin can say what became of it.",
  settled: "The outcome of that call is known already.",
  directory_away: "I could not check with Slack who is who, so nothing was changed. Please try again.",
  being_edited: "An edit of that call is being checked, so nothing was changed. Look at its card again in a moment.",
  may_not_end_grant: "Only someone who gave that grant, or an admin, can end it.",
  grant_ended: "That grant has ended already.",
  not_signed: "You have not signed that, so there is nothing to take back.",
  too_many_inquiries: `That call has had its ${MOST_INQUIRIES} questions. Please talk to the requester directly.`,
  may_not_reply: "Only the person who asked for that call can answer.",
  answered: "That question has been answered already.",
};
