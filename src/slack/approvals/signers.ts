// How cards name signers: deputies with the people whom they sign for, and what became of a computed group.
import { approversOf, quorumOf, type Action } from "../../actions/action.js";
import { isAway, signerOf } from "../../actions/signers.js";
import type { Roster, Signing } from "../../actions/view.js";
import type { Standing } from "../../db/schema.js";
import { isComputed, listedSeats } from "../../policy/groups.js";
import { describeNeed, groupSeats, seatCount } from "../../policy/need.js";
import type { Need } from "../../policy/policy.js";
import { seatingOf, type Signer } from "../../policy/seats.js";
import { line } from "../cards/blocks.js";
import { nameOf } from "../cards/card.js";

const MOST_NAMES = 6;

export const STANDINGS: Record<Exclude<Standing, "member">, string> = {
  guest: "is a guest",
  outsider: "is from another organisation",
  bot: "is a bot",
  deactivated: "is deactivated",
};

function listOf(names: string[], most = MOST_NAMES): string {
  return names.length > most ? `${names.slice(0, most).join(", ")} and ${names.length - most} more` : names.join(", ");
}

/** "Dee", or "Dee (for Ana)". */
function inPlace(roster: Roster, id: string, place: string | null | undefined): string {
  return place && place !== id ? `${nameOf(roster, id)} (for ${nameOf(roster, place)})` : nameOf(roster, id);
}

/** Who approved these actions, which no longer wait. Empty if nobody did. */
export function signedNames(roster: Roster, actions: Action[], most?: number): string {
  const votes = actions.flatMap((action) => action.votes.filter(({ voter }) => approversOf(action).includes(voter)));
  const distinct = new Map(votes.map((vote) => [`${vote.voter} ${vote.inPlaceOf}`, vote]));
  return listOf(
    [...distinct.values()].map(({ voter, inPlaceOf }) => inPlace(roster, voter, inPlaceOf)),
    most,
  );
}

/** Whose yes counts on an action that waits. */
export function seatedNames(roster: Roster, { signed, places }: Signing): string {
  return listOf(signed.map(({ id }) => inPlace(roster, id, places.get(id))));
}

/** Whose seat this person's yes would fill, if that is not their own. */
export function wouldSignFor(action: Action, signed: Signer[], signer: Signer): string | undefined {
  const place = signer.covers && seatingOf(quorumOf(action), [...signed, signer]).places.get(signer.id);
  return place === signer.id ? undefined : place;
}

/** Whose yes would help. Those who are away come last. */
export function awaitedNames(roster: Roster, action: Action, { signed, awaited }: Signing): string {
  const away = awaited.filter(({ id }) => isAway(roster.policy, roster.people.get(id)));
  return listOf([
    ...awaited
      .filter((signer) => !away.includes(signer))
      .map((signer) => inPlace(roster, signer.id, wouldSignFor(action, signed, signer))),
    ...away.map(({ id }) => `${nameOf(roster, id)} (away)`),
  ]);
}

/** Why someone whom a computed group names cannot sign; null if they can. */
function obstacleFor(roster: Roster, { requester }: Action, name: string): string | null {
  const matching = [...roster.people.values()].filter(({ id, email }) => id === name || email === name);
  if (matching.some((person) => person.id !== requester && signerOf(roster.policy, person))) return null;
  const [person] = matching;
  if (!person) return `I cannot find ${line(name, 80)} in Slack`;
  const why =
    person.standing === "member" || person.id === requester ? "asked for this call" : STANDINGS[person.standing];
  return `${nameOf(roster, person.id)} ${why}`;
}

function computedGroupProblem(roster: Roster, action: Action, group: string): string {
  const { names = [], problem } = action.requirement.members?.[group] ?? {};
  if (problem) return `The group ${group} could not be worked out: ${line(problem, 160)}.`;
  if (names.length === 0) return `The group ${group} names nobody for this call.`;
  const obstacles = names.flatMap((name) => obstacleFor(roster, action, name) ?? []);
  return `Too few in the group ${group} can sign this${obstacles.length > 0 ? `: ${listOf(obstacles, 3)}` : ""}.`;
}

/** Why the seats in `lacking` would stay open even if everyone signed. Empty if there are none. */
export function whyLacking(roster: Roster, action: Action, lacking: Need): string {
  const listed = listedSeats(roster.policy, lacking);
  const computed = groupSeats(lacking).filter((group) => isComputed(roster.policy, group));
  const to = action.escalatedTo ? undefined : action.requirement.escalate?.to;
  const wayOut = to ? `Escalating to ${to} can help.` : "It cannot be approved as it stands.";
  return [
    ...(seatCount(listed) > 0
      ? [`Too few people can sign this: it lacks ${describeNeed(listed)}. An admin must add people to the group.`]
      : []),
    ...computed.map((group) => computedGroupProblem(roster, action, group)),
    ...(computed.length > 0 ? [wayOut] : []),
  ].join(" ");
}
