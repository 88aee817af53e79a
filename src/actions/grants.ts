// A grant is the signers' yes to a requester's later calls. This is how one is given and ended; grant-use.ts spends it.
import { eq } from "drizzle-orm";
import { only } from "../db/database.js";
import { grants, type GrantEnding } from "../db/schema.js";
import { readPeople, readPerson, redrawHomes, type Person } from "../people/people.js";
import { seatCount } from "../policy/need.js";
import type { GrantTerms } from "../policy/policy.js";
import { isEligible, openSeats, type Signer } from "../policy/seats.js";
import type { Again } from "../queue/workers.js";
import { quorumOf, type Action } from "./action.js";
import { refuse, withScope, type Command, type Refused } from "./command.js";
import { endGrants, grantsWithIds, liveGrants, type Grant } from "./grant-store.js";
import type { Services } from "./services.js";
import { asRecorded, isAdmin, signersAmong } from "./signers.js";
import { actionsWithIds } from "./store.js";

export type GrantRefusal = "may_not_end_grant" | "grant_ended";

/** The grant that an action's card offers. A card for several calls offers none, as each would earn another. */
export function grantOn({ bundle, requirement }: Action): GrantTerms | undefined {
  return bundle ? undefined : requirement.grant;
}

/** Those of these signers who approved only the call itself. One of them is enough for there to be no grant. */
export function withholdersOf({ votes }: Action, signers: Signer[]): Signer[] {
  return signers.filter(({ id }) => !votes.some((vote) => vote.voter === id && vote.isForGrant));
}

/** For an action whose quorum has just been met by these signers. */
export function giveGrant(command: Command, action: Action, signers: Signer[], people: Map<string, Person>): void {
  const { tx, scope, policy, policyId, now } = command;
  const terms = grantOn(action);
  if (!terms || withholdersOf(action, signers).length > 0) return;
  const { id, requester, tool, args } = action;
  const given = { requester, client: scope.client, tool, calls: terms.calls, until: new Date(+now + terms.forMs) };
  const ids = signers.map((signer) => signer.id);
  tx.write(tx.db.insert(grants).values({ ...given, id, scopeId: scope.id, policyId, signers: ids }));
  const recorded = ids.flatMap((each) => people.get(each) ?? []).map((person) => asRecorded(policy, person));
  const data = { grant: id, ...given, args, same: terms.same ?? null, signers: recorded };
  command.record({ kind: "grant.given", actionId: id, data });
  tx.schedule({ kind: "grant", subject: id });
}

/** A grant with all that says what it covers. */
export interface CheckedGrant {
  grant: Grant;
  earnedBy: Action;
  /** Those of its signers who may still take part, as they stand now. */
  signers: Signer[];
  /** Why it approves nothing any more, though that may not be on record yet. */
  lapse: GrantEnding | null;
}

/**
 * Reads these grants, and ends those that have lapsed. Commands that spend or end a requester's grants take turns. They
 * share the lock of that requester's totals, since two locks could be taken in either order and deadlock.
 */
export async function checkGrants(command: Command, ids: string[]): Promise<CheckedGrant[]> {
  if (ids.length === 0) return [];
  const { tx, scope, policy, policyId, now } = command;
  await tx.lock(`totals ${scope.requester}`);
  const [found, earners] = await Promise.all([grantsWithIds(tx.db, ids), actionsWithIds(tx.db, ids)]);
  const people = await readPeople(
    tx.db,
    found.flatMap(({ signers }) => signers),
  );
  const checked = found.map((grant): CheckedGrant => {
    const earnedBy = only(earners.filter(({ id }) => id === grant.id));
    const quorum = quorumOf(earnedBy);
    const signers = signersAmong(
      policy,
      grant.signers.map((id) => people.get(id)),
    ).filter((signer) => isEligible(quorum, signer));
    const isSeated = signers.length === grant.signers.length && seatCount(openSeats(quorum, signers)) === 0;
    const lapses: [GrantEnding, boolean][] = [
      ["policy_changed", grant.policyId !== policyId],
      ["expired", now >= grant.until],
      ["seat_lost", !isSeated],
    ];
    return { grant, earnedBy, signers, lapse: lapses.find(([, holds]) => holds)?.[0] ?? null };
  });
  for (const { grant, lapse } of checked)
    if (lapse && !grant.ending) await endGrants(tx, eq(grants.id, grant.id), lapse);
  return checked;
}

/** A grant's timer. It also runs when the grant is given, and when someone's seats have changed. */
export function watchGrant(services: Services, id: string): Promise<Again> {
  return withScope(services, "watch-grant", { action: id }, async (command): Promise<Again> => {
    const { grant, lapse } = only(await checkGrants(command, [id]));
    if (lapse || grant.ending) return;
    await redrawHomes(command.tx);
    return grant.until.getTime() - command.now.getTime();
  });
}

/** Has every live grant looked at again, after a change of who may sign. */
export async function recheckGrants({ database }: Services): Promise<void> {
  for (const { id } of await liveGrants(database.db)) await database.schedule({ kind: "grant", subject: id });
}

/** Calls that it has approved, and that have not started, go back to their signers. */
export function revokeGrant(services: Services, id: string, by: string): Promise<{ ok: true } | Refused<GrantRefusal>> {
  return withScope(services, "revoke-grant", { action: id }, async (command) => {
    const { tx, policy } = command;
    const [checked] = await checkGrants(command, [id]);
    const mayEnd = checked?.grant.signers.includes(by) || isAdmin(policy, await readPerson(tx.db, by));
    if (!mayEnd) return refuse(command, by, "end-grant", "may_not_end_grant", id);
    const ended = await endGrants(tx, eq(grants.id, id), "revoked", by);
    return ended > 0 ? { ok: true } : refuse(command, by, "end-grant", "grant_ended", id);
  });
}
