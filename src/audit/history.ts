import { z } from "zod";
import type { StoredEvent } from "./line.js";

const person = z.object({
  id: z.string(),
  name: z.string(),
  email: z.string().nullable(),
  groups: z.array(z.string()),
});

const proposed = z.object({
  tool: z.string(),
  args: z.string(),
  digest: z.string(),
  why: z.string(),
  status: z.string(),
  reason: z.string().nullish(),
  replaces: z.string().nullish(),
  requester: person,
  channel: z.string(),
  client: z.string().optional(),
  facts: z.object({ shown: z.array(z.object({ label: z.string(), value: z.unknown().optional() })) }).optional(),
  grant: z.object({ id: z.string(), signers: z.array(z.string()) }).optional(),
  requirement: z.object({
    tier: z.string(),
    need: z.record(z.string(), z.number()),
    rule: z.number().nullable(),
    reason: z.string().nullable(),
  }),
});

const followed = z.object({
  reason: z.string().nullish(),
  choice: z.enum(["approve", "reject"]).optional(),
  voter: person.optional(),
  to: z.string().optional(),
  resultDigest: z.string().optional(),
  inPlaceOf: z.string().optional(),
  signers: z.array(z.object({ id: z.string(), inPlaceOf: z.string().optional() })).optional(),
});

const inquired = z.object({ inquiry: z.string(), question: z.string().optional(), answer: z.string().optional() });

/** Someone as they were at the time. */
export type RecordedPerson = z.infer<typeof person>;

export interface RecordedVote extends RecordedPerson {
  choice: "approve" | "reject";
  at: string;
  /** Whether it was among the approvals that stood when the quorum was met. */
  counted: boolean;
  /** When they took it back with Unsign. */
  takenBackAt?: string;
  /** The id of the person whose seat they filled as deputy. */
  inPlaceOf?: string;
}

/** All that the trail says of one action. Times are ISO 8601, in UTC. */
export interface ActionHistory {
  action: string;
  run: string | null;
  askedAt: string;
  requester: RecordedPerson;
  /** The program that asked in the requester's name, if one did. */
  client: string | null;
  channel: string;
  tool: string;
  /** The canonical JSON that was signed. */
  args: string;
  digest: string;
  why: string;
  tier: string;
  need: Record<string, number>;
  /** From 1; null when a default decided. */
  rule: number | null;
  ruleReason: string | null;
  replaces: string | null;
  editedBy: string | null;
  votes: RecordedVote[];
  /** The grant that approved it in place of votes. Its id is that of the action whose signers gave it. */
  grant?: { id: string; signers: string[] };
  escalatedTo: string | null;
  /** Null when its timer escalated it. */
  escalatedBy: string | null;
  escalationReason: string | null;
  /** The fields that its card showed. */
  facts: { label: string; value?: unknown }[];
  /** What signers asked the requester, and was answered. */
  inquiries: { id: string; asker: string | null; question: string; answer: string | null }[];
  refusedClicks: number;
  /** When it stopped waiting for votes. */
  decidedAt: string | null;
  /** Its latest status. */
  outcome: string;
  outcomeAt: string;
  /** The person who gave it that status, if one did. */
  outcomeBy: string | null;
  outcomeReason: string | null;
  /** For a call that changes things: the SHA-256 of what its tool answered. */
  resultDigest: string | null;
  /** The start of that answer, until retention removes it. */
  result: string | null;
}

/** A report that left out what it could not read would pass for whole. */
export class UnreadableEvent extends Error {}

function read<T>(schema: z.ZodType<T>, { id, kind, data }: StoredEvent): T {
  try {
    return schema.parse(JSON.parse(data));
  } catch {
    throw new UnreadableEvent(`The event with id ${id} (${kind}) cannot be read. Run \`countersign audit verify\`.`);
  }
}

export function beginHistory(event: StoredEvent): ActionHistory {
  const { requester, client, channel, tool, args, digest, why, requirement, status, replaces, reason, facts, grant } =
    read(proposed, event);
  return {
    action: event.action ?? "",
    run: event.run,
    askedAt: event.at,
    requester,
    client: client ?? null,
    channel,
    tool,
    args,
    digest,
    why,
    tier: requirement.tier,
    need: requirement.need,
    rule: requirement.rule,
    ruleReason: requirement.reason,
    replaces: replaces ?? null,
    editedBy: event.actor,
    votes: [],
    ...(grant && { grant }),
    escalatedTo: null,
    escalatedBy: null,
    escalationReason: null,
    facts: facts?.shown ?? [],
    inquiries: [],
    refusedClicks: 0,
    decidedAt: status === "pending" ? null : event.at,
    outcome: status,
    outcomeAt: event.at,
    outcomeBy: null,
    outcomeReason: reason ?? null,
    resultDigest: null,
    result: null,
  };
}

export function extendHistory(history: ActionHistory, event: StoredEvent): void {
  if (event.kind === "click.refused") history.refusedClicks++;
  if (event.kind.startsWith("inquiry.")) {
    const { inquiry: id, question, answer = null } = read(inquired, event);
    const asked = history.inquiries.find((each) => each.id === id);
    if (asked) asked.answer = answer;
    else
      history.inquiries.push({
        id,
        asker: question === undefined ? null : event.actor,
        question: question ?? "",
        answer,
      });
  }
  if (!event.kind.startsWith("action.") || event.kind === "action.resent") return;
  const { reason, choice, voter, to, signers, inPlaceOf, resultDigest } = read(followed, event);
  if (event.kind === "action.voted") {
    if (voter && choice)
      history.votes.push({ ...voter, choice, at: event.at, counted: false, ...(inPlaceOf && { inPlaceOf }) });
  } else if (event.kind === "action.escalated") {
    Object.assign(history, { escalatedTo: to ?? null, escalatedBy: event.actor, escalationReason: reason ?? null });
  } else if (event.kind === "action.unsigned") {
    for (const vote of history.votes) if (vote.id === event.actor) vote.takenBackAt ??= event.at;
  } else {
    for (const vote of history.votes.filter(({ takenBackAt }) => !takenBackAt)) {
      const signer = signers?.find(({ id }) => id === vote.id);
      if (!signer) continue;
      vote.counted = true;
      // A later vote can move a deputy to another seat.
      if (signer.inPlaceOf !== vote.inPlaceOf) vote.inPlaceOf = signer.inPlaceOf;
    }
    history.decidedAt ??= event.at;
    history.outcome = event.kind === "action.delayed" ? "approved" : event.kind.slice("action.".length);
    history.outcomeAt = event.at;
    history.outcomeBy = event.actor;
    history.outcomeReason = reason ?? null;
    history.resultDigest = resultDigest ?? null;
  }
}
