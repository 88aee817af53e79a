import type { KnownBlock } from "@slack/types";
import type { Roster } from "../../actions/view.js";
import type { cards } from "../../db/schema.js";
import type { Tier } from "../../policy/policy.js";
import { line } from "./blocks.js";

/** What Slack was last sent for a card. */
export type Sent = typeof cards.$inferSelect;

export interface Content {
  /** For notifications. */
  text: string;
  blocks: KnownBlock[];
  /** When it changes, someone is waiting to see it. Other updates share a budget. */
  phase: string;
  /** Whether it shows the whole of what it asks about. */
  whole?: boolean;
  /** Until then the state is likely to change again, so sending would be wasted. */
  notBefore?: number;
}

export interface Card extends Content {
  key: string;
  /** An id or `#name`; a person's id for a direct message. */
  channel: string;
  thread?: string;
  /** Where to post if the channel refuses. */
  fallback?: string;
  /** Shown to this person alone. Such a message cannot be updated. */
  onlyFor?: string;
  /** Whether even posting it can wait for the budget. */
  isMinor?: boolean;
  /** The signer whose direct message it is. These go last, a few at a time. */
  person?: string;
  /** Whether it is deleted once it is no longer drawn. */
  isPassing?: boolean;
  /** Whether other cards link to it, so that they must be drawn again when it gets a place. */
  isLinkedTo?: boolean;
  /** Also told by email and webhook. */
  notice?: { person: string; event: "waiting" | "escalated"; text: string; link: string | null };
}

export const TIER_ICONS: Record<Tier, string> = { low: "🟢", medium: "🟡", high: "🔴", forbidden: "⛔" };

export function nameOf({ people }: Pick<Roster, "people">, id: string): string {
  return line(people.get(id)?.name ?? id, 40);
}

/** Names, not mentions: those who may sign get a direct message, and need no second ping. */
export function namesOf(board: Pick<Roster, "people">, ids: string[], most = 6): string {
  const names = ids.slice(0, most).map((id) => nameOf(board, id));
  return ids.length > most ? `${names.join(", ")} and ${ids.length - most} more` : names.join(", ");
}

/** A card for the requester, and when it arose, which gives it its place in their thread. */
export interface Timed {
  at: Date;
  content: Content & Pick<Card, "key" | "isLinkedTo">;
}
