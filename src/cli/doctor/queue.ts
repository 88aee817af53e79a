import type { Redis } from "ioredis";
import type { Pool } from "pg";
import { within } from "../../base/time.js";
import { openQueuePool } from "../../queue/jobs.js";
import { Probe } from "../../queue/probe.js";
import { openRedis, redisProblem } from "../../queue/redis.js";
import { messageOf } from "../failure.js";
import { type Finding, findingsFor, PATIENCE_MS, placeOf } from "./finding.js";

const { ok, warning, failed } = findingsFor("queue");

async function passJob(connection: Redis | Pool): Promise<void> {
  const probe = new Probe(connection);
  const passing = probe.pass().then(() => true);
  const hasPassed = await within(PATIENCE_MS, passing).finally(() => probe.close());
  if (!hasPassed) throw new Error("a job did not get through in time");
}

export async function checkPostgresQueue(url: string): Promise<Finding> {
  const pool = openQueuePool(url, 2);
  try {
    await passJob(pool);
    return ok("A job got through. REDIS_URL is not set, so the queue lives in Postgres.");
  } catch (error) {
    const fix = "Run `countersign start` once, and check that the user in DATABASE_URL owns the schema bullmq.";
    return failed(`No job gets through the queue in Postgres (${messageOf(error)}). ${fix}`);
  } finally {
    await pool.end();
  }
}

async function judgeServer(redis: Redis, place: string): Promise<Finding> {
  const info = await redis.info();
  const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, "m").exec(info)?.[1];
  const [version = "", policy] = [field("redis_version"), field("maxmemory_policy")];
  if (Number.parseFloat(version) < 5)
    return failed(`Redis at ${place} is version ${version}. BullMQ needs 5 or later.`);
  if (field("role") === "slave")
    return failed(`Redis at ${place} is a read-only replica. Point REDIS_URL at the primary.`);
  if (policy && policy !== "noeviction")
    return failed(`Redis at ${place} may evict jobs: its maxmemory-policy is ${policy}. Set it to noeviction.`);
  await passJob(redis);
  if (!policy) return warning(`Redis at ${place} does not say its maxmemory-policy. Make sure that it is noeviction.`);
  const cluster = field("cluster_enabled") === "1" ? " It is in cluster mode, so keep it to one shard." : "";
  return ok(`A job got through Redis ${version} at ${place}, with maxmemory-policy noeviction.${cluster}`);
}

export async function checkRedis(url: string): Promise<Finding[]> {
  const timeouts = { connectTimeout: PATIENCE_MS, commandTimeout: PATIENCE_MS };
  const redis = openRedis(url, {
    ...timeouts,
    lazyConnect: true,
    maxRetriesPerRequest: null,
    retryStrategy: () => null,
  });
  // What `connect` throws says only that the connection closed.
  let cause: unknown;
  redis.on("error", (error) => (cause ??= error));
  try {
    await redis.connect();
    return [await judgeServer(redis, placeOf(url))];
  } catch (error) {
    return [failed(redisProblem(cause ?? error, url))];
  } finally {
    redis.disconnect();
  }
}
