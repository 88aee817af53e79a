import { mergeNeeds, seatCount } from "./need.js";
import { REQUESTER, type ComputedMembers, type Need } from "./policy.js";

interface Member {
  id: string;
  /** The groups that list them. A computed group names them by id or email instead. */
  groups: string[];
  email?: string;
}

/** Someone who is away, as their deputy may stand in for them. */
export interface Covered extends Member {
  /** The groups in which the policy allows cover. */
  within: string[];
  /** Who chose the deputy: they themselves, or an admin. */
  setBy: string;
}

export interface Signer extends Member {
  covers?: Covered[];
}

export interface Quorum {
  need: Need;
  /** The requester's user id. */
  requester: string;
  /** Once escalated, the group whose members may fill any group's seat. */
  escalatedTo: string | null;
  members?: ComputedMembers;
}

/** Who holds which seat when as many as possible are filled. */
export interface Seating {
  /** Empty when the quorum is met. */
  open: Need;
  /** For each signer who holds a seat, whose place they take: their own id, or that of someone they cover. */
  places: Map<string, string>;
}

/** A seat that a signer could fill, and in whose place. */
interface Way {
  signer: string;
  place: string;
  seat: string;
}

export function seatingOf(quorum: Quorum, given: Signer[]): Seating {
  const signers = new Map(given.map((signer) => [signer.id, signer]));
  const capacity = new Map(Object.entries(mergeNeeds(quorum.need)));
  const seated = new Map<string, Way[]>([...capacity.keys()].map((seat) => [seat, []]));
  const waysThrough = (signer: string, person: Member): Way[] =>
    seatsOf(quorum, person).map((seat) => ({ signer, place: person.id, seat }));
  const ways = new Map([...signers].map(([id, signer]) => [id, waysThrough(id, signer)]));

  // Someone already seated moves to another of their seats if that makes room (an augmenting path).
  function place(signer: string, tried: Set<string>): boolean {
    for (const way of ways.get(signer) ?? []) {
      if (tried.has(way.seat)) continue;
      tried.add(way.seat);
      const holders = seated.get(way.seat) ?? [];
      const free = holders.length < (capacity.get(way.seat) ?? 0);
      const index = free ? holders.length : holders.findIndex((holder) => place(holder.signer, tried));
      if (index === -1) continue;
      holders[index] = way;
      return true;
    }
    return false;
  }

  // Everyone tries their own seats before any cover is looked at.
  const unseated = [...signers.keys()].filter((id) => !place(id, new Set()));
  // A person's place gives one signature: their own if they have signed, or else one deputy's.
  const spokenFor = new Set(signers.keys());
  for (const [id, signer] of signers) {
    for (const away of coveredBy(quorum, signer).filter((each) => !spokenFor.has(each.id))) {
      spokenFor.add(away.id);
      ways.get(id)?.push(...waysThrough(id, away));
    }
  }
  if (given.some(({ covers }) => covers)) for (const id of unseated) place(id, new Set());

  const open = [...capacity].map(([seat, count]) => [seat, count - (seated.get(seat)?.length ?? 0)] as const);
  return {
    open: Object.fromEntries(open.filter(([, count]) => count > 0)),
    places: new Map([...seated.values()].flat().map((way) => [way.signer, way.place])),
  };
}

/** The seats left when as many as possible are filled, one person to a seat. Empty when the quorum is met. */
export function openSeats(quorum: Quorum, signers: Signer[]): Need {
  return seatingOf(quorum, signers).open;
}

/** Whether they could fill some seat, taken or not. */
export function isEligible(quorum: Quorum, signer: Signer): boolean {
  return seatsOf(quorum, signer).length > 0 || coveredBy(quorum, signer).length > 0;
}

/** Whether their vote would leave fewer seats open. */
export function fillsASeat(quorum: Quorum, signers: Signer[], candidate: Signer): boolean {
  if (signers.some((signer) => signer.id === candidate.id)) return false;
  return seatCount(openSeats(quorum, [...signers, candidate])) < seatCount(openSeats(quorum, signers));
}

/** Those whose seats this signer may fill. A requester who chose the deputy would have chosen who signs their call. */
export function coveredBy(quorum: Quorum, { id, covers = [] }: Signer): Covered[] {
  return covers.filter(
    (away) => ![id, away.id, away.setBy].includes(quorum.requester) && seatsOf(quorum, away).length > 0,
  );
}

function isIn({ members = {} }: Quorum, person: Member | Covered, group: string): boolean {
  if ("within" in person && !person.within.includes(group)) return false;
  if (!Object.hasOwn(members, group)) return person.groups.includes(group);
  return members[group]?.names.some((name) => name === person.id || name === person.email) ?? false;
}

/** Their own groups' seats come first, so that a card shows them where a reader expects. */
function seatsOf(quorum: Quorum, person: Member | Covered): string[] {
  const seats = Object.keys(quorum.need).filter((seat) => (quorum.need[seat] ?? 0) > 0);
  if (person.id === quorum.requester) return seats.filter((seat) => seat === REQUESTER);

  const groups = seats.filter((seat) => seat !== REQUESTER);
  const own = groups.filter((group) => isIn(quorum, person, group));
  const escalated = quorum.escalatedTo !== null && isIn(quorum, person, quorum.escalatedTo);
  return escalated ? [...new Set([...own, ...groups])] : own;
}
