// Shares a big batch's CSV file wherever a signer sees its card. A link would not do: Slack lets people open a file
// only if it has been shared in a conversation that they are in.
import { z } from "zod";
import { awaitsPreview } from "../../actions/lookup.js";
import { BIG_OVER, type Bundle, bundlesOf, toBeAsked } from "../../actions/view.js";
import { inGroupsOf } from "../../base/lists.js";
import { lists } from "../../db/schema.js";
import { codeOf, isFinal } from "../api.js";
import type { SlackServices } from "../services.js";
import { fitsAList, listKey, listName, listOf } from "./big-batch.js";
import { type Board, signingKey } from "./board.js";
import { isBig } from "./rows.js";

/** Each needs its conversation opened first, which Slack allows fifty times a minute. */
const PEOPLE_AT_A_TIME = 20;

const started = z.object({ upload_url: z.string(), file_id: z.string() });
const completed = z.object({ files: z.tuple([z.object({ permalink: z.string() })]) });

interface Destination {
  /** As in `listKey`. */
  places: string[];
  /** Ids, `#names`, or people's ids. */
  channels: string[];
  thread?: string;
}

function destinationsOf(board: Board, bundle: Bundle): Destination[] {
  const { scope, lists: shared } = board;
  const [first] = bundle.actions;
  const team = signingKey(first).startsWith("team ") && first.requirement.channel;
  const isNew = (place: string): boolean => !shared.has(listKey(bundle, place));
  const people = toBeAsked(bundle, board).filter((person) => person !== scope.requester && isNew(person));
  return [
    ...(team && isNew("team") ? [{ places: ["team"], channels: [team] }] : []),
    ...(isNew("thread") ? [{ places: ["thread"], channels: [scope.channel], thread: scope.thread ?? undefined }] : []),
    ...inGroupsOf(PEOPLE_AT_A_TIME, people).map((some) => ({ places: some, channels: some })),
  ];
}

/** The file's address, or null if Slack will never take it there. The library's own upload shares in one place only. */
async function upload(
  slack: SlackServices,
  filename: string,
  file: Buffer,
  { channels, thread }: Destination,
): Promise<string | null> {
  const { api, log } = slack;
  try {
    const ids = await Promise.all(channels.map((channel) => slack.channels.idOf(channel)));
    if (ids.includes(undefined)) return null;
    const { upload_url, file_id } = started.parse(
      await api.call("files.getUploadURLExternal", (client) =>
        client.files.getUploadURLExternal({ filename, length: file.length }),
      ),
    );
    const sent = await fetch(upload_url, {
      method: "POST",
      body: new Uint8Array(file),
      signal: AbortSignal.timeout(60_000),
    });
    await sent.body?.cancel();
    if (!sent.ok) throw new Error(`Slack answered ${sent.status} to an upload.`);
    const where = thread ? { channel_id: ids.join(), thread_ts: thread } : { channels: ids.join() };
    const answer = await api.call("files.completeUploadExternal", (client) =>
      client.apiCall("files.completeUploadExternal", { files: [{ id: file_id, title: filename }], ...where }),
    );
    return completed.parse(answer).files[0].permalink;
  } catch (error) {
    if (!isFinal(error)) throw error;
    log.warn({ cause: codeOf(error) }, "Slack refused a batch's file, so its calls are signed page by page");
    return null;
  }
}

/** Adds what it shares to the board. */
export async function shareLists(slack: SlackServices, board: Board): Promise<void> {
  if (board.actions.length <= BIG_OVER) return;
  for (const bundle of bundlesOf(board.actions, board).filter((each) => isBig(each) && each.waiting.length > 0)) {
    const destinations = destinationsOf(board, bundle);
    if (destinations.length === 0 || bundle.waiting.some(awaitsPreview) || !fitsAList(bundle)) continue;
    const file = listOf(board, bundle);
    for (const destination of destinations) {
      const url = await upload(slack, listName(bundle), file, destination);
      const rows = destination.places.map((place) => ({ scopeId: board.scope.id, key: listKey(bundle, place), url }));
      await slack.database.db.insert(lists).values(rows).onConflictDoNothing();
      for (const { key } of rows) board.lists.set(key, url);
    }
  }
}
