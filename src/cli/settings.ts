import { loadConfiguration, loadEnvironment, loadNetwork, loadStorage, readVariables } from "../config/load.js";
import type { Configuration, Environment, Storage } from "../config/settings.js";
import { keepSecret } from "./failure.js";
import { packaged } from "./package.js";

export interface CommonOptions {
  config?: string;
  json?: boolean;
}

// Each command reads only the parts that it uses, so that a broken policy file never stands in the way of `pause`.

const surroundings = (): { env: NodeJS.ProcessEnv; cwd: string } => ({ env: process.env, cwd: process.cwd() });

export const EXAMPLE = packaged("examples/countersign.yaml");

/** With no file and no Slack, it is the playground's sample. Real people never get the sample's tools by default. */
export function readConfiguration({ config }: CommonOptions): Configuration {
  const variables = readVariables(surroundings());
  const load = (file: string | null): Configuration => loadConfiguration({ file, variables, cwd: process.cwd() });
  const found = load(config ?? null);
  const configuration = found.file === null && !variables.SLACK_BOT_TOKEN?.trim() ? load(EXAMPLE) : found;
  keepSecret(configuration.tools.secrets);
  return configuration.file === EXAMPLE ? { ...configuration, origin: "sample" } : configuration;
}

/** Given the configuration, it insists that Slack has something to serve: a model, or clients. */
export function readEnvironment(configuration?: Configuration | null): Environment {
  const environment = loadEnvironment(surroundings(), !configuration || configuration.policy.clients !== undefined);
  keepSecret(environment.secrets);
  return environment;
}

export function readStorage(): Storage {
  return loadStorage(surroundings());
}

/** A command calls this before it reaches Slack, the model or a tool. The others are spared loading undici. */
export async function joinNetwork(): Promise<void> {
  const settings = loadNetwork(surroundings());
  (await import("../base/network.js")).useNetwork(settings);
}
