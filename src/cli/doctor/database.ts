import type { Storage } from "../../config/settings.js";
import { type Database, only } from "../../db/database.js";
import { accountFor } from "../../db/local/account.js";
import { findBinaries, usualFolders } from "../../db/local/binaries.js";
import { survey } from "../../db/migrate.js";
import { controls } from "../../db/schema.js";
import { hasDatabase, withDatabase } from "../database.js";
import { messageOf } from "../failure.js";
import { type Finding, findingsFor } from "./finding.js";
import { checkPostgresQueue, checkRedis } from "./queue.js";

const { ok, warning, failed } = findingsFor("database");

async function checkServer(database: Database, { redisUrl }: Storage): Promise<Finding[]> {
  const { major, encoding, tables } = await survey(database.pool);
  const name = `Postgres ${major}`;
  if (encoding !== "UTF8")
    return [failed(`Its encoding is ${encoding}. Make it again with createdb -E UTF8 -T template0.`)];
  if (tables === "none") return [ok(`${name} answers. The first start creates its tables.`)];
  if (tables === "older") return [ok(`${name} answers. The next start upgrades its tables.`)];
  const { paused } = only(await database.db.select().from(controls));
  return [
    ok(`${name} answers, and its tables are up to date.`),
    ...(paused ? [warning("All tool calls are paused. `countersign resume` lets them start.")] : []),
    ...(redisUrl ? [] : [await checkPostgresQueue(database.url)]),
  ];
}

function checkBinaries({ dataFolder }: Storage): Finding {
  return findBinaries(usualFolders(), null, accountFor(null))
    ? ok(`DATABASE_URL is not set, so the first start creates a private Postgres in ${dataFolder}.`)
    : warning("Postgres is not installed, so the first start tries to install it. Or set DATABASE_URL.");
}

async function checkDatabase(storage: Storage): Promise<Finding[]> {
  if (!hasDatabase(storage)) return [checkBinaries(storage)];
  return withDatabase(storage, (database) => checkServer(database, storage));
}

/** The database and the queue, which lives in it unless there is a Redis. */
export async function checkStorage(storage: Storage): Promise<Finding[]> {
  const [database, redis] = await Promise.all([
    checkDatabase(storage).catch((error: unknown) => [failed(messageOf(error))]),
    storage.redisUrl ? checkRedis(storage.redisUrl) : [],
  ]);
  const findings = [...database, ...redis];
  if (findings.some(({ check }) => check === "queue")) return findings;
  return [
    ...findings,
    findingsFor("queue").skipped("It lives in Postgres, and can be tried once that has its tables."),
  ];
}
