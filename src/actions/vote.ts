import { sql } from "drizzle-orm";
import { type Db, prepared } from "../db/transaction.js";
import type { Person } from "../people/people.js";
import { type Action, approversOf, audienceOf, OPEN, quorumOf, type Vote } from "./action.js";
import { type Command, withScopeReading } from "./command.js";
import { decideVote, type Refusal, type VoteDecision } from "./decide-vote.js";
import { move } from "./move.js";
import { supersedeStale } from "./rejudge.js";
import type { Services } from "./services.js";
import { asRecorded, signerOf, signersAmong } from "./signers.js";
import { actionsAround, addVote, changeAction, SCOPE_OF_ACTION } from "./store.js";
import * as tables from "../db/schema.js";

export interface Ballot {
  action: string;
  choice: Vote["choice"];
  reason?: string | null;
}

export type Refused<R extends string = Refusal> = { ok: false; refusal: R };

/** A refused click changes nothing, but it is on record. */
export function refuse<R extends string>(
  command: Command,
  actor: string,
  tried: string,
  refusal: R,
  actionId?: string,
): Refused<R> {
  command.record({ kind: "click.refused", actionId, actor, data: { tried, refusal } });
  return { ok: false, refusal };
}

/** No means no for the payload, not only for the card that was clicked. */
async function refuseTwins(command: Command, inScope: Action[], { digest, reason }: Action, by: string): Promise<void> {
  for (const twin of inScope.filter((other) => other.digest === digest && OPEN.includes(other.status))) {
    const why = `The same call was rejected. ${reason ?? ""}`.trim();
    await move(command, twin, twin.status === "pending" ? "rejected" : "withdrawn", { by, reason: why });
  }
}

/** One vote, inside a command. `people` holds the voter and everyone who has voted before. */
export async function applyVote(
  command: Command,
  { inScope, people }: { inScope: Action[]; people: Map<string, Person> },
  action: Action,
  voterId: string,
  { choice, reason }: Omit<Ballot, "action">,
): Promise<VoteDecision> {
  const { policy, now } = command;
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

  if (decision.status !== "withdrawn") {
    await addVote(command, action, voterId, choice);
    const data = { choice, digest: action.digest, voter: asRecorded(policy, person), ...(reason && { reason }) };
    command.record({ kind: "action.voted", actionId: action.id, actor: voterId, data });
  }
  const signers = signersAmong(policy, [...signed.filter((other) => other !== person), person]);
  if (decision.status === "approved") {
    const data = { signers, tier: action.requirement.tier, waitedMs: now.getTime() - action.createdAt.getTime() };
    await move(command, action, "approved", { data });
  } else if (decision.status === "pending") {
    const audience = audienceOf(quorumOf(action), signers);
    if (audience.join() !== action.audience.join()) await changeAction(command, action, { audience });
  } else {
    await move(command, action, decision.status, { by: voterId, reason });
    if (decision.status === "rejected") await refuseTwins(command, inScope, action, voterId);
  }
  return decision;
}

/** The voter, and everyone who has voted in the action's scope. */
const readVoters = prepared("vote-read-voters", (db) =>
  db.select().from(tables.people).where(sql`id = any(${sql.placeholder("voter")}::text || array(
    select voter from actions join votes on action_id = actions.id where scope_id = ${SCOPE_OF_ACTION}
  ))`),
);

/** One person's votes on actions of one scope. The caller has just refreshed the people concerned. */
export function castVotes(
  services: Services,
  voter: string,
  ballots: [Ballot, ...Ballot[]],
): Promise<{ action: Action; decision: VoteDecision }[]> {
  const { action: id } = ballots[0];
  const read = (db: Db): Promise<[Action[], Person[]]> =>
    Promise.all([actionsAround(db, id), readVoters(db, { id, voter })]);
  return withScopeReading(services, "vote", { action: id }, read, async (command, [inScope, voters]) => {
    const people = new Map(voters.map((person) => [person.id, person]));
    const outcomes: { action: Action; decision: VoteDecision }[] = [];
    // Rejections go first: they hold whatever the policy has become, and they take identical calls with them.
    for (const choice of ["reject", "approve"]) {
      if (choice === "approve") await supersedeStale(command, inScope);
      for (const ballot of ballots.filter((each) => each.choice === choice)) {
        const action = inScope.find(({ id }) => id === ballot.action);
        if (action)
          outcomes.push({ action, decision: await applyVote(command, { inScope, people }, action, voter, ballot) });
      }
    }
    return outcomes;
  });
}

export type WithdrawRefusal = "may_not_withdraw" | "closed";
