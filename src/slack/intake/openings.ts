import type { ModalView } from "@slack/types";
import { type Action, approversOf, quorumOf } from "../../actions/action.js";
import { whyNotEscalate } from "../../actions/deadline.js";
import { decideVote, whyClosed } from "../../actions/decide-vote.js";
import { whyNotEdit } from "../../actions/edit.js";
import { currentPolicy } from "../../actions/policies.js";
import { signerOf } from "../../actions/signers.js";
import { readPerson, RECENT_MS } from "../../people/people.js";
import { ADMINS } from "../../policy/policy.js";
import { isEligible, type Signer } from "../../policy/seats.js";
import { mayRevise, whyNotAtGate } from "../../runs/gate.js";
import { readQuestion } from "../../runs/questions.js";
import { readRun } from "../../runs/run.js";
import { togetherWith } from "../approvals/approval-cards.js";
import { waitingOf } from "../approvals/bundle-card.js";
import { editModal } from "../approvals/edit-form.js";
import { bundleModal, reviewModal } from "../approvals/review-form.js";
import { answerModal, escalateModal, feedbackModal, planModal, rejectModal } from "../runs/forms.js";
import { actionIn, boardOf, Declined, type Gesture, idIn, planIn, refuseIf, UNKNOWN } from "./gesture.js";
import { lookUp, openOnCard } from "./voting.js";

/** As last seen, if Slack does not answer: opening a form decides nothing, and its submission looks again. */
async function signerBehind(gesture: Gesture): Promise<Signer | null> {
  const { db } = gesture.slack.database;
  await lookUp(gesture, [gesture.person], RECENT_MS).catch(async (error: unknown) => {
    if (!(await readPerson(db, gesture.person))) throw error;
  });
  return signerOf(await currentPolicy(db), await readPerson(db, gesture.person));
}

/** The open actions on the card that was clicked, with the first of them. */
async function onCard(gesture: Gesture): Promise<{ actions: Action[]; first: Action; run: string }> {
  const clicked = await actionIn(gesture);
  const actions = await openOnCard(gesture, clicked, ["pending"]);
  return { actions, first: actions[0] ?? clicked, run: clicked.scopeId };
}

/** Whoever can see a card may read its calls in full. Only someone who can sign them gets Approve. */
export async function openReview(gesture: Gesture): Promise<ModalView> {
  const [clicked, signer] = [await actionIn(gesture), await signerBehind(gesture)];
  const board = await boardOf(gesture, clicked.scopeId);
  const waiting = waitingOf(togetherWith(board.actions, clicked));
  const [first = clicked] = waiting;
  await refuseIf(
    gesture,
    { run: clicked.scopeId, action: first },
    "review",
    signer ? whyClosed(first, new Date()) : "not_allowed",
  );
  const unsigned = waiting.filter(
    (action) => signer && isEligible(quorumOf(action), signer) && !approversOf(action).includes(signer.id),
  );
  const maySign = unsigned.length > 0;
  return first.bundle
    ? bundleModal(board, maySign ? unsigned : waiting, first, maySign)
    : reviewModal(board, first, maySign);
}

/** The buttons that open a modal. They change nothing; what the modal submits is checked again. */
export const OPENINGS: Record<string, (gesture: Gesture) => Promise<ModalView>> = {
  async view_plan(gesture) {
    const { run, version } = planIn(gesture.value);
    const board = await boardOf(gesture, run);
    const plan = board.plans.find((each) => each.version === version);
    if (!plan) throw new Declined(UNKNOWN);
    return planModal(board, plan, whyNotAtGate(board.run, version, gesture.person) === null);
  },
  async request_changes(gesture) {
    const seen = planIn(gesture.value);
    const run = await readRun(gesture.slack.database.db, seen.run);
    if (!run) throw new Declined(UNKNOWN);
    await refuseIf(
      gesture,
      seen,
      "request-changes",
      whyNotAtGate(run, seen.version, gesture.person) ?? (mayRevise(run) ? null : "no_revisions"),
    );
    return feedbackModal(run);
  },
  review: openReview,
  async reject(gesture) {
    const { actions, first, run } = await onCard(gesture);
    const decision = decideVote(first, "reject", {
      voter: await signerBehind(gesture),
      signed: [],
      isRequesterActive: true,
      now: new Date(),
    });
    await refuseIf(gesture, { run, action: first }, "reject", decision.ok ? null : decision.refusal);
    return rejectModal(actions, first);
  },
  async edit(gesture) {
    const action = await actionIn(gesture);
    await refuseIf(
      gesture,
      { run: action.scopeId, action },
      "edit",
      whyNotEdit(action, await signerBehind(gesture), new Date()),
    );
    const tool = gesture.slack.tools.find(action.tool);
    if (!tool)
      throw new Declined(`${action.tool} is not available right now, so it cannot be edited. Try again later.`);
    return editModal(action, tool.spec, gesture.person === action.requester);
  },
  async escalate(gesture) {
    const { actions, first, run } = await onCard(gesture);
    await refuseIf(
      gesture,
      { run, action: first },
      "escalate",
      whyNotEscalate(first, await signerBehind(gesture), new Date()),
    );
    return escalateModal(actions, first);
  },
  async answer(gesture) {
    const question = await readQuestion(gesture.slack.database.db, idIn(gesture.value));
    if (!question) throw new Declined(UNKNOWN);
    const mayAnswer = gesture.person === question.requester || (await signerBehind(gesture))?.groups.includes(ADMINS);
    const closed = question.closedAt && (question.answer ? "answered" : "ended");
    await refuseIf(gesture, { run: question.runId }, "answer", mayAnswer ? closed : "may_not_answer");
    return answerModal(question);
  },
};
