import { sql } from "drizzle-orm";
import { boolean, index, integer, pgTable, text, uuid } from "drizzle-orm/pg-core";
import { scopes } from "./actions.js";

/** A call as its client knows it. Edits and supersessions replace its action, and leave this as it is. */
export const clientCalls = pgTable(
  "client_calls",
  {
    /** That of its first action. */
    id: uuid().primaryKey(),
    client: text().notNull(),
    scopeId: uuid()
      .notNull()
      .references(() => scopes.id),
    /** The number that all its actions have in that scope. */
    number: integer().notNull(),
    /** Of the tool and the arguments as they were sent, before any default or edit. */
    digest: text().notNull(),
    /** The `Idempotency-Key`, if one came. The calls of a batch share it. */
    key: text(),
    /** The hash of the body that the key came with. */
    bodyHash: text(),
    /** Whether `/mcp` has yet to tell the client how it ended. */
    isUncollected: boolean().notNull().default(false),
  },
  (table) => [
    index()
      .on(table.client, table.key)
      .where(sql`${table.key} is not null`),
    index().on(table.client, table.digest),
    index().on(table.scopeId, table.number),
  ],
);
