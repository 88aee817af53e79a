import type { Logger } from "pino";
import type { Accounts } from "../accounts/accounts.js";
import { Database } from "../db/database.js";
import { Transaction } from "../db/transaction.js";
import type { Toolbox } from "../tools/toolbox.js";

/** How long work waits for an outside service that is away. */
export const PATIENCE = {
  /** The first pause. Each later one is twice as long, up to a minute. */
  firstRetryMs: 2000,
  sourceMs: 10 * 60_000,
  lookupMs: 60 * 60_000,
  modelMs: 60 * 60_000,
  /** For a requester to connect their account. A signature should not be spent weeks after it was given. */
  accountMs: 24 * 60 * 60_000,
};

/** What commands and handlers work with. */
export interface Services {
  database: Database;
  tools: Toolbox;
  /** 32 bytes that encrypt what tools store. */
  storeKey: Buffer;
  /** Without it, nobody has an account at any server. */
  accounts?: Accounts;
  log: Logger;
  patience: typeof PATIENCE;
  /** Where people are looked up again. It throws if it cannot say who is who. */
  directory: { refresh(ids: string[], maxAgeMs?: number): Promise<void> };
  /** Set where nothing draws cards, so that no work is queued for them. */
  headless?: boolean;
  /** Runs inside each command, once its scope is locked. It throws if the caller has lost the right to act. */
  fence?: (tx: Transaction) => Promise<void>;
}

/** How long to pause before asking a service again that has been away for `awayMs`. */
export function retryAfterMs({ firstRetryMs }: typeof PATIENCE, awayMs: number): number {
  return Math.min(60_000, firstRetryMs + awayMs);
}

/** For commands that run with no Slack at hand. They go by what is stored about people. */
export function offlineServices(database: Database, tools: Toolbox, log: Logger): Services {
  return {
    database,
    tools,
    log,
    storeKey: Buffer.alloc(32),
    patience: PATIENCE,
    directory: { refresh: () => Promise.resolve() },
  };
}
