import type { JsonObject } from "./tool.js";

/** What every kind of source can be told. */
export interface SourceSettings {
  allow: string[] | null;
  timeoutMs: number;
  concurrency: number;
}

export type McpTransport =
  | { command: string; args: string[]; env: Record<string, string>; cwd: string }
  | { url: string; headers: Record<string, string> };

export interface OAuthSettings {
  /** Whether everybody's calls go under one account, or each under its requester's. */
  account: "shared" | "person";
  /** Null to register a client. */
  client: { id: string; secret: string | null } | null;
  /** Null for those that the server names. */
  scopes: string[] | null;
}

/** In place of a Slack user id, for the account that everybody shares. */
export const SHARED = "";

/** What tools need of the stored accounts. Those live in the database, which this folder does not know. */
export interface AccountTokens {
  /** A usable access token, which is another than `refused`. Null if that person has to sign in. */
  token(server: string, person: string, refused?: string): Promise<string | null>;
  /** Who has connected an account there, oldest first. */
  people(server: string): Promise<string[]>;
}

export interface McpSettings extends SourceSettings {
  transport: McpTransport;
  trustHints: boolean;
  /** These four hold names or globs, with or without the server's prefix. */
  readOnly: string[];
  idempotent: string[];
  web: string[];
  code: string[];
  /** The server's read-only tool that returns a picture of its screen. */
  screen: string | null;
  /** Whether to try the newer protocol handshake first. */
  negotiate: boolean;
  /** Whether each call says who asked for it. */
  sendRequester?: boolean;
  oauth?: OAuthSettings;
}

export interface ModuleSettings extends SourceSettings {
  /** Absolute. */
  path: string;
}

export interface HttpToolSettings extends SourceSettings {
  description: string;
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** May hold `{argument}` in its path and query. */
  url: string;
  headers: Record<string, string>;
  input: JsonObject;
  readOnly: boolean;
  idempotent: boolean;
  /** Whether each request says who asked for it. */
  sendRequester?: boolean;
}

export interface ExternalToolSettings extends Omit<SourceSettings, "concurrency"> {
  description: string;
  input: JsonObject;
  readOnly: boolean;
}

export interface DatabaseSettings extends SourceSettings {
  url: string;
  /** For the tools that only read. */
  readUrl: string;
  /** The most rows that one result holds. */
  maxRows: number;
}

export interface Site {
  /** Lower-case; `*.example.com` covers subdomains, and `:port` may follow. */
  host: string;
  /** Named secrets that may be typed on this site and no other, such as `username` and `password`. */
  secrets: Record<string, string>;
}

export interface WebSettings extends SourceSettings {
  sites: Site[];
  browser: boolean;
  /** Chromium's path; null to look for it. */
  chromium: string | null;
}

export interface CodeSettings extends SourceSettings {
  memoryMb: number;
  /** Replaces `memoryMb` for a run that has files, since the rows of a large one do not fit in the default. */
  memoryWithFilesMb: number;
}

export interface ToolSettings {
  mcpServers: Record<string, McpSettings>;
  modules: ModuleSettings[];
  httpTools: Record<string, HttpToolSettings>;
  externalTools?: Record<string, ExternalToolSettings>;
  databases: Record<string, DatabaseSettings>;
  /** Null until a site is listed. */
  web: WebSettings | null;
  /** Null when switched off. */
  code: CodeSettings | null;
  /** Values to remove from everything that a tool returns. */
  secrets: string[];
}
