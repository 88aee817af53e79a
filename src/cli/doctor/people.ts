import type { AuthTestResponse, WebClient } from "@slack/web-api";
import { signerOf } from "../../actions/signers.js";
import { nearest } from "../../config/problems.js";
import type { Profile } from "../../people/people.js";
import { membersOf } from "../../policy/groups.js";
import type { Policy } from "../../policy/policy.js";
import { standingOf } from "../../slack/directory.js";
import { type Finding, findingsFor } from "./finding.js";
import { couldNotAsk, refusalOf } from "./slack-client.js";

/** Enough of a user group to judge any quorum by, and few enough for Slack's rate limit. */
const MOST_OF_A_USER_GROUP = 30;
const { ok, failed } = findingsFor("people");

/** Looks up the people that the groups list, each once. */
class Roll {
  readonly profiles = new Map<string, Profile>();

  constructor(
    readonly client: WebClient,
    readonly policy: Policy,
    readonly team: AuthTestResponse,
  ) {}

  async find(member: string): Promise<Profile> {
    const known = this.profiles.get(member);
    if (known) return known;
    const { users } = this.client;
    const { user = {} } = await (member.includes("@")
      ? users.lookupByEmail({ email: member })
      : users.info({ user: member }));
    const id = user.id ?? member;
    const profile = this.profiles.get(id) ?? {
      id,
      name: user.real_name ?? user.name ?? id,
      email: user.profile?.email?.toLowerCase() ?? null,
      timeZone: null,
      standing: standingOf({ ...user, id }, this.team),
      userGroups: [],
    };
    this.profiles.set(id, profile);
    return profile;
  }

  async checkPerson(member: string): Promise<Finding> {
    const groups = Object.keys(this.policy.groups).filter((group) => this.policy.groups[group]?.includes(member));
    const listed = `${member} (in ${groups.join(", ")})`;
    try {
      const profile = await this.find(member);
      if (signerOf(this.policy, profile)) return ok(`${listed} is ${profile.name}.`);
      const why = profile.standing === "bot" ? "is a bot" : "is deactivated";
      return failed(`${listed} ${why}, and so cannot sign. Remove it from groups.`);
    } catch (error) {
      if (!["user_not_found", "users_not_found"].includes(refusalOf(error) ?? "")) throw error;
      const fix = member.includes("@")
        ? "Use the email of their Slack account"
        : "Copy the member ID from their profile";
      return failed(`${listed} is nobody in this workspace. ${fix}, or remove it from groups.`);
    }
  }

  async checkUserGroups(handles: string[]): Promise<Finding[]> {
    const { usergroups = [] } = await this.client.usergroups.list({ include_users: true });
    const findings: Finding[] = [];
    for (const handle of handles) {
      const group = usergroups.find((each) => each.handle?.toLowerCase() === handle);
      const members = group?.users ?? [];
      for (const id of members.slice(0, MOST_OF_A_USER_GROUP)) (await this.find(id)).userGroups.push(handle);
      const near = nearest(
        handle,
        usergroups.map((each) => each.handle ?? ""),
      );
      if (!group)
        findings.push(
          failed(
            `There is no user group @${handle}. ${near ? `Did you mean @${near}?` : "Create it, or list its people."}`,
          ),
        );
      else if (members.length === 0) findings.push(failed(`@${handle} is empty. Add people to it in Slack.`));
      else findings.push(ok(`@${handle} has ${members.length === 1 ? "1 person" : `${members.length} people`}.`));
    }
    return findings;
  }
}

export async function checkPeople(
  client: WebClient,
  policy: Policy,
  team: AuthTestResponse,
): Promise<{ findings: Finding[]; profiles: Profile[]; isComplete: boolean }> {
  const { ids, emails, userGroups } = membersOf(policy, Object.keys(policy.groups));
  const roll = new Roll(client, policy, team);
  const findings: Finding[] = [];
  try {
    for (const member of [...ids, ...emails]) findings.push(await roll.checkPerson(member));
    if (userGroups.length > 0) findings.push(...(await roll.checkUserGroups(userGroups)));
    return { findings, profiles: [...roll.profiles.values()], isComplete: true };
  } catch (error) {
    const isFreePlan = ["plan_upgrade_required", "paid_teams_only"].includes(refusalOf(error) ?? "");
    const message = isFreePlan
      ? "User groups need a paid Slack plan. List their people by email."
      : couldNotAsk("people", error);
    return { findings: [...findings, failed(message)], profiles: [], isComplete: false };
  }
}
