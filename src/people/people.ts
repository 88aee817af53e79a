import { arrayOverlaps, inArray, or, sql } from "drizzle-orm";
import { people } from "../db/schema.js";
import { type Db, prepared, type Transaction } from "../db/transaction.js";

export type Person = typeof people.$inferSelect;
export type Profile = Pick<Person, "id" | "name" | "email" | "timeZone" | "standing" | "userGroups">;

/** How old a look at someone may be when what they do approves no call, such as starting a run. */
export const RECENT_MS = 5 * 60_000;

const withIds = prepared("people-with-ids", (db) =>
  db
    .select()
    .from(people)
    .where(sql`${people.id} = any(${sql.placeholder("ids")}::text[])`),
);

export async function readPeople(db: Db, ids: (string | null)[]): Promise<Map<string, Person>> {
  const wanted = [...new Set(ids)].filter((id) => id !== null);
  const found = wanted.length > 0 ? await withIds(db, { ids: wanted }) : [];
  return new Map(found.map((person) => [person.id, person]));
}

export async function readPerson(db: Db, id: string): Promise<Person | undefined> {
  return (await readPeople(db, [id])).get(id);
}

/** Everyone whom these ids, emails and user groups name. */
export async function findPeople(
  db: Db,
  { ids, emails, userGroups }: { ids: string[]; emails: string[]; userGroups: string[] },
): Promise<Person[]> {
  if (ids.length + emails.length + userGroups.length === 0) return [];
  const inUserGroup = userGroups.length > 0 ? arrayOverlaps(people.userGroups, userGroups) : undefined;
  return db
    .select()
    .from(people)
    .where(or(inArray(people.id, ids), inArray(people.email, emails), inUserGroup))
    .orderBy(people.name, people.id);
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
