import type { Db, Transaction } from "../db/transaction.js";
import { tell } from "../people/notes.js";
import { findPeople, readPeople, type Person, type Profile } from "../people/people.js";
import { namesIn } from "../policy/computed-groups.js";
import { groupsOf, listsInPerson, membersOf } from "../policy/groups.js";
import { groupSeats } from "../policy/need.js";
import { ADMINS, type Policy } from "../policy/policy.js";
import type { Covered, Signer } from "../policy/seats.js";
import type { ToolSpec } from "../tools/tool.js";
import type { Action } from "./action.js";
import type { Roster } from "./view.js";

/** Null for someone who may neither start runs nor vote. */
export function signerOf(policy: Policy, person: Profile | undefined): Signer | null {
  if (!person) return null;
  const isListed = ["guest", "outsider"].includes(person.standing) && listsInPerson(policy, person);
  const takesPart = person.standing === "member" || isListed;
  if (!takesPart) return null;
  const covers = coversOf(policy, person);
  return {
    id: person.id,
    groups: groupsOf(policy, person),
    ...(policy.computedGroups && person.email && { email: person.email }),
    ...(covers.length > 0 && { covers }),
  };
}

/** Only the seats of someone who is away pass to their deputy. Their rights, and those whom they cover, do not. */
function coversOf(policy: Policy, { standing, covering = [] }: Profile): Covered[] {
  const within = policy.cover?.groups;
  if (!within || standing !== "member") return [];
  return covering.flatMap((away) => {
    const signer = signerOf(policy, { ...away, covering: [] });
    return signer ? [{ ...signer, within, setBy: away.setBy }] : [];
  });
}

/** Someone who is away is not asked or reminded, but may still sign. */
export function isAway(policy: Policy, person: Person | undefined): boolean {
  return policy.cover !== undefined && Boolean(person?.deputy);
}

export function signersAmong(policy: Policy, people: (Profile | undefined)[]): Signer[] {
  return people.flatMap((person) => signerOf(policy, person) ?? []);
}

export function isAdmin(policy: Policy, person: Profile | undefined): boolean {
  return signerOf(policy, person)?.groups.includes(ADMINS) ?? false;
}

/** A source with `allow` does not exist for anyone else. */
export function mayUse(policy: Policy, person: Profile, { allow }: ToolSpec): boolean {
  return allow === null || groupsOf(policy, person).some((group) => allow.includes(group));
}

/** A person as the trail keeps them: who they were at the time. */
export function asRecorded(policy: Policy, person: Profile): object {
  return { id: person.id, name: person.name, email: person.email, groups: groupsOf(policy, person) };
}

/** The members of these groups who may take part. */
export async function activeMembers(db: Db, policy: Policy, groups: string[]): Promise<Person[]> {
  return (await findPeople(db, membersOf(policy, groups))).filter((person) => signerOf(policy, person));
}

/** Tells each admin, once for each key. */
export async function tellAdmins(tx: Transaction, policy: Policy, key: string, text: string): Promise<void> {
  for (const { id } of await activeMembers(tx.db, policy, [ADMINS])) {
    await tell(tx, { id: `admin ${key} ${id}`, person: id, text });
  }
}

/** Everyone who may sign these actions or has acted on them, the members of `groups`, and the people in `ids`. */
export async function readRoster(
  db: Db,
  policy: Policy,
  actions: Action[],
  groups: string[] = [],
  ids: (string | null)[] = [],
): Promise<Roster> {
  const asked = actions.flatMap((action) => [
    ...groupSeats(action.requirement.need),
    ...(action.escalatedTo ? [action.escalatedTo] : []),
  ]);
  const acted = actions.flatMap(
    ({ requester, votes, endedBy, editedBy, escalatedBy, slowEdit, earlier, underGrant }) => [
      requester,
      endedBy,
      editedBy,
      escalatedBy,
      slowEdit?.editor ?? null,
      ...votes.flatMap(({ voter, inPlaceOf = null }) => [voter, inPlaceOf]),
      ...(underGrant?.signers ?? []),
      ...(earlier ?? []).flatMap((call) => [call.requester, call.endedBy]),
    ],
  );
  const computed = actions.flatMap(({ requirement }) => namesIn(requirement.members));
  const [members, named, others] = await Promise.all([
    activeMembers(db, policy, [...new Set([...asked, ...groups])]),
    // Also those who may not sign, so that the card can say why.
    findPeople(db, membersOf(policy, [], computed)),
    readPeople(db, [...acted, ...ids]),
  ]);
  const seated = [...members, ...named];
  const deputies = await readPeople(db, policy.cover ? seated.map(({ deputy }) => deputy) : []);
  return { policy, people: new Map([...seated.map((person) => [person.id, person] as const), ...others, ...deputies]) };
}
