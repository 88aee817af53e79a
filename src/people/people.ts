import { getTableColumns, isNotNull, or, sql, type SQL } from "drizzle-orm";
import { people } from "../db/schema.js";
import { type Db, isAmong, prepared, type Transaction } from "../db/transaction.js";

type Stored = typeof people.$inferSelect;

export interface Profile extends Pick<Stored, "id" | "name" | "email" | "timeZone" | "standing" | "userGroups"> {
  /** Those who are away and have them as deputy. Where it was not read, they sign for nobody else. */
  covering?: (Profile & { setBy: string })[];
}

export type Person = Stored & Profile;

/** The columns of a `Person`. Cover stops counting at its time, even if the timer that clears it is late. */
export const PERSON = {
  ...getTableColumns(people),
  covering: sql<NonNullable<Profile["covering"]>>`(
    select coalesce(json_agg(json_build_object(
      'id', away.id, 'name', away.name, 'email', away.email, 'timeZone', away.time_zone, 'standing', away.standing,
      'userGroups', away.user_groups, 'setBy', away.cover_set_by
    ) order by away.id), '[]')
    from people as away where away.deputy = "people"."id" and away.away_until > clock_timestamp()
  )`,
};

/** How old a look at someone may be when what they do approves no call, such as starting a run. */
export const RECENT_MS = 5 * 60_000;

const withIds = prepared("people-with-ids", (db) => db.select(PERSON).from(people).where(isAmong(people.id, "ids")));

export async function readPeople(db: Db, ids: (string | null)[]): Promise<Map<string, Person>> {
  const wanted = [...new Set(ids)].filter((id) => id !== null);
  const found = wanted.length > 0 ? await withIds(db, { ids: wanted }) : [];
  return new Map(found.map((person) => [person.id, person]));
}

export async function readPerson(db: Db, id: string): Promise<Person | undefined> {
  return (await readPeople(db, [id])).get(id);
}

const isNamed = or(isAmong(people.id, "ids"), isAmong(people.email, "emails"));
const finder = (
  name: string,
  where: SQL | undefined,
): ((db: Db, values: Record<string, unknown>) => Promise<Person[]>) =>
  prepared(name, (db) => db.select(PERSON).from(people).where(where).orderBy(people.name, people.id));
const named = finder("people-named", isNamed);
const namedOrGrouped = finder(
  "people-named-or-grouped",
  or(isNamed, sql`${people.userGroups} && ${sql.placeholder("userGroups")}::text[]`),
);

/** Everyone whom these ids, emails and user groups name. */
export async function findPeople(
  db: Db,
  { ids, emails, userGroups }: { ids: string[]; emails: string[]; userGroups: string[] },
): Promise<Person[]> {
  if (ids.length + emails.length + userGroups.length === 0) return [];
  return (userGroups.length > 0 ? namedOrGrouped : named)(db, { ids, emails, userGroups });
}

/** Everyone who has a deputy, the first to come back first. */
export function readAway(db: Db): Promise<Person[]> {
  return db.select(PERSON).from(people).where(isNotNull(people.deputy)).orderBy(people.awayUntil, people.id);
}

/** Has every Home tab that is open drawn again. */
export async function redrawHomes(tx: Transaction): Promise<void> {
  for (const { id } of await tx.db.select({ id: people.id }).from(people).where(isNotNull(people.homeOpenedAt)))
    tx.schedule({ kind: "home", subject: id });
}

export async function savePeople(tx: Transaction, profiles: Profile[]): Promise<void> {
  if (profiles.length === 0) return;
  // One order for all, so that two refreshes cannot deadlock.
  const rows = [...new Map(profiles.map((profile) => [profile.id, profile])).values()];
  await tx.db
    .insert(people)
    .values(rows.sort((a, b) => (a.id < b.id ? -1 : 1)))
    .onConflictDoUpdate({
      target: people.id,
      set: {
        name: sql`excluded.name`,
        email: sql`excluded.email`,
        timeZone: sql`excluded.time_zone`,
        standing: sql`excluded.standing`,
        userGroups: sql`excluded.user_groups`,
        seenAt: sql`now()`,
      },
    });
  for (const { id, standing } of rows) if (standing === "deactivated") tx.schedule({ kind: "departure", subject: id });
}
