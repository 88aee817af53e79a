import { resolve } from "node:path";
import type { NetworkSettings } from "../base/network.js";
import { readModel } from "./model-settings.js";
import { readNetwork } from "./network-settings.js";
import { isDistinctive, passwordsIn } from "./secrets.js";
import type { Environment, Storage } from "./settings.js";
import { readSlack } from "./slack-settings.js";
import { address, choice, count, decimal, spelt, text } from "./values.js";
import { VariableReader } from "./variable-reader.js";
import type { Surroundings } from "./variables.js";

// Only the scheme is checked, because pg also takes forms that are not URLs, such as one with no host.
const postgresUrl = spelt("a URL that starts with postgres:// or postgresql://", (written) =>
  /^postgres(ql)?:\/\//.test(written) ? written : null,
);
const host = spelt("a host name or address with no port, such as 127.0.0.1 or 0.0.0.0", (written) =>
  /^([\w.-]+|[\da-f]*:[\da-f]*:[\da-f:.]*)$/i.test(written) ? written : null,
);

const publicUrl = address("https", "http")
  .refine((url) => !/[?#@]/.test(url), "must have no login, query or fragment")
  .transform((url) => new URL(url).href.replace(/\/+$/, ""));

/** Where state is kept. It reads nothing about Slack or the model, so a mistake there does not stop it. */
export function loadStorage(surroundings: Surroundings): Storage {
  const reader = new VariableReader(surroundings);
  const storage = readStorage(reader, surroundings.cwd);
  reader.finish();
  return storage;
}

/** For commands that start tools, and need neither Slack nor the model. */
export function loadNetwork(surroundings: Surroundings): NetworkSettings {
  const reader = new VariableReader(surroundings);
  const network = readNetwork(reader, surroundings);
  reader.finish();
  return network;
}

/** With `isModelOptional`, as when the policy has clients, Slack may be configured without a model. */
export function loadEnvironment(surroundings: Surroundings, isModelOptional = false): Environment {
  const reader = new VariableReader(surroundings);
  const milliseconds = (name: string, least: number, usual: number): number =>
    Math.round((reader.read(name, decimal(least, 3600)) ?? usual) * 1000);

  const settings = {
    slack: readSlack(reader),
    model: readModel(reader),
    network: readNetwork(reader, surroundings),
    ...readStorage(reader, surroundings.cwd),
    databasePool: reader.read("COUNTERSIGN_DATABASE_POOL", count(2, 1000)) ?? 10,
    host: reader.read("HOST", host) ?? "127.0.0.1",
    port: reader.read("PORT", count(0, 65_535)) ?? 3000,
    publicUrl: reader.read("COUNTERSIGN_PUBLIC_URL", publicUrl),
    leaseMs: milliseconds("COUNTERSIGN_LEASE_SECONDS", 0.1, 30),
    concurrency: reader.read("COUNTERSIGN_CONCURRENCY", count(1, 10_000)) ?? 64,
    shutdownMs: milliseconds("COUNTERSIGN_SHUTDOWN_SECONDS", 0, 30),
    mcpHoldMs: milliseconds("COUNTERSIGN_MCP_HOLD_SECONDS", 0, 45),
    encryptionKey: reader.read("COUNTERSIGN_ENCRYPTION_KEY", text.min(16, "must be at least 16 characters long")),
    previousKey: reader.text("COUNTERSIGN_PREVIOUS_KEY"),
    logLevel: reader.read("COUNTERSIGN_LOG_LEVEL", choice(["debug", "info", "warn", "error", "silent"])) ?? "info",
  };
  if (reader.text("SLACK_BOT_TOKEN") && !settings.model && !isModelOptional) {
    const fix =
      "Set OPENAI_API_KEY, or OPENAI_BASE_URL and OPENAI_MODEL for a local server. To run only the queue, add clients to countersign.yaml.";
    reader.refuse("SLACK_BOT_TOKEN", `Slack is configured, but no model is. ${fix}`);
  }
  reader.refuseMisspelt();
  reader.finish();

  const keys = ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET", "OPENAI_API_KEY", "ARK_API_KEY"];
  const { httpProxy, httpsProxy } = settings.network;
  const urls = [settings.databaseUrl, settings.redisUrl, settings.model?.baseUrl, httpProxy, httpsProxy];
  const secrets = [
    ...keys.map((name) => reader.text(name) ?? ""),
    settings.encryptionKey ?? "",
    settings.previousKey ?? "",
    ...urls.flatMap((url) => passwordsIn(url ?? "")),
  ];
  return { ...settings, secrets: [...new Set(secrets.filter(isDistinctive))] };
}

function readStorage(reader: VariableReader, cwd: string): Storage {
  return {
    databaseUrl: reader.read("DATABASE_URL", postgresUrl),
    redisUrl: reader.read("REDIS_URL", address("redis", "rediss")),
    dataFolder: resolve(cwd, reader.text("COUNTERSIGN_DATA") ?? ".countersign"),
  };
}
