import type { EscalateRefusal } from "../actions/deadline.js";
import type { EditRefusal } from "../actions/edit.js";
import type { SettleRefusal } from "../actions/outcome.js";
import type { WithdrawRefusal } from "../actions/vote.js";
import type { CancelRefusal } from "./end.js";
import type { GateRefusal } from "./gate.js";
import type { AnswerRefusal } from "./questions.js";
import { MOST_REVISIONS } from "./run.js";
import { NOT_A_MEMBER } from "./start.js";
import type { HoldRefusal } from "./stop.js";

export type AnyRefusal =
  | EditRefusal
  | EscalateRefusal
  | SettleRefusal
  | WithdrawRefusal
  | CancelRefusal
  | GateRefusal
  | AnswerRefusal
  | HoldRefusal;

/** What a person is told, privately, when a click or a typed reply changes nothing. */
export const EXPLANATIONS: Record<AnyRefusal, string> = {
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
  may_not_cancel: "Only the person who asked for this, or an admin, can cancel it.",
  ended: "That run has ended, so nothing was changed.",
  not_requester: "Only the person who asked for this can approve or change its plan.",
  plan_replaced: "That plan was replaced by a newer version, so nothing was changed. Look at the newest card.",
  plan_approved: "That plan has been approved already.",
  no_revisions: `This plan has had its ${MOST_REVISIONS} revisions. Approve it, or cancel the run and ask again.`,
  may_not_go_on: "Only the person who wrote that message can decide this.",
  not_held: "That message no longer holds anything up.",
  may_not_answer: "Only the person who asked for this, or an admin, can answer.",
  answered: "That question has been answered already.",
};
