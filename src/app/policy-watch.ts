// A rule that names a tool or a channel stops matching when that is renamed, and nothing fails. This notices.
import { isDeepStrictEqual } from "node:util";
import { readControls } from "../actions/policies.js";
import { announceChange } from "../actions/policy-change.js";
import { tellAdmins } from "../actions/signers.js";
import { sha256 } from "../base/text.js";
import { only } from "../db/database.js";
import { controls, type KnownChannels } from "../db/schema.js";
import { channelsInConditions, describeMissingTools, describeVanishedChannels } from "../policy/unmatched.js";
import { isFinal } from "../slack/api.js";
import type { SlackServices } from "../slack/services.js";

/** What Slack has just said: channels' `#name`s by id, or null for one that it no longer shows us. */
type Sightings = Map<string, string | null>;

function afterSightings(known: KnownChannels, named: string[], sightings: Sightings): KnownChannels {
  const next = { ...known };
  for (const name of named) {
    const [id] = [...sightings].find(([, seenAs]) => seenAs === name) ?? [];
    const before = known[name];
    if (id) next[name] = { id, isGone: false };
    else if (before && sightings.has(before.id)) next[name] = { id: before.id, isGone: true };
  }
  return next;
}

/** Stores which channel each name stands for. From the commit on, a condition that names a vanished one fails. */
function recordSightings({ database }: SlackServices, named: string[], sightings: Sightings): Promise<void> {
  return database.transact("sight-channels", async (tx) => {
    const { channels: known } = only(await tx.db.select().from(controls).for("update"));
    const channels = afterSightings(known, named, sightings);
    if (isDeepStrictEqual(channels, known)) return;
    await tx.db.update(controls).set({ channels });
    if (named.some((name) => channels[name]?.isGone && !known[name]?.isGone)) {
      tx.schedule({ kind: "rejudge", subject: "a channel vanished" });
    }
  });
}

async function freshNameOf({ channels }: SlackServices, id: string): Promise<string | null> {
  try {
    return await channels.nameOf(id, 0);
  } catch (error) {
    if (isFinal(error)) return null;
    throw error;
  }
}

/** Reports the rules that can no longer match: to the log each time, and to each admin once for each policy. */
async function reportUnmatched({ database, tools, log }: SlackServices): Promise<void> {
  const { policy, policyChangedAt, channels } = await readControls(database.db);
  const names = tools.specs().map(({ name }) => name);
  // A source that offers nothing and has a problem may be down, or still starting.
  const silent = tools
    .problems()
    .flatMap(({ source }) => (tools.specs().some((spec) => spec.source === source) ? [] : source));
  const problems = [
    ...describeMissingTools(policy, names, silent),
    ...describeVanishedChannels(policy, policy.vanishedChannels ?? []),
    ...channelsInConditions(policy)
      .filter((name) => !channels[name])
      .map(
        (name) => `A condition names \`${name}\`, but the bot is in no such channel. Invite it, or correct the name.`,
      ),
  ];
  for (const problem of problems) log.warn(problem);
  const text = problems.join("\n");
  const key = `unmatched ${sha256(`${policyChangedAt?.toISOString()} ${text}`)}`;
  if (text) await database.transact("tell-admins", (tx) => tellAdmins(tx, policy, key, text));
}

/** Looks for the channels that conditions name, and tells the admins what they have not yet heard about the policy. */
export async function watchPolicy(slack: SlackServices): Promise<void> {
  const current = await readControls(slack.database.db);
  await slack.database.transact("tell-admins", (tx) => announceChange(tx, current));
  const named = channelsInConditions(current.policy);
  if (named.length > 0) {
    const sightings: Sightings = new Map([...(await slack.channels.joined(0))].map(([name, id]) => [id, name]));
    // A channel that the bot has left, or that was archived, may still have its name.
    for (const { id } of named.flatMap((name) => current.channels[name] ?? [])) {
      if (!sightings.has(id)) sightings.set(id, await freshNameOf(slack, id));
    }
    await recordSightings(slack, named, sightings);
  }
  await reportUnmatched(slack);
}

/**
 * The name of the channel in which a run is starting. If the conditions know that channel by another name, this is
 * recorded first, so that not even the first call after a renaming slips past them.
 */
export async function nameForConditions(slack: SlackServices, id: string): Promise<string> {
  const [name, { policy, channels }] = await Promise.all([slack.channels.nameOf(id), readControls(slack.database.db)]);
  const named = channelsInConditions(policy);
  if (isDeepStrictEqual(afterSightings(channels, named, new Map([[id, name]])), channels)) return name;
  // The name may have been remembered for some minutes, and so be the older of the two.
  const fresh = await slack.channels.nameOf(id, 0);
  await recordSightings(slack, named, new Map([[id, fresh]]));
  await reportUnmatched(slack);
  return fresh;
}
