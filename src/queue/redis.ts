import { Redis, type RedisOptions } from "ioredis";
import { networkTrust } from "../base/network.js";
import { causeAndFix } from "../base/unreachable.js";
import { causeOf } from "../db/errors.js";

/** The braces put all our keys in one slot. Without them a Redis in cluster mode refuses BullMQ's scripts. */
export const PREFIX = "countersign:{jobs}";

const OR_UNSET = "or unset REDIS_URL to keep the queue in Postgres.";
const FIXES: [RegExp, string][] = [
  [/WRONGPASS|NOAUTH|invalid password|AUTH .*without any password/i, "Check the user and password in REDIS_URL."],
  [/NOPERM|can't (run|access)/, "Let its user run scripts and all other commands on the keys countersign:*."],
  [/\bMOVED\b|non local key|CLUSTERDOWN/, `A cluster must have one shard. Use such a Redis, ${OR_UNSET}`],
  [/SELECT is not allowed|DB index/, "Take the database number out of REDIS_URL."],
  [/READONLY/, "Point REDIS_URL at the primary."],
  [/\bOOM\b/, "Raise its maxmemory."],
];

export function openRedis(url: string, options: RedisOptions): Redis {
  return new Redis(url, { ...options, ...(/^rediss:/i.test(url) && { tls: networkTrust() }) });
}

/** Why Redis cannot be used, and the fix. `doctor` and the log both say it. */
export function redisProblem(error: unknown, url: string): string {
  const message = causeOf(error).replace(/\.$/, "");
  const [, fix] = FIXES.find(([pattern]) => pattern.test(message)) ?? [];
  const usual = `Start it, correct REDIS_URL (rediss:// is for TLS), ${OR_UNSET}`;
  return `Redis at ${new URL(url).host} cannot be used: ${fix ? `${message}. ${fix}` : causeAndFix(error, usual)}`;
}
