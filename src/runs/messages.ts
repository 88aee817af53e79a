// The inbox: what people write is stored here before Slack is acknowledged, and stays until it has had its effect or
// its answer. Meanwhile it holds the calls of its author's runs.
import { and, eq, gt, isNull, or, type SQL, sql } from "drizzle-orm";
import type { Scope } from "../actions/action.js";
import { setHold } from "../actions/scope.js";
import { Database } from "../db/database.js";
import { cards, messages, type MessageStatus, runs, schedules, scopes } from "../db/schema.js";
import { type Db, Transaction } from "../db/transaction.js";
import { tell } from "../people/notes.js";
import { isDirect } from "./start.js";
import { readShortcut } from "./typed.js";

export type Message = typeof messages.$inferSelect;
export type NewMessage = Omit<typeof messages.$inferInsert, "status" | "problem" | "receivedAt">;
type Place = Pick<Message, "channel" | "thread">;
type Written = Place & Pick<NewMessage, "ts" | "author" | "kind">;

/** A message with one of these holds its author's calls. */
export const HOLDING: MessageStatus[] = ["new", "unreadable", "which_run"];
const EMPTIED = { text: "", quoted: "", files: [] };

/** Messages with the same key are read in order. A direct conversation counts as one, threads and all. */
export function conversationKey({ channel, thread }: Place): string {
  return isDirect(channel) ? channel : `${channel} ${thread}`;
}

/** Names a message: as the origin of a run, and as a hold. */
export function messageId({ channel, ts }: Pick<Message, "channel" | "ts">): string {
  return `${channel} ${ts}`;
}

export function isMessage({ channel, ts }: Pick<Message, "channel" | "ts">): SQL | undefined {
  return and(eq(messages.channel, channel), eq(messages.ts, ts));
}

export function inConversation(key: string): SQL | undefined {
  const [channel = "", thread] = key.split(" ");
  return and(eq(messages.channel, channel), thread ? eq(messages.thread, thread) : undefined);
}

export function isInMainBox({ channel, thread, ts }: Written): boolean {
  return isDirect(channel) && thread === ts;
}

/** The runs, whoever asked for them, in whose thread or under whose card a message was written. */
export function runsAround(message: Written): SQL | undefined {
  const { channel, thread, ts, kind } = message;
  if (kind === "shortcut") return sql`false`;
  if (isInMainBox(message)) return eq(runs.channel, channel);
  const inThread = and(eq(runs.channel, channel), eq(runs.thread, thread));
  const cardOwners = sql`array(select owner::uuid from cards where ts = ${thread} and channel = ${channel} and key ~ '^(team|direct) ')`;
  return thread === ts ? inThread : or(inThread, sql`${runs.id} = any(${cardOwners})`);
}

/** Makes everything that starts this person's runs, or changes their inbox, take turns. Take it before any scope. */
export function lockInbox(tx: Transaction, person: string): Promise<void> {
  return tx.lock(`runs ${person}`);
}

async function isUnderACard(db: Db, { channel, thread }: Place): Promise<boolean> {
  return (await db.$count(cards, and(eq(cards.channel, channel), eq(cards.ts, thread)))) > 0;
}

/** Whether the author has written something there that we have yet to read, such as the task itself. */
async function hasUnread(db: Db, message: Written): Promise<boolean> {
  const isTheirs = and(eq(messages.author, message.author), eq(messages.status, "new"));
  return (await db.$count(messages, and(inConversation(conversationKey(message)), isTheirs))) > 0;
}

/** Whoever says "stop" in the thread of their schedule must not be left to think that it has stopped. */
export async function isByTheirSchedule(db: Db, message: Written & Pick<Message, "author">): Promise<boolean> {
  const found = await db
    .select({ id: schedules.id })
    .from(runs)
    .innerJoin(schedules, eq(schedules.id, sql`coalesce(${runs.scheduleId}, ${runs.id})`))
    .where(and(runsAround(message), eq(runs.requester, message.author), eq(schedules.status, "active")))
    .limit(1);
  return found.length > 0;
}

/** Stores a message once, however often and in whatever form Slack delivers it. Gives it back if it is to be read. */
export function receive(database: Database, message: NewMessage): Promise<Message | undefined> {
  return database.transact("receive", async (tx) => {
    await lockInbox(tx, message.author);
    const live = await tx.db
      .select({ id: runs.id, requester: runs.requester })
      .from(runs)
      .where(and(runsAround(message), isNull(runs.endedAt)));
    const theirs = live.filter(({ requester }) => requester === message.author).map(({ id }) => id);
    const typed = readShortcut(message.text)?.kind;
    const isForUs =
      message.addressed ||
      theirs.length > 0 ||
      (typed !== undefined && (await isUnderACard(tx.db, message))) ||
      (typed === "stop" && (await isByTheirSchedule(tx.db, message))) ||
      (await hasUnread(tx.db, message));
    // A stop word is kept even where nothing runs, as Slack may deliver it before the task that it is about.
    if (!isForUs && live.length === 0 && typed !== "stop") return undefined;
    // Of people talking to each other we keep only that they wrote, since it makes a later "ok" ambiguous.
    const row = isForUs
      ? { ...message, status: "new" as const }
      : { ...message, ...EMPTIED, text: typed === "stop" ? "stop" : "", status: "passed" as const };
    const [stored] = await tx.db
      .insert(messages)
      .values(row)
      .onConflictDoUpdate({
        target: [messages.channel, messages.ts],
        set: row,
        // An edit that adds the mention makes a message ours.
        setWhere: sql`${messages.status} = 'passed' and not ${messages.addressed} and excluded.addressed`,
      })
      .returning();
    if (!stored) return undefined;
    if (isForUs) {
      await setHold(tx, theirs, messageId(stored), true);
      tx.schedule({ kind: "thread", subject: conversationKey(stored) });
    }
    // Cards stop inviting a typed "ok" once someone else has written.
    for (const { id, requester } of live) if (requester !== message.author) tx.schedule({ kind: "show", subject: id });
    return isForUs ? stored : undefined;
  });
}

/** For a run that is starting: what its requester has written there since the task. Each of these holds its calls. */
export async function writtenSince(tx: Transaction, task: Place & { author: string; ts: string }): Promise<string[]> {
  const inMainBox = isDirect(task.channel) ? eq(messages.thread, messages.ts) : undefined;
  const isOvertakingStop = and(eq(messages.status, "passed"), eq(messages.text, "stop"));
  const later = await tx.db
    .update(messages)
    .set({ status: "new" })
    .where(
      and(
        eq(messages.channel, task.channel),
        or(eq(messages.thread, task.thread), inMainBox),
        eq(messages.author, task.author),
        gt(messages.ts, task.ts),
        or(eq(messages.status, "new"), isOvertakingStop),
      ),
    )
    .returning({ channel: messages.channel, ts: messages.ts });
  if (later.length > 0) tx.schedule({ kind: "thread", subject: conversationKey(task) });
  return later.map(messageId);
}

export async function nextUnread(db: Db, key: string): Promise<Message | undefined> {
  const isUnread = and(inConversation(key), eq(messages.status, "new"));
  return (await db.select().from(messages).where(isUnread).orderBy(messages.ts).limit(1))[0];
}

/** The messages behind a scope's holds, oldest first. */
export async function messagesHolding(db: Db, { holds }: Pick<Scope, "holds">): Promise<Message[]> {
  if (holds.length === 0) return [];
  const named = holds.map((hold) => hold.split(" ")).map(([channel = "", ts = ""]) => isMessage({ channel, ts }));
  return db
    .select()
    .from(messages)
    .where(or(...named))
    .orderBy(messages.ts);
}

export async function runsHeldBy(db: Db, message: Message): Promise<string[]> {
  const held = await db
    .select({ id: runs.id })
    .from(runs)
    .innerJoin(scopes, eq(scopes.id, runs.id))
    .where(
      and(eq(runs.requester, message.author), isNull(runs.endedAt), sql`${messageId(message)} = any(${scopes.holds})`),
    );
  return held.map(({ id }) => id);
}

/**
 * Moves a message on from the status that it had when it was fetched, and lifts its hold unless the new status keeps
 * one. False if something else has moved it meanwhile. The caller has locked the author's inbox.
 */
export async function moveMessage(
  tx: Transaction,
  message: Message,
  status: MessageStatus,
  problem: string | null = null,
): Promise<boolean> {
  const moved = await tx.db
    .update(messages)
    .set({ status, problem, ...(["handled", "passed"].includes(status) && EMPTIED) })
    .where(and(isMessage(message), eq(messages.status, message.status)))
    .returning({ ts: messages.ts });
  if (moved.length === 0) return false;
  await setHold(tx, await runsHeldBy(tx.db, message), messageId(message), HOLDING.includes(status));
  return true;
}

/** What a message gets, besides any effect. */
export type Answer =
  /** The cards say it all. */
  | { kind: "none" }
  | { kind: "not_for_us" }
  | { kind: "private" | "public" | "lessons" | "which_request"; text: string }
  | { kind: "which_run" }
  /** With `willRetry`, the message stays unread. */
  | { kind: "unreadable"; text: string; willRetry: boolean };

export const NO_ANSWER: Answer = { kind: "none" };

export function privately(text: string | null): Answer {
  return text === null ? NO_ANSWER : { kind: "private", text };
}

/** The id of the one note that answers a message. */
export function replyId(message: Pick<Message, "channel" | "ts">): string {
  return `reply ${messageId(message)}`;
}

/** Ends the reading of a message. The caller has locked the author's inbox. */
export async function answerMessage(tx: Transaction, message: Message, answer: Answer): Promise<void> {
  const { kind } = answer;
  if (kind === "which_run" || kind === "not_for_us") {
    await moveMessage(tx, message, kind === "which_run" ? kind : "passed");
    return;
  }
  // Where it holds calls, a card says why they wait. Otherwise there is only the author to tell.
  if (kind === "unreadable" && (answer.willRetry || (await runsHeldBy(tx.db, message)).length > 0)) {
    await moveMessage(tx, message, answer.willRetry ? "new" : kind, answer.text);
    return;
  }
  if (!(await moveMessage(tx, message, kind === "which_request" ? kind : "handled")) || kind === "none") return;

  // Slack shows nobody a private note in a thread that has no replies yet.
  const isTopLevel = [message.ts, message.about].includes(message.thread);
  await tell(tx, {
    id: replyId(message),
    channel: message.channel,
    thread: isInMainBox(message) || (isTopLevel && kind !== "public") ? null : message.thread,
    person: kind === "public" ? null : message.author,
    text: kind === "unreadable" ? `I could not read that, so nothing was changed. ${answer.text}` : answer.text,
    withLessons: kind === "lessons",
  });
}

/** A workflow or an app mentioned us. Saying this only once keeps two bots from answering each other for ever. */
export function tellAppsOnce(tx: Transaction, { channel, thread }: Place): Promise<void> {
  const text =
    "I take tasks only from people, since someone has to approve the plan. A person can mention me in this thread, and I will read what is above.";
  return tell(tx, { id: `app ${channel} ${thread}`, channel, thread, text });
}
