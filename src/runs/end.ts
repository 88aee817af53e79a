import { and, eq, isNull, type SQL } from "drizzle-orm";
import { refuse, type Refused } from "../actions/command.js";
import { attach } from "../actions/attachments.js";
import { closeScope } from "../actions/scope.js";
import type { Services } from "../actions/services.js";
import { isAdmin } from "../actions/signers.js";
import { cut } from "../base/text.js";
import { questions, runs, steps, type Unseen } from "../db/schema.js";
import { readPerson } from "../people/people.js";
import { conversationKey } from "./messages.js";
import { changeRun, withRun, type RunCommand } from "./run.js";

const WITHDRAWN = {
  completed: "The run ended.",
  failed: "The run failed.",
  cancelled: "The run was cancelled.",
  scheduled: "The run ended.",
};

export async function endRun(
  command: RunCommand,
  status: keyof typeof WITHDRAWN,
  ending: string | null,
  by: string | null = null,
): Promise<void> {
  const { tx, run, now } = command;
  changeRun(command, { status, ending, endedBy: by, endedAt: now, concerns: [] });
  const stepsThat = (state: "waiting" | "running"): SQL | undefined =>
    and(eq(steps.runId, run.id), eq(steps.status, state));
  await tx.db.update(steps).set({ status: "stopped", endedAt: now }).where(stepsThat("running"));
  await tx.db.update(steps).set({ status: "dropped" }).where(stepsThat("waiting"));
  await tx.db
    .update(questions)
    .set({ closedAt: now })
    .where(and(eq(questions.runId, run.id), isNull(questions.closedAt)));
  await closeScope(command, WITHDRAWN[status]);
  // A message that asked to stop one of several runs may have its answer now.
  if (command.scope.holds.length > 0) tx.schedule({ kind: "thread", subject: conversationKey(run) });
  // Its schedule keeps count of how its runs end.
  if (run.scheduleId) tx.schedule({ kind: "schedule", subject: run.scheduleId });
  const reason = status === "completed" || ending === null ? undefined : cut(ending, 1000);
  command.record({ kind: `run.${status}`, actor: by, data: { tokens: run.tokens, reason } });
}

/** An answer that is longer than this goes to the thread as a file, and the closing card has only its beginning. */
export const LONGEST_ON_A_CARD = 2400;
export const ANSWER_FILE = "answer.md";

export async function completeRun(command: RunCommand, answer: string, unseen: Unseen[] = []): Promise<void> {
  if (unseen.length > 0) changeRun(command, { unseen });
  const file = { name: ANSWER_FILE, mediaType: "text/markdown", bytes: Buffer.from(answer) };
  if (answer.length > LONGEST_ON_A_CARD) await attach(command, command.run.id, "file", [file]);
  await endRun(command, "completed", answer);
}

/** Ends a run with a reason in plain words, unless it has ended already. */
export function failRun(services: Services, id: string, reason: string, tokens = 0): Promise<void> {
  return withRun(services, "fail-run", id, async (command) => {
    if (command.run.endedAt) return;
    changeRun(command, { tokens: command.run.tokens + tokens });
    await endRun(command, "failed", reason);
  });
}

export type CancelRefusal = "may_not_cancel" | "ended";

/** `by.id` is null for the operator at the command line, who needs no permission. */
export function cancelRun(
  services: Services,
  id: string,
  by: { id: string } | { id: null; name: string },
): Promise<{ ok: true } | Refused<CancelRefusal>> {
  return withRun(services, "cancel", id, async (command) => {
    const { run, tx, policy } = command;
    if (by.id === null) {
      if (run.endedAt) return { ok: false, refusal: "ended" };
    } else {
      const isEntitled = by.id === run.requester || isAdmin(policy, await readPerson(tx.db, by.id));
      if (!isEntitled || run.endedAt) return refuse(command, by.id, "cancel", isEntitled ? "ended" : "may_not_cancel");
    }
    await endRun(command, "cancelled", by.id === null ? `Task cancelled by ${by.name}.` : null, by.id);
    return { ok: true };
  });
}

/** Cancels the runs of someone whose account was deactivated. */
export async function cancelRunsOf(services: Services, requester: string): Promise<void> {
  const { db } = services.database;
  const unfinished = await db
    .select({ id: runs.id })
    .from(runs)
    .where(and(eq(runs.requester, requester), isNull(runs.endedAt)));
  for (const { id } of unfinished) {
    await withRun(services, "cancel", id, async (command) => {
      if (command.run.endedAt || command.requester.standing !== "deactivated") return;
      await endRun(command, "cancelled", "Task cancelled, because the requester's account was deactivated.");
    });
  }
}
