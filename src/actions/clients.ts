// What is particular to the scope of a client: another agent or a script, which asks in its owner's name.
import type { Profile } from "../people/people.js";
import { clientNamed, listsTool } from "../policy/clients.js";
import { groupsOf } from "../policy/groups.js";
import type { Policy } from "../policy/policy.js";
import type { Command } from "./command.js";

/** The Postgres channel on which every process hears of a client's call: its scope's id, then its number. */
export const CALL_MOVED = "countersign_call_moved";

/** Wakes the requests that wait on this call, or on any call of the scope, once the command has committed. */
export function announce({ tx, scope }: Command, number?: number): void {
  if (!scope.client) return;
  const payload = number === undefined ? scope.id : `${scope.id} ${number}`;
  tx.write({ name: "announce", text: "select pg_notify($1, $2)", values: [CALL_MOVED, payload] });
}

/** `access.groups` applies to a client's owner. `access.channels` does not, since a client asks in no channel. */
export function hasAccess(policy: Policy, owner: Profile): boolean {
  return policy.access.groups?.some((group) => groupsOf(policy, owner).includes(group)) ?? true;
}

/** Why a call that a client once asked for may no longer run. Null if it may, and for a scope that is no client's. */
export function whyClientMayNot({ scope, policy, requester }: Command, tool: string): string | null {
  if (!scope.client) return null;
  const client = clientNamed(policy, scope.client);
  if (!client) return `${scope.client} is no longer a client.`;
  if (![requester.id, requester.email].includes(client.owner)) return `${scope.client} has another owner now.`;
  if (!hasAccess(policy, requester)) return `The owner of ${scope.client} is no longer in access.groups.`;
  return listsTool(client, tool) ? null : `${scope.client} may no longer use ${tool}.`;
}
