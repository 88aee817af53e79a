import type { KnownBlock } from "@slack/types";
import type { cards } from "../../db/schema.js";
import type { Person } from "../../people/people.js";
import type { Policy, Tier } from "../../policy/policy.js";
import type { Message } from "../../runs/messages.js";
import type { RunState } from "../../runs/state.js";
import type { ToolSpec } from "../../tools/tool.js";
import { line } from "./blocks.js";

/** What Slack was last sent for a card. */
export type Sent = typeof cards.$inferSelect;

/** All that a run's cards are drawn from. */
export interface Board extends RunState {
  policy: Policy;
  paused: boolean;
  /** Everyone who has acted in the run, and the active members of each group that it may ask. */
  people: Map<string, Person>;
  specOf: (tool: string) => ToolSpec | undefined;
  /** By card key. */
  sent: Map<string, Sent>;
  linkTo: (key: string) => string | null;
  /** Slack's file ids, by action. */
  pictures: Map<string, string>;
  isRetried: boolean;
  /** The messages that hold its calls, oldest first. */
  holding: Message[];
  /** Whether a typed "ok" would be taken now. */
  takesTyping: boolean;
}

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
  /** Also told by email and webhook. */
  notice?: { person: string; event: "waiting" | "escalated"; text: string; link: string | null };
}

export const TIER_ICONS: Record<Tier, string> = { low: "🟢", medium: "🟡", high: "🔴", forbidden: "⛔" };

export function nameOf({ people }: Pick<Board, "people">, id: string): string {
  return line(people.get(id)?.name ?? id, 40);
}

/** Names, not mentions: those who may sign get a direct message, and need no second ping. */
export function namesOf(board: Pick<Board, "people">, ids: string[], most = 6): string {
  const names = ids.slice(0, most).map((id) => nameOf(board, id));
  return ids.length > most ? `${names.join(", ")} and ${ids.length - most} more` : names.join(", ");
}
