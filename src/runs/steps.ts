import { randomUUID } from "node:crypto";
import { and, eq, inArray } from "drizzle-orm";
import { type PlannedStep, steps } from "../db/schema.js";
import type { Toolbox } from "../tools/toolbox.js";
import type { RunCommand, Step } from "./run.js";
import { isUnfinished, openQuestions, questionsOf, stepsOf } from "./state.js";

export async function addSteps({ tx, run }: RunCommand, version: number, planned: PlannedStep[]): Promise<void> {
  const rows = planned.map(({ id: key, ...step }, position) => {
    return { ...step, id: randomUUID(), runId: run.id, version, position, key, status: "waiting" as const };
  });
  await tx.db.insert(steps).values(rows);
}

/** Takes unstarted steps out of the run: those with these ids, or all. */
export async function dropSteps(command: RunCommand, status: "reached" | "dropped", keys?: string[]): Promise<void> {
  await command.tx.db
    .update(steps)
    .set({ status })
    .where(and(eq(steps.runId, command.run.id), eq(steps.status, "waiting"), keys && inArray(steps.key, keys)));
  command.changed();
}

/** The screens that a step's tools act on. A screen belongs to one step at a time. */
export function screensOf(tools: Toolbox, step: Step): string[] {
  return step.tools.flatMap((name) => tools.find(name)?.spec.screen ?? []);
}

/** Makes the next thing due: the replanner, or every step whose needs are met and whose screen is free. */
export async function proceed({ tx, run, now, tools, changed }: RunCommand): Promise<void> {
  if (run.status !== "running") return;
  const [questions, all] = await Promise.all([questionsOf(tx.db, run.id), stepsOf(tx.db, run.id)]);
  if (openQuestions({ questions }).some(({ stepId }) => stepId === null)) return;
  const unfinished = all.filter(isUnfinished);
  if (run.concerns.length > 0 || unfinished.length === 0) return tx.schedule({ kind: "review", subject: run.id });

  const awaited = new Set(unfinished.map(({ key }) => key));
  const inUse = new Set(unfinished.flatMap((step) => (step.status === "running" ? screensOf(tools, step) : [])));
  const ready: string[] = [];
  for (const step of unfinished) {
    if (step.status !== "waiting" || step.needs.some((need) => awaited.has(need))) continue;
    const screens = screensOf(tools, step);
    if (screens.some((screen) => inUse.has(screen))) continue;
    for (const screen of screens) inUse.add(screen);
    ready.push(step.id);
  }
  if (ready.length === 0) return;
  await tx.db.update(steps).set({ status: "running", startedAt: now }).where(inArray(steps.id, ready));
  for (const id of ready) tx.schedule({ kind: "step", subject: id });
  changed();
}
