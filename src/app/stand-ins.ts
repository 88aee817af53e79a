import { mkdirSync } from "node:fs";
import type { RequestListener } from "node:http";
import { join } from "node:path";
import type { Settings, SlackSettings } from "../config/settings.js";
import { ModelError, type Model, type ModelSettings } from "../model/model.js";
import { standInSettings } from "../model/stand-in.js";
import type { ToolSettings } from "../tools/settings.js";

/** Adds a part to stop, and how long that may take. */
export type OnStop = (close: () => Promise<unknown>, ms?: number) => void;

const refuse = (): Promise<never> => Promise.reject(new ModelError("No model is set up.", { retryable: false }));

/** Where only the queue runs. It ends any run that is left from when there was a model. */
export const NO_MODEL: Model = { structured: refuse, turn: refuse };

async function replayingModel(onStop: OnStop): Promise<ModelSettings> {
  const { replayExamples } = await import("../playground/model/examples.js");
  const { startModelServer } = await import("../playground/model/server.js");
  const server = await startModelServer(replayExamples);
  onStop(() => server.close());
  return standInSettings(server, "replayed-examples");
}

/** Slack and the model as configured, with the playground's stand-in for each that is not. */
export async function withStandIns(
  settings: Settings,
  url: string,
  onStop: OnStop,
): Promise<{ slack: SlackSettings; model: ModelSettings | null; page: RequestListener | null }> {
  // Real people never get scripted answers.
  if (settings.slack) return { slack: settings.slack, model: settings.model, page: null };
  const model = settings.model ?? (await replayingModel(onStop));

  const { startPlayground } = await import("../playground/playground.js");
  const { EXAMPLES } = await import("../playground/model/examples.js");
  const { sampleClientLine } = await import("../playground/sample-client.js");
  mkdirSync(settings.dataFolder, { recursive: true });
  const file = join(settings.dataFolder, "playground.jsonl");
  const playground = await startPlayground({
    file,
    pageUrl: `${url}/`,
    scripted: settings.model === null,
    examples: EXAMPLES,
    clientLine: settings.origin === "sample" ? sampleClientLine(url) : undefined,
  });
  onStop(() => playground.close());
  const { botToken, appToken, apiUrl, handlePage } = playground;
  return { slack: { mode: "socket", botToken, appToken, apiUrl }, model, page: handlePage };
}

/** With the sample configuration, the playground also has a database to fix. It is never made on a server of the user's. */
export async function sampleDatabases(
  settings: Settings,
  privateUrl: string | undefined,
): Promise<ToolSettings["databases"]> {
  if (settings.origin !== "sample" || settings.slack || !privateUrl) return {};
  const url = await (await import("../playground/sample-database.js")).openSampleDatabase(privateUrl);
  return { prod: { url, readUrl: url, maxRows: 1000, allow: null, timeoutMs: 30_000, concurrency: 4 } };
}
