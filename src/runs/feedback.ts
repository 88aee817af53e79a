// What a requester's words do to a run, in each of its states.
import { and, eq, sql } from "drizzle-orm";
import { needsPeople, OPEN, type Action } from "../actions/action.js";
import { attach } from "../actions/attachments.js";
import { refuse, type Refused } from "../actions/command.js";
import { move } from "../actions/move.js";
import { changeScope } from "../actions/scope.js";
import type { Services } from "../actions/services.js";
import { actionsIn, readAction } from "../actions/store.js";
import { cut } from "../base/text.js";
import { plans } from "../db/schema.js";
import type { ToolFile } from "../tools/tool.js";
import { LONGEST_TITLE } from "./check-steps.js";
import { atGate, decidePlan, mayRevise, type GateOutcome, type GateRefusal, type SeenPlan } from "./gate.js";
import { changeRun, withRun, type RunCommand } from "./run.js";
import { proceed } from "./steps.js";

/** The requester's own words, and the files that came with them. */
export interface Feedback {
  words: string;
  files: ToolFile[];
}

async function keep(command: RunCommand, { words, files }: Feedback): Promise<void> {
  changeRun(command, { feedback: [...command.run.feedback, words] });
  await attach(command, command.run.id, "given", files);
}

async function revise(command: RunCommand, feedback: Feedback): Promise<GateRefusal | void> {
  const { run, tx } = command;
  if (run.status === "awaiting_approval") {
    if (!mayRevise(run)) return "no_revisions";
    await decidePlan(command, { status: "replaced", feedback: feedback.words });
    changeRun(command, { status: "planning" });
  } else if (run.version > 0) {
    const isCurrent = and(eq(plans.runId, run.id), eq(plans.version, run.version));
    tx.write(
      tx.db
        .update(plans)
        .set({ feedback: sql`concat_ws(E'\n', feedback, ${feedback.words}::text)` })
        .where(isCurrent),
    );
  }
  await keep(command, feedback);
  command.record({
    kind: "plan.changes_requested",
    actor: run.requester,
    data: { version: run.version, feedback: feedback.words },
  });
  tx.schedule({ kind: "plan", subject: run.id });
}

export function requestChanges(services: Services, seen: SeenPlan, by: string, words: string): Promise<GateOutcome> {
  return atGate(services, "request-changes", seen, by, (command) => revise(command, { words, files: [] }));
}

function takeBack(command: RunCommand, action: Action, { words }: Feedback): void {
  const reason = `The requester asked for it to be proposed again with changes: ${words}`;
  move(command, action, "withdrawn", { by: command.run.requester, cause: "change_requested", reason });
}

/** The steps and the replanner hear of it. Writes that nobody was shown are taken back, as they were chosen without it. */
async function steer(command: RunCommand, feedback: Feedback): Promise<Action[]> {
  await keep(command, feedback);
  const open = await actionsIn(command.tx.db, command.run.id, OPEN);
  for (const action of open.filter((each) => !each.readOnly && !needsPeople(each))) takeBack(command, action, feedback);
  changeRun(command, { concerns: [...command.run.concerns, "The requester gave new feedback."] });
  command.record({ kind: "run.steered", actor: command.run.requester, data: { feedback: feedback.words } });
  await proceed(command);
  return open.filter(needsPeople);
}

export type FeedbackOutcome =
  /** `untouched`: the calls that people were asked to sign, which stay as they are. */
  { ok: true; took: "revised" | "added" | "steered"; untouched: Action[] } | Refused<GateRefusal>;

/** Feedback on a run as a whole. `task` replaces the task, after an edit of the message that gave it. */
export function giveFeedback(
  services: Services,
  id: string,
  feedback: Feedback,
  task?: string,
): Promise<FeedbackOutcome> {
  return withRun(services, "feedback", id, async (command): Promise<FeedbackOutcome> => {
    const { run } = command;
    if (run.endedAt) return refuse(command, run.requester, "request-changes", "ended");
    const took = run.status === "running" ? "steered" : run.status === "planning" ? "added" : "revised";
    // A message is read again if its worker dies before marking it read.
    if (took !== "revised" && run.feedback.at(-1) === feedback.words && feedback.files.length === 0)
      return { ok: true, took, untouched: [] };
    const refusal = took === "steered" ? undefined : await revise(command, feedback);
    if (refusal) return refuse(command, run.requester, "request-changes", refusal);
    if (task !== undefined) {
      changeRun(command, { task });
      changeScope(command, { title: cut(task, LONGEST_TITLE) });
    }
    return { ok: true, took, untouched: took === "steered" ? await steer(command, feedback) : [] };
  });
}

/** Takes one call back without refusing it, so that the model proposes it anew. */
export function requestChangedCall(
  services: Services,
  { id, scopeId }: Action,
  feedback: Feedback,
): Promise<{ ok: true } | Refused<"closed">> {
  return withRun(services, "withdraw", scopeId, async (command) => {
    const action = await readAction(command.tx.db, id);
    if (!action || !OPEN.includes(action.status))
      return refuse(command, command.run.requester, "withdraw", "closed", id);
    takeBack(command, action, feedback);
    await attach(command, scopeId, "given", feedback.files);
    return { ok: true };
  });
}
