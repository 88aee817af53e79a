import { BOT, OTHER_TEAM, SISTER_TEAM, TEAM } from "./identity.js";
import type { Channel, Member, UserGroup } from "./page/shapes.js";

const SAMPLE_PEOPLE: (Partial<Member> & { name: string })[] = [
  { name: "Ines", role: "Asks for things" },
  { name: "Omar", role: "Approver" },
  { name: "Wen", role: "Approver" },
  { name: "Priya", role: "Approver" },
  { name: "Felix", role: "Finance" },
  { name: "Ada", role: "Admin", admin: true },
  { name: "Sam" },
  { name: "Gus", role: "Guest", kind: "guest" },
  { id: BOT, name: "Countersign", role: "App", kind: "bot" },
];

const idFor = (prefix: string, name: string): string => `${prefix}0${name.toUpperCase().replace(/[^A-Z0-9]/g, "")}`;

export const dmOf = (person: string): string => `D${person.slice(1)}`;

function known<Value>(table: Map<string, Value>, id: string): Value {
  const found = table.get(id);
  if (!found) throw new Error(`The playground's directory has no ${id}.`);
  return found;
}

/** Who and what is in the workspace. It starts as the samples every time. */
export class Directory {
  readonly people = new Map<string, Member>();
  readonly channels = new Map<string, Channel>();
  readonly groups = new Map<string, UserGroup>();
  /** Null unless the workspace is part of an Enterprise Grid organisation. */
  organisation: string | null = null;
  /** People whose home is another workspace of that organisation. */
  readonly colleagues = new Set<string>();
  /** Hears of every change, with the person if one was changed. */
  onChange: (person?: Member) => void = () => {};

  constructor() {
    for (const person of SAMPLE_PEOPLE) this.addPerson(person);
    this.addChannel({ name: "general", topic: "Mention @Countersign with a task" });
    this.addChannel({ name: "approvals", topic: "Risky calls wait here for signatures" });
    const members = ["U0FELIX", "U0ADA", "U0OMAR", "U0WEN", "U0PRIYA", BOT];
    this.addChannel({ name: "finance", kind: "private", topic: "Finance, approvers and admins", members });
    this.setGroup("finance-leads", ["U0FELIX"]);
  }

  /** They join every public channel. The id defaults to U0 and the name in capitals. */
  addPerson(given: Partial<Member> & { name: string }): Member {
    const id = given.id ?? idFor("U", given.name);
    if (this.people.has(id)) throw new Error(`${id} is already in the playground's directory.`);
    const email = `${given.name.toLowerCase().replace(/[^a-z0-9]/g, "")}@example.com`;
    const person: Member = { email, role: "No role", kind: "member", deactivated: false, admin: false, ...given, id };
    this.people.set(id, person);
    for (const channel of this.channels.values()) if (channel.kind === "public") channel.members.push(id);
    if (person.kind !== "bot") this.addChannel({ id: dmOf(id), name: "", kind: "dm", members: [id, BOT] });
    this.onChange();
    return person;
  }

  changePerson(id: string, change: Partial<Omit<Member, "id">>): void {
    this.onChange(Object.assign(known(this.people, id), change));
  }

  deactivate(id: string): void {
    this.changePerson(id, { deactivated: true });
  }

  /** Everyone is in it, the bot too, unless `members` says otherwise. */
  addChannel(given: Partial<Channel> & { name: string }): Channel {
    const id = given.id ?? idFor("C", given.name);
    const members = [...(given.members ?? this.people.keys())];
    const channel: Channel = { kind: "public", topic: "", archived: false, ...given, members, id };
    this.channels.set(id, channel);
    this.onChange();
    return channel;
  }

  changeChannel(id: string, change: Partial<Omit<Channel, "id">>): void {
    Object.assign(known(this.channels, id), change);
    this.onChange();
  }

  join(channel: string, person: string): void {
    this.changeChannel(channel, { members: [...new Set([...known(this.channels, channel).members, person])] });
  }

  leave(channel: string, person: string): void {
    this.changeChannel(channel, { members: known(this.channels, channel).members.filter((id) => id !== person) });
  }

  setGroup(handle: string, members: string[]): UserGroup {
    const group = { id: idFor("S", handle), handle, members };
    this.groups.set(group.id, group);
    this.onChange();
    return group;
  }

  /** By id, name or #name. */
  findChannel(name: string): Channel | undefined {
    const bare = name.replace(/^#/, "");
    return this.channels.get(name) ?? [...this.channels.values()].find((it) => it.kind !== "dm" && it.name === bare);
  }

  channelId(name: string): string {
    const channel = this.findChannel(name);
    if (!channel) throw new Error(`The playground has no channel ${name}.`);
    return channel.id;
  }

  teamOf(person: string): string {
    if (this.colleagues.has(person)) return SISTER_TEAM;
    return this.people.get(person)?.kind === "outsider" ? OTHER_TEAM : TEAM;
  }
}
