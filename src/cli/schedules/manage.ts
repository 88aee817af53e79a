import { pino } from "pino";
import { offlineServices } from "../../actions/services.js";
import { manageSchedule, type ScheduleChange } from "../../schedules/manage.js";
import { readSchedule } from "../../schedules/schedule.js";
import { SCHEDULE_REFUSALS } from "../../schedules/wording.js";
import { withDatabase } from "../database.js";
import { UsageError } from "../failure.js";
import { operator } from "../operator.js";
import { clock, print } from "../print.js";
import { readStorage } from "../settings.js";
import { withoutTools } from "../tools.js";

export function manage(change: ScheduleChange, id: string): Promise<void> {
  return withDatabase(readStorage(), async (database) => {
    if (!(await readSchedule(database.db, id)))
      throw new UsageError(`There is no schedule ${id}. \`countersign schedules list\` shows them.`);
    const services = offlineServices(database, await withoutTools(), pino({ enabled: false }));
    const outcome = await manageSchedule(services, id, change, operator());
    if (!outcome.ok) {
      process.exitCode = 1;
      return print(SCHEDULE_REFUSALS[outcome.refusal]);
    }
    const nextAt = (await readSchedule(database.db, id))?.nextAt;
    const stopped = `${change === "pause" ? "Paused" : "Deleted"}. A run that is under way goes on.`;
    await print(nextAt ? `Resumed. Its next time is ${clock(nextAt)} UTC.` : stopped);
  });
}
