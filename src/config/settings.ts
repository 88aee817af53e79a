import type { NetworkSettings } from "../base/network.js";
import type { ModelSettings } from "../model/model.js";
import type { Policy } from "../policy/policy.js";
import type { ToolSettings } from "../tools/settings.js";

export type SlackSettings = { botToken: string; apiUrl: string | null } & (
  { mode: "socket"; appToken: string } | { mode: "http"; signingSecret: string }
);

export interface Limits {
  taskCharacters: number;
  steps: number;
  turns: number;
  replans: number;
  actions: number;
  /** How many calls scripts may propose besides those. Null if `actions` is set, which then counts both. */
  proposedActions: number | null;
  tokens: number;
  unfinishedRuns: number;
  /** How much of one result the model sees. */
  resultCharacters: number;
}

export interface NoticeSettings {
  /** `url` is `smtp://` or `smtps://`. */
  email: { url: string; from: string } | null;
  webhook: { url: string; secret: string } | null;
}

/** What `countersign.yaml` says. */
export interface Configuration {
  /** Null when there is no file. */
  file: string | null;
  /** `empty`: the file sets nothing. `sample`: the playground's. Only `file` may replace a policy that came from one. */
  origin: "file" | "empty" | "none" | "sample";
  /** A hash of each top-level key that `policy apply` cannot change, as it is written, before variables are filled in. */
  startupHashes: Record<string, string>;
  policy: Policy;
  /** The line on which each of `policy.rules` starts. Kept apart, so that moving a rule does not change the policy. */
  ruleLines: number[];
  /** The same for `policy.facts`. */
  factLines: number[];
  tools: ToolSettings;
  plans: { approve: "always" | "writes" };
  /** The company's standing guidance for the model. */
  instructions: string | null;
  limits: Limits;
  notices: NoticeSettings;
  /** Where the head of the audit chain is posted daily. */
  audit: { channel: string | null };
  /** How long finished runs keep their transcripts and pictures; null for ever. */
  retentionMs: number | null;
}

/** What the environment says. */
export interface Environment {
  /** Null for the playground. */
  slack: SlackSettings | null;
  /** Null for the playground's scripted answers or, with Slack, for the queue without the agent. */
  model: ModelSettings | null;
  network: NetworkSettings;
  databaseUrl: string | null;
  /** Connections for our own queries; BullMQ's Postgres backend opens more. */
  databasePool: number;
  redisUrl: string | null;
  host: string;
  port: number;
  /** Where browsers reach the bot, with no slash at the end. */
  publicUrl: string | null;
  /** Absolute. */
  dataFolder: string;
  leaseMs: number;
  /** Jobs that one process works on at once. */
  concurrency: number;
  /** How long SIGTERM waits for calls to finish. */
  shutdownMs: number;
  /** How long `/mcp` holds a call before it answers that the call is waiting. */
  mcpHoldMs: number;
  /** Encrypts what tools store, such as cookies. Null to derive a key from the bot token. */
  encryptionKey: string | null;
  /** What `encryptionKey`, or else the bot token, was before it was changed. */
  previousKey: string | null;
  logLevel: "debug" | "info" | "warn" | "error" | "silent";
  /** Tokens, keys and passwords from the above, which must never be logged or returned by a tool. */
  secrets: string[];
}

/** The part of the environment that says where state is kept. */
export type Storage = Pick<Environment, "databaseUrl" | "redisUrl" | "dataFolder">;

export type Settings = Configuration & Environment;
