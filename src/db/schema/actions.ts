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

/** One row: what every process must agree on. */
export const controls = pgTable(
  "controls",
  {
    one: boolean().primaryKey().default(true),
    policyId: text().references(() => policies.id),
    paused: boolean().notNull().default(false),
  },
  (table) => [check("controls_one_row", sql`${table.one}`)],
);

export const scopes = pgTable("scopes", {
  id: uuid().primaryKey(),
  requester: text().notNull(),
  channel: text().notNull(),
  channelName: text().notNull(),
  /** Whether its changes are drawn as cards. */
  shown: boolean().notNull(),
  /** The ticked checkboxes. */
  ticks: text().array().$type<("web" | "code")[]>().notNull().default([]),
  /** What must be dealt with before any of its calls starts, such as a message that is still unread. */
  holds: text().array().notNull().default([]),
  actionCount: integer().notNull().default(0),
  closedAt: moment(),
});

export type ActionStatus =
  | "pending"
  | "approved"
  | "running"
  | "succeeded"
  | "failed"
  | "unknown"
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
  | "change_requested";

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
    /** Actions that share a card. */
    bundle: uuid(),
    wakes: jsonb().$type<WorkKey>().notNull(),
    requester: text().notNull(),
    tool: text().notNull(),
    definition: text().notNull(),
    readOnly: boolean().notNull(),
    editable: boolean().notNull(),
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
    /** The groups and `user:` ids whose inbox it is in. */
    audience: text().array().notNull(),
    repeat: boolean().notNull(),
    replaces: uuid(),
    editedBy: text(),
    escalatedTo: text(),
    preview: jsonb().$type<{ ok: boolean; text: string }>(),
    remindAt: moment(),
    /** When a started call is given up. */
    callDeadline: moment(),
    sends: integer().notNull().default(0),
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
    index().on(table.requester, table.tool, table.createdAt),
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
  },
  (table) => [primaryKey({ columns: [table.actionId, table.voter] })],
);

export type AttachmentRole = "given" | "picture" | "image" | "file" | "before" | "after";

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
