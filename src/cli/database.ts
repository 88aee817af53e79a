import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { Storage } from "../config/settings.js";
import { Database } from "../db/database.js";
import { connectionProblem } from "../db/unreachable.js";
import { codeOf, UsageError } from "./failure.js";
import { remark } from "./print.js";

const NO_TABLE = "42P01";
const NO_COLUMN = "42703";

export function hasDatabase({ databaseUrl, dataFolder }: Storage): boolean {
  return databaseUrl !== null || lstatSync(join(dataFolder, "postgres"), { throwIfNoEntry: false }) !== undefined;
}

async function withUrl<T>(storage: Storage, use: (url: string) => Promise<T>): Promise<T> {
  const { databaseUrl, dataFolder } = storage;
  // An empty database made on the spot would let `audit verify` or `pause` succeed in the wrong folder.
  if (!hasDatabase(storage)) {
    throw new UsageError(
      `There is no database in ${dataFolder}. Set DATABASE_URL, or run this where Countersign was started.`,
    );
  }
  if (databaseUrl === null) {
    const { startLocalPostgres } = await import("../db/local/server.js");
    const server = await startLocalPostgres({ dataFolder, say: remark });
    return use(server.url).finally(server.stop);
  }
  const problem = await connectionProblem(databaseUrl);
  if (problem) throw new UsageError(problem);
  return use(databaseUrl);
}

/** It never migrates: an auditor's role may only read, and an older version may still be serving. */
export function withDatabase<T>(storage: Storage, use: (database: Database) => Promise<T>): Promise<T> {
  return withUrl(storage, async (url) => {
    const database = new Database({ url, poolSize: 2 });
    try {
      return await use(database);
    } catch (error) {
      if (codeOf(error) !== NO_TABLE && codeOf(error) !== NO_COLUMN) throw error;
      throw new UsageError(
        "This database lacks this version's tables. Check DATABASE_URL, or run `countersign start` once.",
      );
    } finally {
      await database.close();
    }
  });
}
