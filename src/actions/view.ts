import { groupBy } from "../base/lists.js";
import type { Person } from "../people/people.js";
import { groupSeats, seatCount } from "../policy/need.js";
import type { Need, Policy } from "../policy/policy.js";
import { fillsASeat, isEligible, openSeats, seatingOf, type Seating, type Signer } from "../policy/seats.js";
import { approversOf, needsPeople, quorumOf, type Action, type Scope } from "./action.js";
import { isAway, signersAmong } from "./signers.js";

// The one way to see actions. Every card, direct message, Home row and reminder is drawn from this, so they cannot
// disagree about who is awaited. It is pure.

/** More calls than this are too many to read in Slack, or to draw again for each result. */
export const BIG_OVER = 50;

/** Actions that share a card. Most cards have one. */
export type Together = [Action, ...Action[]];

/** The people who matter to some actions, as last seen, and the policy that says which groups they are in. */
export interface Roster {
  policy: Policy;
  people: Map<string, Person>;
}

/** Where the signing of one waiting action stands. */
export interface Signing extends Seating {
  /** Those whose yes counts now. */
  signed: Signer[];
  /** Those whose yes would bring it closer. */
  awaited: Signer[];
  /** The seats that would stay open if everyone signed. */
  lacking: Need;
}

/** The actions on one card, and whom they wait for. */
export interface Bundle {
  id: string;
  actions: Together;
  waiting: Action[];
  /** Of the waiting action that is furthest from its quorum. Null when none waits. */
  standing: Signing | null;
  /** The actions that each person could bring closer now. */
  awaited: Map<string, Action[]>;
}

export function waitingOf(actions: Action[]): Action[] {
  return actions.filter(({ status }) => status === "pending");
}

export function bundleIdOf({ id, bundle }: Pick<Action, "id" | "bundle">): string {
  return bundle ?? id;
}

/** The key of the card that shows an action to its requester. */
export function requesterCardKey(action: Action): string {
  return `thread ${bundleIdOf(action)}`;
}

export function isForTheTeam({ requirement }: Action): boolean {
  return groupSeats(requirement.need).length > 0;
}

/** In a fixed order, so that a card does not change with the order in which people were read. */
export function signersOn({ policy, people }: Roster): Signer[] {
  return signersAmong(policy, [...people.values()]).sort((a, b) => (a.id < b.id ? -1 : 1));
}

export function signingOf(action: Action, signers: Signer[]): Signing {
  const quorum = quorumOf(action);
  const eligible = signers.filter((signer) => isEligible(quorum, signer));
  const signed = approversOf(action).flatMap((id) => eligible.find((signer) => signer.id === id) ?? []);
  const { open, places } = seatingOf(quorum, signed);
  // A change of groups can leave the quorum met by the votes already cast. Any further yes then completes it.
  const helps = (signer: Signer): boolean => seatCount(open) === 0 || fillsASeat(quorum, signed, signer);
  const awaited = eligible.filter((signer) => !signed.includes(signer) && helps(signer));
  return { signed, open, places, awaited, lacking: openSeats(quorum, eligible) };
}

export function bundleOf(actions: Together, roster: Roster): Bundle {
  const waiting = waitingOf(actions);
  const signers = waiting.length > 0 ? signersOn(roster) : [];
  const bundle: Bundle = { id: bundleIdOf(actions[0]), actions, waiting, standing: null, awaited: new Map() };
  // The actions on a card have the same seats, so those with the same votes stand alike.
  for (const alike of groupBy(waiting, (action) => `${action.escalatedTo} ${approversOf(action).join()}`).values()) {
    const standing = signingOf(alike[0], signers);
    if (!bundle.standing || standing.signed.length < bundle.standing.signed.length) bundle.standing = standing;
    for (const { id } of standing.awaited)
      bundle.awaited.set(
        id,
        [...(bundle.awaited.get(id) ?? []), ...alike].sort((a, b) => a.number - b.number),
      );
  }
  return bundle;
}

/** Those who are sent a message about it: all who are awaited, but for anyone who is away. */
export function toBeAsked({ awaited }: Bundle, { policy, people }: Roster): string[] {
  return [...awaited.keys()].filter((id) => !isAway(policy, people.get(id)));
}

/** A bundle for each card that these actions have: those that people were asked to sign, and those that were forbidden. */
export function bundlesOf(actions: Action[], roster: Roster): Bundle[] {
  const shown = actions.filter((action) => needsPeople(action) || action.status === "forbidden");
  return [...groupBy(shown, bundleIdOf).values()].map((together) => bundleOf(together, roster));
}

/** A task from a direct message or a private channel is for the requester and those who may sign. */
export function mayReadTitle(scope: Scope, action: Action, reader: Signer | null): boolean {
  return scope.isPublic || (reader !== null && (reader.id === scope.requester || isEligible(quorumOf(action), reader)));
}
