// Cover: someone who is away has a deputy sign for them. This sets and ends it; policy/seats.ts says what a deputy may fill.
import { eq, sql } from "drizzle-orm";
import { dayAt, endOfDay } from "../base/days.js";
import { only } from "../db/database.js";
import { controls, people, type Standing } from "../db/schema.js";
import type { Transaction } from "../db/transaction.js";
import { tell } from "../people/notes.js";
import { readPeople, redrawHomes, type Person, type Profile } from "../people/people.js";
import { isComputed } from "../policy/groups.js";
import { ADMINS, type Policy } from "../policy/policy.js";
import type { Again } from "../queue/workers.js";
import type { Refused } from "./command.js";
import { policyById } from "./policies.js";
import type { Services } from "./services.js";
import { activeMembers, asRecorded, isAdmin, signerOf } from "./signers.js";

export type CoverRefusal =
  | "may_not_arrange"
  | "no_seat_to_cover"
  | "deputy_is_self"
  | `deputy_${Exclude<Standing, "member"> | "unknown"}`
  | "day_past"
  | "day_too_late";

export interface Cover {
  person: string;
  deputy: string;
  /** The last day away, in the person's own time zone. */
  day: string;
}

/** Anyone might turn out to be in a computed group, so covering one lets everyone name a deputy. */
export function mayHaveCover(policy: Policy, person: Profile | undefined): boolean {
  const signer = signerOf(policy, person);
  return (
    signer !== null &&
    (policy.cover?.groups ?? []).some((group) => signer.groups.includes(group) || isComputed(policy, group))
  );
}

/** The last day of someone's cover. */
export function lastDayAway({ awayUntil, timeZone }: Person): string {
  return dayAt((awayUntil?.getTime() ?? 0) - 1, timeZone);
}

/** The latest day that cover which is set now may last to. */
export function latestDay({ cover }: Policy, timeZone: string | null, now: Date): string {
  return dayAt(now.getTime() + (cover?.maxMs ?? 0), timeZone);
}

/** A transaction that holds the lock on one person's cover. */
interface Arranging {
  tx: Transaction;
  policy: Policy;
  now: Date;
  person: Person | undefined;
  /** Who acts; null for the timer. */
  by: string | null;
  named: Map<string, Person>;
}

function arranging<T>(
  { database }: Services,
  { person: id, deputy }: Pick<Cover, "person"> & Partial<Cover>,
  by: string | null,
  body: (arranging: Arranging) => Promise<T>,
): Promise<T> {
  return database.transact("cover", async (tx) => {
    await tx.lock(`cover ${id}`);
    const clock = sql`clock_timestamp()`.mapWith(people.seenAt);
    const { policyId, now } = only(await tx.db.select({ policyId: controls.policyId, now: clock }).from(controls));
    const asked = await readPeople(tx.db, [id, by, deputy ?? null]);
    const person = asked.get(id);
    const named = new Map([...asked, ...(await readPeople(tx.db, [person?.deputy ?? null]))]);
    return body({ tx, policy: await policyById(tx.db, policyId), now, person, by, named });
  });
}

function mayArrange({ policy, person, by, named }: Arranging): boolean {
  return by !== null && (by === person?.id || isAdmin(policy, named.get(by)));
}

function refuseCover({ tx, by }: Arranging, tried: string, refusal: CoverRefusal): Refused<CoverRefusal> {
  tx.record({ kind: "click.refused", actor: by, data: { tried, refusal } });
  return { ok: false, refusal };
}

function whyNotCover(state: Arranging, { deputy, day }: Cover): CoverRefusal | null {
  const { policy, now, person, named } = state;
  if (!mayArrange(state)) return "may_not_arrange";
  if (!person || !mayHaveCover(policy, person)) return "no_seat_to_cover";
  if (deputy === person.id) return "deputy_is_self";
  const standing = named.get(deputy)?.standing ?? "unknown";
  if (standing !== "member") return `deputy_${standing}`;
  if (day < dayAt(now.getTime(), person.timeZone)) return "day_past";
  return day > latestDay(policy, person.timeZone, now) ? "day_too_late" : null;
}

/** Tells all concerned but whoever did it, and has what waits on the covered groups drawn again. */
async function announce({ tx, policy, by }: Arranging, concerned: (string | null)[], text: string): Promise<void> {
  const admins = (await activeMembers(tx.db, policy, [ADMINS])).map(({ id }) => id);
  for (const person of new Set([...concerned, ...admins]))
    if (person && person !== by) await tell(tx, { person, text });
  for (const group of policy.cover?.groups ?? []) tx.schedule({ kind: "redraw", subject: group });
  await redrawHomes(tx);
}

/** Names someone's deputy, in place of any that they had. */
export function setCover(services: Services, by: string, cover: Cover): Promise<{ ok: true } | Refused<CoverRefusal>> {
  return arranging(services, cover, by, async (state) => {
    const { tx, policy, now, person, named } = state;
    const [refusal, deputy] = [whyNotCover(state, cover), named.get(cover.deputy)];
    if (refusal || !person || !deputy) return refuseCover(state, "set-cover", refusal ?? "deputy_unknown");
    const awayUntil = endOfDay(cover.day, person.timeZone);
    if (person.deputy === deputy.id && person.coverSetBy === by && person.awayUntil?.getTime() === awayUntil.getTime())
      return { ok: true };

    await tx.db.update(people).set({ deputy: deputy.id, awayUntil, coverSetBy: by }).where(eq(people.id, person.id));
    const data = { person: asRecorded(policy, person), deputy: asRecorded(policy, deputy), until: awayUntil };
    tx.record({ kind: "cover.set", actor: by, data });
    tx.schedule({ kind: "cover", subject: person.id }, awayUntil.getTime() - now.getTime());
    const sentences = [
      `${person.name} is away until the end of ${cover.day}, and ${deputy.name} signs for them, except on calls that either of them asks for.`,
      ...(by === person.id
        ? []
        : [`${named.get(by)?.name} arranged this, so it does not count on their calls either.`]),
      ...(deputy.deputy
        ? [`${deputy.name} is away too, until ${lastDayAway(deputy)}, and is sent nothing meanwhile.`]
        : []),
    ];
    await announce(state, [person.id, deputy.id, person.deputy], sentences.join(" "));
    return { ok: true };
  });
}

async function clear(state: Arranging, person: Person): Promise<void> {
  const { tx, policy, by, named } = state;
  await tx.db.update(people).set({ deputy: null, awayUntil: null, coverSetBy: null }).where(eq(people.id, person.id));
  tx.record({ kind: "cover.ended", actor: by, data: { person: asRecorded(policy, person), deputy: person.deputy } });
  const deputy = named.get(person.deputy ?? "")?.name ?? "Their deputy";
  await announce(
    state,
    [person.id, person.deputy],
    `${person.name}'s cover has ended. ${deputy} no longer signs for them.`,
  );
}

/** Ending cover that has ended changes nothing, and is no mistake. */
export function endCover(services: Services, by: string, id: string): Promise<{ ok: true } | Refused<CoverRefusal>> {
  return arranging(services, { person: id }, by, async (state) => {
    if (!mayArrange(state)) return refuseCover(state, "end-cover", "may_not_arrange");
    if (state.person?.deputy) await clear(state, state.person);
    return { ok: true };
  });
}

/** The timer of one person's cover. */
export function expireCover(services: Services, id: string): Promise<Again> {
  return arranging(services, { person: id }, null, async (state): Promise<Again> => {
    const { person, now } = state;
    if (!person?.awayUntil) return;
    return person.awayUntil > now ? person.awayUntil.getTime() - now.getTime() : clear(state, person);
  });
}
