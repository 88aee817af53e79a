import type { Configuration } from "../config/settings.js";
import { openToolbox, type Toolbox } from "../tools/toolbox.js";
import { remark } from "./print.js";
import { joinNetwork } from "./settings.js";

/** A server that `npx` has yet to fetch is slow, and a report that left it out would mislead. */
const PATIENCE_MS = 30_000;

/** Starts the configured sources for as long as `use` takes. What is wrong with them goes to standard error. */
export async function withTools<T>(
  { tools }: Configuration,
  use: (toolbox: Toolbox) => Promise<T> | T,
  warn: (message: string) => void = remark,
): Promise<T> {
  await joinNetwork();
  const toolbox = await openToolbox(tools, { warn, patienceMs: PATIENCE_MS });
  try {
    return await use(toolbox);
  } finally {
    await toolbox.close();
  }
}

export function withoutTools(): Promise<Toolbox> {
  return openToolbox({ mcpServers: {}, modules: [], httpTools: {}, databases: {}, web: null, code: null, secrets: [] });
}
