import { sql } from "drizzle-orm";
import { boolean, check, index, integer, jsonb, pgTable, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { bytes, moment } from "./columns.js";
import type { WorkKey } from "./work.js";

export const policies = pgTable("policies", {
  /** The hash of the body. */
  id: text().primaryKey(),
  body: text().notNull(),
  createdAt: moment().notNull().defaultNow(),
});

/** The channel that each `#name` in a condition was last seen to stand for, and whether it has lost that name since. */
export type KnownChannels = Record<string, { id: string; isGone: boolean }>;

/** One row: what every process must agree on. */
export const controls = pgTable(
  "controls",
  {
    one: boolean().primaryKey().default(true),
    policyId: text().references(() => policies.id),
    paused: boolean().notNull().default(false),
    /** Whether someone wrote the current policy in a file. Null if the version that set it did not say. */
    policyFromFile: boolean(),
    previousPolicyId: text(),
    policyChangedAt: moment(),
    /** The policy that `policy apply` last replaced. A process that starts with it has an outdated file. */
    replacedByApply: text(),
    /** Of the latest process to start, so that `policy apply` can tell which changes need a restart. */
    startupHashes: jsonb().$type<Record<string, string>>(),
    channels: jsonb().$type<KnownChannels>().notNull().default({}),
  },
  (table) => [check("controls_one_row", sql`${table.one}`)],
);

export const scopes = pgTable(
  "scopes",
  {
    id: uuid().primaryKey(),
    requester: text().notNull(),
    /** The program that asks in the requester's name. Null for a run. */
    client: text(),
    /** What its calls are for, in the asker's words. */
    title: text().notNull().default(""),
    /** Where the requester's own cards go: a channel, or their id for direct messages. */
    channel: text().notNull(),
    channelName: text().notNull(),
    thread: text(),
    /** Whether the whole workspace can read where it was asked. If not, only those who may sign see its title. */
    isPublic: boolean().notNull().default(false),
    /** The ticked checkboxes. */
    ticks: text().array().$type<("web" | "code")[]>().notNull().default([]),
    /** What must be dealt with before any of its calls starts, such as a message that is still unread. */
    holds: text().array().notNull().default([]),
    actionCount: integer().notNull().default(0),
    closedAt: moment(),
    /** When retention starts counting: when it closed or, for a scope that nobody closes, its last submission. */
    idleFrom: moment(),
    prunedAt: moment(),
  },
  (table) => [
    index("scopes_to_prune")
      .on(table.idleFrom)
      .where(sql`${table.idleFrom} is not null and ${table.prunedAt} is null`),
  ],
);

export type ActionStatus =
  | "pending"
  | "approved"
  | "running"
  | "succeeded"
  | "failed"
  | "unknown"
  /** A client has claimed it, and said that it would report no result. */
  | "released"
  | "rejected"
  | "expired"
  | "withdrawn"
  | "superseded"
  | "forbidden";

/** Why an action ended as it did, where the status alone does not say. Code branches on this, never on `reason`. */
export type ActionCause =
  /** An earlier call of its batch did not succeed. */
  | "skipped"
  /** The requester asked for it to be proposed again with changes. */
  | "change_requested"
  /** A signer left it out of a card for several calls. That rejects this row alone. */
  | "unticked"
  /** Its client has claimed it and will report nothing. It keeps its lookups locked until its time-out. */
  | "unreported"
  /** It is approved, and waits because its facts cannot be looked up again. */
  | "lookup_failed"
  /** It is approved, and waits for its requester to connect their account. */
  | "no_account"
  /** It is approved, and waits because its tool cannot be reached. */
  | "unsent";

export const actions = pgTable(
  "actions",
  {
    id: uuid().primaryKey(),
    scopeId: uuid()
      .notNull()
      .references(() => scopes.id),
    /** Its place among the scope's calls. An action that supersedes another takes its number. */
    number: integer().notNull(),
    /** Actions proposed together. */
    batch: uuid().notNull(),
    /** It starts once the actions of its batch's earlier stages have ended. */
    stage: integer().notNull().default(0),
    /** Actions that share a card. */
    bundle: uuid(),
    /** The work that is made due when its whole batch has ended. */
    wakes: jsonb().$type<WorkKey>(),
    requester: text().notNull(),
    tool: text().notNull(),
    definition: text().notNull(),
    readOnly: boolean().notNull(),
    editable: boolean().notNull(),
    /** Whether its client runs it. The work that moves a batch leaves it alone. */
    external: boolean().notNull().default(false),
    /** Canonical JSON. */
    args: text().notNull(),
    digest: text().notNull(),
    why: text().notNull(),
    caution: text(),
    status: text().$type<ActionStatus>().notNull(),
    /** The tier and seats that the rules alone gave, to compare when judging again. */
    judged: jsonb().notNull(),
    requirement: jsonb().notNull(),
    totals: jsonb(),
    facts: jsonb(),
    /** The same call in other scopes, as it stood when this one was asked for. */
    earlier: jsonb(),
    /** The groups and `user:` ids whose inbox it may be in. It only narrows the search: the view decides. */
    audience: text().array().notNull(),
    repeat: boolean().notNull(),
    /** The grant that approved it in place of votes, and that grant's signers. */
    underGrant: jsonb().$type<{ id: string; signers: string[] }>(),
    replaces: uuid(),
    editedBy: text(),
    /** An edit that waits for its facts. Until it is saved or refused, nobody can approve. */
    slowEdit: jsonb(),
    escalatedTo: text(),
    /** Null when its timer escalated it. */
    escalatedBy: text(),
    escalationReason: text(),
    preview: jsonb().$type<{ ok: boolean; text: string }>(),
    remindAt: moment(),
    /** When a started call is given up. */
    callDeadline: moment(),
    sends: integer().notNull().default(0),
    /** Since when an outage has kept it from starting, and when it is next looked at. */
    delayedSince: moment(),
    retryAt: moment(),
    cause: text().$type<ActionCause>(),
    /** Why it did not succeed, short enough for a card. */
    reason: text(),
    result: text(),
    /** The person who ended it, if one did. */
    endedBy: text(),
    createdAt: moment().notNull(),
    /** When it stopped waiting for votes. */
    decidedAt: moment(),
    changedAt: moment().notNull(),
  },
  (table) => [
    index().on(table.scopeId),
    index("actions_same_write")
      .on(table.digest, table.changedAt)
      .where(sql`not ${table.readOnly}`),
    index().on(table.requester, table.tool, table.createdAt),
    index("actions_open")
      .on(table.requester)
      .where(sql`${table.status} in ('pending', 'approved')`),
    index("actions_waiting")
      .on(table.createdAt)
      .where(sql`${table.status} in ('pending', 'unknown')`),
    index("actions_audience")
      .using("gin", table.audience)
      .where(sql`${table.status} in ('pending', 'unknown')`),
  ],
);

export const votes = pgTable(
  "votes",
  {
    actionId: uuid()
      .notNull()
      .references(() => actions.id),
    voter: text().notNull(),
    choice: text().$type<"approve" | "reject">().notNull(),
    digest: text().notNull(),
    at: moment().notNull(),
    /** The person whose seat a deputy filled. */
    inPlaceOf: text(),
    /** Whether they chose to give the grant that the card offered. */
    isForGrant: boolean().notNull().default(false),
  },
  (table) => [primaryKey({ columns: [table.actionId, table.voter] })],
);

/** What someone who may sign has asked the requester about a call. */
export const inquiries = pgTable(
  "inquiries",
  {
    id: uuid().primaryKey(),
    scopeId: uuid()
      .notNull()
      .references(() => scopes.id),
    /** The call's number, so that it stays with the call through edits. */
    number: integer().notNull(),
    asker: text().notNull(),
    question: text().notNull(),
    answer: text(),
    createdAt: moment().notNull(),
  },
  (table) => [index().on(table.scopeId)],
);

/** Makes writes that share a lookup run one at a time. */
export const factLocks = pgTable(
  "fact_locks",
  {
    key: text().primaryKey(),
    actionId: uuid().notNull(),
    /** Names one recheck. A worker that wakes up late cannot use the lock of a newer one. */
    token: uuid().notNull(),
    until: moment().notNull(),
  },
  (table) => [index().on(table.actionId)],
);

export type AttachmentRole = "given" | "picture" | "image" | "file" | "document" | "before" | "after" | "proposed";

export const attachments = pgTable(
  "attachments",
  {
    id: uuid().primaryKey().defaultRandom(),
    scopeId: uuid()
      .notNull()
      .references(() => scopes.id),
    /** The action, step or run that it belongs to. */
    owner: uuid().notNull(),
    role: text().$type<AttachmentRole>().notNull(),
    position: integer().notNull(),
    name: text().notNull(),
    mediaType: text().notNull(),
    bytes: bytes().notNull(),
    slackFile: text(),
    createdAt: moment().notNull().defaultNow(),
  },
  (table) => [index().on(table.scopeId)],
);

/** What tools keep for a scope, such as cookies. Encrypted. */
export const toolState = pgTable(
  "tool_state",
  {
    scopeId: uuid()
      .notNull()
      .references(() => scopes.id),
    key: text().notNull(),
    sealed: bytes().notNull(),
  },
  (table) => [primaryKey({ columns: [table.scopeId, table.key] })],
);
