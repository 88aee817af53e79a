import type { Logger } from "pino";
import type { Database } from "../db/database.js";
import { Transaction } from "../db/transaction.js";
import type { Toolbox } from "../tools/toolbox.js";

/** What commands and handlers work with. */
export interface Services {
  database: Database;
  tools: Toolbox;
  /** 32 bytes that encrypt what tools store. */
  storeKey: Buffer;
  log: Logger;
  /** Runs inside each command, once its scope is locked. It throws if the caller has lost the right to act. */
  fence?: (tx: Transaction) => Promise<void>;
}
