// Calls that run under their requester's own account at a server, and wait until there is one.
import { and, eq } from "drizzle-orm";
import { actions } from "../db/schema.js";
import type { Toolbox } from "../tools/toolbox.js";
import type { Action } from "./action.js";
import { withScope, type Command } from "./command.js";
import { wakeBatches } from "./scope.js";
import type { Services } from "./services.js";
import { scopesWith } from "./store.js";

/** The server at which the requester needs an account. While nobody has one, only the tool's name can tell. */
export function accountNeededBy(tools: Toolbox, { tool }: Pick<Action, "tool">): string | undefined {
  const spec = tools.find(tool)?.spec;
  return spec ? spec.account : tools.awaitingAccounts().find((server) => tool.startsWith(`${server}_`));
}

/** That server, if the requester has no account there. */
export async function missingAccount({ tools, accounts, tx }: Command, action: Action): Promise<string | null> {
  const server = accountNeededBy(tools, action);
  return !server || (await accounts?.isConnected(server, action.requester, tx.db)) ? null : server;
}

/**
 * Has someone's approved calls looked at again, after they have connected an account. It does not ask which of them
 * wait for one, because a claim that has just found none may not have committed yet.
 */
export async function wakeCallsOf(services: Services, requester: string): Promise<void> {
  const theirs = and(eq(actions.requester, requester), eq(actions.status, "approved"));
  for await (const scope of scopesWith(services.database.db, theirs))
    await withScope(services, "account", { scope }, ({ tx }) => wakeBatches(tx, [scope]));
}
