import type { ModalView } from "@slack/types";
import { z } from "zod";
import { approversOf, OPEN, type Action } from "../../actions/action.js";
import type { Refused } from "../../actions/command.js";
import { escalateNow, whyNotEscalate } from "../../actions/deadline.js";
import { decideVote, whyClosed } from "../../actions/decide-vote.js";
import { editAction, whyNotEdit } from "../../actions/edit.js";
import { revokeGrant } from "../../actions/grants.js";
import { answerInquiry, askRequester, readInquiry, whyNotAnswer, whyNotAsk } from "../../actions/inquiry.js";
import { settleUnknown } from "../../actions/outcome.js";
import { ACTION_REFUSALS, EDIT_WAITS, type ActionRefusal } from "../../actions/refusals.js";
import { actionsIn, actionsOf, actionsOnCard, readAction } from "../../actions/store.js";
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
import { bigBatchModal, choiceOf, LEAVE_OUT, listKey } from "./big-batch.js";
import { bundleOn, readBoard, signingKey } from "./board.js";
import { besideTheirFields, editModal, readEditForm } from "./edit-form.js";
import { askModal, bundleModal, detailsModal, escalateModal, inquiryModal, rejectModal, reviewModal } from "./forms.js";
import { GRANT_BOX } from "./grants.js";
import { FIRST_ROW, readRows } from "./rows.js";
import { OUTCOME, settleModal, WENT_THROUGH } from "./unknown-together.js";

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

const approve = async (gesture: Gesture, isForGrant = false): Promise<void> =>
  vote(gesture, [await actionIn(gesture)], () => ({ choice: "approve", isForGrant }));

async function settle(click: Gesture, wentThrough: boolean): Promise<void> {
  const action = await actionIn(click);
  await refreshPerson(click);
  await check(click, action, await settleUnknown(click.slack, click.person, new Map([[action.id, wentThrough]])));
}

/** The calls in doubt that share the clicked one's card. */
async function inDoubt(gesture: Gesture): Promise<Together> {
  const clicked = await actionIn(gesture);
  const unknown = await actionsIn(gesture.slack.database.db, clicked.scopeId, ["unknown"]);
  const [first, ...rest] = unknown.filter(({ batch }) => batch === clicked.batch);
  if (!first) throw new Declined(ACTION_REFUSALS.settled);
  return [first, ...rest];
}

async function settleAll(click: Gesture, wentThrough: boolean): Promise<void> {
  const unknown = await inDoubt(click);
  if (!click.value.endsWith(choiceOf(unknown)))
    throw new Declined(
      "Those are no longer the calls that are in doubt, so nothing was changed. Look at the card again.",
    );
  await refreshPerson(click);
  const answers = new Map(unknown.map(({ id }) => [id, wentThrough]));
  await check(click, unknown[0], await settleUnknown(click.slack, click.person, answers));
}

const withId = z.object({ block_id: z.uuid() });

/** Only the calls that were on the screen are settled. */
async function settleEach(submitted: Submitted): Promise<FormResponse | void> {
  const answerIn = (block: string): string | undefined => submitted.entries[block]?.[OUTCOME]?.selected_option?.value;
  const answers = new Map<string, boolean>();
  for (const { block_id } of submitted.blocks.flatMap((block) => withId.safeParse(block).data ?? [])) {
    const answer = answerIn(block_id) ?? answerIn(OUTCOME);
    if (answer) answers.set(block_id, answer === WENT_THROUGH);
  }
  if (answers.size === 0)
    return { response_action: "errors", errors: { [OUTCOME]: "Mark at least one call, or answer for all here." } };
  await refreshPerson(submitted);
  await check(submitted, await actionIn(submitted), await settleUnknown(submitted.slack, submitted.person, answers));
}

/** Whoever can see a card may read its calls in full. Only someone who can sign them gets Approve. */
async function openReview(gesture: Gesture, leftOut = new Set<string>()): Promise<ModalView> {
  const [clicked, signer] = [await actionIn(gesture), await signerBehind(gesture)];
  const board = known(await readBoard(gesture.slack, clicked.scopeId));
  const bundle = known(bundleOn(board, clicked.id));
  const first = bundle.waiting[0] ?? clicked;
  await refuseIf(gesture, first, "review", signer ? whyClosed(first, new Date()) : "not_allowed");
  const theirs = bundle.awaited.get(gesture.person);
  const place = mayReadTitle(board.scope, first, signer) ? "signer" : "team";
  const maySign = theirs !== undefined;
  const url = board.lists.get(listKey(bundle, gesture.person === first.requester ? "thread" : gesture.person));
  if (theirs && url)
    return bigBatchModal(board, bundle, {
      shown: theirs,
      leftOut: theirs.filter(({ id }) => leftOut.has(id)),
      place,
      url,
    });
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

/** Signs a big batch but for the rows that were typed, once the signer has seen which calls those are. */
async function approveRest(submitted: Submitted): Promise<FormResponse | void> {
  const clicked = await actionIn(submitted);
  const all = await actionsOnCard(submitted.slack.database.db, clicked);
  const typed = submitted.entries[LEAVE_OUT]?.[LEAVE_OUT]?.value ?? "";
  const rows = readRows(typed, FIRST_ROW, FIRST_ROW + all.length - 1);
  if (typeof rows === "string") return { response_action: "errors", errors: { [LEAVE_OUT]: rows } };
  const isTheirs = (action: Action): boolean =>
    action.status === "pending" && !approversOf(action).includes(submitted.person);
  const leftOut = all.filter((action, at) => rows.has(FIRST_ROW + at) && isTheirs(action));
  const ids = new Set(leftOut.map(({ id }) => id));
  if (!submitted.value.endsWith(choiceOf(leftOut)))
    return { response_action: "update", view: await openReview(submitted, ids) };
  const [first = clicked, ...rest] = all.filter(isTheirs);
  const reason = wordsIn(submitted) || null;
  await vote(submitted, [first, ...rest], ({ id }) =>
    ids.has(id) ? { choice: "untick", reason } : { choice: "approve" },
  );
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
    approve_for: (click) => approve(click, true),
    async end_grant(click) {
      const action = await actionIn(click);
      // Ending a grant is safe on what we last knew of the person.
      await signerBehind(click);
      await check(click, action, await revokeGrant(click.slack, action.id, click.person));
    },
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
    all_went_through: (click) => settleAll(click, true),
    none_happened: (click) => settleAll(click, false),
  },
  openings: {
    review: openReview,
    settle_each: async (gesture) => settleModal(await inDoubt(gesture)),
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
    approve: (submitted) =>
      approve(submitted, Boolean(submitted.entries[GRANT_BOX]?.[GRANT_BOX]?.selected_options?.length)),
    approve_some: approveSome,
    approve_rest: approveRest,
    settle_each: settleEach,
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
