import type { ModalView } from "@slack/types";
import { z } from "zod";
import { approversOf, argsOf } from "../../actions/action.js";
import { escalateNow } from "../../actions/deadline.js";
import { editAction } from "../../actions/edit.js";
import { RECENT_MS } from "../../people/people.js";
import { requestChanges } from "../../runs/feedback.js";
import { approvePlan } from "../../runs/gate.js";
import { answerQuestion, readQuestion } from "../../runs/questions.js";
import type { ArgumentProblem, Json } from "../../tools/tool.js";
import { line } from "../cards/blocks.js";
import { VALUE } from "../approvals/edit-form.js";
import { type Field, fieldsOf, readField, showsAll } from "../approvals/edit-fields.js";
import { type Form, WORDS } from "../cards/modal.js";
import { actionIn, Declined, type Gesture, idIn, insistOn, planIn, UNKNOWN } from "./gesture.js";
import { openReview } from "./openings.js";
import { submitShortcut } from "./shortcut.js";
import { lookUp, openOnCard, vote } from "./voting.js";

export interface Submission extends Gesture {
  /** The blocks that were on the person's screen. */
  blocks: unknown[];
}

/** What to do with the modal other than close it. */
export type Response =
  { response_action: "errors"; errors: Record<string, string> } | { response_action: "update"; view: ModalView };

const EMPTY: Response = { response_action: "errors", errors: { [WORDS]: "Please write something." } };

const checkboxes = z.object({
  block_id: z.string(),
  element: z.object({ options: z.array(z.object({ value: z.string() })) }),
});
const input = z.object({ block_id: z.string(), label: z.object({ text: z.string() }) });

function wordsIn({ entries }: Submission): string {
  return entries[WORDS]?.[WORDS]?.value?.trim() ?? "";
}

function beside(fields: Field[], problems: ArgumentProblem[]): Response {
  const inputs = fields.filter(({ kind }) => kind !== "fixed");
  const errors: Record<string, string> = {};
  for (const { argument, message } of problems) {
    const id = (inputs.find(({ name }) => name === argument) ?? inputs[0])?.id ?? "";
    errors[id] = line(`${errors[id] ?? ""} ${message}`, 300);
  }
  return { response_action: "errors", errors };
}

async function edit(submission: Submission): Promise<Response | void> {
  const { slack, person, entries, blocks } = submission;
  const action = await actionIn(submission);
  const spec = slack.tools.find(action.tool)?.spec;
  const args = argsOf(action);
  const fields = fieldsOf(spec?.input ?? {}, args);
  const shown = blocks.flatMap((block) => input.safeParse(block).data?.block_id ?? []);
  const isSameForm =
    spec?.definition === action.definition &&
    shown.join() === fields.flatMap(({ id, kind }) => (kind === "fixed" ? [] : id)).join();
  if (!isSameForm)
    throw new Declined("The tool has changed or is unavailable, so the edit was not saved. Look at the card again.");

  const edited = new Map<string, Json>(Object.entries(args));
  const problems: ArgumentProblem[] = [];
  for (const field of fields) {
    const read = readField(field, entries[field.id]?.[VALUE]);
    if ("problem" in read) problems.push({ argument: field.name, message: read.problem });
    else if (read.value === undefined) edited.delete(field.name);
    else edited.set(field.name, read.value);
  }
  if (problems.length > 0) return beside(fields, problems);
  await lookUp(submission, [person, action.requester]);
  const outcome = await editAction(slack, action, person, {
    args: Object.fromEntries(edited),
    isAllShown: showsAll(fields, args),
  });
  if ("problems" in outcome) return beside(fields, outcome.problems);
  return insistOn(submission, { run: action.scopeId, action }, outcome);
}

/** Only what was on the screen is voted on: ticked is a yes, unticked a no. */
async function approveSome(submission: Submission): Promise<Response | void> {
  const choices = new Map<string, "approve" | "reject">();
  for (const { block_id, element } of submission.blocks.flatMap((block) => checkboxes.safeParse(block).data ?? [])) {
    const ticked = submission.entries[block_id]?.calls?.selected_options;
    for (const { value } of ticked ? element.options : [])
      choices.set(value, ticked?.some((each) => each.value === value) ? "approve" : "reject");
  }
  const waiting = await openOnCard(submission, await actionIn(submission), ["pending"]);
  const shown = waiting.filter(({ id }) => choices.has(id));
  if (shown.length === 0) throw new Declined("Those calls have been decided already, so nothing was changed.");
  await vote(submission, shown, ({ id }) =>
    choices.get(id) === "approve"
      ? { choice: "approve" }
      : { choice: "reject", reason: "It was unticked in the review." },
  );
  const isMore = waiting.some((action) => !choices.has(action.id) && !approversOf(action).includes(submission.person));
  if (isMore) return { response_action: "update", view: await openReview(submission) };
}

/** Each has committed by the time it returns. */
export const SUBMISSIONS: Record<Form, (submission: Submission) => Promise<Response | void>> = {
  async feedback(submission) {
    const seen = planIn(submission.value);
    if (!wordsIn(submission)) return EMPTY;
    return insistOn(
      submission,
      seen,
      await requestChanges(submission.slack, seen, submission.person, wordsIn(submission)),
    );
  },
  async approve_plan(submission) {
    const seen = planIn(submission.value);
    await lookUp(submission, [submission.person], RECENT_MS);
    await insistOn(submission, seen, await approvePlan(submission.slack, seen, submission.person));
  },
  async approve(submission) {
    await vote(submission, [await actionIn(submission)], () => ({ choice: "approve" }));
  },
  task: async (submission) => (wordsIn(submission) ? submitShortcut(submission, wordsIn(submission)) : EMPTY),
  approve_some: approveSome,
  async reject(submission) {
    const actions = await openOnCard(submission, await actionIn(submission), ["pending"]);
    await vote(submission, actions, () => ({ choice: "reject", reason: wordsIn(submission) || null }));
  },
  edit,
  async escalate(submission) {
    const action = await actionIn(submission);
    if (!wordsIn(submission)) return EMPTY;
    await lookUp(submission, [submission.person]);
    return insistOn(
      submission,
      { run: action.scopeId, action },
      await escalateNow(submission.slack, action, submission.person, wordsIn(submission)),
    );
  },
  async answer(submission) {
    const question = await readQuestion(submission.slack.database.db, idIn(submission.value));
    if (!question) throw new Declined(UNKNOWN);
    if (!wordsIn(submission)) return EMPTY;
    return insistOn(
      submission,
      { run: question.runId },
      await answerQuestion(submission.slack, question, submission.person, wordsIn(submission)),
    );
  },
};
