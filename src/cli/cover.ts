import { lastDayAway } from "../actions/cover.js";
import { readAway, readPeople, type Person } from "../people/people.js";
import type { Policy } from "../policy/policy.js";
import { hasDatabase, withDatabase } from "./database.js";
import { readStorage } from "./settings.js";

export interface Absence {
  away: Person;
  deputy: Person;
  lastDay: string;
}

/** Who is away now, by the database. Nobody is where the policy has no cover, or there is no database yet. */
export async function readAbsences(policy: Policy): Promise<Absence[]> {
  const storage = policy.cover && readStorage();
  if (!storage || !hasDatabase(storage)) return [];
  return withDatabase(storage, async ({ db }) => {
    const all = await readAway(db);
    const deputies = await readPeople(
      db,
      all.map(({ deputy }) => deputy),
    );
    return all.flatMap((away) => {
      const deputy = deputies.get(away.deputy ?? "");
      return deputy?.covering?.some(({ id }) => id === away.id) ? [{ away, deputy, lastDay: lastDayAway(away) }] : [];
    });
  });
}
