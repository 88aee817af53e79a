import { settleUnknown } from "../../actions/outcome.js";
import { setPaused } from "../../actions/pause.js";
import { currentPolicy } from "../../actions/policies.js";
import { isAdmin } from "../../actions/signers.js";
import { readPerson, RECENT_MS } from "../../people/people.js";
import { cancelRun } from "../../runs/end.js";
import { approvePlan, tick } from "../../runs/gate.js";
import { deleteLesson } from "../../runs/lessons.js";
import { answerQuestion, readQuestion } from "../../runs/questions.js";
import { retryRun } from "../../runs/start.js";
import { decideHold } from "../../runs/stop.js";
import { paragraph } from "../cards/blocks.js";
import type { Content } from "../cards/card.js";
import { openHome } from "../home/publish.js";
import { lessonList } from "../delivery/notes.js";
import {
  actionIn,
  Declined,
  type Explained,
  type Gesture,
  idIn,
  insistOn,
  planIn,
  refuseIf,
  ticksIn,
  UNKNOWN,
} from "./gesture.js";
import { lookUp, openOnCard, vote } from "./voting.js";

export interface Click extends Gesture {
  /** The ticks that a click on a checkbox left. */
  selected: { value: string }[];
  isAtHome: boolean;
  /** Replaces the message that was clicked. It is the only way to change a private one. */
  replace: (content: Pick<Content, "text" | "blocks">) => Promise<unknown>;
}

/** For refusals outside any scope's commands. */
async function decline({ slack, person }: Click, tried: string, refusal: string): Promise<never> {
  await slack.database.transact("refuse", (tx) =>
    tx.record({ kind: "click.refused", actor: person, data: { tried, refusal } }),
  );
  throw new Declined(refusal);
}

async function settle(click: Click, wentThrough: boolean): Promise<void> {
  const action = await actionIn(click);
  await lookUp(click, [click.person]);
  await insistOn(
    click,
    { run: action.scopeId },
    await settleUnknown(click.slack, action.id, click.person, wentThrough),
  );
}

async function pause(click: Click, paused: boolean): Promise<void> {
  const { slack, person: id } = click;
  await lookUp(click, [id]).catch((error: unknown) => {
    // Stopping is safe on what we last knew; starting again is not.
    if (!paused) throw error;
  });
  const person = await readPerson(slack.database.db, id);
  if (!person || !isAdmin(await currentPolicy(slack.database.db), person)) {
    return decline(click, paused ? "pause" : "resume", "Only an admin can pause or resume calls.");
  }
  await setPaused(slack.database, paused, person);
}

async function onHold(click: Click, choice: "go_on" | "cancel_all"): Promise<void> {
  const seen = { run: idIn(click.value), upTo: click.value.split(" ")[1] ?? "" };
  await insistOn(click, seen, await decideHold(click.slack, seen, click.person, choice));
}

/** The buttons that change something, by the first word of their id. Each has committed by the time it returns. */
export const CLICKS: Record<string, (click: Click) => Promise<Explained | void>> = {
  async approve_plan(click) {
    const seen = planIn(click.value);
    const selected = click.entries[`ticks ${click.value}`]?.tick?.selected_options;
    await lookUp(click, [click.person], RECENT_MS);
    await insistOn(
      click,
      seen,
      await approvePlan(click.slack, seen, click.person, selected ? ticksIn(selected) : undefined),
    );
  },
  async tick(click) {
    const seen = planIn(click.value);
    await insistOn(click, seen, await tick(click.slack, seen, click.person, ticksIn(click.selected)));
  },
  async cancel(click) {
    const run = idIn(click.value);
    // Stopping is always safe, so it does not wait for Slack to answer.
    await lookUp(click, [click.person], RECENT_MS).catch(() => {});
    await insistOn(click, { run }, await cancelRun(click.slack, run, { id: click.person }));
  },
  go_on: (click) => onHold(click, "go_on"),
  cancel_all: (click) => onHold(click, "cancel_all"),
  async retry(click) {
    const started = await retryRun(click.slack, idIn(click.value), click.person);
    if (!started.ok) await decline(click, "retry", started.problem);
  },
  async approve(click) {
    await vote(click, [await actionIn(click)], () => ({ choice: "approve" }));
  },
  async approve_all(click) {
    await vote(click, await openOnCard(click, await actionIn(click), ["pending"]), () => ({ choice: "approve" }));
  },
  async withdraw(click) {
    const action = await actionIn(click);
    await refuseIf(
      click,
      { run: action.scopeId, action },
      "withdraw",
      click.person === action.requester ? null : "may_not_withdraw",
    );
    // The requester's no withdraws a call on which they have no seat. One command takes the whole card.
    await vote(click, await openOnCard(click, action), () => ({ choice: "reject" }));
  },
  went_through: (click) => settle(click, true),
  did_not_happen: (click) => settle(click, false),
  async choose(click) {
    const question = await readQuestion(click.slack.database.db, idIn(click.value));
    const answer = question?.options[Number(click.value.split(" ")[1])];
    if (!question || answer === undefined) throw new Declined(UNKNOWN);
    await lookUp(click, [click.person], RECENT_MS);
    await insistOn(click, { run: question.runId }, await answerQuestion(click.slack, question, click.person, answer));
  },
  async delete_lesson(click) {
    const isDeleted = await deleteLesson(click.slack.database, idIn(click.value), click.person);
    if (!click.isAtHome)
      await click
        .replace({
          text: "Your lessons",
          blocks: [paragraph(["Your lessons"]), ...(await lessonList(click.slack, click.person))],
        })
        .catch(() => {});
    if (!isDeleted) await decline(click, "delete-lesson", "That lesson is gone already.");
  },
  home: ({ slack, person, value }) => openHome(slack, person, value),
  pause: (click) => pause(click, true),
  resume: (click) => pause(click, false),
};
