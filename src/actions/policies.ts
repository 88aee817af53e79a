import { eq } from "drizzle-orm";
import { only } from "../db/database.js";
import { controls, policies } from "../db/schema.js";
import { type Db, prepared } from "../db/transaction.js";
import type { Policy } from "../policy/policy.js";

export type Controls = typeof controls.$inferSelect;

// An id is the hash of its policy, so an entry is never stale.
const known = new Map<string, Policy>();

export async function policyById(db: Db, id: string | null): Promise<Policy> {
  if (id === null) throw new Error("No policy is set yet. Start a process whose role is not `worker`.");
  const cached = known.get(id);
  if (cached) return cached;
  const policy = JSON.parse(only(await db.select().from(policies).where(eq(policies.id, id))).body) as Policy;
  known.set(id, policy);
  return policy;
}

const controlsNow = prepared("policies-controls-now", (db) => db.select().from(controls));

/** The current policy, with what is known of the channels that it names. */
export async function policyInForce(db: Db, { policyId, channels }: Controls): Promise<Policy> {
  const policy = await policyById(db, policyId);
  const vanishedChannels = Object.keys(channels).filter((name) => channels[name]?.isGone);
  return vanishedChannels.length > 0 ? { ...policy, vanishedChannels } : policy;
}

export async function readControls(db: Db): Promise<Controls & { policy: Policy }> {
  const current = only(await controlsNow(db, {}));
  return { ...current, policy: await policyInForce(db, current) };
}

export async function currentPolicy(db: Db): Promise<Policy> {
  return (await readControls(db)).policy;
}
