import { randomUUID } from "node:crypto";
import { groupBy } from "../base/lists.js";
import { cut } from "../base/text.js";
import { computeMembers, membersKey } from "../policy/computed-groups.js";
import type { GatheredFacts } from "../policy/facts.js";
import { groupSeats } from "../policy/need.js";
import type { Requirement } from "../policy/policy.js";
import type { JsonObject, ToolFile, ToolSpec } from "../tools/tool.js";
import { audienceOf, digestOf, freeze, needsPeople, nextDeadline, runOrTask, type Action } from "./action.js";
import type { Command } from "./command.js";
import { keptOf, recordOf } from "./facts.js";
import { scheduleNext } from "./move.js";
import type { UsableGrants } from "./grant-use.js";
import type { Past } from "./precedents.js";
import { asCall, judgeCall, tighten, type Circumstances } from "./requirement.js";
import { asRecorded } from "./signers.js";
import { addActions } from "./store.js";

// How a call becomes an action: it is judged, frozen, and stored with its event and its timers.

/** A call whose tool has prepared its arguments, and whose facts have been looked up. */
export interface Proposal {
  spec: ToolSpec;
  args: JsonObject;
  why: string;
  caution?: string | null;
  picture?: ToolFile;
  facts?: GatheredFacts;
  /** The ids of the requester's grants whose signers have just been looked up. No other can approve it. */
  grants?: string[];
}

/** An action's place in its scope, and what it takes over from the one that it supersedes. */
export interface Origin extends Pick<Action, "batch" | "stage" | "number" | "wakes">, Partial<Circumstances> {
  replaces?: Action;
  editedBy?: string | null;
  grants?: UsableGrants;
}

const SHARE_A_CARD_FROM = 3;
const TICKED = {
  web: "The requester asked to approve each web action.",
  code: "The requester asked to approve each coding step.",
};

export function frozen({ spec, args }: Proposal): Pick<Action, "tool" | "args" | "digest" | "readOnly"> {
  const call = { tool: spec.name, args: freeze(args) };
  return { ...call, digest: digestOf(call), readOnly: spec.readOnly };
}

function circumstancesOf({ scope }: Command, { spec, caution }: Proposal, past: Past, origin: Origin): Circumstances {
  const ticked = spec.checkbox && scope.ticks.includes(spec.checkbox) ? [TICKED[spec.checkbox]] : [];
  return {
    floors: [...past.floors, ...(origin.floors ?? [])],
    forRequester: [...(origin.forRequester ?? []), ...ticked, ...(caution ? [caution] : [])],
    forSomeone: [
      ...(origin.forSomeone ?? []),
      ...(past.wasTakenBack ? [`An earlier call to this tool was withdrawn in this ${runOrTask(scope)}.`] : []),
      ...(past.isRepeat ? [`Repeat: this ${runOrTask(scope)} has already made, or asked for, this very call.`] : []),
    ],
  };
}

function verdictOn(
  { scope }: Command,
  requirement: Requirement,
  { refusal }: Past,
): Pick<Action, "requirement" | "status" | "reason" | "endedBy"> {
  if (requirement.tier === "forbidden")
    return {
      requirement,
      status: "forbidden",
      reason: requirement.reason ?? "The policy does not allow this call.",
      endedBy: null,
    };
  if (!refusal)
    return { requirement, status: needsPeople({ requirement }) ? "pending" : "approved", reason: null, endedBy: null };
  const reason = `This very call was rejected earlier in this ${runOrTask(scope)}. ${refusal.reason ?? ""}`.trim();
  // Nobody is asked about a call that was refused already, so it gets no seats and no card.
  return { requirement: { ...requirement, need: {} }, status: "rejected", reason, endedBy: refusal.endedBy };
}

/** An escalation carries over, provided that the new call's rules would escalate to the same group. */
function escalationKept(
  old: Action | undefined,
  { escalate, need }: Requirement,
): Pick<Action, "escalatedTo" | "escalatedBy" | "escalationReason"> {
  const isKept = old?.escalatedTo && old.escalatedTo === escalate?.to && groupSeats(need).length > 0;
  if (!isKept) return { escalatedTo: null, escalatedBy: null, escalationReason: null };
  return { escalatedTo: old.escalatedTo, escalatedBy: old.escalatedBy, escalationReason: old.escalationReason };
}

/** A misspelt name in `same` would be equal in every call, and so make the grant cover far more than was meant. */
function withSoundOffer({ grant, ...rest }: Requirement, { spec, args }: Proposal): Requirement {
  const isKnown = (name: string): boolean =>
    Object.hasOwn(args, name) || Object.hasOwn(Object(spec.input.properties), name);
  return grant && (grant.same ?? []).every(isKnown) ? { ...rest, grant } : rest;
}

/** Judges a call against the policy and against what came before it. Nothing is stored yet. */
export function draft(command: Command, proposal: Proposal, past: Past, origin: Origin): Action {
  const { scope, policy, now } = command;
  const { spec, facts } = proposal;
  const { totals, same } = past;
  const evidence = { totals, same, facts: facts?.values };
  const judged = withSoundOffer(judgeCall(command, spec, proposal.args, evidence), proposal);
  const circumstances = circumstancesOf(command, proposal, past, origin);
  const asked = tighten(policy, judged, circumstances);
  const members = computeMembers(policy, asCall(command, spec, proposal.args, evidence), asked);
  const required = { ...asked, ...(members && { members }) };
  // A grant stands in for the rules' seats only. Whatever else asks for a person still gets the whole card.
  const isOrdinary = Object.values(circumstances).flat().length === 0;
  const underGrant = (isOrdinary && origin.grants?.spend({ ...frozen(proposal), spec, requirement: required })) || null;
  const verdict = verdictOn(command, underGrant ? { ...required, need: {} } : required, past);
  const { need, remindMs } = verdict.requirement;
  const escalation = escalationKept(origin.replaces, verdict.requirement);
  return {
    id: randomUUID(),
    scopeId: scope.id,
    requester: scope.requester,
    number: origin.number,
    batch: origin.batch,
    stage: origin.stage,
    bundle: null,
    wakes: origin.wakes,
    ...frozen(proposal),
    definition: spec.definition,
    editable: spec.editable,
    external: spec.external ?? false,
    why: cut(proposal.why, 600),
    caution: proposal.caution ?? null,
    ...verdict,
    ...escalation,
    judged: { tier: judged.tier, need: judged.need, same },
    totals,
    facts: keptOf(facts),
    earlier: past.earlier.length > 0 ? past.earlier : null,
    audience: audienceOf({ need, requester: scope.requester, escalatedTo: escalation.escalatedTo, members }),
    underGrant,
    repeat: past.isRepeat,
    replaces: origin.replaces?.id ?? null,
    editedBy: origin.editedBy ?? null,
    slowEdit: null,
    preview: null,
    remindAt: remindMs === null ? null : new Date(now.getTime() + remindMs),
    callDeadline: null,
    sends: 0,
    delayedSince: null,
    retryAt: null,
    cause: null,
    createdAt: now,
    decidedAt: verdict.status === "pending" ? null : now,
    changedAt: now,
    votes: [],
  };
}

function shareCards(waiting: Action[]): void {
  const alike = groupBy(
    waiting,
    ({ batch, escalatedTo, requirement: { tier, need, channel, expiresMs, remindMs, escalate, members } }) =>
      JSON.stringify([
        batch,
        tier,
        freeze(need),
        channel,
        expiresMs,
        remindMs,
        escalate,
        escalatedTo,
        membersKey(members),
      ]),
  );
  for (const group of [...alike.values()].filter(({ length }) => length >= SHARE_A_CARD_FROM)) {
    const bundle = randomUUID();
    for (const action of group) action.bundle = bundle;
  }
}

/** Stores drafts with their events, and makes due whatever comes next for them. */
export function enter(command: Command, drafts: Action[]): void {
  const { tx, scope, policy, now } = command;
  const waiting = drafts.filter(({ status }) => status === "pending");
  shareCards(waiting);
  shareCards(drafts.filter(({ status }) => status === "forbidden"));
  addActions(command, drafts);
  const asker = {
    requester: asRecorded(policy, command.requester),
    channel: scope.channel,
    ...(scope.client && { client: scope.client }),
  };
  for (const action of drafts) {
    const {
      id,
      tool,
      args,
      digest,
      why,
      status,
      requirement,
      totals,
      repeat,
      replaces,
      editedBy,
      reason,
      escalatedTo,
      escalatedBy,
    } = action;
    const evidence = {
      totals,
      repeat,
      same: action.judged.same,
      facts: recordOf(action.facts),
      grant: action.underGrant ?? undefined,
    };
    const data = { tool, args, digest, why, status, requirement, ...evidence, replaces, editedBy, reason, ...asker };
    command.record({ kind: "action.proposed", actionId: id, actor: editedBy, data });
    if (escalatedTo)
      command.record({
        kind: "action.escalated",
        actionId: id,
        actor: escalatedBy,
        data: { tool, to: escalatedTo, reason: action.escalationReason, kept: true },
      });
    if (status !== "pending") scheduleNext(command, action);
    else if (requirement.preview) tx.schedule({ kind: "preview", subject: scope.id });
  }
  // The actions on a card have the same deadlines, so one timer serves them all.
  for (const [first] of groupBy(waiting, ({ id, bundle }) => bundle ?? id).values()) {
    const deadline = nextDeadline(first);
    if (deadline !== null) tx.schedule({ kind: "deadline", subject: first.id }, deadline - now.getTime());
  }
}
