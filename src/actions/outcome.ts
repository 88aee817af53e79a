import { tell } from "../people/notes.js";
import { readPerson } from "../people/people.js";
import { ADMINS } from "../policy/policy.js";
import type { ToolResult } from "../tools/tool.js";
import { type Action, approversOf, inPerson, LIVE, OPEN } from "./action.js";
import { attach } from "./attachments.js";
import { type Command, withScope } from "./command.js";
import { move } from "./move.js";
import type { Services } from "./services.js";
import { asRecorded, isAdmin, signerOf } from "./signers.js";
import { actionsOf, readAction } from "./store.js";
import { refuse, type Refused } from "./vote.js";

/** Someone said that a call did not happen, and it did. What was proposed on their word would do it twice. */
async function stopRetries(command: Command, { id, digest, number, tool, requester }: Action): Promise<void> {
  const inScope = await actionsOf(command.tx.db, command.scope.id);
  const retries = inScope.filter((other) => other.digest === digest && other.number > number);
  for (const retry of retries.filter(({ status }) => OPEN.includes(status)))
    await move(command, retry, "withdrawn", { reason: "The earlier call turned out to have gone through." });
  if (!retries.some(({ status }) => LIVE.includes(status))) return;
  const text = `A call to \`${tool}\` that was thought not to have happened went through after all, and it had been sent again by then. Please check whether it took effect twice.`;
  await tell(command.tx, { id: `twice ${id}`, person: requester, text });
}

/** Stores what a tool said. A result that comes late overrides both "unknown" and a person's word. */
export async function recordResult(
  command: Command,
  action: Action,
  result: ToolResult,
  isAwake: boolean,
): Promise<void> {
  if (result.outcome === "in_doubt") return;
  const isLate = action.status !== "running";
  if (isLate && action.status !== "unknown" && action.endedBy === null) return;
  const wasDenied = action.status === "failed";
  await move(command, action, result.outcome, {
    reason: result.outcome === "failed" ? result.text : null,
    changes: { result: result.text },
    data: isLate ? { late: true, overrides: action.status } : {},
    // Whoever gave the call up has finished the work that waited on it, so nothing else would bring that back.
    isAwake: isAwake && !isLate,
  });
  await attach(command, action.id, "image", result.images ?? []);
  await attach(command, action.id, "file", result.files ?? []);
  if (wasDenied && result.outcome === "succeeded" && !action.readOnly) await stopRetries(command, action);
}

/** For a started call that will bring no result. A read has changed nothing; of a write, only a person can tell. */
export async function giveUpCall(command: Command, action: Action, reason: string, isAwake: boolean): Promise<void> {
  if (action.readOnly) return move(command, action, "failed", { reason, changes: { result: reason }, isAwake });
  const audience = [ADMINS, ...[action.requester, ...approversOf(action)].map(inPerson)];
  await move(command, action, "unknown", { reason, changes: { audience }, isAwake });
}

export type SettleRefusal = "not_allowed" | "may_not_settle" | "settled";

/** A person says whether a call of unknown outcome took effect. This works after a cancel too. */
export function settleUnknown(
  services: Services,
  id: string,
  by: string,
  wentThrough: boolean,
): Promise<{ ok: true } | Refused<SettleRefusal>> {
  return withScope(services, "settle", { action: id }, async (command) => {
    const action = await readAction(command.tx.db, id);
    const person = await readPerson(command.tx.db, by);
    if (!person || !signerOf(command.policy, person)) return refuse(command, by, "settle", "not_allowed", id);
    if (action?.status !== "unknown") return refuse(command, by, "settle", "settled", id);
    const isConcerned = [action.requester, ...approversOf(action)].includes(by) || isAdmin(command.policy, person);
    if (!isConcerned) return refuse(command, by, "settle", "may_not_settle", id);

    const result = `No result came back. ${person.name} says that it ${wentThrough ? "went through" : "did not happen"}.`;
    const details = { by, reason: result, changes: { result }, data: { person: asRecorded(command.policy, person) } };
    await move(command, action, wentThrough ? "succeeded" : "failed", details);
    return { ok: true };
  });
}
