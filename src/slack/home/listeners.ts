import { setPaused } from "../../actions/pause.js";
import { currentPolicy } from "../../actions/policies.js";
import { isAdmin } from "../../actions/signers.js";
import { readPerson } from "../../people/people.js";
import { Declined, recordRefusal, refreshPerson, type Click, type Listeners } from "../intake/gesture.js";
import { openHome } from "./publish.js";

// The buttons that only Home has.

async function pause(click: Click, paused: boolean): Promise<void> {
  const { database } = click.slack;
  await refreshPerson(click).catch((error: unknown) => {
    // Stopping is safe on what we last knew; starting again is not.
    if (!paused) throw error;
  });
  const person = await readPerson(database.db, click.person);
  if (person && isAdmin(await currentPolicy(database.db), person)) {
    await setPaused(database, paused, person);
    return;
  }
  const refusal = "Only an admin can pause or resume calls.";
  await recordRefusal(click, paused ? "pause" : "resume", refusal);
  throw new Declined(refusal);
}

export const HOME_LISTENERS: Listeners = {
  clicks: {
    home: ({ slack, person, value }) => openHome(slack, person, value),
    pause: (click) => pause(click, true),
    resume: (click) => pause(click, false),
  },
  openings: {},
  forms: {},
};
