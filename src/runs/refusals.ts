import { ACTION_REFUSALS, type ActionRefusal } from "../actions/refusals.js";
import type { CancelRefusal } from "./end.js";
import type { GateRefusal } from "./gate.js";
import type { AnswerRefusal } from "./questions.js";
import { MOST_REVISIONS } from "./run.js";
import { TOO_MANY_SCHEDULES } from "./save-schedule.js";
import type { HoldRefusal } from "./stop.js";

export type AnyRefusal = ActionRefusal | CancelRefusal | GateRefusal | AnswerRefusal | HoldRefusal;

/** What a person is told, privately, when a click or a typed reply changes nothing. */
export const EXPLANATIONS: Record<AnyRefusal, string> = {
  ...ACTION_REFUSALS,
  may_not_cancel: "Only the person who asked for this, or an admin, can cancel it.",
  ended: "That run has ended, so nothing was changed.",
  not_requester: "Only the person who asked for this can approve or change its plan.",
  plan_replaced: "That plan was replaced by a newer version, so nothing was changed. Look at the newest card.",
  plan_approved: "That plan has been approved already.",
  no_revisions: `This plan has had its ${MOST_REVISIONS} revisions. Approve it, or cancel the run and ask again.`,
  time_passed: "The time in that plan has passed, so nothing was scheduled. Use Request Changes to give a new one.",
  too_many_schedules: TOO_MANY_SCHEDULES,
  may_not_go_on: "Only the person who wrote that message can decide this.",
  not_held: "That message no longer holds anything up.",
  may_not_answer: "Only the person who asked for this, or an admin, can answer.",
};
