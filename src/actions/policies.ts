import canonicalize from "canonicalize";
import { eq } from "drizzle-orm";
import { sha256 } from "../base/text.js";
import { type Database, only } from "../db/database.js";
import { controls, policies } from "../db/schema.js";
import { type Db, prepared } from "../db/transaction.js";
import type { Policy } from "../policy/policy.js";
import { endGrants } from "./grant-store.js";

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

export async function readControls(db: Db): Promise<{ policy: Policy; paused: boolean }> {
  const { policyId, paused } = only(await controlsNow(db, {}));
  return { policy: await policyById(db, policyId), paused };
}

export async function currentPolicy(db: Db): Promise<Policy> {
  return (await readControls(db)).policy;
}

/** Makes this the policy that every process judges by. What waits under another is judged again. */
export function setPolicy(database: Database, policy: Policy): Promise<void> {
  const body = canonicalize(policy) ?? "";
  const id = sha256(body);
  return database.transact("set-policy", async (tx) => {
    const { policyId: previous } = only(await tx.db.select().from(controls).for("update"));
    if (previous === id) return;
    await tx.db.insert(policies).values({ id, body }).onConflictDoNothing();
    await tx.db.update(controls).set({ policyId: id });
    tx.record({ kind: "policy.changed", data: { id, previous, policy } });
    await endGrants(tx, undefined, "policy_changed");
    if (previous) tx.schedule({ kind: "rejudge", subject: `${previous.slice(0, 12)} to ${id.slice(0, 12)}` });
  });
}
