export const TIERS = ["low", "medium", "high", "forbidden"] as const;
export type Tier = (typeof TIERS)[number];

/** The seat that only the requester fills. No group may take this name. */
export const REQUESTER = "requester";
export const ADMINS = "admins";

/** Seats to fill: a group's name, or `requester`, and how many. */
export type Need = Record<string, number>;

/** What a tier or a rule asks of the people who sign. A rule's keys replace its tier's. */
export interface Terms {
  need?: Need;
  /** `#name` or a channel id. */
  channel?: string;
  remindMs?: number;
  escalate?: { afterMs: number; to: string };
  expiresMs?: number;
}

/** What signers may allow beyond the call in front of them: the same requester's later calls to the same tool. */
export interface GrantTerms {
  forMs: number;
  /** The duration as the configuration spells it, for the button. */
  written: string;
  /** How many later calls. */
  calls: number;
  /** The arguments that must be equal. Absent, all of them must. */
  same?: string[];
}

export interface Rule extends Terms {
  /** Names or globs. */
  tool: string[];
  except: string[];
  /** CEL. */
  when?: string;
  tier: Tier;
  reason?: string;
  /** A read to show on the card. Each argument is a CEL expression. */
  preview?: { tool: string; args: Record<string, string> };
  grant?: GrantTerms;
}

/** In a fact's `show`, it stands for the whole value. */
export const WHOLE_FACT = "";

interface NamedFact {
  /** Expressions read it as `facts.<name>`. */
  name: string;
  /** The tools whose calls have it, as names or globs. */
  for: string[];
  /** CEL. When it is false, the call does not have this fact. */
  when?: string;
  /** The fields that go on the card, such as `customer.name`. */
  show: string[];
}

export interface LookupFact extends NamedFact {
  /** A read-only tool whose result is JSON. */
  tool: string;
  /** Each is a CEL expression. */
  args: Record<string, string>;
  /** Whether writes that share this lookup run one at a time. */
  exclusive: boolean;
}

/** Evidence about a call besides its arguments: the result of a lookup, or a named CEL expression. */
export type Fact = LookupFact | (NamedFact & { value: string });

/** A program that may ask for calls through the gateway. */
export interface Client {
  /** The SHA-256 of its token. The token itself is never stored. */
  tokenHash: string;
  /** The requester of its calls: a user id or a lower-case email. */
  owner: string;
  /** Names or globs. */
  tools: string[];
}

/** Plain JSON, because Postgres holds the one that every process judges by. */
export interface Policy {
  /** Members are user ids, lower-case emails, or lower-case `@user-group` handles. */
  groups: Record<string, string[]>;
  /** The CEL expression that gives each such group's members for a call. Absent when there are none, as `facts` is. */
  computedGroups?: Record<string, string>;
  /** The groups whose seats a deputy may fill, and the longest that cover may last. */
  cover?: { groups: string[]; maxMs: number };
  /** With the defaults filled in. */
  tiers: { medium: Terms; high: Terms };
  rules: Rule[];
  /** In the order written. Absent when there are none, so that a policy without facts keeps its hash. */
  facts?: Fact[];
  /** By name. Absent when there are none, for the same reason. */
  clients?: Record<string, Client>;
  /** Who may start runs, and where. Null puts no limit. Channels are `#name`s or ids. */
  access: { groups: string[] | null; channels: string[] | null; directMessages: boolean };
  /**
   * The `#name`s in conditions that Slack no longer has. It is no part of what is stored and hashed: it is added to the
   * current policy when that is read.
   */
  vanishedChannels?: string[];
}

/** Sums of a tool's numeric arguments, and counts of its calls. Both include the call being judged. */
export interface Totals {
  totals: { run: Record<string, number>; day: Record<string, number> };
  calls: { run: number; day: number };
  /** Sums, such as `day.amount`, that leave out a value which is no number. A condition that reads one fails. */
  uncounted?: string[];
}

/** Everything that a rule can see. */
export interface Call extends Totals {
  tool: string;
  readOnly: boolean;
  args: Record<string, unknown>;
  requester: { id: string; groups: string[]; email?: string | null };
  /** The channel's id. */
  channel: string;
  /** `#name`, or empty in a direct message. */
  channelName: string;
  /** The client that asks, if one does. Its calls come from no channel, so a condition on the channel fails. */
  client?: string | null;
  /** The `values` that `gatherFacts` gave. A condition fails if it reads a fact, `now` or `same` that is not given. */
  facts?: Record<string, unknown>;
  now?: Date;
  /** How many other calls with this digest, from anyone in the last seven days, are open, succeeded or unknown. */
  same?: number;
}

/** Whom each computed group gave for one call, as user ids and lower-case emails, or why it gave nobody. */
export type ComputedMembers = Record<string, { names: string[]; problem?: string }>;

/** What the policy demands of one action. */
export interface Requirement {
  tier: Tier;
  /** Empty at `low` and `forbidden`. */
  need: Need;
  channel: string | null;
  reason: string | null;
  /** The number, from 1, of the first rule of the winning tier; null when a default decided. */
  rule: number | null;
  remindMs: number | null;
  escalate: { afterMs: number; to: string } | null;
  expiresMs: number | null;
  /** With its arguments evaluated, or the reason they could not be. */
  preview: { tool: string; args: Record<string, unknown> } | { tool: string; problem: string } | null;
  /** Sentences for the card, such as that a condition could not be evaluated. */
  notes: string[];
  /** Of the computed groups that have a seat or would be escalated to. */
  members?: ComputedMembers;
  /** The grant that its signers are offered. */
  grant?: GrantTerms;
}
