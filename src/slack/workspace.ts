// What the agent reads from Slack: threads, names and files.
import { z } from "zod";
import { cut } from "../base/text.js";
import { within } from "../base/time.js";
import { causeOf } from "../db/errors.js";
import type { SharedFile } from "../db/schema.js";
import { MB, MOST_BYTES, notFetched, UNSUPPORTED } from "../files/content.js";
import { readPeople } from "../people/people.js";
import type { ToolFile } from "../tools/tool.js";
import { codeOf, isOutage } from "./api.js";
import { asSeen, messageBody, sharedFile, slackFile } from "./incoming.js";
import type { SlackServices } from "./services.js";

const IMAGES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MOST_IMAGE_BYTES = 5_000_000;
const MOST_PAGES = 5;
const MOST_REDIRECTS = 5;
/** Slack allows a hundred lookups a minute, and votes need them more. */
const MOST_NEW_NAMES = 10;
const NAMES_LAST_MS = 24 * 60 * 60_000;
const MENTION = /(?<![\w@])(@[UW]|#[CG])[A-Z0-9]{2,20}\b/g;

const said = messageBody.extend({
  ts: z.string(),
  user: z.string().nullish(),
  bot_id: z.string().nullish(),
  username: z.string().nullish(),
});

export interface ThreadMessage {
  ts: string;
  author: string | null;
  name: string;
  text: string;
  files: SharedFile[];
}

/** Gives a function that puts a name beside each of the ids that these texts mention. An id that Slack will not explain stays. */
async function namer(
  { directory, channels, database }: SlackServices,
  texts: string[],
): Promise<(text: string) => string> {
  const mentioned = [...new Set(texts.flatMap((text) => text.match(MENTION) ?? []))];
  const ids = (sign: string): string[] =>
    mentioned.filter((each) => each.startsWith(sign)).map((each) => each.slice(1));
  await directory.refresh(ids("@").slice(0, MOST_NEW_NAMES), NAMES_LAST_MS).catch(() => {});
  const names = new Map(
    [...(await readPeople(database.db, ids("@")))].map(([id, { name }]) => [`@${id}`, `@${name} (${id})`]),
  );
  // A private channel's name is not for everyone who reads the thread.
  for (const id of ids("#").slice(0, MOST_NEW_NAMES))
    if (await channels.isPublic(id)) names.set(`#${id}`, await channels.nameOf(id));
  return (text) => text.replace(MENTION, (id) => names.get(id) ?? id);
}

export async function withNames(slack: SlackServices, text: string): Promise<string> {
  return (await namer(slack, [text]))(text);
}

/** Empty if Slack will not say, since a run can do without. An outage throws, and is waited out. */
export async function readThread(slack: SlackServices, channel: string, ts: string): Promise<ThreadMessage[]> {
  const { api, identity, log } = slack;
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
    if (isOutage(error)) throw error;
    log.warn({ cause: causeOf(error) }, "could not read a thread");
  }
  const thread = found.map((message): ThreadMessage => {
    const { ts: at, user, bot_id, username } = message;
    const isOurs = user === identity.user_id;
    // Of our own cards the summary is enough, since the run's records say the rest.
    const { text, quoted, files } = asSeen(isOurs ? { ...message, blocks: [], files: [] } : message, identity.user_id);
    const name = isOurs
      ? "You"
      : user
        ? `@${user}`
        : `An app${username ? ` (${cut(username.replace(/\s+/g, " "), 80)})` : ""}`;
    return {
      ts: at,
      author: bot_id ? null : (user ?? null),
      name,
      text: [text, quoted].filter(Boolean).join("\n"),
      files,
    };
  });
  const named = await namer(
    slack,
    thread.toReversed().flatMap(({ name, text }) => [name, text]),
  );
  return thread.map((message) => ({
    ...message,
    name: named(message.name).replace(/^@(.*) \(\w+\)$/, "$1"),
    text: named(message.text),
  }));
}

export async function setStatus(
  { api, log }: SlackServices,
  channel_id: string,
  thread_ts: string,
  status: string,
): Promise<void> {
  const setting = api.call("assistant.threads.setStatus", (client) =>
    client.assistant.threads.setStatus({ channel_id, thread_ts, status }),
  );
  await within(2000, setting).catch((error: unknown) =>
    log.debug({ cause: causeOf(error) }, "could not set a thread's status"),
  );
}

/** `token`: one of Slack's own hosts. `bare`: where Slack keeps files behind a signed address, which needs no token. */
function trustIn(url: URL, apiUrl: string | null): "token" | "bare" | null {
  const api = new URL(apiUrl ?? "https://slack.com/api/");
  const isUnder = (host: string): boolean => url.protocol === "https:" && `.${url.hostname}`.endsWith(`.${host}`);
  if (url.origin === api.origin || isUnder(api.hostname)) return "token";
  return ["slack-files.com", "slack-edge.com"].some(isUnder) ? "bare" : null;
}

/** Redirects are followed by hand, as `fetch` drops the token between Slack's hosts and would follow one anywhere. */
async function fetchFile({ api: { options } }: SlackServices, address: string): Promise<Response | string> {
  const signal = AbortSignal.timeout(60_000);
  for (let [url, hops] = [URL.parse(address), 0]; hops <= MOST_REDIRECTS; hops++) {
    const trust = url && trustIn(url, options.apiUrl);
    if (!url || !trust) return "it is not stored in Slack";
    const headers = trust === "token" ? { authorization: `Bearer ${options.botToken}` } : undefined;
    const response: Response = await fetch(url, { headers, redirect: "manual", signal });
    if (response.ok) return response;
    await response.body?.cancel();
    const next = response.status < 400 && response.headers.get("location");
    if (!next) return `Slack answered ${response.status}`;
    url = URL.parse(next, url.href);
  }
  return "Slack kept redirecting";
}

/** The file whole, or a stand-in that says why we do not have it. */
export async function download(slack: SlackServices, shared: SharedFile): Promise<ToolFile> {
  let { name } = shared;
  try {
    const { stub: file } = shared;
    const info = file && (await slack.api.call("files.info", (client) => client.files.info({ file })));
    const { mediaType, size, url, ...rest } = info ? sharedFile(slackFile.parse(info.file)) : shared;
    name = rest.name;
    const isImage = IMAGES.includes(mediaType);
    if (!isImage && /^(image|audio|video)\//.test(mediaType)) return notFetched(name, UNSUPPORTED);
    if (isImage && size > MOST_IMAGE_BYTES) return notFetched(name, "it is too large: the limit for a picture is 5 MB");
    if (size > MOST_BYTES)
      return notFetched(
        name,
        `it is too large: the limit is ${MOST_BYTES / MB} MB. Split it, or attach only the part that is needed`,
      );
    const response = await fetchFile(slack, url);
    if (typeof response === "string") return notFetched(name, response);
    const bytes = Buffer.from(await response.arrayBuffer());
    if (response.headers.get("content-type")?.startsWith("text/html") && mediaType !== "text/html")
      return notFetched(name, "Slack sent its sign-in page instead. The app may lack the scope files:read");
    return { name, mediaType, bytes };
  } catch (error) {
    return notFetched(name, `Slack did not hand it over${codeOf(error) ? ` (${codeOf(error)})` : ""}. Attach it again`);
  }
}
