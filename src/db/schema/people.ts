import { sql } from "drizzle-orm";
import { boolean, index, jsonb, pgTable, text, uuid } from "drizzle-orm/pg-core";
import { moment } from "./columns.js";

export type Standing = "member" | "guest" | "outsider" | "bot" | "deactivated";

/** Something that waits, or waited, for a person. `id` is that of a bundle, an action or a question, or a plan's version. */
export interface HomeRow {
  kind: "bundle" | "unknown" | "inquiry" | "plan" | "question";
  scope: string;
  id: string;
}

/** Who is who, as last seen in Slack. */
export const people = pgTable(
  "people",
  {
    id: text().primaryKey(),
    name: text().notNull(),
    email: text(),
    timeZone: text(),
    standing: text().$type<Standing>().notNull(),
    /** Handles, without the `@`. */
    userGroups: text().array().notNull(),
    seenAt: moment().notNull().defaultNow(),
    /** When they got the reminder that still lists something. */
    remindedAt: moment(),
    homeOpenedAt: moment(),
    /** The tab and page that their Home is on. */
    homePlace: text(),
    /** The rows on that page. They keep their places until it is opened again. */
    homeRows: jsonb().$type<HomeRow[]>(),
    /** While they are away: who signs for them, until when, and who arranged that. */
    deputy: text(),
    awayUntil: moment(),
    coverSetBy: text(),
  },
  (table) => [
    index().on(table.email),
    index().using("gin", table.userGroups),
    index()
      .on(table.deputy)
      .where(sql`${table.deputy} is not null`),
  ],
);

/** Messages that are not drawn from a scope's state: explanations, chat, alerts. */
export const notes = pgTable("notes", {
  /** Chosen by the writer when it must be said only once. */
  id: text().primaryKey(),
  /** With a channel, only they see it there; without, it is a direct message. */
  person: text(),
  channel: text(),
  thread: text(),
  text: text().notNull(),
  /** A card that the note points to. */
  link: text(),
  /** Whether it lists the person's lessons below its text. */
  withLessons: boolean().notNull().default(false),
  createdAt: moment().notNull().defaultNow(),
});

/** An email or webhook call that tells someone where a card is. It holds no payload. */
export const notices = pgTable("notices", {
  id: uuid().primaryKey(),
  key: text().notNull().unique(),
  person: text().notNull(),
  event: text().$type<"waiting" | "escalated" | "reminder" | "problem">().notNull(),
  text: text().notNull(),
  link: text(),
  createdAt: moment().notNull().defaultNow(),
});
