import { randomUUID } from "node:crypto";
import { storable } from "../base/text.js";
import { notices } from "../db/schema.js";
import type { Transaction } from "../db/transaction.js";

export type Notice = typeof notices.$inferSelect;
export type NewNotice = Pick<Notice, "key" | "person" | "event" | "text" | "link">;

/** Sends a notice once this transaction commits, once for each key. Its text leaves Slack, so it holds no payload. */
export async function queueNotice(
  tx: Transaction,
  settings: { email: boolean; webhook: boolean },
  { key, person, event, text, link }: NewNotice,
): Promise<void> {
  const kinds = (["email", "webhook"] as const).filter((kind) => settings[kind]);
  if (kinds.length === 0) return;
  const id = randomUUID();
  const added = await tx.db
    .insert(notices)
    .values({ id, key, person, event, text: storable(text), link })
    .onConflictDoNothing()
    .returning({ id: notices.id });
  if (added.length > 0) for (const kind of kinds) tx.schedule({ kind, subject: id });
}
