import { activeMembers, tellAdmins } from "../actions/signers.js";
import { waitingOf } from "../actions/view.js";
import type { WorkKey } from "../db/schema.js";
import { queueNotice } from "../notices/queue.js";
import { namesIn } from "../policy/computed-groups.js";
import { ADMINS } from "../policy/policy.js";
import type { Lease } from "../queue/lease.js";
import type { Again } from "../queue/workers.js";
import { endRun } from "../runs/end.js";
import { withRun } from "../runs/run.js";
import { connectCards } from "./accounts.js";
import { readBoard, type Board } from "./approvals/board.js";
import { scopeCards } from "./approvals/cards.js";
import { shareLists } from "./approvals/share-lists.js";
import type { Card } from "./cards/card.js";
import { Delivery } from "./delivery/deliver.js";
import { uploadFiles } from "./delivery/files.js";
import { groupsPlanned, readRunBoard, type RunBoard } from "./runs/board.js";
import { addReceipt } from "./runs/receipt.js";
import { runCards } from "./runs/run-cards.js";
import type { SlackServices } from "./services.js";

async function sendNotices(slack: SlackServices, { sent }: Board, drawn: Card[]): Promise<void> {
  const fresh = drawn.flatMap(({ key, notice }) => (notice && !sent.has(key) ? [{ ...notice, key }] : []));
  if (fresh.length === 0 || !(slack.notices.email || slack.notices.webhook)) return;
  await slack.database.transact("queue-notices", async (tx) => {
    for (const notice of fresh) await queueNotice(tx, slack.notices, notice);
  });
}

/** Has the open Home tabs and the standing reminders of everyone concerned drawn again. */
async function refreshInboxes({ database }: SlackServices, { people }: Board): Promise<void> {
  const due = [...people.values()].flatMap(({ id, homeOpenedAt, remindedAt }): WorkKey[] => [
    ...(homeOpenedAt ? [{ kind: "home" as const, subject: id }] : []),
    ...(remindedAt ? [{ kind: "reminder" as const, subject: id }] : []),
  ]);
  if (due.length > 0) await database.transact("refresh-homes", (tx) => due.forEach((key) => tx.schedule(key)));
}

/** If Slack takes a card that waits for the requester neither in the thread nor in a direct message, nobody will answer it. */
async function failIfUnseen(slack: SlackServices, { run, sent }: RunBoard, drawn: Card[]): Promise<void> {
  const [code] = drawn.flatMap((card) => (card.fallback && asksRequester(card) && sent.get(card.key)?.problem) || []);
  if (!code || run.endedAt) return;
  await withRun(slack, "fail-run", run.id, async (command) => {
    if (command.run.endedAt) return;
    await endRun(
      command,
      "failed",
      `Slack would not let me post in the thread or by direct message (${code}), so nobody could see what I asked.`,
    );
    const text = `A task from ${command.requester.name} failed, because Slack refuses my posts in ${run.channel} and to them (${code}). Check who may post there, and the app's permissions.`;
    const key = `unseen ${run.channel} ${code} ${command.now.toISOString().slice(0, 10)}`;
    await tellAdmins(command.tx, command.policy, key, text);
    // Slack may refuse that message too.
    for (const { id } of await activeMembers(command.tx.db, command.policy, [ADMINS]))
      await queueNotice(command.tx, slack.notices, {
        key: `${key} ${id}`,
        person: id,
        event: "problem",
        text,
        link: null,
      });
    slack.log.error(
      { run: run.id, channel: run.channel, cause: code },
      "a run failed, because Slack refuses its cards",
    );
  });
}

function asksRequester({ whole }: Card): boolean {
  return whole !== undefined;
}

/** The board, once the people whom its open cards name have been looked up. */
async function readWithPeople(slack: SlackServices, id: string): Promise<RunBoard | Board | undefined> {
  const read = async (): Promise<RunBoard | Board | undefined> =>
    (await readRunBoard(slack, id)) ?? readBoard(slack, id);
  const board = await read();
  if (!board) return undefined;
  const proposed = "run" in board ? board.plans.filter(({ status }) => status === "proposed") : [];
  const groups = [
    ...waitingOf(board.actions).flatMap(({ audience }) => audience),
    ...groupsPlanned(slack, board.policy, proposed),
  ];
  const computed = waitingOf(board.actions).flatMap(({ requirement }) => namesIn(requirement.members));
  return (await slack.directory.lookUpGroups(board.policy, groups, computed)) ? read() : board;
}

/** Draws all of a scope's cards from its state, with its run's if it has one, and sends those that have changed. */
export async function showScope(slack: SlackServices, id: string, lease: Lease): Promise<Again> {
  // A failed upload must not keep back the cards: the file follows when it can.
  const failedUploads: unknown[] = [];
  const attempt = (upload: Promise<void>): Promise<unknown> =>
    upload.catch((error: unknown) => failedUploads.push(error));
  await attempt(uploadFiles(slack, id));
  const board = await readWithPeople(slack, id);
  if (!board) return;
  await attempt(shareLists(slack, board));
  if ("run" in board && (await addReceipt(slack, board))) await attempt(uploadFiles(slack, id));
  const delivery = new Delivery(slack, lease, board.sent, board.readAt.getTime());
  delivery.errors.push(...failedUploads);
  const draw = async (): Promise<Card[]> => {
    const cards = [...("run" in board ? runCards(board) : scopeCards(board)), ...connectCards(slack, board)];
    await sendNotices(slack, board, cards);
    return cards;
  };
  let drawn = await draw();
  for (let card = delivery.next(drawn); card; card = delivery.next(drawn)) {
    const before = board.sent.get(card.key)?.ts;
    await delivery.send(card);
    const after = board.sent.get(card.key);
    if (card.isLinkedTo && after && (!before || after.ts !== before)) drawn = await draw();
  }
  for (const { key, isPassing } of Array.from(board.sent.values()))
    if (isPassing && !drawn.some((card) => card.key === key)) await delivery.retract(key);
  if ("run" in board) await failIfUnseen(slack, board, drawn);
  await delivery.mend();
  if (delivery.hasSent || board.paused) await refreshInboxes(slack, board);
  return delivery.conclude();
}
