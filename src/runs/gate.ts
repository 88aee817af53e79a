import { and, eq } from "drizzle-orm";
import type { Scope } from "../actions/action.js";
import { refuse, type Refused } from "../actions/command.js";
import { changeScope } from "../actions/scope.js";
import type { Services } from "../actions/services.js";
import { asRecorded, signerOf } from "../actions/signers.js";
import { only } from "../db/database.js";
import { plans } from "../db/schema.js";
import { currentPlan, unapprovedTools } from "./plans.js";
import { changeRun, MOST_REVISIONS, withRun, type Plan, type Run, type RunCommand } from "./run.js";
import { saveSchedule, whyNotSchedule, type SaveRefusal } from "./save-schedule.js";
import { addSteps, proceed } from "./steps.js";

export type GateRefusal =
  "not_requester" | "not_allowed" | "ended" | "plan_replaced" | "plan_approved" | "no_revisions" | SaveRefusal;
export type GateOutcome = { ok: true } | Refused<GateRefusal>;

/** The plan that someone has on their screen. */
export interface SeenPlan {
  run: string;
  version: number;
}

export function whyNotAtGate(run: Run, version: number, person: string): GateRefusal | null {
  if (person !== run.requester) return "not_requester";
  if (run.endedAt) return "ended";
  if (version !== run.version || run.status === "planning") return "plan_replaced";
  return run.status === "awaiting_approval" ? null : "plan_approved";
}

export function mayRevise({ revisions }: Run): boolean {
  return revisions < MOST_REVISIONS;
}

export function atGate(
  services: Services,
  tried: string,
  seen: SeenPlan,
  by: string,
  body: (command: RunCommand) => Promise<GateRefusal | void>,
): Promise<GateOutcome> {
  return withRun(services, tried, seen.run, async (command) => {
    const isActive = signerOf(command.policy, command.requester) !== null;
    const refusal = whyNotAtGate(command.run, seen.version, by) ?? (isActive ? await body(command) : "not_allowed");
    return refusal ? refuse(command, by, tried, refusal) : { ok: true };
  });
}

export async function decidePlan({ tx, run, now }: RunCommand, changes: Partial<Plan>): Promise<Plan> {
  const isCurrent = and(eq(plans.runId, run.id), eq(plans.version, run.version));
  return only(
    await tx.db
      .update(plans)
      .set({ ...changes, decidedAt: now })
      .where(isCurrent)
      .returning(),
  );
}

/** `ticks` are those that came with the click, if any did. They have the last word. */
export function approvePlan(
  services: Services,
  seen: SeenPlan,
  by: string,
  ticks?: Scope["ticks"],
): Promise<GateOutcome> {
  return atGate(services, "approve-plan", seen, by, async (command) => {
    const { version, steps, timing } = await currentPlan(command);
    const refusal = timing && (await whyNotSchedule(command, timing));
    if (refusal) return refusal;
    if (ticks) changeScope(command, { ticks });
    await decidePlan(command, { status: "approved" });
    const data = { version, ticks: command.scope.ticks, person: asRecorded(command.policy, command.requester) };
    command.record({ kind: "plan.approved", actor: by, data });
    if (timing) return saveSchedule(command, timing, unapprovedTools(command, steps));

    const approvedTools = [...new Set([...command.run.approvedTools, ...steps.flatMap(({ tools }) => tools)])];
    changeRun(command, { status: "running", approvedTools });
    await addSteps(command, version, steps);
    return proceed(command);
  });
}

export function tick(services: Services, seen: SeenPlan, by: string, ticks: Scope["ticks"]): Promise<GateOutcome> {
  return atGate(services, "tick", seen, by, async (command) => {
    changeScope(command, { ticks });
    command.record({ kind: "plan.ticked", actor: by, data: { version: seen.version, ticks } });
  });
}
