import { boolean, integer, pgTable, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { attachments, scopes } from "./actions.js";

/** What a file was found to hold. It is parsed when first needed, and only once. */
export const readings = pgTable("readings", {
  attachmentId: uuid()
    .primaryKey()
    .references(() => attachments.id, { onDelete: "cascade" }),
  /** Why it could not be read. */
  problem: text(),
  /** What a model that can run scripts is told, and whether that is all of the file. */
  preview: text().notNull(),
  isWhole: boolean().notNull(),
  /** What a model that cannot is told, and the length of the whole text. */
  beginning: text().notNull(),
  characters: integer().notNull(),
  /** All of its text and rows, as JSON for the sandbox. */
  content: text().notNull(),
  /** Whether a script has loaded it. */
  wasLoaded: boolean().notNull().default(false),
});

/** Where the CSV file of a big batch has been shared. */
export const lists = pgTable(
  "lists",
  {
    scopeId: uuid()
      .notNull()
      .references(() => scopes.id),
    /** The card's bundle, and the place. */
    key: text().notNull(),
    /** Null if Slack refused it there. */
    url: text(),
  },
  (table) => [primaryKey({ columns: [table.scopeId, table.key] })],
);
