import { sql } from "drizzle-orm";
import { bigint, index, pgTable, text, uniqueIndex, uuid } from "drizzle-orm/pg-core";
import { moment } from "./columns.js";

export type EventKind =
  | `run.${"started" | "refused" | "completed" | "failed" | "cancelled" | "scheduled"}`
  | `schedule.${"saved" | "fired" | "skipped" | "not_started" | "paused" | "resumed" | "deleted"}`
  | `plan.${"proposed" | "approved" | "changes_requested" | "ticked"}`
  | `question.${"asked" | "answered"}`
  | `action.${"proposed" | "voted" | "unsigned" | "escalated" | "resent" | "delayed"}`
  | `cover.${"set" | "ended"}`
  | `grant.${"given" | "ended"}`
  | `inquiry.${"asked" | "answered"}`
  | `action.${"approved" | "running" | "succeeded" | "failed" | "unknown" | "released"}`
  | `action.${"rejected" | "expired" | "withdrawn" | "superseded"}`
  | `calls.${"paused" | "resumed"}`
  | `account.${"connected" | "disconnected" | "expired"}`
  | "hold.lifted"
  | "run.steered"
  | "call.refused"
  | "click.refused"
  | "lookup.made"
  | "lesson.deleted"
  | "policy.changed"
  | "retention.applied";

/** The audit trail. It names no other table, so it outlives whatever it describes. */
export const events = pgTable(
  "events",
  {
    id: bigint({ mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
    at: moment().notNull(),
    kind: text().$type<EventKind>().notNull(),
    scopeId: uuid(),
    actionId: uuid(),
    /** A Slack user id; null when no person acted. */
    actor: text(),
    /** JSON text, so that the hash is of the stored bytes. */
    data: text().notNull(),
    /** Its place in the chain. The sealer sets this and the hash, once. */
    seq: bigint({ mode: "number" }),
    hash: text(),
  },
  (table) => [
    index().on(table.scopeId),
    uniqueIndex("events_sealed")
      .on(table.seq)
      .where(sql`${table.seq} is not null`),
    index("events_unsealed")
      .on(table.id)
      .where(sql`${table.seq} is null`),
  ],
);
