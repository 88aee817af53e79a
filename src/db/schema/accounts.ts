import { pgTable, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { bytes, moment } from "./columns.js";

/** A sign-in to a hosted MCP server. */
export const accounts = pgTable(
  "accounts",
  {
    /** Its name in the configuration. */
    server: text().notNull(),
    /** A Slack user id, or empty for the account that everybody shares. */
    person: text().notNull(),
    /** The tokens, and what is needed to refresh them, encrypted. */
    sealed: bytes().notNull(),
    /** When the access token is due for a refresh. Null if the server did not say. */
    staleAt: moment(),
    /** Held by the one process that is refreshing the tokens. */
    lease: uuid(),
    leasedUntil: moment(),
    connectedAt: moment().notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.server, table.person] })],
);

/** A sign-in that has been offered, or is under way. Secrets that a browser holds are kept only as their SHA-256. */
export const signIns = pgTable("sign_ins", {
  /** The hash of the secret in its link. */
  id: text().primaryKey(),
  server: text().notNull(),
  person: text().notNull(),
  expiresAt: moment().notNull(),
  /** The hash of the cookie of the browser that used the link. Null while the link is unused. */
  browser: text(),
  /** The hash of OAuth's `state`, until the browser comes back with it. */
  state: text().unique(),
  /** The PKCE verifier and the client, encrypted. */
  sealed: bytes(),
});
