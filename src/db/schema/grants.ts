import { sql } from "drizzle-orm";
import { index, integer, pgTable, text, uuid } from "drizzle-orm/pg-core";
import { actions, scopes } from "./actions.js";
import { moment } from "./columns.js";

export type GrantEnding = "expired" | "used_up" | "revoked" | "seat_lost" | "policy_changed" | "call_changed";

/** Approvals of later calls. What one covers is frozen with the action that earned it. */
export const grants = pgTable(
  "grants",
  {
    /** That action's id. */
    id: uuid()
      .primaryKey()
      .references(() => actions.id),
    scopeId: uuid()
      .notNull()
      .references(() => scopes.id),
    requester: text().notNull(),
    /** Null for a grant to the requester's runs in Slack. */
    client: text(),
    tool: text().notNull(),
    /** The policy under which it was given. */
    policyId: text().notNull(),
    signers: text().array().notNull(),
    calls: integer().notNull(),
    used: integer().notNull().default(0),
    until: moment().notNull(),
    /** Null while it is live. */
    ending: text().$type<GrantEnding>(),
    endedBy: text(),
  },
  (table) => [
    index("grants_live")
      .on(table.requester)
      .where(sql`${table.ending} is null`),
  ],
);
