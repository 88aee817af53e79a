import { randomUUID } from "node:crypto";
import { eq } from "drizzle-orm";
import { attach } from "../actions/attachments.js";
import { SKIPPED } from "../actions/batch.js";
import type { Proposal } from "../actions/draft.js";
import { countProposed } from "../actions/scripts.js";
import { mayUse } from "../actions/signers.js";
import { submitChecked } from "../actions/submit.js";
import { cut } from "../base/text.js";
import { steps, turns, type TurnCall } from "../db/schema.js";
import type { Profile } from "../people/people.js";
import type { Policy } from "../policy/policy.js";
import type { Lease } from "../queue/lease.js";
import type { ToolFile, ToolSpec } from "../tools/tool.js";
import type { Toolbox } from "../tools/toolbox.js";
import { endRun } from "./end.js";
import { ask, type Asked } from "./questions.js";
import { changeRun, withRun, type Run, type RunCommand, type RunServices, type Step } from "./run.js";
import { stepsOf } from "./state.js";
import { proceed, screensOf } from "./steps.js";

/** One of the model's calls, as far as it could be checked without the lock. */
export type Call = { name: string } & (
  { proposal: Proposal } | { question: Asked } | { refusal: string } | { found: string }
);

export interface NewTurn {
  number: number;
  raw: string;
  calls: Call[];
  tokens: number;
  /** How many pieces of feedback the model was shown. */
  feedbackSeen: number;
  /** The keys of the parts of its context that it was the first to be shown. */
  newParts: string[];
  /** Set when the turn ends its step. */
  ending: Ending | null;
}

export interface Ending {
  /** `stopped`: it asked for a new plan. */
  status: "done" | "failed" | "stopped";
  summary: string;
  /** Why the replanner must look before anything else starts. */
  concern: string | null;
  /** The same, but only if steps are left to start. */
  concernIfMore: string | null;
  /** The screen after the step. */
  screen: ToolFile[];
}

export interface Contract {
  policy: Policy;
  requester: Profile;
  run: Run;
  step: Step;
  tools: Toolbox;
}

/** The approved plan is a contract: a step has the read-only tools, and those of its own that a person approved. */
export function isOffered({ policy, requester, run, step, tools }: Contract, spec: ToolSpec): boolean {
  const isApproved = step.tools.includes(spec.name) && run.approvedTools.includes(spec.name);
  // Even a read moves a screen, which another step may be using.
  const isFreeRead = spec.readOnly && (!spec.screen || screensOf(tools, step).includes(spec.screen));
  return (isFreeRead || isApproved) && mayUse(policy, requester, spec);
}

export function outsideThePlan(name: string): string {
  return `Forbidden: the approved plan does not give this step a tool named ${cut(name, 80)}. If it is needed, call replan.`;
}

/** After a question or a refusal, calls to anything else cannot start: what they follow did not happen. */
function withSkips(calls: Call[]): Call[] {
  const first = calls.findIndex((call) => "question" in call || "refusal" in call);
  const rest = first < 0 ? -1 : calls.findIndex((call, index) => index > first && call.name !== calls[first]?.name);
  return calls.map((call, index) => (rest >= 0 && index >= rest ? { name: call.name, refusal: SKIPPED } : call));
}

async function endStep(command: RunCommand, step: Step, ending: Ending): Promise<void> {
  const { status, summary, screen } = ending;
  command.tx.write(
    command.tx.db.update(steps).set({ status, summary, endedAt: command.now }).where(eq(steps.id, step.id)),
  );
  await attach(command, step.id, "after", screen);
  const others = ending.concernIfMore ? await stepsOf(command.tx.db, step.runId) : [];
  const concern = ending.concern ?? (others.some((other) => other.status === "waiting") ? ending.concernIfMore : null);
  if (concern) changeRun(command, { concerns: [...command.run.concerns, `Step "${step.key}": ${concern}`] });
  await proceed(command);
}

/** A turn commits with its actions and questions, or not at all. False if the step has ended, or waits for its actions. */
export function commitTurn(services: RunServices, lease: Lease, step: Step, taken: NewTurn): Promise<boolean> {
  return withRun(services, "commit-turn", step.runId, async (command) => {
    const { tx, run, scope } = command;
    await lease.confirm(tx);
    if (run.endedAt) return false;
    changeRun(command, { tokens: run.tokens + taken.tokens });
    // The requester has spoken since this turn began, so it is taken again with their words.
    if (run.feedback.length > taken.feedbackSeen) return true;
    if (taken.ending) {
      await endStep(command, step, taken.ending);
      return false;
    }

    const calls = withSkips(
      taken.calls.map((call) => {
        const isAllowed = !("proposal" in call) || isOffered({ ...command, step }, call.proposal.spec);
        return isAllowed ? call : { name: call.name, refusal: outsideThePlan(call.name) };
      }),
    );
    const proposals = calls.flatMap((call) => ("proposal" in call ? [call.proposal] : []));
    const { actions: most, proposedActions } = services.settings.limits;
    const over = scope.actionCount + proposals.length - most;
    // What scripts have proposed has a limit of its own.
    if (over > 0 && (proposedActions === null || over > (await countProposed(tx.db, run.id)))) {
      await endRun(
        command,
        "failed",
        `This task needs more than ${most} actions, which is the limit for one run. Split it into smaller tasks.`,
      );
      return false;
    }

    const id = randomUUID();
    const proposed = await submitChecked(command, proposals, { batch: id, wakes: lease.key });
    const numbers = proposed.map(({ number }) => number);
    const stored: TurnCall[] = [];
    for (const call of calls) {
      if ("proposal" in call) stored.push({ action: numbers.shift() ?? 0 });
      else if ("question" in call) stored.push({ question: await ask(command, call.question, step.id) });
      else if ("found" in call) stored.push({ found: call.found });
      else {
        stored.push({ refusal: call.refusal });
        command.record({ kind: "call.refused", data: { tool: cut(call.name, 80), reason: cut(call.refusal, 300) } });
      }
    }
    const { number, raw, feedbackSeen, newParts } = taken;
    tx.write(tx.db.insert(turns).values({ id, stepId: step.id, number, raw, feedbackSeen, newParts, calls: stored }));
    return proposed.length === 0;
  });
}

/** Keeps the screen as it was when a step began. */
export function keepScreenBefore(services: RunServices, lease: Lease, step: Step, screen: ToolFile[]): Promise<void> {
  return withRun(services, "keep-screen", step.runId, async (command) => {
    await lease.confirm(command.tx);
    await attach(command, step.id, "before", screen);
  });
}
