import { chmodSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type RunningApp, startApp } from "../app/app.js";
import { loadEnvironment, parseConfiguration } from "../config/load.js";
import type { Settings } from "../config/settings.js";
import { usualFolders } from "../db/local/binaries.js";
import { startLocalPostgres } from "../db/local/server.js";
import type { ModelSettings } from "../model/model.js";
import { type Playground, startPlayground } from "../playground/playground.js";
import { sampleShop } from "./tools.js";

/** The real app, between the Slack stand-in and the sample shop. */
export interface Stage {
  services: RunningApp["services"];
  playground: Playground;
}

export interface StageOptions {
  model: ModelSettings;
  /** The product's own, where a first start may have installed Postgres. Nothing in it is changed. */
  dataFolder: string;
  say: (line: string) => void;
}

// The limits are low enough that a model which loops costs little. Cases that run side by side refund the same orders,
// and the sample shop remembers nothing, so they need not take turns at a fact.
const CONFIGURATION = `
limits: { turns: 8, replans: 3, actions: 20, tokens: 150000 }
facts:
  order: { for: [refund], tool: get_order, args: { order: args.order }, show: [item, total], exclusive: false }
rules:
  - tool: refund
    when: args.amount > facts.order.total
    tier: forbidden
    reason: A refund cannot be more than the order's total.
`;

/** Of the user's settings only the model's are used: never their Slack, database, Redis or tools. */
function settingsFor(model: ModelSettings, folder: string, databaseUrl: string, playground: Playground): Settings {
  const { botToken, appToken, apiUrl } = playground;
  return {
    ...parseConfiguration(CONFIGURATION, { file: join(folder, "countersign.yaml"), variables: {} }),
    ...loadEnvironment({ env: { COUNTERSIGN_LOG_LEVEL: "silent" }, cwd: folder }),
    slack: { mode: "socket", botToken, appToken, apiUrl },
    model,
    databaseUrl,
    port: 0,
  };
}

/** Sets a stage up, and takes it down again with all its data, however `use` ends. */
export async function withStage<T>(options: StageOptions, use: (stage: Stage) => Promise<T>): Promise<T> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "countersign-eval-")));
  const parts: (() => Promise<void>)[] = [];
  try {
    // Under root, Postgres runs as another user. What is secret inside has its own mode.
    chmodSync(folder, 0o755);
    const folders = (): string[] => [...usualFolders(), join(options.dataFolder, "postgres", "programs", "bin")];
    const postgres = await startLocalPostgres({ dataFolder: folder, say: options.say, folders });
    parts.push(postgres.stop);
    const playground = await startPlayground({ ackMs: 30_000 });
    parts.push(() => playground.close());
    const settings = settingsFor(options.model, folder, postgres.url, playground);
    const app = await startApp(settings, { sources: [sampleShop()], progressBudget: null });
    parts.push(app.stop);
    return await use({ services: app.services, playground });
  } finally {
    for (const stop of parts.reverse()) await stop().catch(() => {});
    rmSync(folder, { recursive: true, force: true });
  }
}
