import { activeMembers, tellAdmins } from "../../actions/signers.js";
import { queueNotice } from "../../notices/queue.js";
import { ADMINS } from "../../policy/policy.js";
import type { Lease } from "../../queue/lease.js";
import type { Again } from "../../queue/workers.js";
import { endRun } from "../../runs/end.js";
import { withRun } from "../../runs/run.js";
import type { Board, Card } from "../cards/card.js";
import { isPassing, runCards } from "../runs/run-cards.js";
import type { SlackServices } from "../services.js";
import { readBoard } from "./board.js";
import { Delivery } from "./deliver.js";
import { uploadFiles } from "./files.js";

/** A Home tab is kept fresh for this long after it was opened. */
const HOME_STAYS_OPEN_MS = 10 * 60_000;

async function sendNotices(slack: SlackServices, { sent }: Board, drawn: Card[]): Promise<void> {
  const fresh = drawn.flatMap(({ key, notice }) => (notice && !sent.has(key) ? [{ ...notice, key }] : []));
  if (fresh.length === 0 || !(slack.notices.email || slack.notices.webhook)) return;
  await slack.database.transact("queue-notices", async (tx) => {
    for (const notice of fresh) await queueNotice(tx, slack.notices, notice);
  });
}

async function refreshHomes({ database }: SlackServices, { people }: Board, now: number): Promise<void> {
  const watching = [...people.values()].filter(
    ({ homeOpenedAt }) => now - (homeOpenedAt?.getTime() ?? 0) < HOME_STAYS_OPEN_MS,
  );
  if (watching.length === 0) return;
  await database.transact("refresh-homes", (tx) =>
    watching.forEach(({ id }) => tx.schedule({ kind: "home", subject: id })),
  );
}

/** If Slack takes a card that waits for the requester neither in the thread nor in a direct message, nobody will answer it. */
async function failIfUnseen(slack: SlackServices, { run, sent }: Board, drawn: Card[]): Promise<void> {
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

/** Draws all of a run's cards from its state, and sends those that have changed. */
export async function showRun(slack: SlackServices, runId: string, lease: Lease): Promise<Again> {
  // A failed upload must not hold back the cards: the picture follows when it can.
  const failedUploads = await uploadFiles(slack, runId).then(
    () => [],
    (error: unknown) => [error],
  );
  const board = await readBoard(slack, runId);
  if (!board) return;
  const delivery = new Delivery(slack, lease, board.sent, (await slack.database.now()).getTime());
  delivery.errors.push(...failedUploads);
  let drawn = runCards(board);
  await sendNotices(slack, board, drawn);
  for (let card = delivery.next(drawn); card; card = delivery.next(drawn)) {
    const before = board.sent.get(card.key)?.ts;
    await delivery.send(card);
    const after = board.sent.get(card.key);
    // Other cards link to the one on which people sign, so they are drawn again whenever it gets a new place.
    if (after && (!before || after.ts !== before) && /^(team|thread) /.test(card.key)) {
      drawn = runCards(board);
      await sendNotices(slack, board, drawn);
    }
  }
  for (const key of [...board.sent.keys()].filter(isPassing))
    if (!drawn.some((card) => card.key === key)) await delivery.retract(key);
  await failIfUnseen(slack, board, drawn);
  await delivery.mend();
  if (delivery.hasSent) await refreshHomes(slack, board, delivery.now);
  return delivery.conclude();
}
