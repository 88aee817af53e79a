// A firing: a new thread, and in it an ordinary run of the approved plan. Slack must give the thread before the run can
// exist, so this is work of its own, and is safe to do twice.
import { eq } from "drizzle-orm";
import { only } from "../db/database.js";
import { type ScheduleCause, schedules } from "../db/schema.js";
import { tell } from "../people/notes.js";
import type { Lease } from "../queue/lease.js";
import type { Again } from "../queue/workers.js";
import { lockInbox } from "../runs/messages.js";
import { addPlan, unapprovedTools } from "../runs/plans.js";
import { changeRun, lockRun, readRun, type RunServices } from "../runs/run.js";
import { openRun } from "../runs/start.js";
import { givenFiles, readRunState } from "../runs/state.js";
import { proceed } from "../runs/steps.js";
import { halt } from "./manage.js";
import { type ListedSchedule, lockSchedule, lostAccess, readSchedule, type ScheduleCommand } from "./schedule.js";
import { endFiring } from "./timer.js";

export type Opening =
  | { kind: "opened"; thread: string; channelName: string; isPublic: boolean }
  | { kind: "refused"; code: string }
  | { kind: "later"; afterMs: number };

/** Posts the first message of a firing's thread, once. The wiring supplies it, as schedules know no Slack. */
export type OpenThread = (schedule: ListedSchedule) => Promise<Opening>;

type Opened = Extract<Opening, { kind: "opened" }>;

/** Null if the run has started, or else why it has not. */
async function startFiringRun(
  services: RunServices,
  { tx, schedule }: ScheduleCommand,
  id: string,
  { thread, channelName, isPublic }: Opened,
): Promise<string | null> {
  const approved = only([await readRunState(tx.db, schedule.id)].filter((state) => state !== undefined));
  const { requester, channel, task, context, feedback } = approved.run;
  const asked = { requester, channel, channelName, isPublic, thread, task, context, ticks: approved.scope.ticks };
  const files = await givenFiles(tx.db, approved);
  const started = await openRun(services, tx, id, { ...asked, files, origin: `firing ${id}`, scheduleId: schedule.id });
  if (!started.ok) return started.problem;

  const command = await lockRun(services, tx, id);
  // What its owner answered while the plan was written still holds, so the steps are told as well.
  const answers = approved.questions.flatMap(({ question, answer, forgotten }) =>
    answer && !forgotten ? `${question} → ${answer}` : [],
  );
  changeRun(command, { feedback: [...feedback, ...answers], approvedTools: schedule.approvedTools });
  const { description, reasoning, steps, lessons } = only(approved.plans.slice(-1));
  // A tool that only read when the plan was approved may change things by now, and nobody has agreed to that.
  const status = unapprovedTools(command, steps).length > 0 ? "proposed" : "approved";
  await addPlan(command, { description, reasoning, steps, lessons, status, cause: "task", timing: null });
  await proceed(command);
  return null;
}

/** Ends a firing that gets no run, and says why in its thread if it has one by now. */
async function giveUp(
  command: ScheduleCommand,
  thread: string | null,
  reason: string,
  isFailure = false,
): Promise<void> {
  const { tx, run, schedule } = command;
  command.record({ kind: "schedule.not_started", data: { firing: schedule.lastFiring, reason } });
  await endFiring(command, "not_started", isFailure ? reason : undefined);
  if (thread) await tell(tx, { channel: run.channel, thread, text: `This run did not start. ${reason}` });
}

/** False if the firing must not go on, which it has then stored and said. */
async function mayGoOn(
  command: ScheduleCommand,
  opening: Exclude<Opening, { kind: "later" }> | null,
): Promise<boolean> {
  const { status } = command.schedule;
  const thread = opening?.kind === "opened" ? opening.thread : null;
  const lost = lostAccess(command);
  const refused: ScheduleCause | null =
    opening?.kind === "refused" ? { kind: "cannot_post", detail: opening.code } : null;
  const cause: ScheduleCause | null = lost ? { kind: "no_access", detail: lost } : refused;
  if (status === "paused" || status === "deleted") await giveUp(command, thread, `Its schedule was ${status}.`);
  else if (cause) {
    await giveUp(command, thread, lost ?? `Slack refused my post (${cause.detail}).`);
    await halt(command, cause);
  } else return true;
  return false;
}

export async function startFiring(
  services: RunServices,
  openThread: OpenThread,
  id: string,
  lease: Lease,
): Promise<Again> {
  const { database, directory } = services;
  const [found] = await database.db.select({ id: schedules.id }).from(schedules).where(eq(schedules.lastFiring, id));
  const schedule = found && (await readSchedule(database.db, found.id));
  if (!schedule || schedule.lastOutcome || (await readRun(database.db, id))) return;
  const locked = <T>(body: (command: ScheduleCommand) => Promise<T>): Promise<T> =>
    database.transact("start-firing", async (tx) => {
      await lockInbox(tx, schedule.owner);
      const command = await lockSchedule(services, tx, schedule.id);
      await lease.confirm(tx);
      return body(command);
    });

  // Nobody is at the keyboard, so only a fresh look shows that the owner is still there.
  await directory.refresh([schedule.owner]);
  if (!(await locked((command) => mayGoOn(command, null)))) return;
  const opening = await openThread(schedule);
  if (opening.kind === "later") return opening.afterMs;
  await locked(async (command) => {
    if (!(await mayGoOn(command, opening)) || opening.kind !== "opened") return;
    const problem = await startFiringRun(services, command, id, opening);
    if (problem) await giveUp(command, opening.thread, problem, true);
    // Its card can link to the new thread now.
    command.changed();
  });
}
