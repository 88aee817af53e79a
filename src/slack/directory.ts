import { z } from "zod";
import { inPerson } from "../actions/action.js";
import { audiencesOf } from "../actions/inbox.js";
import { currentPolicy } from "../actions/policies.js";
import { signerOf } from "../actions/signers.js";
import { cut, storable } from "../base/text.js";
import { within } from "../base/time.js";
import type { Database } from "../db/database.js";
import { scopes, type Standing } from "../db/schema.js";
import { findPeople, type Profile, readPeople, savePeople } from "../people/people.js";
import { membersOf } from "../policy/groups.js";
import type { Policy } from "../policy/policy.js";
import { type Budget, spend } from "../queue/budget.js";
import { codeOf, type Identity, RateLimited, type SlackApi } from "./api.js";
import { Recent } from "./recent.js";

export const slackUser = z.object({
  id: z.string(),
  name: z.string().nullish(),
  real_name: z.string().nullish(),
  team_id: z.string().nullish(),
  tz: z.string().nullish(),
  deleted: z.boolean().nullish(),
  is_bot: z.boolean().nullish(),
  is_restricted: z.boolean().nullish(),
  is_ultra_restricted: z.boolean().nullish(),
  is_stranger: z.boolean().nullish(),
  enterprise_user: z.object({ enterprise_id: z.string().nullish() }).nullish(),
  profile: z.object({ real_name: z.string().nullish(), email: z.string().nullish() }).nullish(),
});
type SlackUser = z.infer<typeof slackUser>;

/** Slack allows twenty such calls a minute, so a removal from a user group can take this long to count. */
const USER_GROUPS_LAST_MS = 10_000;
/** Events report changes, and votes look for themselves, so the sync only has to catch what those missed. */
const SYNCED_FOR_MS = 12 * 60 * 60_000;
/** Slack allows a hundred lookups a minute, and a vote that finds none left cannot be counted. */
const SYNC_BUDGET: Budget = { name: "directory", perMinute: 30, burst: 40 };

/** The people whom a card names are looked up before the sync gets to them, out of what it leaves. */
const CARD_BUDGET: Budget = { name: "directory for cards", perMinute: 20, burst: 20 };
const CARD_WAITS_MS = 1500;
const GROUPS_LAST_MS = 10 * 60_000;
const LOOK_AGAIN_MS = 30_000;

export function standingOf(user: SlackUser, { team_id, enterprise_id }: Partial<Identity>): Standing {
  if (user.deleted) return "deactivated";
  if (user.is_bot || user.id === "USLACKBOT") return "bot";
  // On Enterprise Grid a colleague's team may be another or missing, and an app that is installed for the whole
  // organisation is given the organisation's id as its team.
  const theirs = [user.team_id, user.enterprise_user?.enterprise_id];
  const isOurs = theirs.some((id) => id && (id === team_id || id === enterprise_id));
  if (user.is_stranger || !isOurs) return "outsider";
  return user.is_restricted || user.is_ultra_restricted ? "guest" : "member";
}

/** Keeps `people` in step with Slack. */
export class Directory {
  readonly #userGroups = new Recent(() => this.#listUserGroups());
  /** When each set of members was last looked up for a card. */
  readonly #groupsSeenAt = new Map<string, number>();
  #saves = 0;

  constructor(
    readonly api: SlackApi,
    readonly identity: Identity,
    readonly database: Database,
  ) {}

  /** Looks these people up again, unless that was done within `maxAgeMs`. Throws if Slack does not answer for one. */
  async refresh(ids: string[], maxAgeMs = 0): Promise<void> {
    const asked = await readPeople(this.database.db, ids);
    // A deputy's seat is only as good as that of the person whom they cover, so those are looked up too.
    const covered = [...asked.values()].flatMap(({ covering = [] }) => covering.map(({ id }) => id));
    const known = new Map([...asked, ...(await readPeople(this.database.db, covered))]);
    const isStale = (id: string): boolean =>
      maxAgeMs === 0 || Date.now() - (known.get(id)?.seenAt.getTime() ?? 0) > maxAgeMs;
    const stale = [...new Set([...ids, ...covered])].filter(isStale);
    if (stale.length === 0) return;
    const [userGroups, ...users] = await Promise.all([this.#namedUserGroups(), ...stale.map((id) => this.#user(id))]);
    // Slack does not know the others. If it ever did, they are gone.
    const gone = stale
      .flatMap((id, index) => (users[index] ? [] : (known.get(id) ?? [])))
      .map(({ id, name }) => ({ id, name, deleted: true }));
    await this.#save([...users.filter((user) => user !== null), ...gone], userGroups);
  }

  /** For a `user_change` event. It may be an old one, delivered late, so it is only a reason to look. */
  async changed(user: SlackUser): Promise<void> {
    const known = (await readPeople(this.database.db, [user.id])).get(user.id);
    const { name, email, standing } = this.#profile(user, new Map());
    if (known && (known.name !== name || known.email !== email || known.standing !== standing))
      await this.refresh([user.id]);
  }

  /** Looks up everyone whom the policy names, or named when last seen. Returns the entries that match nobody. */
  async sync(): Promise<string[]> {
    const policy = await currentPolicy(this.database.db);
    return this.#sync(membersOf(policy, Object.keys(policy.groups)), SYNC_BUDGET);
  }

  /** Looks up whoever has this address. Throws if Slack does not answer. */
  async lookUpEmail(email: string): Promise<void> {
    const user = await this.#askSlack("users.lookupByEmail", { email });
    if (user) await this.#save([user], await this.#namedUserGroups());
  }

  /** Looks up the members of groups that a card is about to name. True if that may have brought news. */
  async lookUpGroups(policy: Policy, groups: string[], computed: string[] = []): Promise<boolean> {
    const named = membersOf(policy, groups, computed);
    const key = JSON.stringify(named);
    if (groups.length === 0 || Date.now() - (this.#groupsSeenAt.get(key) ?? 0) < GROUPS_LAST_MS) return false;
    this.#groupsSeenAt.set(key, Date.now());
    const before = this.#saves;
    // The card does not wait long. Whoever is found later has it drawn again.
    await within(
      CARD_WAITS_MS,
      this.#sync(named, CARD_BUDGET).catch(() => this.#tryLater(key, computed)),
    );
    return this.#saves > before;
  }

  /** The sync never comes to the members of a computed group, so their cards are drawn again to look once more. */
  async #tryLater(key: string, computed: string[]): Promise<void> {
    this.#groupsSeenAt.delete(key);
    if (computed.length === 0) return;
    await this.database
      .transact("look-up-later", (tx) => {
        for (const name of computed) tx.schedule({ kind: "redraw", subject: inPerson(name) }, LOOK_AGAIN_MS);
      })
      .catch(() => {});
  }

  async #sync(named: ReturnType<typeof membersOf>, budget: Budget): Promise<string[]> {
    const userGroups = await this.#namedUserGroups();
    const known = await findPeople(this.database.db, named);
    const unknown = named.userGroups.filter((handle) => !userGroups.has(handle)).map((handle) => `@${handle}`);
    for (const email of named.emails.filter((wanted) => !known.some((person) => person.email === wanted))) {
      await this.#pace(budget);
      const user = await this.#askSlack("users.lookupByEmail", { email });
      if (user) await this.#save([user], userGroups);
      else unknown.push(email);
    }
    const inUserGroups = (id: string): string =>
      named.userGroups.filter((handle) => userGroups.get(handle)?.includes(id)).join();
    const ids = new Set([
      ...named.ids,
      ...named.userGroups.flatMap((handle) => userGroups.get(handle) ?? []),
      ...known.map(({ id }) => id),
    ]);
    const seen = await readPeople(this.database.db, [...ids]);
    for (const id of ids) {
      const stored = seen.get(id);
      const hasMoved =
        named.userGroups.filter((handle) => stored?.userGroups.includes(handle)).join() !== inUserGroups(id);
      if (stored && !hasMoved && Date.now() - stored.seenAt.getTime() < SYNCED_FOR_MS) continue;
      await this.#pace(budget);
      await this.refresh([id]);
    }
    const found = await readPeople(this.database.db, named.ids);
    return [...unknown, ...named.ids.filter((id) => !found.has(id))];
  }

  /** A large company is synced in several goes. */
  async #pace(budget: Budget): Promise<void> {
    if (!(await spend(this.database, budget))) throw new RateLimited(60_000);
  }

  #profile(user: SlackUser, userGroups: Map<string, string[]>): Profile {
    const standing = standingOf(user, this.identity);
    return {
      id: user.id,
      name: cut(storable(user.profile?.real_name || user.real_name || user.name || user.id), 80),
      // Another organisation vouches for its own people's addresses, so they must not match ours.
      email: standing === "outsider" ? null : (user.profile?.email?.toLowerCase() ?? null),
      timeZone: user.tz ?? null,
      standing,
      userGroups: [...userGroups].filter(([, members]) => members.includes(user.id)).map(([handle]) => handle),
    };
  }

  async #save(users: SlackUser[], userGroups: Map<string, string[]>): Promise<void> {
    const profiles = users.map((user) => this.#profile(user, userGroups));
    await this.database.transact("save-people", async (tx) => {
      const [policy, known] = await Promise.all([
        currentPolicy(tx.db),
        readPeople(
          tx.db,
          profiles.map(({ id }) => id),
        ),
      ]);
      await savePeople(tx, profiles);
      const touched = new Set<string>();
      for (const profile of profiles) {
        const [was = [], is = []] = [known.get(profile.id), profile].map((person) => signerOf(policy, person)?.groups);
        const changed = [...was, ...is].filter((group) => was.includes(group) !== is.includes(group));
        const before = known.get(profile.id);
        // Computed groups and cover give seats to people whom no group lists.
        if (before?.standing !== profile.standing || before.email !== profile.email) {
          if (policy.computedGroups) changed.push(...audiencesOf(profile), ...(before ? audiencesOf(before) : []));
          if (before?.covering?.length) changed.push(...(policy.cover?.groups ?? []));
        }
        for (const group of changed) touched.add(group);
      }
      // On a new database everyone is news, and there is nothing to draw.
      if (touched.size > 0 && (await tx.db.select({ id: scopes.id }).from(scopes).limit(1)).length > 0)
        for (const group of touched) tx.schedule({ kind: "redraw", subject: group });
    });
    this.#saves++;
  }

  #user(user: string): Promise<SlackUser | null> {
    return this.#askSlack("users.info", { user });
  }

  async #askSlack(
    method: "users.info" | "users.lookupByEmail",
    args: Record<string, string>,
  ): Promise<SlackUser | null> {
    try {
      return z.object({ user: slackUser }).parse(await this.api.call(method, (client) => client.apiCall(method, args)))
        .user;
    } catch (error) {
      if (["user_not_found", "users_not_found"].includes(codeOf(error) ?? "")) return null;
      throw error;
    }
  }

  /** User groups need a paid plan, so Slack is asked only if the policy names one. */
  async #namedUserGroups(): Promise<Map<string, string[]>> {
    const policy = await currentPolicy(this.database.db);
    const isNamed = membersOf(policy, Object.keys(policy.groups)).userGroups.length > 0;
    return isNamed ? this.#userGroups.get(USER_GROUPS_LAST_MS) : new Map();
  }

  async #listUserGroups(): Promise<Map<string, string[]>> {
    try {
      const { usergroups = [] } = await this.api.call("usergroups.list", (client) =>
        client.usergroups.list({ include_users: true }),
      );
      return new Map(usergroups.map(({ handle = "", users = [] }) => [handle.toLowerCase(), users]));
    } catch (error) {
      // Such a workspace has no user groups, which is an answer. The groups are then reported as unknown.
      if (["plan_upgrade_required", "paid_teams_only"].includes(codeOf(error) ?? "")) return new Map();
      throw error;
    }
  }
}
