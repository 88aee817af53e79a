import { refreshPeople } from "../../actions/vote.js";
import { RECENT_MS } from "../../people/people.js";
import { manageSchedule, type ScheduleChange } from "../../schedules/manage.js";
import { readSchedule } from "../../schedules/schedule.js";
import { SCHEDULE_REFUSALS } from "../../schedules/wording.js";
import { Declined, idIn, known, refreshPerson, type Click, type Listeners } from "../intake/gesture.js";

// The buttons of a schedule, on its plan card and in Home.

async function manage(click: Click, change: ScheduleChange): Promise<void> {
  const { slack, person, value } = click;
  const { id } = known(await readSchedule(slack.database.db, idIn(value)));
  // Pausing is safe on what we last knew of someone. Deleting and resuming wait for Slack to say who they are.
  await (change === "pause" ? refreshPeople(slack, [person], RECENT_MS) : refreshPerson(click));
  const outcome = await manageSchedule(slack, id, change, { id: person });
  if (!outcome.ok) throw new Declined(SCHEDULE_REFUSALS[outcome.refusal]);
}

export const SCHEDULE_LISTENERS: Listeners = {
  clicks: {
    pause_schedule: (click) => manage(click, "pause"),
    resume_schedule: (click) => manage(click, "resume"),
    delete_schedule: (click) => manage(click, "delete"),
  },
  openings: {},
  forms: {},
};
