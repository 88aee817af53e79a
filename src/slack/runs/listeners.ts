import { z } from "zod";
import type { Scope } from "../../actions/action.js";
import type { Refused } from "../../actions/command.js";
import { refreshPeople } from "../../actions/vote.js";
import type { Question } from "../../runs/run.js";
import { RECENT_MS } from "../../people/people.js";
import { ADMINS } from "../../policy/policy.js";
import { cancelRun } from "../../runs/end.js";
import { requestChanges } from "../../runs/feedback.js";
import { approvePlan, mayRevise, tick, whyNotAtGate, type SeenPlan } from "../../runs/gate.js";
import { deleteLesson } from "../../runs/lessons.js";
import { answerQuestion, readQuestion } from "../../runs/questions.js";
import { EXPLANATIONS, type AnyRefusal } from "../../runs/refusals.js";
import { cardKey } from "../../runs/requests.js";
import { readRun } from "../../runs/run.js";
import { retryRun } from "../../runs/start.js";
import { decideHold } from "../../runs/stop.js";
import { paragraph } from "../cards/blocks.js";
import { lessonList } from "../delivery/notes.js";
import {
  Declined,
  EMPTY_FORM,
  idIn,
  known,
  recordRefusal,
  refreshPerson,
  signerBehind,
  wordsIn,
  type Click,
  type Gesture,
  type Listeners,
} from "../intake/gesture.js";
import { submitShortcut } from "../intake/shortcut.js";
import { readRunBoard } from "./board.js";
import { answerModal, feedbackModal, planModal } from "./forms.js";

// The buttons and forms of run cards.

function planIn(value: string): SeenPlan {
  return { run: idIn(value), version: z.coerce.number().int().catch(0).parse(value.split(" ")[1]) };
}

function ticksIn(selected: { value: string }[]): Scope["ticks"] {
  return (["web", "code"] as const).filter((tick) => selected.some(({ value }) => value === tick));
}

/** Throws the explanation of a refusal, with a link to the new plan if the one that was clicked has been replaced. */
async function check({ slack }: Gesture, run: string, outcome: { ok: true } | Refused<AnyRefusal>): Promise<void> {
  if (outcome.ok) return;
  const board = outcome.refusal === "plan_replaced" ? await readRunBoard(slack, run) : undefined;
  throw new Declined(EXPLANATIONS[outcome.refusal], {
    link: board && (board.linkTo(cardKey.plan(board.run)) ?? board.linkTo("thread")),
  });
}

/** Declines to open a form that could only end in this refusal. */
async function refuseIf(gesture: Gesture, run: string, tried: string, refusal: AnyRefusal | null): Promise<void> {
  if (!refusal) return;
  await recordRefusal(gesture, tried, refusal, { scopeId: run });
  await check(gesture, run, { ok: false, refusal });
}

async function approve(gesture: Gesture): Promise<void> {
  const seen = planIn(gesture.value);
  const selected = gesture.entries[`ticks ${gesture.value}`]?.tick?.selected_options;
  await refreshPerson(gesture, RECENT_MS);
  await check(
    gesture,
    seen.run,
    await approvePlan(gesture.slack, seen, gesture.person, selected ? ticksIn(selected) : undefined),
  );
}

async function onHold(click: Click, choice: "go_on" | "cancel_all"): Promise<void> {
  const seen = { run: idIn(click.value), upTo: click.value.split(" ")[1] ?? "" };
  await check(click, seen.run, await decideHold(click.slack, seen, click.person, choice));
}

async function questionIn({ slack, value }: Gesture): Promise<Question> {
  return known(await readQuestion(slack.database.db, idIn(value)));
}

export const RUN_LISTENERS: Listeners = {
  clicks: {
    approve_plan: approve,
    async tick(click) {
      const seen = planIn(click.value);
      await check(click, seen.run, await tick(click.slack, seen, click.person, ticksIn(click.selected)));
    },
    async cancel(click) {
      const run = idIn(click.value);
      // Stopping is always safe, so it goes ahead even if Slack does not answer.
      await refreshPeople(click.slack, [click.person], RECENT_MS);
      await check(click, run, await cancelRun(click.slack, run, { id: click.person }));
    },
    go_on: (click) => onHold(click, "go_on"),
    cancel_all: (click) => onHold(click, "cancel_all"),
    async retry(click) {
      const started = await retryRun(click.slack, idIn(click.value), click.person);
      if (started.ok) return;
      await recordRefusal(click, "retry", started.problem);
      throw new Declined(started.problem);
    },
    async choose(click) {
      const question = await questionIn(click);
      const answer = known(question.options[Number(click.value.split(" ")[1])]);
      await refreshPerson(click, RECENT_MS);
      await check(click, question.runId, await answerQuestion(click.slack, question, click.person, answer));
    },
    async delete_lesson(click) {
      const isDeleted = await deleteLesson(click.slack.database, idIn(click.value), click.person);
      if (!click.isAtHome) {
        const blocks = [paragraph(["Your lessons"]), ...(await lessonList(click.slack, click.person))];
        await click.replace({ text: "Your lessons", blocks }).catch(() => {});
      }
      if (isDeleted) return;
      await recordRefusal(click, "delete-lesson", "gone");
      throw new Declined("That lesson is gone already.");
    },
  },
  openings: {
    async view_plan(gesture) {
      const { run, version } = planIn(gesture.value);
      const board = known(await readRunBoard(gesture.slack, run));
      const plan = known(board.plans.find((each) => each.version === version));
      return planModal(board, plan, whyNotAtGate(board.run, version, gesture.person) === null);
    },
    async request_changes(gesture) {
      const seen = planIn(gesture.value);
      const run = known(await readRun(gesture.slack.database.db, seen.run));
      const refusal = whyNotAtGate(run, seen.version, gesture.person) ?? (mayRevise(run) ? null : "no_revisions");
      await refuseIf(gesture, run.id, "request-changes", refusal);
      return feedbackModal(run);
    },
    async answer(gesture) {
      const question = await questionIn(gesture);
      const mayAnswer = gesture.person === question.requester || (await signerBehind(gesture))?.groups.includes(ADMINS);
      const closed = question.closedAt && (question.answer ? "answered" : "ended");
      await refuseIf(gesture, question.runId, "answer", mayAnswer ? closed : "may_not_answer");
      return answerModal(question);
    },
  },
  forms: {
    approve_plan: approve,
    task: async (submitted) => (wordsIn(submitted) ? submitShortcut(submitted, wordsIn(submitted)) : EMPTY_FORM),
    async feedback(submitted) {
      const seen = planIn(submitted.value);
      if (!wordsIn(submitted)) return EMPTY_FORM;
      return check(
        submitted,
        seen.run,
        await requestChanges(submitted.slack, seen, submitted.person, wordsIn(submitted)),
      );
    },
    async answer(submitted) {
      const question = await questionIn(submitted);
      if (!wordsIn(submitted)) return EMPTY_FORM;
      return check(
        submitted,
        question.runId,
        await answerQuestion(submitted.slack, question, submitted.person, wordsIn(submitted)),
      );
    },
  },
};
