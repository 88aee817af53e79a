import { and, desc, eq, inArray, ne, sql } from "drizzle-orm";
import { cut } from "../base/text.js";
import type { Database } from "../db/database.js";
import { plans, questions, runs } from "../db/schema.js";
import type { Db } from "../db/transaction.js";
import type { Question, Run } from "./run.js";
import { isDirect } from "./start.js";

const SHOWN_TO_THE_PLANNER = 5;
const CANDIDATES = 25;

export function describeLesson({ question, answer }: Question): string {
  return `${cut(question, 200)} → ${cut(answer ?? "", 300)}`;
}

const SAYS_NOTHING =
  /^(y|yes|yep|yeah|sure|ok|okay|n|no|nope|none|neither|skip|whatever|idk|i don['’]?t know|no idea)\W*$/i;
/** One word with a run of digits in it: an order number, a ticket, a date or an amount. */
const IDENTIFIER = /^[^\s@]*\d{2}[^\s@]*$/;

/** Whether an answer may still hold on another task. The model says which questions it expects that of. */
export function isWorthKeeping({ oneOff }: Question, answer: string): boolean {
  const said = cut(answer.trim(), 100);
  return !oneOff && !SAYS_NOTHING.test(said) && !IDENTIFIER.test(said);
}

/** Newest first. */
export function lessonsOf(db: Db, person: string, limit: number, offset = 0): Promise<Question[]> {
  const isTheirs = and(eq(questions.requester, person), eq(questions.lesson, true));
  return db.select().from(questions).where(isTheirs).orderBy(desc(questions.createdAt)).limit(limit).offset(offset);
}

/**
 * The requester's lessons that share the most words with the task, and then the newest. A plan repeats what it
 * relies on, so an answer given in private is used only where it was given, or in their direct messages.
 */
export async function relevantLessons(
  db: Db,
  { id, requester, task, channel }: Run,
  isPublic: (channel: string) => Promise<boolean>,
): Promise<Question[]> {
  const words = sql`tsvector_to_array(to_tsvector('english', concat_ws(' ', ${questions.problem}, ${questions.question}, ${questions.answer})))`;
  // A subquery, so that the task is parsed once and not for every lesson.
  const inTask = sql`(select tsvector_to_array(to_tsvector('english', ${cut(task, 2000)})))::text[]`;
  const shared = sql`(select count(*) from unnest(${words}) as word where word = any (${inTask}))`;
  const found = await db
    .select({ lesson: questions, givenIn: runs.channel })
    .from(questions)
    .innerJoin(runs, eq(runs.id, questions.runId))
    .where(and(eq(questions.requester, requester), eq(questions.lesson, true), ne(questions.runId, id)))
    .orderBy(desc(shared), desc(questions.createdAt))
    .limit(CANDIDATES);
  const usable: Question[] = [];
  for (const { lesson, givenIn } of found) {
    if (givenIn === channel || isDirect(channel) || (await isPublic(givenIn))) usable.push(lesson);
    if (usable.length === SHOWN_TO_THE_PLANNER) break;
  }
  return usable;
}

/** False if it is not this person's, or is gone already. */
export function deleteLesson(database: Database, id: string, person: string): Promise<boolean> {
  return database.transact("delete-lesson", async (tx) => {
    const isTheirs = and(eq(questions.id, id), eq(questions.requester, person), eq(questions.lesson, true));
    const deleted = await tx.db.update(questions).set({ lesson: false, forgotten: true }).where(isTheirs).returning();
    for (const lesson of deleted) {
      // A plan keeps a copy of each lesson that it used, for its steps to read.
      const theirRuns = tx.db.select({ id: runs.id }).from(runs).where(eq(runs.requester, person));
      const copy = describeLesson(lesson);
      await tx.db
        .update(plans)
        .set({ lessons: sql`array_remove(${plans.lessons}, ${copy})` })
        .where(and(inArray(plans.runId, theirRuns), sql`${copy} = any(${plans.lessons})`));
      tx.record({ kind: "lesson.deleted", scopeId: lesson.runId, actor: person, data: { id } });
    }
    return deleted.length > 0;
  });
}
