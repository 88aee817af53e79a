// A vote, from looking the voter up to the commit.
import { eq, sql } from "drizzle-orm";
import { within } from "../base/time.js";
import { causeOf } from "../db/errors.js";
import * as tables from "../db/schema.js";
import { type Db, isAmong, prepared } from "../db/transaction.js";
import { PERSON, type Person } from "../people/people.js";
import { isEligible, seatingOf } from "../policy/seats.js";
import { type Action, approversOf, OPEN, quorumOf, type Vote } from "./action.js";
import { type Command, refuse, type Refused, withScope, withScopeReading } from "./command.js";
import { decideVote, type Refusal, type VoteDecision, whyClosed } from "./decide-vote.js";
import { giveGrant, grantOn } from "./grants.js";
import { move } from "./move.js";
import { supersedeStale } from "./rejudge.js";
import type { Services } from "./services.js";
import { asRecorded, signerOf, signersAmong } from "./signers.js";
import { actionsIn, actionsOnCard, actionsWithIds, addVote, notePlaces, removeVote } from "./store.js";

/** Slack waits three seconds for our answer to a click, and the commit needs some of them. */
const DIRECTORY_MS = 2200;

export interface Ballot {
  action: string;
  /** `untick` rejects one row of a card for several calls, and leaves identical calls alone. */
  choice: Vote["choice"] | "untick";
  reason?: string | null;
  /** With a yes: they also give the grant that the card offers. */
  isForGrant?: boolean;
}

export type VoteOutcome = VoteDecision | Refused<"directory_away">;

/** Brings these people up to date. False if the directory did not answer in time. */
export async function refreshPeople({ directory, log }: Services, ids: string[], maxAgeMs = 0): Promise<boolean> {
  const refreshing = directory.refresh(ids, maxAgeMs).then(() => true);
  const isDone = await within(DIRECTORY_MS, refreshing).catch((error: unknown) =>
    log.warn({ cause: causeOf(error) }, "could not look people up"),
  );
  return isDone ?? false;
}

/** No means no for the payload, not only for the card that was clicked. */
async function refuseTwins(command: Command, rejected: Action[], by: string): Promise<void> {
  const reasons = new Map(rejected.map(({ digest, reason }) => [digest, reason]));
  for (const twin of await actionsIn(command.tx.db, command.scope.id, OPEN)) {
    const reason = `The same call was rejected. ${reasons.get(twin.digest) ?? ""}`.trim();
    if (reasons.has(twin.digest))
      move(command, twin, twin.status === "pending" ? "rejected" : "withdrawn", { by, reason });
  }
}

/** One vote, inside a command. `people` holds the voter and everyone who has voted before. */
export function applyVote(
  command: Command,
  people: Map<string, Person>,
  action: Action,
  voterId: string,
  ballot: Omit<Ballot, "action">,
): VoteDecision {
  const { policy, now } = command;
  const { reason } = ballot;
  const choice = ballot.choice === "approve" ? "approve" : "reject";
  const person = people.get(voterId);
  const signed = approversOf(action).map((id) => people.get(id));
  const decision = decideVote(action, choice, {
    voter: signerOf(policy, person),
    signed: signersAmong(policy, signed),
    isRequesterActive: signerOf(policy, command.requester) !== null,
    now,
  });
  if (!decision.ok || !person)
    return refuse(command, voterId, choice, decision.ok ? "not_allowed" : decision.refusal, action.id);

  const quorum = quorumOf(action);
  const signers = signersAmong(policy, [...signed.filter((other) => other !== person), person]);
  const { places } = seatingOf(quorum, signers);
  const placeOf = (id: string): { inPlaceOf?: string } => (places.get(id) === id ? {} : { inPlaceOf: places.get(id) });
  if (decision.status !== "withdrawn") {
    const grant = choice === "approve" && ballot.isForGrant ? grantOn(action) : undefined;
    addVote(command, action, voterId, choice, grant !== undefined);
    const voter = asRecorded(policy, person);
    const data = { choice, digest: action.digest, voter, ...placeOf(voterId), grant, ...(reason && { reason }) };
    command.record({ kind: "action.voted", actionId: action.id, actor: voterId, data });
  }
  if (decision.status === "approved") {
    const counted = signers.filter((signer) => isEligible(quorum, signer));
    const data = {
      signers: counted.map(({ id, groups }) => ({ id, groups, ...placeOf(id) })),
      tier: action.requirement.tier,
      waitedMs: now.getTime() - action.createdAt.getTime(),
    };
    notePlaces(command, action, places);
    move(command, action, "approved", { data });
    giveGrant(command, action, counted, people);
  } else if (decision.status !== "pending") {
    move(command, action, decision.status, {
      by: voterId,
      reason,
      cause: ballot.choice === "untick" ? "unticked" : undefined,
    });
  }
  return decision;
}

/** The voter, and everyone who has voted on these actions. */
const readVoters = prepared("vote-read-voters", (db) =>
  db.select(PERSON).from(tables.people).where(sql`id = any(${sql.placeholder("voter")}::text || array(
    select voter from votes where ${isAmong(tables.votes.actionId, "ids")}
  ))`),
);

const readConcerned = prepared("vote-read-concerned", (db) =>
  db
    .selectDistinct({ requester: tables.actions.requester, voter: tables.votes.voter })
    .from(tables.actions)
    .leftJoin(tables.votes, eq(tables.votes.actionId, tables.actions.id))
    .where(isAmong(tables.actions.id, "ids")),
);

/** Any yes may be the last, and the last counts only people who may still sign. A no is safe on what we last knew. */
async function recheckPeople(services: Services, voter: string, ballots: Ballot[]): Promise<boolean> {
  const approved = ballots.filter(({ choice }) => choice === "approve").map(({ action }) => action);
  const others = approved.length > 0 ? await readConcerned(services.database.db, { ids: approved }) : [];
  const concerned = new Set([voter, ...others.flatMap((other) => [other.requester, other.voter ?? voter])]);
  return (await refreshPeople(services, [...concerned])) || approved.length === 0;
}

/** One person's votes on actions of one scope. The outcomes are in the order of the ballots. */
export async function castVotes(
  services: Services,
  voter: string,
  ballots: [Ballot, ...Ballot[]],
): Promise<VoteOutcome[]> {
  if (!(await recheckPeople(services, voter, ballots)))
    return ballots.map(() => ({ ok: false, refusal: "directory_away" }));
  const ids = ballots.map(({ action }) => action);
  const read = (db: Db): Promise<[Action[], Person[]]> =>
    Promise.all([actionsWithIds(db, ids), readVoters(db, { ids, voter })]);
  return withScopeReading(services, "vote", { action: ballots[0].action }, read, async (command, [found, voters]) => {
    const people = new Map(voters.map((person) => [person.id, person]));
    const actions = new Map(
      found.filter(({ scopeId }) => scopeId === command.scope.id).map((action) => [action.id, action]),
    );
    const outcomes = new Map<Ballot, VoteOutcome>();
    const cast = (choice: Ballot["choice"]): Action[] =>
      ballots.flatMap((ballot) => {
        const action = ballot.choice === choice ? actions.get(ballot.action) : undefined;
        const outcome = action && applyVote(command, people, action, voter, ballot);
        if (outcome) outcomes.set(ballot, outcome);
        return action && outcome?.ok ? [action] : [];
      });

    // A no holds whatever the policy has become. A yes counts only on an action that is not stale.
    cast("untick");
    const rejected = cast("reject").filter(({ status }) => status === "rejected");
    await supersedeStale(command, [...actions.values()]);
    cast("approve");
    if (rejected.length > 0) await refuseTwins(command, rejected, voter);
    return ballots.map((ballot) => outcomes.get(ballot) ?? { ok: false, refusal: "closed" });
  });
}

export type UnsignRefusal = Refusal | "not_signed";

/** Takes back one's own yes to the actions on a card that still wait for others. */
export function unsign(
  services: Services,
  seen: Action,
  voter: string,
): Promise<{ ok: true } | Refused<UnsignRefusal>> {
  return withScope(services, "unsign", { action: seen.id }, async (command) => {
    const theirs = (await actionsOnCard(command.tx.db, seen)).filter((action) => approversOf(action).includes(voter));
    const open = theirs.filter((action) => !whyClosed(action, command.now));
    if (open.length === 0)
      return refuse(
        command,
        voter,
        "unsign",
        (theirs[0] && whyClosed(theirs[0], command.now)) ?? "not_signed",
        seen.id,
      );
    for (const action of open) {
      removeVote(command, action, voter);
      command.record({ kind: "action.unsigned", actionId: action.id, actor: voter, data: { tool: action.tool } });
    }
    return { ok: true };
  });
}
