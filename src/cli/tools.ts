import type { Configuration } from "../config/settings.js";
import type { AccountTokens } from "../tools/settings.js";
import { openToolbox, type Toolbox } from "../tools/toolbox.js";
import { remark } from "./print.js";
import { joinNetwork, readStorage } from "./settings.js";

/** A server that `npx` has yet to fetch is slow, and a report that left it out would mislead. */
const PATIENCE_MS = 30_000;

/** Starts the configured sources for as long as `use` takes. What is wrong with them goes to standard error. */
export async function withTools<T>(
  configuration: Configuration,
  use: (toolbox: Toolbox) => Promise<T> | T,
  warn: (message: string) => void = remark,
): Promise<T> {
  await joinNetwork();
  async function useWith(accounts?: AccountTokens): Promise<T> {
    const toolbox = await openToolbox(configuration.tools, { warn, patienceMs: PATIENCE_MS, accounts });
    try {
      return await use(toolbox);
    } finally {
      await toolbox.close();
    }
  }
  // A server with `oauth` lists its tools only to an account. Without one, these commands need no database.
  if (!Object.values(configuration.tools.mcpServers).some(({ oauth }) => oauth)) return useWith();
  const [{ withAccounts }, { hasDatabase }] = await Promise.all([import("./accounts.js"), import("./database.js")]);
  return hasDatabase(readStorage()) ? withAccounts(configuration, useWith) : useWith();
}

export function withoutTools(): Promise<Toolbox> {
  return openToolbox({ mcpServers: {}, modules: [], httpTools: {}, databases: {}, web: null, code: null, secrets: [] });
}
