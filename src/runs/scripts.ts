// Submits the calls that a step's script proposed: all of them, or none.
import type { Action } from "../actions/action.js";
import type { Proposal } from "../actions/draft.js";
import { move } from "../actions/move.js";
import { countProposed, takeProposed } from "../actions/scripts.js";
import { readResults } from "../actions/store.js";
import { submitChecked } from "../actions/submit.js";
import { plural } from "../base/text.js";
import type { Lease } from "../queue/lease.js";
import { withRun, type RunCommand, type RunServices, type Step } from "./run.js";
import { isOffered, outsideThePlan } from "./turns.js";

export interface CheckedScript {
  script: Action;
  /** How many pieces of feedback the model had been shown when it wrote the script. */
  feedbackSeen: number;
  /** Its calls, or why one of them does not fit. */
  checked: { ok: true; proposals: Proposal[] } | { ok: false; problem: string };
}

/** Why calls that each fit their tool may still not be submitted. */
async function whyNot(
  { settings: { limits } }: RunServices,
  command: RunCommand,
  step: Step,
  proposals: Proposal[],
): Promise<string | null> {
  const outside = proposals.find(({ spec }) => !isOffered({ ...command, step }, spec));
  if (outside) return outsideThePlan(outside.spec.name);
  const { tx, scope } = command;
  const [had, most] =
    limits.proposedActions === null
      ? [scope.actionCount, limits.actions]
      : [await countProposed(tx.db, scope.id), limits.proposedActions];
  if (had + proposals.length <= most) return null;
  return `They would take this run past its limit of ${plural(most, "call")}, of which ${had.toLocaleString("en-US")} are used.`;
}

/** If its calls are refused, the script counts as failed, so that nobody takes them for made. */
export function commitScript(services: RunServices, lease: Lease, step: Step, given: CheckedScript): Promise<void> {
  const { script, feedbackSeen, checked } = given;
  return withRun(services, "commit-script", step.runId, async (command) => {
    const { tx, run } = command;
    await lease.confirm(tx);
    if (run.endedAt || !(await takeProposed(command, script))) return;
    const overtaken =
      run.feedback.length > feedbackSeen && "The requester has given new feedback since it was written.";
    const problem =
      overtaken || (checked.ok ? await whyNot(services, command, step, checked.proposals) : checked.problem);
    if (checked.ok && problem === null) {
      await submitChecked(command, checked.proposals, { batch: script.id, wakes: lease.key, areIndependent: true });
      return;
    }
    const reason = `None of the script's calls was submitted. ${problem}`;
    const printed = (await readResults(tx.db, run.id, [script.id], 5000)).get(script.id)?.text;
    move(command, script, "failed", { reason, changes: { result: `${reason}\nIt had printed:\n${printed}` } });
  });
}
