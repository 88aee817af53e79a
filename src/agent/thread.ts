// Reads a conversation's messages in order. Each gets an effect or an answer, and only then lets calls go on.
import { and, desc, eq } from "drizzle-orm";
import { inboxOf } from "../actions/inbox.js";
import { currentPolicy } from "../actions/policies.js";
import { NOT_A_MEMBER } from "../actions/refusals.js";
import { signerOf } from "../actions/signers.js";
import { messages, runs } from "../db/schema.js";
import { Transaction } from "../db/transaction.js";
import { ModelError } from "../model/model.js";
import { readPerson, RECENT_MS } from "../people/people.js";
import { Lease } from "../queue/lease.js";
import type { Again } from "../queue/workers.js";
import {
  answerMessage,
  conversationKey,
  isInMainBox,
  isMessage,
  lockInbox,
  messageId,
  nextUnread,
  NO_ANSWER,
  privately,
  runsAround,
  tellAppsOnce,
  type Answer,
  type Message,
} from "../runs/messages.js";
import { applyShortcut, NOTHING_WAITS, WHICH } from "../runs/replies.js";
import { situationOf, waitsOnRequester, type Situation } from "../runs/requests.js";
import { followDeletion, followEdit } from "../runs/second-thoughts.js";
import { startRun } from "../runs/start.js";
import {
  awaitingWhichRun,
  cancelAllHeld,
  isStopWord,
  liftAnsweredHolds,
  liftHolds,
  obeyStopWord,
} from "../runs/stop.js";
import { isPleasantry, readShortcut, type Shortcut } from "../runs/typed.js";
import { GAVE_UP, untilModelRetry, type Agent } from "./agent.js";
import { readReply } from "./reader.js";
import { fetchFiles, threadBefore, transcript, wordsOf } from "./surroundings.js";
import type { Workspace } from "./workspace.js";

const HELP = `Mention me with a task, in your own words. I'll post a plan, and change nothing until you approve it. Risky calls then wait for you, or for your team's approvers.
- Reply in the task's thread to change anything, or say "cancel" to stop it.
- Ask "what can you do?" to hear about my tools.
- Say "lessons" to see what I remember from your answers.
- My Home tab lists everything that is waiting for you.`;
const QUEUE_ONLY =
  "No model is set up here, so I take no tasks. I ask for approvals on behalf of other programs, and my Home tab lists what waits for you.";
const USE_THE_BUTTONS =
  "Typed words sign nothing here. Please use the buttons on the card that you mean, or my Home tab.";

/** The message was deleted, or overtaken by a stop word, while it was being read. */
class TakenBack extends Error {}

/** The agent, able to change things only while this worker holds the lease and the message is still unread. */
function fenced(agent: Agent, lease: Lease, message: Message): Agent {
  const fence = async (tx: Transaction): Promise<void> => {
    await lease.confirm(tx);
    if ((await tx.db.$count(messages, and(isMessage(message), eq(messages.status, "new")))) === 0)
      throw new TakenBack();
  };
  return { ...agent, fence };
}

async function start(agent: Agent, workspace: Workspace, message: Message): Promise<Answer> {
  const { channel, ts, thread, author: requester } = message;
  const before = await threadBefore(workspace, message);
  const shared = [...before.flatMap(({ files }) => files), ...message.files];
  const [channelName, files, task] = await Promise.all([
    workspace.channelName(channel),
    fetchFiles(workspace, shared),
    wordsOf(workspace, message),
  ]);
  const context = transcript(before);
  const started = await startRun(agent, {
    origin: messageId(message),
    requester,
    channel,
    channelName,
    isPublic: await agent.channels.isPublic(channel),
    thread,
    ts,
    task,
    files,
    context,
  });
  return privately(started.ok ? null : started.problem);
}

/** Null if the author may use Countersign. */
async function refuseStranger({ database }: Agent, { author, channel, thread }: Message): Promise<Answer | null> {
  const person = await readPerson(database.db, author);
  if (signerOf(await currentPolicy(database.db), person)) return null;
  await database.transact("refuse-run", async (tx) => {
    if (person?.standing === "bot") await tellAppsOnce(tx, { channel, thread });
    else tx.record({ kind: "run.refused", actor: author, data: { channel, problem: NOT_A_MEMBER } });
  });
  return privately(person?.standing === "bot" ? null : NOT_A_MEMBER);
}

/** Whether others wait for the author's signature, so that a typed "ok" may be meant for that. */
async function isAskedToSign({ database: { db } }: Agent, author: string): Promise<boolean> {
  const policy = await currentPolicy(db);
  const signer = signerOf(policy, await readPerson(db, author));
  const waiting = signer ? (await inboxOf(db, policy, signer, 20)).bundles : [];
  // A call that wakes no step is one of their client's.
  return waiting.some(({ actions: [first] }) => first.requester !== author || !first.wakes);
}

/** For "ok", "no" or JSON from someone who has no run there. Null if it is a task after all. */
async function strayWord(agent: Agent, message: Message, shortcut: Shortcut): Promise<Answer | null> {
  const { db } = agent.database;
  const [last] = await db.select().from(runs).where(runsAround(message)).orderBy(desc(runs.createdAt)).limit(1);
  const isByACard = last !== undefined && (!last.endedAt || last.thread !== message.thread) && !isInMainBox(message);
  if (isByACard || !message.addressed) return privately(USE_THE_BUTTONS);
  if (!("word" in shortcut)) return null;
  if (await isAskedToSign(agent, message.author)) return privately(USE_THE_BUTTONS);
  // An answer may end by offering to do more, and "yes" then asks for it.
  return last?.ending?.trim().endsWith("?") && shortcut.kind === "approve" ? null : privately(NOTHING_WAITS);
}

async function typedWord(
  agent: Agent,
  workspace: Workspace,
  message: Message,
  situation: Situation,
  shortcut: Shortcut,
): Promise<Answer> {
  if (isInMainBox(message) && (await isAskedToSign(agent, message.author))) return privately(WHICH);
  const before = await threadBefore(workspace, message);
  const othersAt = before.filter(({ author }) => author !== null && author !== message.author).map(({ ts }) => ts);
  return privately(await applyShortcut(agent, message, situation, shortcut, othersAt));
}

/** "Both" or "neither", after we asked which run to stop. False for any other message. */
async function answersWhichRun(agent: Agent, message: Message): Promise<boolean> {
  const [, all, none] =
    /^(?:((?:cancel |stop )?(?:all|both)(?: of them)?)|(neither|none|go on|continue))\W*$/i.exec(message.text) ?? [];
  const asked = all || none ? await awaitingWhichRun(agent.database.db, conversationKey(message)) : [];
  const theirs = asked.filter(({ author }) => author === message.author);
  if (theirs.length === 0 || (none && message.viaApp)) return false;
  await (all ? cancelAllHeld(agent, theirs, message.author) : liftHolds(agent.database, theirs, message.author));
  return true;
}

async function read(agent: Agent, workspace: Workspace, message: Message, signal: AbortSignal): Promise<Answer> {
  const { kind, text, addressed } = message;
  if (kind === "deletion") return privately(await followDeletion(agent, message));
  if (kind === "edit") return privately(await followEdit(agent, message, await wordsOf(workspace, message)));
  if ((await agent.database.db.$count(runs, eq(runs.origin, messageId(message)))) > 0) return NO_ANSWER;
  await workspace.refresh([message.author], RECENT_MS);
  const refusal = await refuseStranger(agent, message);
  if (refusal) return refusal;
  if (agent.isQueueOnly) return privately(QUEUE_ONLY);
  if (kind === "shortcut") return start(agent, workspace, message);

  const isOnlyWords = message.files.length === 0 && message.quoted === "";
  if (addressed && isOnlyWords && /^(help)?[.!?]?$/i.test(text)) return { kind: "public", text: HELP };
  if (addressed && /^((list|show) )?(my )?lessons[.!?]?$/i.test(text)) return { kind: "lessons", text: "Your lessons" };
  if (await answersWhichRun(agent, message)) return NO_ANSWER;

  const situation = await situationOf(agent.database, message);
  const hasRuns = situation.states.length > 0 || situation.requests.length > 0;
  const shortcut = isOnlyWords ? readShortcut(text) : null;
  // Beside a run with no call that JSON could edit, it is for the model to read.
  const actsAlone = shortcut && ("word" in shortcut || situation.requests.length > 0);
  if (hasRuns && actsAlone) return typedWord(agent, workspace, message, situation, shortcut);
  const stray = !hasRuns && shortcut ? await strayWord(agent, message, shortcut) : null;
  if (stray) return stray;
  if (isOnlyWords && !shortcut && isPleasantry(text) && !situation.requests.some(waitsOnRequester))
    return addressed ? { kind: "public", text: "You're welcome." } : NO_ANSWER;

  const reading = await readReply(agent, workspace, message, situation, signal);
  return reading === "task" ? start(agent, workspace, message) : reading;
}

function finish({ database }: Agent, message: Message, answer: Answer, lease?: Lease): Promise<void> {
  return database.transact("finish-message", async (tx) => {
    await lockInbox(tx, message.author);
    await answerMessage(tx, message, answer);
    await lease?.confirm(tx);
  });
}

/** Reads one message. Whatever it does is safe to do twice, so marking it read may follow in a transaction of its own. */
async function handle(agent: Agent, workspace: Workspace, message: Message, lease: Lease): Promise<Again> {
  try {
    return await finish(
      agent,
      message,
      await read(fenced(agent, lease, message), workspace, message, lease.signal),
      lease,
    );
  } catch (error) {
    if (error instanceof TakenBack) return undefined;
    if (!(error instanceof ModelError)) throw error;
    const again = untilModelRetry(agent, error, message.receivedAt);
    await finish(agent, message, { kind: "unreadable", text: error.message, willRetry: again !== undefined }, lease);
    return again;
  }
}

/** Handles a conversation's new messages, in order. */
export async function readConversation(agent: Agent, workspace: Workspace, key: string, lease: Lease): Promise<Again> {
  const { database } = agent;
  for (let message; (message = await nextUnread(database.db, key));) {
    if (isStopWord(message)) {
      await obeyStopWord(agent, message);
      continue;
    }
    const { channel, thread, kind } = message;
    const showing = kind === "deletion" ? undefined : workspace.setStatus(channel, thread, "is working on it…");
    const again = await handle(agent, workspace, message, lease).finally(async () => {
      await showing;
      // While a plan is being written the status stays, and the plan's card clears it.
      const isPlanning = and(eq(runs.channel, channel), eq(runs.thread, thread), eq(runs.status, "planning"));
      if (showing && (await database.db.$count(runs, isPlanning)) === 0) await workspace.setStatus(channel, thread, "");
    });
    if (again !== undefined) return again;
  }
  return liftAnsweredHolds(database, key);
}

/** Gives up on the message that keeps failing, and tells its author, so that later ones are still read. */
export async function skipMessage(agent: Agent, key: string): Promise<void> {
  const message = await nextUnread(agent.database.db, key);
  if (message) await finish(agent, message, { kind: "unreadable", text: GAVE_UP, willRetry: false });
}
