import { sha256 } from "../base/text.js";
import { only } from "../db/database.js";
import { missingAccount } from "./account.js";
import { tell } from "../people/notes.js";
import { readPerson, type Person } from "../people/people.js";
import { ADMINS } from "../policy/policy.js";
import type { ToolResult } from "../tools/tool.js";
import { answerableFor, inPerson, LIVE, needsPeople, OPEN, type Action } from "./action.js";
import { attach } from "./attachments.js";
import { delayAction } from "./claim.js";
import { refuse, withScope, type Command, type Refused } from "./command.js";
import { move } from "./move.js";
import { keepProposed } from "./scripts.js";
import type { Services } from "./services.js";
import { asRecorded, isAdmin, signerOf } from "./signers.js";
import { actionsOf, actionsWithIds } from "./store.js";

/** Someone said that a call did not happen, and it did. What was proposed on their word would do it twice. */
async function stopRetries(command: Command, { id, digest, number, tool, requester }: Action): Promise<void> {
  const inScope = await actionsOf(command.tx.db, command.scope.id);
  const retries = inScope.filter((other) => other.digest === digest && other.number > number);
  for (const retry of retries.filter(({ status }) => OPEN.includes(status)))
    move(command, retry, "withdrawn", { reason: "The earlier call turned out to have gone through." });
  if (!retries.some(({ status }) => LIVE.includes(status))) return;
  const text = `A call to \`${tool}\` that was thought not to have happened went through after all, and it had been sent again by then. Please check whether it took effect twice.`;
  await tell(command.tx, { id: `twice ${id}`, person: requester, text });
}

async function store(
  command: Command,
  action: Action,
  { outcome, text, images, files, documents, proposed }: ToolResult,
  data = {},
): Promise<void> {
  if (outcome === "in_doubt") return;
  // The trail outlives the result, and lets an auditor check any copy of it.
  const digest = !action.readOnly && { resultDigest: sha256(text) };
  move(command, action, outcome, {
    reason: outcome === "failed" ? text : null,
    changes: { result: text },
    data: { ...data, ...digest },
  });
  await keepProposed(command, action, proposed);
  await attach(command, action.id, "image", images ?? []);
  await attach(command, action.id, "document", documents ?? []);
  await attach(command, action.id, "file", files ?? []);
}

/** Stores what a tool said. A call whose outcome is in doubt stays as it is, to be sent again or given up. */
export async function recordResult(command: Command, action: Action, result: ToolResult): Promise<void> {
  if (action.status !== "running") return recordLateResult(command, action, result);
  // An earlier send may still have taken effect.
  if (result.outcome === "failed" && action.sends > 1)
    return giveUpCall(command, action, `It was sent again after bringing no result, and then failed: ${result.text}`);
  // A read that nobody signed has no approval to keep, and its caller is better off hearing at once.
  // If the account turned out to have ended, though, the read waits for a new one as any call does.
  if (result.unsent && (needsPeople(action) || !action.readOnly || (await missingAccount(command, action))))
    return void delayAction(command, action, "unsent", result.text);
  await store(command, action, result);
}

/** A result that comes after its deadline overrides both "unknown" and a person's word. */
export async function recordLateResult(command: Command, action: Action, result: ToolResult): Promise<void> {
  const { status, sends, endedBy, readOnly } = action;
  // A failure of one send says nothing about the others.
  if (sends !== 1 && result.outcome !== "succeeded") return;
  if (status !== "running" && status !== "unknown" && (endedBy === null || sends === 0)) return;
  await store(command, action, result, status === "running" ? {} : { late: true, overrides: status });
  if (status === "failed" && result.outcome === "succeeded" && !readOnly) await stopRetries(command, action);
}

/** For a started call that will bring no result. A read has changed nothing; of a write, only a person can tell. */
export function giveUpCall(command: Command, action: Action, reason: string): void {
  if (action.readOnly) return move(command, action, "failed", { reason, changes: { result: reason } });
  const audience = [ADMINS, ...[action.requester, ...answerableFor(action)].map(inPerson)];
  move(command, action, "unknown", { reason, changes: { audience } });
}

export type SettleRefusal = "not_allowed" | "may_not_settle" | "settled";

type Settled = { ok: true } | Refused<SettleRefusal>;

function settleOne(command: Command, action: Action, person: Person, wentThrough: boolean): Settled {
  const [{ id }, by] = [action, person.id];
  if (action.status !== "unknown") return refuse(command, by, "settle", "settled", id);
  const isConcerned = [action.requester, ...answerableFor(action)].includes(by) || isAdmin(command.policy, person);
  if (!isConcerned) return refuse(command, by, "settle", "may_not_settle", id);

  const result = `No result came back. ${person.name} says that it ${wentThrough ? "went through" : "did not happen"}.`;
  const details = { by, reason: result, changes: { result }, data: { person: asRecorded(command.policy, person) } };
  move(command, action, wentThrough ? "succeeded" : "failed", details);
  return { ok: true };
}

/**
 * To settle is for a person to say whether calls of unknown outcome took effect. This works after a cancel too.
 * `wentThrough` is by the ids of actions of one scope. It is refused only if none of the answers counted.
 */
export function settleUnknown(services: Services, by: string, wentThrough: Map<string, boolean>): Promise<Settled> {
  const ids = [...wentThrough.keys()];
  const [id = ""] = ids;
  return withScope(services, "settle", { action: id }, async (command) => {
    const actions = (await actionsWithIds(command.tx.db, ids)).filter(({ scopeId }) => scopeId === command.scope.id);
    const person = await readPerson(command.tx.db, by);
    if (!person || !signerOf(command.policy, person)) return refuse(command, by, "settle", "not_allowed", id);
    const outcomes = actions.map((action) => settleOne(command, action, person, wentThrough.get(action.id) === true));
    return outcomes.find(({ ok }) => ok) ?? only(outcomes);
  });
}
