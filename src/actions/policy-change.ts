// Every process judges by the one policy that Postgres names as current, so one process in the wrong folder could
// disarm them all. Each way to replace that policy is here, with its guard.
import canonicalize from "canonicalize";
import { sha256 } from "../base/text.js";
import type { Configuration } from "../config/settings.js";
import { type Database, only } from "../db/database.js";
import { controls, policies } from "../db/schema.js";
import type { Db, Transaction } from "../db/transaction.js";
import { describeLoosening } from "../policy/loosening.js";
import type { Policy } from "../policy/policy.js";
import { endGrants } from "./grant-store.js";
import { type Controls, policyById } from "./policies.js";
import { tellAdmins } from "./signers.js";

const MOST_LOOSENINGS_TOLD = 20;
const NEWS_FOR_MS = 24 * 60 * 60_000;

/** Version 0.1.0 did not record where its policy came from. These two are its default and its playground's sample. */
const RELEASED_WITHOUT_A_FILE = [
  "92f0bba7c1f3dd8f718ae85404020fbe8adb9d68b7f8f1e32b2c48c642a70f19",
  "68403f401924e18320482cc79be255d566e214e17d557cec31edfaf0b0e9058d",
];

export function policyIdOf(policy: Policy): string {
  return sha256(canonicalize(policy) ?? "");
}

export function isFromFile({ policyId, policyFromFile }: Controls): boolean {
  return policyFromFile ?? (policyId !== null && !RELEASED_WITHOUT_A_FILE.includes(policyId));
}

async function lockControls(tx: Transaction): Promise<Controls> {
  return only(await tx.db.select().from(controls).for("update"));
}

async function replacePolicy(
  tx: Transaction,
  { policyId: previous }: Controls,
  policy: Policy,
  by?: string,
): Promise<void> {
  const id = policyIdOf(policy);
  if (previous === id) return;
  await tx.db
    .insert(policies)
    .values({ id, body: canonicalize(policy) ?? "" })
    .onConflictDoNothing();
  const changes = { policyId: id, previousPolicyId: previous, policyChangedAt: new Date() };
  const changed = only(await tx.db.update(controls).set(changes).returning());
  tx.record({ kind: "policy.changed", data: { id, previous, policy, ...(by && { by }) } });
  if (previous === null) return;
  await endGrants(tx, undefined, "policy_changed");
  tx.schedule({ kind: "rejudge", subject: `${previous.slice(0, 12)} to ${id.slice(0, 12)}` });
  // The old admins are told now, because the directory stops keeping track of people whom no group names.
  await announceChange(tx, changed);
}

/**
 * Tells the admins of the old and the new policy what became looser, once each. It is called again after the directory
 * has been synced, since an admin who is new may not have been known when the policy changed.
 */
export async function announceChange(tx: Transaction, current: Controls): Promise<void> {
  const { policyId, previousPolicyId, policyChangedAt } = current;
  if (!policyId || !previousPolicyId || !policyChangedAt || Date.now() - policyChangedAt.getTime() > NEWS_FOR_MS)
    return;
  const [old, next] = [await policyById(tx.db, previousPolicyId), await policyById(tx.db, policyId)];
  const looser = describeLoosening(old, next);
  const untold = looser.length - MOST_LOOSENINGS_TOLD;
  const text = [
    `The policy changed (${previousPolicyId.slice(0, 12)} to ${policyId.slice(0, 12)}).`,
    looser.length > 0 ? "This became looser:" : "Nothing in it became looser.",
    ...looser.slice(0, MOST_LOOSENINGS_TOLD).map((sentence) => `- ${sentence}`),
    ...(untold > 0 ? [`- And ${untold} more. The audit trail holds both policies.`] : []),
    "",
    "Waiting actions keep what they need. Those for which it asks more are being asked again.",
  ].join("\n");
  for (const policy of [old, next]) await tellAdmins(tx, policy, `policy ${policyChangedAt.toISOString()}`, text);
}

/** Makes this the policy that every process judges by, with no guard. What waits under another is judged again. */
export function setPolicy(database: Database, policy: Policy): Promise<void> {
  return database.transact("set-policy", async (tx) => replacePolicy(tx, await lockControls(tx), policy));
}

/** Whether a process with this configuration would put a policy that nobody wrote in place of one from a file. */
export async function wouldDisarm(db: Db, { origin }: Configuration): Promise<boolean> {
  return origin !== "file" && isFromFile(only(await db.select().from(controls)));
}

/**
 * Sets the policy of a process that is starting. It leaves the current one if the process has no file and `isReset`
 * is false ("refused"), or if its file holds the very policy that `policy apply` last replaced ("outdated").
 */
export function startWithPolicy(
  database: Database,
  configuration: Configuration,
  isReset: boolean,
): Promise<"current" | "outdated" | "refused"> {
  const { policy, origin, startupHashes } = configuration;
  return database.transact("set-policy", async (tx) => {
    const current = await lockControls(tx);
    if (!isReset && (await wouldDisarm(tx.db, configuration))) return "refused";
    const id = policyIdOf(policy);
    await tx.db.update(controls).set({ startupHashes, policyFromFile: origin === "file" });
    if (!isReset && id !== current.policyId && id === current.replacedByApply) return "outdated";
    await replacePolicy(tx, current, policy);
    return "current";
  });
}

/** `policy apply`. `by` names the operator for the record. */
export function applyPolicy(database: Database, policy: Policy, by: string): Promise<void> {
  return database.transact("apply-policy", async (tx) => {
    const current = await lockControls(tx);
    const replaced = current.policyId === policyIdOf(policy) ? {} : { replacedByApply: current.policyId };
    await tx.db.update(controls).set({ policyFromFile: true, ...replaced });
    await replacePolicy(tx, current, policy, by);
    // Nothing restarts, so nothing else would look up the people, tools and channels that the new policy names.
    tx.schedule({ kind: "directory", subject: "all" });
  });
}
