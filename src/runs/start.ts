import { randomUUID } from "node:crypto";
import { and, count, eq, isNull } from "drizzle-orm";
import type { Scope } from "../actions/action.js";
import { attach } from "../actions/attachments.js";
import { lockScope } from "../actions/command.js";
import { currentPolicy } from "../actions/policies.js";
import { NOT_A_MEMBER } from "../actions/refusals.js";
import { changeScope, openScope, setHold } from "../actions/scope.js";
import { asRecorded, signerOf } from "../actions/signers.js";
import { cut } from "../base/text.js";
import { only } from "../db/database.js";
import { runs } from "../db/schema.js";
import type { Transaction } from "../db/transaction.js";
import { readPerson } from "../people/people.js";
import { accessProblem } from "../policy/groups.js";
import type { ToolFile } from "../tools/tool.js";
import { lockInbox, writtenSince } from "./messages.js";
import type { Run, RunServices } from "./run.js";
import { givenFiles, readRunState } from "./state.js";

export interface Task extends Pick<Run, "origin" | "requester" | "channel" | "thread" | "task" | "context"> {
  channelName: Scope["channelName"];
  isPublic?: Scope["isPublic"];
  /** When it was asked, by Slack's clock. */
  ts?: string;
  files: ToolFile[];
  scheduleId?: Run["scheduleId"];
  /** The checkboxes that start out ticked. */
  ticks?: Scope["ticks"];
}

export type Started = { ok: true; id: string } | { ok: false; problem: string };

export function isDirect(channel: string): boolean {
  return channel.startsWith("D");
}

async function whyNot({ settings: { limits } }: RunServices, tx: Transaction, task: Task): Promise<string | null> {
  const policy = await currentPolicy(tx.db);
  const signer = signerOf(policy, await readPerson(tx.db, task.requester));
  if (!signer) return NOT_A_MEMBER;
  const barred = accessProblem(policy, { ...task, groups: signer.groups, isDirect: isDirect(task.channel) });
  if (barred) return barred;
  if (task.task.length > limits.taskCharacters) {
    const [length, most] = [task.task.length, limits.taskCharacters].map((each) => each.toLocaleString("en-US"));
    return `That task has ${length} characters, and the limit is ${most}. Shorten it, or attach the rest as a file.`;
  }
  const { unfinished } = only(
    await tx.db
      .select({ unfinished: count() })
      .from(runs)
      .where(and(eq(runs.requester, task.requester), isNull(runs.endedAt))),
  );
  if (unfinished < limits.unfinishedRuns) return null;
  return `You have ${unfinished} unfinished runs, which is the limit. Finish or cancel one first; my Home tab lists them.`;
}

/** Makes a run that has no plan yet, unless its requester may not. The caller has locked their inbox. */
export async function openRun(services: RunServices, tx: Transaction, id: string, task: Task): Promise<Started> {
  const { origin, scheduleId, requester, channel, channelName, thread, context } = task;
  const problem = await whyNot(services, tx, task);
  if (problem) {
    tx.record({ kind: "run.refused", actor: requester, data: { channel, problem } });
    return { ok: false, problem };
  }

  openScope(tx, { id, requester, channel, channelName, thread, title: task.task, isPublic: task.isPublic });
  const command = await lockScope(services, tx, { scope: id });
  const times = { createdAt: command.now, changedAt: command.now };
  await tx.db.insert(runs).values({
    id,
    origin,
    scheduleId,
    requester,
    channel,
    thread,
    context,
    task: task.task,
    status: "planning",
    ...times,
  });
  await attach(command, id, "given", task.files);
  const later = task.ts ? await writtenSince(tx, { channel, thread, author: requester, ts: task.ts }) : [];
  for (const hold of later) await setHold(tx, [id], hold, true);
  if (task.ticks?.length) changeScope(command, { ticks: task.ticks });
  const data = {
    task: cut(task.task, 2000),
    channel,
    thread,
    schedule: scheduleId ?? undefined,
    requester: asRecorded(command.policy, command.requester),
  };
  command.record({ kind: "run.started", actor: requester, data });
  command.changed();
  return { ok: true, id };
}

/** Starts a run, once for each origin. */
export function startRun(services: RunServices, task: Task): Promise<Started> {
  return services.database.transact("start-run", async (tx): Promise<Started> => {
    await lockInbox(tx, task.requester);
    const [earlier] = await tx.db.select({ id: runs.id }).from(runs).where(eq(runs.origin, task.origin));
    if (earlier) return { ok: true, id: earlier.id };
    const started = await openRun(services, tx, randomUUID(), task);
    if (started.ok) tx.schedule({ kind: "plan", subject: started.id });
    return started;
  });
}

export function retryOrigin(id: string): string {
  return `retry ${id}`;
}

/** Try again is a new run of the same task. Its planner is told what the failed one did and was told. */
export async function retryRun(services: RunServices, id: string, by: string): Promise<Started> {
  const { database } = services;
  const state = await readRunState(database.db, id);
  if (state?.run.status !== "failed") return { ok: false, problem: "Only a run that failed can be tried again." };
  const { run, scope } = state;
  if (by !== run.requester) return { ok: false, problem: "Only the person who asked for this can try it again." };
  if (run.prunedAt) return { ok: false, problem: "That run is too old to try again. Mention me with the task." };
  const files = await givenFiles(database.db, state);
  const { channelName, isPublic, ticks } = scope;
  const started = await startRun(services, { ...run, origin: retryOrigin(id), channelName, isPublic, ticks, files });
  await database.schedule({ kind: "show", subject: id });
  return started;
}
