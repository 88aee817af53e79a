import { SHARED } from "../tools/settings.js";
import { requireShared, withAccounts } from "./accounts.js";
import { print } from "./print.js";
import { type CommonOptions, joinNetwork, readConfiguration } from "./settings.js";

export async function run(options: CommonOptions, name: string): Promise<void> {
  const configuration = readConfiguration(options);
  requireShared(configuration, name);
  await joinNetwork();
  const wasConnected = await withAccounts(configuration, (accounts) => accounts.disconnect(name, SHARED, null));
  await print(wasConnected ? `Signed out of ${name}.` : `${name} was not signed in.`);
}
