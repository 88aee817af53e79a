import { randomUUID } from "node:crypto";
import { eq } from "drizzle-orm";
import { cut } from "../base/text.js";
import { scopes, type WorkKey } from "../db/schema.js";
import type { Totals } from "../policy/policy.js";
import type { JsonObject, ToolFile, ToolSpec } from "../tools/tool.js";
import { type Action, audienceOf, digestOf, freeze, LIVE, needsPeople, nextDeadline } from "./action.js";
import { attach } from "./attachments.js";
import type { Command } from "./command.js";
import { judgeCall, tighten } from "./requirement.js";
import { asRecorded } from "./signers.js";
import { actionsOf, addActions } from "./store.js";
import { countTotals } from "./totals.js";

/** A call whose arguments its tool has prepared. */
export interface Proposal {
  spec: ToolSpec;
  args: JsonObject;
  why: string;
  caution?: string | null;
  picture?: ToolFile;
}

/** Where an action comes from, and what it takes over from the one that it supersedes. */
export interface Origin {
  batch: string;
  number: number;
  wakes: WorkKey;
  replaces?: string;
  editedBy?: string | null;
  totals?: Totals | null;
  forRequester?: string[];
  forSomeone?: string[];
}

const SHARE_A_CARD_FROM = 3;
const TICKED = {
  web: "The requester asked to approve each web action.",
  code: "The requester asked to approve each coding step.",
};

/** Judges a call against the policy and against what the scope has seen. Nothing is stored yet. */
export async function draft(command: Command, inScope: Action[], proposal: Proposal, origin: Origin): Promise<Action> {
  const { scope, policy, now } = command;
  const { spec, caution = null } = proposal;
  const call = { tool: spec.name, args: freeze(proposal.args) };
  const digest = digestOf(call);
  const totals = origin.totals ?? (await countTotals(command, inScope, call));
  const judged = judgeCall(command, spec, proposal.args, totals);

  const sameTool = inScope.filter(({ tool }) => tool === spec.name);
  const rejected = sameTool.filter(({ status }) => status === "rejected" || status === "expired");
  const refusal = rejected.find((earlier) => earlier.status === "rejected" && earlier.digest === digest);
  const wasTakenBack = sameTool.some(({ status, endedBy }) => status === "withdrawn" && endedBy !== null);
  const repeat = !spec.readOnly && inScope.some((other) => other.digest === digest && LIVE.includes(other.status));
  const ticked = spec.checkbox && scope.ticks.includes(spec.checkbox) ? [TICKED[spec.checkbox]] : [];
  const tightened = tighten(policy, judged, {
    rejected,
    forRequester: [...(origin.forRequester ?? []), ...ticked, ...(caution ? [caution] : [])],
    forSomeone: [
      ...(origin.forSomeone ?? []),
      ...(wasTakenBack ? ["An earlier call to this tool was withdrawn in this run."] : []),
      ...(repeat ? ["Repeat: this run has already made, or asked for, this very call."] : []),
    ],
  });
  // Nobody is asked about a call that was refused already, so it gets no seats and no card.
  const requirement = refusal ? { ...tightened, need: {} } : tightened;
  const isForbidden = requirement.tier === "forbidden";
  const status = isForbidden
    ? "forbidden"
    : refusal
      ? "rejected"
      : needsPeople({ requirement })
        ? "pending"
        : "approved";
  const reason = isForbidden
    ? (requirement.reason ?? "The policy does not allow this call.")
    : refusal && `This very call was rejected earlier in this run. ${refusal.reason ?? ""}`.trim();
  return {
    id: randomUUID(),
    tool: call.tool,
    args: call.args,
    scopeId: scope.id,
    number: origin.number,
    batch: origin.batch,
    bundle: null,
    wakes: origin.wakes,
    requester: scope.requester,
    definition: spec.definition,
    readOnly: spec.readOnly,
    editable: spec.editable,
    digest,
    why: cut(proposal.why, 600),
    caution,
    status,
    judged: { tier: judged.tier, need: judged.need },
    requirement,
    totals,
    audience: audienceOf({ need: requirement.need, requester: scope.requester, escalatedTo: null }, []),
    repeat,
    replaces: origin.replaces ?? null,
    editedBy: origin.editedBy ?? null,
    escalatedTo: null,
    preview: null,
    remindAt: requirement.remindMs === null ? null : new Date(now.getTime() + requirement.remindMs),
    callDeadline: null,
    sends: 0,
    cause: null,
    reason: reason ?? null,
    endedBy: refusal?.endedBy ?? null,
    createdAt: now,
    decidedAt: status === "pending" ? null : now,
    changedAt: now,
    votes: [],
  };
}

function shareCards(drafts: Action[]): void {
  const alike = new Map<string, Action[]>();
  for (const action of drafts.filter(({ status }) => status === "pending")) {
    const { tier, need, channel, expiresMs, escalate } = action.requirement;
    const key = JSON.stringify([action.batch, tier, freeze(need), channel, expiresMs, escalate]);
    alike.set(key, [...(alike.get(key) ?? []), action]);
  }
  for (const group of [...alike.values()].filter(({ length }) => length >= SHARE_A_CARD_FROM)) {
    const bundle = randomUUID();
    for (const action of group) action.bundle = bundle;
  }
}

/** Stores drafts with their events and timers. */
export async function enter(command: Command, drafts: Action[]): Promise<void> {
  const { tx, scope, policy, requester, now } = command;
  shareCards(drafts);
  await addActions(command, drafts);
  for (const action of drafts) {
    const { id, tool, args, digest, why, status, requirement, totals, repeat, replaces, editedBy, reason } = action;
    const judged = { status, requirement, totals, repeat, replaces, editedBy, reason };
    const data = {
      tool,
      args,
      digest,
      why,
      ...judged,
      requester: asRecorded(policy, requester),
      channel: scope.channel,
    };
    command.record({ kind: "action.proposed", actionId: id, actor: editedBy, data });
    if (status !== "pending") continue;
    const deadline = nextDeadline(action);
    if (deadline !== null) tx.schedule({ kind: "deadline", subject: id }, deadline - now.getTime());
    if (requirement.preview) tx.schedule({ kind: "preview", subject: scope.id });
  }
}

/** Proposes one batch of calls. The caller then advances the batch; `wakes` is made due whenever it can go on. */
export async function propose(
  command: Command,
  { batch, wakes }: Pick<Origin, "batch" | "wakes">,
  proposals: Proposal[],
): Promise<Action[]> {
  const { tx, scope } = command;
  if (scope.closedAt) throw new Error("A closed scope takes no proposals.");
  if (proposals.length === 0) return [];
  const earlier = scope.actionCount > 0 ? await actionsOf(tx.db, scope.id) : [];
  const drafts: Action[] = [];
  for (const proposal of proposals) {
    const action = await draft(command, [...earlier, ...drafts], proposal, {
      batch,
      wakes,
      number: ++scope.actionCount,
    });
    if (proposal.picture) await attach(command, action.id, "picture", [proposal.picture]);
    drafts.push(action);
  }
  tx.write(tx.db.update(scopes).set({ actionCount: scope.actionCount }).where(eq(scopes.id, scope.id)));
  await enter(command, drafts);
  return drafts;
}
