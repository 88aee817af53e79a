import { and, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { cards } from "../../db/schema.js";
import { receive, tellAppsOnce } from "../../runs/messages.js";
import { receiveChange } from "../../runs/second-thoughts.js";
import { isDirect } from "../../runs/start.js";
import { isStopWord, obeyStopWord } from "../../runs/stop.js";
import { DELETED } from "../delivery/deliver.js";
import { slackUser } from "../directory.js";
import { asSeen, mentions, messageBody } from "../incoming.js";
import type { SlackServices } from "../services.js";

export const slackId = z.string().regex(/^[A-Z0-9]+$/);
export const timestamp = z.string().regex(/^\d+\.\d+$/);

export const slackMessage = messageBody.extend({
  subtype: z.string().nullish(),
  user: slackId.nullish(),
  bot_id: z.string().nullish(),
  ts: timestamp,
  thread_ts: timestamp.nullish(),
});
type SlackMessage = z.infer<typeof slackMessage>;

const written = slackMessage.extend({
  type: z.enum(["app_mention", "message"]),
  subtype: z.enum(["file_share", "thread_broadcast", "bot_message", "me_message"]).nullish(),
  channel: slackId,
});
const changed = z.object({
  subtype: z.enum(["message_changed", "message_deleted"]),
  channel: slackId,
  ts: timestamp,
  deleted_ts: timestamp.nullish(),
  message: slackMessage.nullish(),
  previous_message: slackMessage.nullish(),
});
const userChanged = z.object({ type: z.literal("user_change"), user: slackUser });

function isOurs({ identity }: SlackServices, { user, bot_id }: SlackMessage): boolean {
  return user === identity.user_id || bot_id === identity.bot_id;
}

function isAddressed({ identity }: SlackServices, channel: string, { text }: SlackMessage): boolean {
  return isDirect(channel) || mentions(text, identity.user_id);
}

async function storeMessage(
  slack: SlackServices,
  channel: string,
  message: SlackMessage,
  isMention: boolean,
): Promise<void> {
  const { user: author, bot_id, ts, thread_ts } = message;
  const [thread, addressed] = [thread_ts ?? ts, isMention || isAddressed(slack, channel, message)];
  if (isOurs(slack, message) || (!addressed && !thread_ts)) return;
  if (!author)
    return addressed ? slack.database.transact("tell", (tx) => tellAppsOnce(tx, { channel, thread })) : undefined;
  const seen = asSeen(message, slack.identity.user_id);
  const stored = await receive(slack.database, {
    ...seen,
    channel,
    ts,
    thread,
    author,
    addressed,
    viaApp: Boolean(bot_id),
  });
  // The conversation's worker would obey it too, but that may be waiting for the model.
  if (stored && isStopWord(stored)) await obeyStopWord(slack, stored);
}

/** If the deleted message was a card that still asks for something, it is posted again. */
function noteDeletedCard({ database }: SlackServices, channel: string, ts: string): Promise<void> {
  return database.transact("note-deletion", async (tx) => {
    const isOfAScope = sql`not exists (select from notes where notes.id = ${cards.owner})
      and not exists (select from people where people.id = ${cards.owner})`;
    const gone = await tx.db
      .update(cards)
      .set({ phase: DELETED, hash: null })
      .where(and(eq(cards.ts, ts), eq(cards.channel, channel), isOfAScope))
      .returning();
    for (const { owner } of gone) tx.schedule({ kind: "show", subject: owner });
  });
}

async function storeChange(slack: SlackServices, event: z.infer<typeof changed>): Promise<void> {
  const { channel, ts, message: now, previous_message: before } = event;
  // A thread's first message is not removed while it has replies. Slack changes it into a tombstone.
  const deleted = event.deleted_ts ?? (now?.subtype === "tombstone" ? now.ts : null);
  if (deleted && (!before || isOurs(slack, before))) return noteDeletedCard(slack, channel, deleted);
  if (!before?.user || isOurs(slack, before)) return;
  const addressed = isAddressed(slack, channel, before);
  if (!addressed && !before.thread_ts && (deleted || !now || !isAddressed(slack, channel, now))) return;
  const change = {
    channel,
    ts,
    thread: before.thread_ts ?? before.ts,
    about: before.ts,
    author: before.user,
    addressed,
  };
  if (deleted) return receiveChange(slack.database, { ...change, kind: "deletion", text: "", files: [] });
  // Slack also reports a change when it adds a link's preview, or a reply.
  if (!now || now.text === before.text) return;
  if (!addressed && isAddressed(slack, channel, now)) return storeMessage(slack, channel, now, true);
  await receiveChange(slack.database, {
    ...change,
    ...asSeen(now, slack.identity.user_id),
    kind: "edit",
    viaApp: Boolean(now.bot_id),
  });
}

/** Stores what an event tells us. It runs before the acknowledgement: if it throws, Slack sends the event again. */
export async function storeEvent(slack: SlackServices, event: unknown): Promise<void> {
  const message = written.safeParse(event).data;
  if (message) return storeMessage(slack, message.channel, message, message.type === "app_mention");
  const change = changed.safeParse(event).data;
  if (change) return storeChange(slack, change);
  const person = userChanged.safeParse(event).data;
  if (person) await slack.directory.changed(person.user);
}
