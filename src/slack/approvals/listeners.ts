import type { ModalView } from "@slack/types";
import { z } from "zod";
import { approversOf, OPEN, type Action } from "../../actions/action.js";
import type { Refused } from "../../actions/command.js";
import { escalateNow, whyNotEscalate } from "../../actions/deadline.js";
import { decideVote, whyClosed } from "../../actions/decide-vote.js";
import { editAction, whyNotEdit } from "../../actions/edit.js";
import { answerInquiry, askRequester, readInquiry, whyNotAnswer, whyNotAsk } from "../../actions/inquiry.js";
import { settleUnknown } from "../../actions/outcome.js";
import { ACTION_REFUSALS, EDIT_WAITS, type ActionRefusal } from "../../actions/refusals.js";
import { actionsOf, actionsOnCard, readAction } from "../../actions/store.js";
import { mayReadTitle, type Together } from "../../actions/view.js";
import { castVotes, unsign, type Ballot } from "../../actions/vote.js";
import { only } from "../../db/database.js";
import { infoModal } from "../cards/modal.js";
import {
  Declined,
  EMPTY_FORM,
  idIn,
  known,
  recordRefusal,
  refreshPerson,
  signerBehind,
  wordsIn,
  type FormResponse,
  type Gesture,
  type Listeners,
  type Submitted,
} from "../intake/gesture.js";
import { bundleOn, readBoard, signingKey } from "./board.js";
import { besideTheirFields, editModal, readEditForm } from "./edit-form.js";
import { askModal, bundleModal, detailsModal, escalateModal, inquiryModal, rejectModal, reviewModal } from "./forms.js";

// The buttons and forms of approval cards.

async function actionIn({ slack, value }: Gesture): Promise<Action> {
  return known(await readAction(slack.database.db, idIn(value)));
}

/** The actions on the clicked card that are in these states. If there are none, the one clicked, to be told why. */
async function onCard(gesture: Gesture, statuses: Action["status"][] = ["pending"]): Promise<Together> {
  const clicked = await actionIn(gesture);
  const together = clicked.bundle ? await actionsOnCard(gesture.slack.database.db, clicked) : [clicked];
  const [first = clicked, ...rest] = together.filter(({ status }) => statuses.includes(status));
  return [first, ...rest];
}

/** Throws the explanation of a refusal, with a link to the new card if the one that was clicked has been replaced. */
async function check(
  { slack }: Gesture,
  action: Pick<Action, "scopeId" | "number">,
  outcome: { ok: true } | Refused<ActionRefusal>,
): Promise<void> {
  if (outcome.ok) return;
  const board = outcome.refusal === "superseded" ? await readBoard(slack, action.scopeId) : undefined;
  const newest = board?.actions.findLast(({ number }) => number === action.number);
  const link = newest && (board?.linkTo(signingKey(newest)) ?? board?.linkTo("thread"));
  throw new Declined(ACTION_REFUSALS[outcome.refusal], { link, mayRetry: outcome.refusal === "directory_away" });
}

/** Declines to open a form that could only end in this refusal. */
async function refuseIf(gesture: Gesture, action: Action, tried: string, refusal: ActionRefusal | null): Promise<void> {
  if (!refusal) return;
  await recordRefusal(gesture, tried, refusal, { scopeId: action.scopeId, actionId: action.id });
  await check(gesture, action, { ok: false, refusal });
}

/** Casts one person's votes on these actions. It declines only if none of them counted. */
async function vote(
  gesture: Gesture,
  [first, ...rest]: Together,
  ballotFor: (action: Action) => Omit<Ballot, "action">,
): Promise<void> {
  const ballotOf = (action: Action): Ballot => ({ action: action.id, ...ballotFor(action) });
  const outcomes = await castVotes(gesture.slack, gesture.person, [ballotOf(first), ...rest.map(ballotOf)]);
  await check(gesture, first, outcomes.find(({ ok }) => ok) ?? only(outcomes));
}

const approve = async (gesture: Gesture): Promise<void> =>
  vote(gesture, [await actionIn(gesture)], () => ({ choice: "approve" }));

async function settle(click: Gesture, wentThrough: boolean): Promise<void> {
  const action = await actionIn(click);
  await refreshPerson(click);
  await check(click, action, await settleUnknown(click.slack, action.id, click.person, wentThrough));
}

/** Whoever can see a card may read its calls in full. Only someone who can sign them gets Approve. */
async function openReview(gesture: Gesture): Promise<ModalView> {
  const [clicked, signer] = [await actionIn(gesture), await signerBehind(gesture)];
  const board = known(await readBoard(gesture.slack, clicked.scopeId));
  const bundle = known(bundleOn(board, clicked.id));
  const first = bundle.waiting[0] ?? clicked;
  await refuseIf(gesture, first, "review", signer ? whyClosed(first, new Date()) : "not_allowed");
  const theirs = bundle.awaited.get(gesture.person);
  const place = mayReadTitle(board.scope, first, signer) ? "signer" : "team";
  const maySign = theirs !== undefined;
  return first.bundle
    ? bundleModal(board, bundle, theirs ?? bundle.waiting, place, maySign)
    : reviewModal(board, bundle, place, maySign);
}

const checkboxes = z.object({
  block_id: z.string(),
  element: z.object({ options: z.array(z.object({ value: z.string() })) }),
});

/** Only what was on the screen is voted on: ticked is a yes, and unticked a no to that row. */
async function approveSome(submitted: Submitted): Promise<FormResponse | void> {
  const isTicked = new Map<string, boolean>();
  for (const { block_id, element } of submitted.blocks.flatMap((block) => checkboxes.safeParse(block).data ?? [])) {
    const ticked = submitted.entries[block_id]?.calls?.selected_options;
    for (const { value } of ticked ? element.options : [])
      isTicked.set(value, ticked?.some((each) => each.value === value) ?? false);
  }
  const waiting = await onCard(submitted);
  const [first, ...rest] = waiting.filter(({ id }) => isTicked.has(id));
  if (!first) throw new Declined("Those calls have been decided already, so nothing was changed.");
  const reason = wordsIn(submitted) || null;
  await vote(submitted, [first, ...rest], ({ id }) =>
    isTicked.get(id) ? { choice: "approve" } : { choice: "untick", reason },
  );
  const isMore = waiting.some((action) => !isTicked.has(action.id) && !approversOf(action).includes(submitted.person));
  if (isMore) return { response_action: "update", view: await openReview(submitted) };
}

async function edit(submitted: Submitted): Promise<FormResponse | void> {
  const { slack, person } = submitted;
  const action = await actionIn(submitted);
  const form = readEditForm(action, slack.tools.find(action.tool)?.spec, submitted);
  if (!form)
    throw new Declined("The tool has changed or is unavailable, so the edit was not saved. Look at the card again.");
  const outcome = form.problems.length > 0 ? form : await editAction(slack, action, person, form.edit);
  if ("problems" in outcome)
    return { response_action: "errors", errors: besideTheirFields(form.fields, outcome.problems) };
  await check(submitted, action, outcome);
  if (outcome.ok && !outcome.action) return { response_action: "update", view: infoModal(EDIT_WAITS) };
}

export const APPROVAL_LISTENERS: Listeners = {
  clicks: {
    approve,
    approve_all: async (click) => vote(click, await onCard(click), () => ({ choice: "approve" })),
    async unsign(click) {
      const action = await actionIn(click);
      await check(click, action, await unsign(click.slack, action, click.person));
    },
    async withdraw(click) {
      const actions = await onCard(click, OPEN);
      await refuseIf(click, actions[0], "withdraw", click.person === actions[0].requester ? null : "may_not_withdraw");
      // The requester's no withdraws a call on which they have no seat.
      await vote(click, actions, () => ({ choice: "reject" }));
    },
    went_through: (click) => settle(click, true),
    did_not_happen: (click) => settle(click, false),
  },
  openings: {
    review: openReview,
    details: async (gesture) => detailsModal(await actionsOnCard(gesture.slack.database.db, await actionIn(gesture))),
    async reject(gesture) {
      const actions = await onCard(gesture);
      const voting = { voter: await signerBehind(gesture), signed: [], isRequesterActive: true, now: new Date() };
      const decision = decideVote(actions[0], "reject", voting);
      await refuseIf(gesture, actions[0], "reject", decision.ok ? null : decision.refusal);
      return rejectModal(actions, decision.ok && decision.status === "withdrawn");
    },
    async edit(gesture) {
      const action = await actionIn(gesture);
      await refuseIf(gesture, action, "edit", whyNotEdit(action, await signerBehind(gesture), new Date()));
      const tool = gesture.slack.tools.find(action.tool);
      if (!tool)
        throw new Declined(`${action.tool} is not available right now, so it cannot be edited. Try again later.`);
      return editModal(action, tool.spec, gesture.person === action.requester);
    },
    async escalate(gesture) {
      const actions = await onCard(gesture);
      await refuseIf(
        gesture,
        actions[0],
        "escalate",
        whyNotEscalate(actions[0], await signerBehind(gesture), new Date()),
      );
      return escalateModal(actions);
    },
    async ask(gesture) {
      const actions = await onCard(gesture);
      await refuseIf(gesture, actions[0], "ask", whyNotAsk(actions[0], await signerBehind(gesture), new Date()));
      return askModal(actions);
    },
    async answer_inquiry(gesture) {
      const { db } = gesture.slack.database;
      const inquiry = known(await readInquiry(db, idIn(gesture.value)));
      const action = known((await actionsOf(db, inquiry.scopeId)).findLast(({ number }) => number === inquiry.number));
      await refuseIf(gesture, action, "answer", whyNotAnswer(inquiry, action, gesture.person));
      return inquiryModal(inquiry);
    },
  },
  forms: {
    approve,
    approve_some: approveSome,
    edit,
    reject: async (submitted) =>
      vote(submitted, await onCard(submitted), () => ({ choice: "reject", reason: wordsIn(submitted) || null })),
    async escalate(submitted) {
      const action = await actionIn(submitted);
      if (!wordsIn(submitted)) return EMPTY_FORM;
      await refreshPerson(submitted);
      return check(submitted, action, await escalateNow(submitted.slack, action, submitted.person, wordsIn(submitted)));
    },
    async ask(submitted) {
      const [action] = await onCard(submitted);
      if (!wordsIn(submitted)) return EMPTY_FORM;
      return check(
        submitted,
        action,
        await askRequester(submitted.slack, action.id, submitted.person, wordsIn(submitted)),
      );
    },
    async answer_inquiry(submitted) {
      const inquiry = known(await readInquiry(submitted.slack.database.db, idIn(submitted.value)));
      if (!wordsIn(submitted)) return EMPTY_FORM;
      return check(
        submitted,
        inquiry,
        await answerInquiry(submitted.slack, inquiry, submitted.person, wordsIn(submitted)),
      );
    },
  },
};
