import { Accounts } from "../accounts/accounts.js";
import { oauthServers } from "../accounts/servers.js";
import { storeKeyFrom } from "../base/encryption.js";
import type { Configuration } from "../config/settings.js";
import { BOT_TOKEN } from "../playground/identity.js";
import { withDatabase } from "./database.js";
import { UsageError } from "./failure.js";
import { remark } from "./print.js";
import { readEnvironment } from "./settings.js";

/** The accounts as the bot has them: in its database, under its key. */
export function withAccounts<T>({ tools }: Configuration, use: (accounts: Accounts) => Promise<T>): Promise<T> {
  const environment = readEnvironment();
  const storeKey = storeKeyFrom(environment.encryptionKey ?? environment.slack?.botToken ?? BOT_TOKEN);
  const previousKey = environment.previousKey ? storeKeyFrom(environment.previousKey) : undefined;
  return withDatabase(environment, (database) =>
    use(new Accounts({ database, storeKey, previousKey, servers: oauthServers(tools), warn: remark })),
  );
}

export function requireShared({ tools }: Configuration, name: string): void {
  const servers = oauthServers(tools);
  const kind = servers.find((server) => server.name === name)?.account;
  if (kind === "shared") return;
  if (kind === "person")
    throw new UsageError(`${name} has oauth: person, so each person connects and disconnects in the bot's Home tab.`);
  const shared = servers.filter(({ account }) => account === "shared").map((server) => server.name);
  const others = shared.length > 0 ? ` These have it: ${shared.join(", ")}.` : "";
  throw new UsageError(`No server named ${name} has oauth: shared under mcpServers.${others}`);
}
