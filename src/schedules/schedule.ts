// A schedule shares its id and its lock with the run in which it was approved, and is shown on that run's plan card.
import { and, eq, inArray, ne, type SQL, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import { changeScope } from "../actions/scope.js";
import type { Services } from "../actions/services.js";
import { mayUse, signerOf } from "../actions/signers.js";
import { only } from "../db/database.js";
import { runs, schedules } from "../db/schema.js";
import type { Db, Transaction } from "../db/transaction.js";
import { accessProblem } from "../policy/groups.js";
import { lockRun, type Run, type RunCommand } from "../runs/run.js";
import { LIVE } from "../runs/save-schedule.js";
import { isDirect } from "../runs/start.js";

export type Schedule = typeof schedules.$inferSelect;

/** All that a screen says of a schedule. */
export interface ListedSchedule extends Schedule, Pick<Run, "task" | "channel" | "thread"> {
  /** The thread of the newest firing, if that got a run. */
  lastThread: string | null;
}

export interface ScheduleCommand extends RunCommand {
  schedule: Schedule;
}

async function select(db: Db, where: SQL | undefined, limit: number, offset = 0): Promise<ListedSchedule[]> {
  const last = alias(runs, "last");
  const { task, channel, thread } = runs;
  const found = await db
    .select({ schedule: schedules, task, channel, thread, lastThread: last.thread })
    .from(schedules)
    .innerJoin(runs, eq(runs.id, schedules.id))
    .leftJoin(last, eq(last.id, schedules.lastFiring))
    .where(where)
    .orderBy(sql`${inArray(schedules.status, LIVE)} desc`, sql`${schedules.createdAt} desc`)
    .limit(limit)
    .offset(offset);
  return found.map(({ schedule, ...rest }) => ({ ...schedule, ...rest }));
}

export async function readSchedule(db: Db, id: string): Promise<ListedSchedule | undefined> {
  return (await select(db, eq(schedules.id, id), 1))[0];
}

/** Those that may fire again come first, then the newest. With null for `owners` it lists everyone's. */
export function listSchedules(db: Db, owners: string[] | null, limit: number, offset = 0): Promise<ListedSchedule[]> {
  const isTheirs = owners ? inArray(schedules.owner, owners) : undefined;
  return select(db, and(isTheirs, ne(schedules.status, "deleted")), limit, offset);
}

export async function lockSchedule(services: Services, tx: Transaction, id: string): Promise<ScheduleCommand> {
  const command = await lockRun(services, tx, id);
  return { ...command, schedule: only(await tx.db.select().from(schedules).where(eq(schedules.id, id))) };
}

export function withSchedule<T>(
  services: Services,
  name: string,
  id: string,
  body: (command: ScheduleCommand) => Promise<T>,
): Promise<T> {
  return services.database.transact(name, async (tx) => body(await lockSchedule(services, tx, id)));
}

export function changeSchedule(command: ScheduleCommand, changes: Partial<Schedule>): void {
  const { tx, schedule, now } = command;
  Object.assign(schedule, changes);
  tx.write(tx.db.update(schedules).set(changes).where(eq(schedules.id, schedule.id)));
  // Nothing will copy its task and files again, so retention may begin to count.
  if (!LIVE.includes(schedule.status)) changeScope(command, { idleFrom: now });
  command.changed();
}

/** Why its owner could not ask for this task now, as a sentence for them; null if they could. */
export function lostAccess({ policy, requester, scope, run, schedule, tools }: ScheduleCommand): string | null {
  const signer = signerOf(policy, requester);
  if (!signer) return "Its owner is no longer a member of this workspace.";
  const place = { channel: run.channel, channelName: scope.channelName, isDirect: isDirect(run.channel) };
  const barred = accessProblem(policy, { ...place, groups: signer.groups });
  if (barred) return barred;
  const hidden = schedule.approvedTools.find((name) => {
    const spec = tools.find(name)?.spec;
    return spec && !mayUse(policy, requester, spec);
  });
  return hidden ? `Its owner may no longer use ${hidden}.` : null;
}
