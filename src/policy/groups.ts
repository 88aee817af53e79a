import type { Need, Policy } from "./policy.js";

interface Person {
  id: string;
  email: string | null;
}

/** `userGroups` are Slack handles, without the `@`. */
export function groupsOf(policy: Policy, person: Person & { userGroups: string[] }): string[] {
  const names = new Set([...ownNames(person), ...person.userGroups.map((handle) => `@${handle.toLowerCase()}`)]);
  return Object.entries(policy.groups)
    .filter(([, members]) => members.some((member) => names.has(member)))
    .map(([group]) => group);
}

/** Whether a group names them by id or email. A user group is not enough to let a guest in. */
export function listsInPerson(policy: Policy, person: Person): boolean {
  return groupsOf(policy, { id: person.id, email: person.email, userGroups: [] }).length > 0;
}

export function isComputed({ computedGroups = {} }: Policy, group: string): boolean {
  return Object.hasOwn(computedGroups, group);
}

/** The seats that can be counted before there is a call, which leaves out those of computed groups. */
export function listedSeats(policy: Policy, need: Need): Need {
  return Object.fromEntries(Object.entries(need).filter(([seat]) => !isComputed(policy, seat)));
}

/** Everyone that these groups list and the `others`, each once. `userGroups` are handles without the `@`. */
export function membersOf(
  policy: Policy,
  groups: string[],
  others: string[] = [],
): { ids: string[]; emails: string[]; userGroups: string[] } {
  const listed = Object.entries(policy.groups).flatMap(([group, members]) => (groups.includes(group) ? members : []));
  const members = [...new Set([...listed, ...others])];
  return {
    ids: members.filter((member) => !member.includes("@")),
    emails: members.filter((member) => member.indexOf("@") > 0),
    userGroups: members.filter((member) => member.startsWith("@")).map((member) => member.slice(1)),
  };
}

/** Why this person cannot start a run here, as a sentence for them; null if they can. */
export function accessProblem(
  policy: Policy,
  asker: { groups: string[]; channel: string; channelName: string; isDirect: boolean },
): string | null {
  const { groups, channels, directMessages } = policy.access;
  if (groups && !groups.some((group) => asker.groups.includes(group))) {
    if (groups.length === 0) return "Nobody may start tasks at the moment. An admin can change that.";
    return `Only people in ${groups.join(" or ")} can start tasks. Ask an admin to add you.`;
  }

  const elsewhere = channels?.length ? `Mention me in ${channels.join(" or ")}.` : null;
  if (asker.isDirect) {
    return directMessages ? null : `I don't take tasks in direct messages. ${elsewhere ?? "Mention me in a channel."}`;
  }
  if (!channels || channels.includes(asker.channel) || channels.includes(asker.channelName.toLowerCase())) return null;
  const fallback = directMessages ? "Send me a direct message." : "An admin can change that.";
  return `I don't take tasks in this channel. ${elsewhere ?? fallback}`;
}

function ownNames({ id, email }: Person): string[] {
  return email && email.indexOf("@") > 0 ? [id, email.toLowerCase()] : [id];
}
