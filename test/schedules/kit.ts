import type { Script } from "../support/model.js";
import { call, shows, step, type Team, until } from "../support/team.js";

export const READ = [step("Look", [call("get_order", { order: "1042" })])];
export const REFUND = [step("Pay back", [call("refund", { order: "1042", amount: 9 })])];
/** It comes too seldom to fire by itself in a test. */
export const YEARLY = { cron: "0 9 1 7 *" };

/** Ines asks for a scheduled task, and approves it. */
export async function saved(team: Team, script: Script = {}, task = "Check the order every year") {
  const run = team.asks(team.ines, task, { steps: READ, schedule: YEARLY, ...script });
  await team.ines.click(await run.card("Approve & Schedule"), "Approve & Schedule");
  const card = await run.card("Delete schedule");
  const [{ id }] = await team.sql("select id from schedules order by created_at desc limit 1");
  const threads = () => team.cards("#general").filter((it) => shows(it, "Scheduled run"));

  /** Makes its next time one that has come, as if that much time had gone by. */
  async function falls(ago = "0 s") {
    await team.sql("update schedules set next_at = now() - $2::interval where id = $1 and status = 'active'", [
      id,
      ago,
    ]);
    await team.app().services.database.schedule({ kind: "schedule", subject: id });
  }

  /** Gives the first message of the new thread. */
  async function fires(ago?: string) {
    const before = threads().length;
    await falls(ago);
    return until(() => threads()[before], "a scheduled run's thread");
  }
  return { ...run, id: id as string, card, now: () => team.latest(card)!, threads, falls, fires };
}
