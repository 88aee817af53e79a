import { currentPolicy } from "../actions/policies.js";
import { activeMembers, signersAmong, tellAdmins } from "../actions/signers.js";
import { chainHead, seal } from "../audit/seal.js";
import { sha256 } from "../base/text.js";
import type { Configuration } from "../config/settings.js";
import type { Database } from "../db/database.js";
import { tell } from "../people/notes.js";
import { listedSeats } from "../policy/groups.js";
import { describeNeed, groupSeats } from "../policy/need.js";
import { openSeats } from "../policy/seats.js";
import type { Handlers } from "../queue/workers.js";
import { applyRetention } from "../runs/retention.js";
import type { SlackServices } from "../slack/services.js";
import { watchPolicy } from "./policy-watch.js";

const MINUTE_MS = 60_000;

/** Looks up everyone whom the policy names, and reports entries that match nobody and quorums that cannot be met. */
export async function syncDirectory({ directory, database, log }: SlackServices): Promise<void> {
  const unknown = await directory.sync();
  const policy = await currentPolicy(database.db);
  const problems = unknown.map(
    (entry) => `${entry} is listed in a group, but Slack does not know it. Correct it in countersign.yaml.`,
  );
  for (const [index, { tier, need: own }] of policy.rules.entries()) {
    const need = listedSeats(
      policy,
      own ?? (tier === "high" || tier === "medium" ? policy.tiers[tier].need : undefined) ?? {},
    );
    const signers = signersAmong(policy, await activeMembers(database.db, policy, groupSeats(need)));
    const missing = openSeats({ need, requester: "", escalatedTo: null }, [...signers, { id: "", groups: [] }]);
    if (Object.keys(missing).length > 0)
      problems.push(
        `Rule ${index + 1} cannot be met: it lacks ${describeNeed(missing)}. Add active people to the group.`,
      );
  }
  for (const problem of problems) log.warn(problem);
  const text = problems.join("\n");
  if (text) await database.transact("tell-admins", (tx) => tellAdmins(tx, policy, `directory ${sha256(text)}`, text));
}

/** Once a day. A head that was saved outside the database is what proves that the chain was not rewritten. */
async function postHead(database: Database, channel: string): Promise<void> {
  await seal(database);
  const head = await chainHead(database.db);
  if (!head) return;
  const text = `The audit trail has ${head.seq} sealed events. To check them later:\n\`countersign audit verify --head ${head.hash}\``;
  await database.transact("post-head", (tx) =>
    tell(tx, { id: `head ${new Date().toISOString().slice(0, 10)}`, channel, text }),
  );
}

/** Work that repeats. Its rows stay in the `work` table, so one process at a time does each. */
export function chores(slack: SlackServices, { audit, retentionMs }: Configuration): Handlers {
  const { database } = slack;
  const every = (ms: number, chore: () => Promise<unknown>): Handlers["seal"] => ({
    run: () => chore().then(() => ms),
  });
  return {
    seal: every(10_000, () => seal(database)),
    // A large directory takes several goes, and news of the policy does not wait for the last.
    directory: every(10 * MINUTE_MS, () => syncDirectory(slack).finally(() => watchPolicy(slack))),
    retention: every(60 * MINUTE_MS, () => applyRetention(database, retentionMs)),
    head: every(60 * MINUTE_MS, () => (audit.channel ? postHead(database, audit.channel) : Promise.resolve())),
  };
}

export function scheduleChores(database: Database): Promise<void> {
  return database.transact("chores", (tx) => {
    for (const kind of ["seal", "directory", "retention", "head"] as const) tx.schedule({ kind, subject: "all" });
  });
}
