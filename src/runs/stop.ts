// Stop words, and the holds that outlast the reading of a message. None of this needs Slack or a model to answer.
import { and, eq, gte, isNull, lt, or } from "drizzle-orm";
import { refuse, type Refused } from "../actions/command.js";
import type { Services } from "../actions/services.js";
import { Database } from "../db/database.js";
import { messages, runs } from "../db/schema.js";
import { Transaction, type Db } from "../db/transaction.js";
import { endRun } from "./end.js";
import {
  answerMessage,
  inConversation,
  isByTheirSchedule,
  isInMainBox,
  isMessage,
  lockInbox,
  messagesHolding,
  moveMessage,
  NO_ANSWER,
  privately,
  runsAround,
  runsHeldBy,
  type Message,
} from "./messages.js";
import { EXPLANATIONS } from "./refusals.js";
import { lockRun, withRun, type Run } from "./run.js";
import { readShortcut } from "./typed.js";

const NOTHING_RUNS = "Nothing of yours is running here, so there is nothing to cancel. My Home tab lists your runs.";

const SCHEDULES_GO_ON =
  "A typed word stops no schedule. Use Pause schedule or Delete schedule, on its card or in my Home tab.";

export function isStopWord({ kind, text }: Message): boolean {
  return kind === "said" && readShortcut(text)?.kind === "stop";
}

/** In seconds by Slack's clock, where a message started it. */
function askedAt({ origin, createdAt }: Run): number {
  return Number(origin.split(" ")[1]) || createdAt.getTime() / 1000;
}

/** Takes back what the author wrote there earlier and we have not acted on, such as a task that has no run yet. */
async function dropEarlier(tx: Transaction, stop: Message): Promise<number> {
  const earlier = await tx.db
    .select()
    .from(messages)
    .where(
      and(
        eq(messages.channel, stop.channel),
        eq(messages.thread, isInMainBox(stop) ? messages.ts : stop.thread),
        eq(messages.author, stop.author),
        lt(messages.ts, stop.ts),
        eq(messages.status, "new"),
      ),
    );
  for (const message of earlier) await moveMessage(tx, message, "handled");
  return earlier.length;
}

/** In one transaction, so that no call can start between one cancel and the next. The caller has locked the inbox. */
async function cancelTogether(services: Services, tx: Transaction, ids: string[], by: string): Promise<void> {
  for (const id of ids.toSorted()) {
    const command = await lockRun(services, tx, id);
    if (!command.run.endedAt) await endRun(command, "cancelled", null, by);
  }
}

/** Cancels the author's runs where they wrote it. Until this commits, the message holds their calls. */
export function obeyStopWord(services: Services, stop: Message): Promise<void> {
  return services.database.transact("stop", async (tx) => {
    await lockInbox(tx, stop.author);
    if ((await tx.db.$count(messages, and(isMessage(stop), eq(messages.status, "new")))) === 0) return;
    const wasUnfinished = or(isNull(runs.endedAt), gte(runs.endedAt, stop.receivedAt));
    const found = await tx.db
      .select()
      .from(runs)
      .where(and(runsAround(stop), eq(runs.requester, stop.author), wasUnfinished));
    const asked = found.filter((run) => askedAt(run) < Number(stop.ts));
    const unfinished = asked.filter(({ endedAt }) => !endedAt).map(({ id }) => id);
    const dropped = await dropEarlier(tx, stop);
    if (unfinished.length > 1 && isInMainBox(stop)) return answerMessage(tx, stop, { kind: "which_run" });

    await cancelTogether(services, tx, unfinished, stop.author);
    const withoutARun =
      dropped > 0
        ? "I had not started on that, and now I won't."
        : asked.length > 0
          ? EXPLANATIONS.ended
          : NOTHING_RUNS;
    const isByASchedule = await isByTheirSchedule(tx.db, stop);
    const words = [
      ...(unfinished.length > 0 || (isByASchedule && dropped === 0) ? [] : [withoutARun]),
      ...(isByASchedule ? [SCHEDULES_GO_ON] : []),
    ];
    await answerMessage(tx, stop, words.length > 0 ? privately(words.join(" ")) : NO_ANSWER);
  });
}

/** The messages of a conversation for which we have asked which run to stop. */
export function awaitingWhichRun(db: Db, key: string): Promise<Message[]> {
  return db
    .select()
    .from(messages)
    .where(and(inConversation(key), eq(messages.status, "which_run")));
}

/** Lets the calls that these messages hold go on. */
export function liftHolds(database: Database, holding: Message[], by: string | null): Promise<void> {
  return database.transact("lift-holds", async (tx) => {
    for (const message of holding) {
      await lockInbox(tx, message.author);
      const scopeIds = await runsHeldBy(tx.db, message);
      if (!(await moveMessage(tx, message, "handled")) || by === null) continue;
      for (const scopeId of scopeIds)
        tx.record({ kind: "hold.lifted", scopeId, actor: by, data: { was: message.status } });
    }
  });
}

/** Once the author has cancelled one of the runs that we asked about, we know which they meant. */
export async function liftAnsweredHolds(database: Database, key: string): Promise<void> {
  for (const message of await awaitingWhichRun(database.db, key)) {
    const wasChosen = and(runsAround(message), eq(runs.endedBy, message.author), gte(runs.endedAt, message.receivedAt));
    const isOver =
      (await database.db.$count(runs, wasChosen)) > 0 || (await runsHeldBy(database.db, message)).length === 0;
    if (isOver) await liftHolds(database, [message], null);
  }
}

export function cancelAllHeld(services: Services, holding: Message[], by: string): Promise<void> {
  return services.database.transact("cancel-all", async (tx) => {
    await lockInbox(tx, by);
    const ids = await Promise.all(holding.map((message) => runsHeldBy(tx.db, message)));
    await cancelTogether(services, tx, [...new Set(ids.flat())], by);
  });
}

export type HoldRefusal = "may_not_go_on" | "not_held";

/** The requester's choice on the card of a held run. It reaches only the messages up to `upTo`, which that card was about. */
export async function decideHold(
  services: Services,
  { run, upTo }: { run: string; upTo: string },
  by: string,
  choice: "go_on" | "cancel_all",
): Promise<{ ok: true } | Refused<HoldRefusal>> {
  const found = await withRun(services, "decide-hold", run, async (command) => {
    if (by !== command.run.requester) return refuse(command, by, choice, "may_not_go_on" as const);
    const shown = (await messagesHolding(command.tx.db, command.scope)).filter(
      (message) => message.ts <= upTo && !(message.status === "new" && isStopWord(message)),
    );
    return shown.length > 0 && !command.run.endedAt ? shown : refuse(command, by, choice, "not_held" as const);
  });
  if (!Array.isArray(found)) return found;
  await (choice === "go_on" ? liftHolds(services.database, found, by) : cancelAllHeld(services, found, by));
  return { ok: true };
}
