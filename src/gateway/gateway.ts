import type { Services } from "../actions/services.js";
import type { Person } from "../people/people.js";
import type { Client, Policy } from "../policy/policy.js";
import type { Hide } from "../tools/secrets.js";
import type { Waiters } from "./waiters.js";

export interface GatewayServices extends Services {
  directory: Services["directory"] & { lookUpEmail(email: string): Promise<void> };
}

export interface GatewayOptions {
  /** Removes secrets from what clients report. */
  hide: Hide;
  mcpHoldMs: number;
  /** Where browsers reach the bot. `/mcp` takes that origin beside this machine's own. */
  publicUrl: string | null;
}

/** What the gateway's routes work with. */
export interface Gateway extends GatewayServices, GatewayOptions {
  waiters: Waiters;
}

/** Whose token came with a request, and the policy as it was at that moment. */
export interface Caller {
  client: Client & { name: string };
  owner: Person;
  policy: Policy;
}

export const LIMITS = { bodyBytes: 1024 * 1024, requestsAMinute: 600, openActions: 1000, waitSeconds: 55 };
