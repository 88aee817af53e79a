import { openCode } from "./code/source.js";
import { openModule } from "./modules/load.js";
import type { Hide } from "./secrets.js";
import type { AccountTokens, ToolSettings } from "./settings.js";
import type { Source } from "./tool.js";

export interface Opening {
  hide: Hide;
  patienceMs: number;
  accounts: AccountTokens;
  /** A source's tools or problems may have changed. */
  changed: () => void;
}

/** Libraries are loaded only for the kinds in use, so that an idle process stays small. */
export async function openSources(settings: ToolSettings, opening: Opening): Promise<Source[]> {
  const sources: Source[] = [];
  try {
    if (settings.code) sources.push(openCode(settings.code));
    if (settings.web) sources.push(await (await import("./web/source.js")).openWeb(settings.web));
    for (const module of settings.modules) sources.push(await openModule(module));
    for (const [name, tool] of Object.entries(settings.httpTools)) {
      sources.push((await import("./http/source.js")).openHttpTool(name, tool, opening.hide));
    }
    if (settings.externalTools && Object.keys(settings.externalTools).length > 0)
      sources.push((await import("./external.js")).openExternalTools(settings.externalTools));
    for (const [name, database] of Object.entries(settings.databases)) {
      sources.push((await import("./database/source.js")).openDatabase(name, database));
    }
    const names = Object.keys(settings.mcpServers);
    const servers = Object.entries(settings.mcpServers).map(async ([name, server]) =>
      (await import("./mcp/source.js")).openMcp(name, server, names, opening),
    );
    return [...sources, ...(await Promise.all(servers))];
  } catch (error) {
    await Promise.allSettled(sources.map((source) => source.close()));
    throw error;
  }
}
