import { sql } from "drizzle-orm";
import { boolean, index, jsonb, pgTable, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { moment } from "./columns.js";

export interface SharedFile {
  name: string;
  mediaType: string;
  size: number;
  url: string;
  /** Set when Slack sent only the file's id, as it does for a file from another organisation. */
  stub?: string;
}

export type MessageStatus =
  | "new"
  /** It was not for us, though an edit or a late mention may yet make it so. */
  | "passed"
  | "handled"
  /** The model could not read it. It holds its author's calls until they choose Go on. */
  | "unreadable"
  /** It asks to stop one of several runs. It holds their calls until we know which. */
  | "which_run"
  /** It fits several requests. Its words are kept for the author's next message. */
  | "which_request";

/** What people wrote, stored before Slack is acknowledged. */
export const messages = pgTable(
  "messages",
  {
    channel: text().notNull(),
    ts: text().notNull(),
    thread: text().notNull(),
    author: text().notNull(),
    /** `shortcut`: a task given with the message shortcut. An edit or a deletion is a message of its own. */
    kind: text().$type<"said" | "shortcut" | "edit" | "deletion">().notNull().default("said"),
    /** The `ts` of the message that was edited or deleted. */
    about: text(),
    /** What the author typed. Like `quoted` and `files`, it is emptied once it has been read. */
    text: text().notNull(),
    /** False when Slack rewrote part of the text, so that we cannot know which keys were pressed. */
    exact: boolean().notNull().default(true),
    /** What came with it: forwarded messages, pasted tables, link previews. */
    quoted: text().notNull().default(""),
    files: jsonb().$type<SharedFile[]>().notNull(),
    /** A mention or a direct message. */
    addressed: boolean().notNull(),
    /** Posted in its author's name by an app, which may be another agent. */
    viaApp: boolean().notNull().default(false),
    status: text().$type<MessageStatus>().notNull().default("new"),
    /** Why it has not been read. */
    problem: text(),
    receivedAt: moment().notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.channel, table.ts] }), index().on(table.channel, table.thread)],
);

/** What Slack was last sent for each card. What a card should say is never stored. */
export const cards = pgTable(
  "cards",
  {
    /** The id of a scope or a note, or a person's for their reminder. */
    owner: text().notNull(),
    key: text().notNull(),
    channel: text(),
    thread: text(),
    /** The signer whose direct message it is. */
    person: text(),
    /** Whether it is deleted once it is no longer drawn. Every other card stays, and says how it ended. */
    isPassing: boolean().notNull().default(false),
    /** Null until Slack has confirmed the post. */
    ts: text(),
    /** Of the content on screen; null while that is in doubt. */
    hash: text(),
    phase: text(),
    /** Whether it showed the whole of what it asks about. */
    whole: boolean().notNull().default(false),
    /** Slack's error, when the card cannot be posted where it belongs. */
    problem: text(),
    triedAt: moment()
      .notNull()
      .default(sql`clock_timestamp()`),
  },
  (table) => [primaryKey({ columns: [table.owner, table.key] }), index().on(table.ts)],
);

/** Posts and updates of a card that may yet land in Slack, and the copies that such posts have left. */
export const lateSends = pgTable(
  "late_sends",
  {
    id: uuid().primaryKey().defaultRandom(),
    owner: text().notNull(),
    card: text().notNull(),
    kind: text().$type<"post" | "update" | "copy">().notNull(),
    channel: text(),
    thread: text(),
    /** Only a copy has one. */
    ts: text(),
    begunAt: moment().notNull().defaultNow(),
    notedAt: moment()
      .notNull()
      .default(sql`clock_timestamp()`),
  },
  (table) => [index().on(table.owner)],
);

/** Clicks that have come over HTTP, so that a copy of a signed request is refused. */
export const receipts = pgTable("receipts", {
  trigger: text().primaryKey(),
  receivedAt: moment().notNull().defaultNow(),
});
