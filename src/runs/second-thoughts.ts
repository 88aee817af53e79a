// What happens when someone edits or deletes a message that we have taken.
import { eq } from "drizzle-orm";
import { cut } from "../base/text.js";
import { Database } from "../db/database.js";
import { messages, runs } from "../db/schema.js";
import type { Db } from "../db/transaction.js";
import { endRun } from "./end.js";
import {
  HOLDING,
  isMessage,
  lockInbox,
  type Message,
  messageId,
  moveMessage,
  type NewMessage,
  receive,
} from "./messages.js";
import { type Explanation, NOT_THROUGH_AN_APP, steer } from "./replies.js";
import { withRun, type RunServices } from "./run.js";
import { readRunState, type RunState } from "./state.js";
import { isStopWord } from "./stop.js";

const GOES_ON = "To stop the run, reply `cancel` or click Cancel Run.";

async function runStartedBy(db: Db, { channel, about }: Message): Promise<RunState | undefined> {
  const [run] = await db
    .select({ id: runs.id })
    .from(runs)
    .where(eq(runs.origin, messageId({ channel, ts: about ?? "" })));
  return run && readRunState(db, run.id);
}

/** Whether the requester had approved a plan by the time that they sent this. */
function wasApproved({ plans }: RunState, { ts }: Message): boolean {
  return plans.some(({ status, decidedAt }) => status === "approved" && Number(decidedAt) <= Number(ts) * 1000);
}

/** Before approval, an edit of the task is feedback. No other edit is used, and its author is told so. */
export async function followEdit(services: RunServices, edit: Message, task: string): Promise<Explanation> {
  const state = await runStartedBy(services.database.db, edit);
  if (!state || state.run.endedAt)
    return "I had read that message already, so your edit was not used. Send it as a new message.";
  if (state.run.task === task) return null;
  if (wasApproved(state, edit))
    return `You had approved the plan already, so your edit was not used. Reply in the thread with what should change. ${GOES_ON}`;
  if (edit.viaApp) return NOT_THROUGH_AN_APP;
  if (task.length > services.settings.limits.taskCharacters)
    return "Your edit was not used: it makes the task longer than the limit.";
  const words = `I edited my message. It said: ${cut(state.run.task, 1400)}\nIt now says: ${cut(task, 1400)}`;
  return steer(services, state.run.id, { words, files: [] }, task);
}

/** A deleted task cancels its run, unless something has been approved. */
export async function followDeletion(services: RunServices, deletion: Message): Promise<Explanation> {
  const state = await runStartedBy(services.database.db, deletion);
  if (!state || state.run.endedAt) return null;
  if (wasApproved(state, deletion)) return `You deleted a task whose plan you had approved, so it goes on. ${GOES_ON}`;
  await withRun(services, "cancel", state.run.id, async (command) => {
    if (!command.run.endedAt)
      await endRun(command, "cancelled", "Task cancelled, because its message was deleted.", deletion.author);
  });
  return null;
}

/**
 * Stores an edit or a deletion of a message that we took. A message that is deleted before we have read it, or even
 * received it, is never read.
 */
export async function receiveChange(database: Database, change: NewMessage & { about: string }): Promise<void> {
  const original = { ...change, kind: "said" as const, ts: change.about, about: null };
  const wasTaken = await database.transact("receive-change", async (tx) => {
    await lockInbox(tx, change.author);
    const [stored] = await tx.db.select().from(messages).where(isMessage(original));
    if (change.kind === "deletion" && stored && HOLDING.includes(stored.status) && !isStopWord(stored)) {
      // If its run has started meanwhile, the deletion that is stored below still cancels it.
      await moveMessage(tx, stored, "handled");
    } else if (change.kind === "deletion" && !stored && change.addressed) {
      await tx.db.insert(messages).values({ ...original, status: "handled" });
    }
    return change.addressed || (stored !== undefined && stored.status !== "passed");
  });
  if (wasTaken) await receive(database, { ...change, addressed: true });
}
