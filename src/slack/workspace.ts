import { z } from "zod";
import { cut, decode, storable } from "../base/text.js";
import { causeOf } from "../db/errors.js";
import type { SharedFile } from "../db/schema.js";
import { readPeople } from "../people/people.js";
import type { ToolFile } from "../tools/tool.js";
import { decodeText, slackFiles } from "./incoming.js";
import type { Slack } from "./slack.js";

const IMAGES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MOST_BYTES = { image: 5_000_000, text: 1_000_000 };
const TEXT_CHARACTERS = 50_000;
const MOST_PAGES = 5;

const said = z.object({
  ts: z.string(),
  user: z.string().nullish(),
  bot_id: z.string().nullish(),
  text: z.string().nullish(),
  files: slackFiles,
});

export interface ThreadMessage {
  ts: string;
  author: string | null;
  name: string;
  text: string;
  files: SharedFile[];
}

/** Empty if Slack will not say: a run can do without. */
export async function readThread(
  { api, identity, database, log }: Slack,
  channel: string,
  ts: string,
): Promise<ThreadMessage[]> {
  const found: z.infer<typeof said>[] = [];
  try {
    let cursor: string | undefined;
    for (let pages = 0; pages === 0 || (cursor && pages < MOST_PAGES); pages++) {
      const page = await api.call("conversations.replies", (client) =>
        client.conversations.replies({ channel, ts, limit: 500, cursor }),
      );
      found.push(...z.array(said).parse(page.messages ?? []));
      cursor = page.response_metadata?.next_cursor;
    }
  } catch (error) {
    log.warn({ cause: causeOf(error) }, "could not read a thread");
  }
  const people = await readPeople(
    database.db,
    found.map(({ user }) => user ?? null),
  );
  return found.map(({ ts: at, user, bot_id, text, files }) => ({
    ts: at,
    author: bot_id ? null : (user ?? null),
    name: user === identity.user_id ? "You" : bot_id ? "A bot" : (people.get(user ?? "")?.name ?? `@${user}`),
    text: decodeText(text ?? "", identity.user_id),
    files: bot_id ? [] : files,
  }));
}

/** The bot's token goes only to Slack. A file that is hosted elsewhere has another host in its address. */
function isSlacks(url: string, apiUrl: string | null): boolean {
  if (!URL.canParse(url)) return false;
  const [file, api] = [new URL(url), new URL(apiUrl ?? "https://slack.com/api/")];
  return file.origin === api.origin || (file.protocol === "https:" && file.hostname.endsWith(`.${api.hostname}`));
}

/** A file that cannot be read comes back as text that says why, for the model to pass on. */
export async function download({ api }: Slack, { name, mediaType, size, url }: SharedFile): Promise<ToolFile> {
  const text = (words: string): ToolFile => ({ name, mediaType: "text/plain", bytes: Buffer.from(words) });
  const isImage = IMAGES.includes(mediaType);
  if (!isImage && !/^text\/|^application\/(json|xml|x-yaml|csv)/.test(mediaType))
    return text("(Not read: only pictures and text files are.)");
  const most = isImage ? MOST_BYTES.image : MOST_BYTES.text;
  if (size > most) return text(`(Not read: it is over the limit of ${most / 1_000_000} MB.)`);
  if (!isSlacks(url, api.options.apiUrl)) return text("(Not read: it is not stored in Slack.)");
  try {
    const headers = { authorization: `Bearer ${api.options.botToken}` };
    const response = await fetch(url, { headers, redirect: "error", signal: AbortSignal.timeout(15_000) });
    if (!response.ok) return text(`(Not read: Slack answered ${response.status}.)`);
    const bytes = Buffer.from(await response.arrayBuffer());
    if (isImage) return { name, mediaType, bytes };
    const whole = storable(decode(bytes));
    return text(
      whole.length > TEXT_CHARACTERS ? `${cut(whole, TEXT_CHARACTERS)}\n[Cut from ${whole.length} characters.]` : whole,
    );
  } catch {
    return text("(Not read: Slack did not hand it over.)");
  }
}
