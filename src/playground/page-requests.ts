import { z } from "zod";
import { NotAcknowledged } from "./delivery.js";
import { dmOf } from "./directory.js";
import type { Gestures } from "./gestures.js";
import { HttpError } from "./http.js";
import { BOT } from "./identity.js";
import type { Channel, Member, Message, Screen, Surface } from "./page/shapes.js";
import { controlsOf, keyOf } from "./page/surface.js";
import { fitsSlack } from "./page/table.js";
import type { Payload } from "./payloads.js";
import type { Workspace } from "./workspace.js";

const MESSAGES_SHOWN = 2000;
const value = z.union([z.string(), z.array(z.string())]);
const control = { block_id: z.string(), action_id: z.string() };
const entries = z.array(z.object({ ...control, value })).default([]);
const text = z.string().max(40_000, "Slack takes at most 40,000 characters in a message");
const table = z
  .array(z.array(z.union([z.string(), z.number()])))
  .refine(fitsSlack, "Slack takes at most 100 rows, 20 columns and 10,000 characters in a table");

const pageRequest = z.discriminatedUnion("do", [
  z.object({
    do: z.literal("say"),
    channel: z.string(),
    thread: z.string().optional(),
    text,
    table: table.optional(),
    forward: z.string().optional(),
    files: z
      .array(z.object({ name: z.string().min(1).max(255), base64: z.base64() }))
      .max(10)
      .default([]),
  }),
  z.object({ do: z.literal("edit"), message: z.string(), text }),
  z.object({ do: z.literal("delete"), message: z.string() }),
  z.object({ do: z.literal("shortcut"), message: z.string() }),
  z.object({
    do: z.literal("use"),
    surface: z.string(),
    ...control,
    value: value.optional(),
    carried: z.string().optional(),
    entries,
  }),
  z.object({ do: z.literal("submit"), surface: z.string(), entries }),
  z.object({ do: z.literal("close"), surface: z.string(), all: z.boolean() }),
  z.object({ do: z.literal("openHome") }),
]);

export function visitor({ directory }: Workspace, id: string | null): Member {
  const person = directory.people.get(id ?? "");
  if (!person || person.kind === "bot" || person.deactivated) throw new HttpError(404, "There is no such person.");
  return person;
}

function dmTimesOf({ directory, messages }: Workspace): Screen["dmTimes"] {
  const fromBot = messages.all().filter((it) => it.user === BOT && !it.thread_ts && !it.visibleTo);
  return Object.fromEntries(
    [...directory.people.keys()].map((person) => {
      const channel = dmOf(person);
      const times = fromBot.filter((it) => it.channel === channel).map((it) => it.ts);
      return [person, { channel, times: times.slice(-99) }];
    }),
  );
}

/** The workspace as one person sees it. */
export function screenOf(
  workspace: Workspace,
  me: string,
): Omit<Screen, "bot" | "botConnected" | "scripted" | "examples" | "clientLine"> {
  const { directory, views } = workspace;
  const channels = [...directory.channels.values()].filter((channel) => channel.members.includes(me));
  const sees = (it: Message): boolean => (it.visibleTo ?? me) === me && channels.some(({ id }) => id === it.channel);
  const messages = workspace.messages.all().filter(sees).slice(-MESSAGES_SHOWN);
  const modals = views.modalsOf(me);
  const home = views.homeOf(me);
  const entered = [...messages, ...modals, ...(home ? [home] : [])]
    .map((surface) => [keyOf(surface), workspace.entries.of(me, surface)] as const)
    .filter(([, list]) => list.length > 0);
  const people = [...directory.people.values()];
  const groups = [...directory.groups.values()];
  const dmTimes = dmTimesOf(workspace);
  const statuses = workspace.statuses.all().filter((it) => channels.some(({ id }) => id === it.channel));
  return {
    me,
    people,
    groups,
    dmTimes,
    channels,
    messages,
    statuses,
    modals,
    home,
    entries: Object.fromEntries(entered),
  };
}

type Asked = z.output<typeof pageRequest>;
type Seen = ReturnType<typeof screenOf>;

/** Private notes and deleted messages have no menu. */
function posted({ messages }: Seen, key: string): Message {
  const message = messages.find((it) => keyOf(it) === key && !it.visibleTo && !it.deleted);
  if (!message) throw new HttpError(404, "That message is no longer there.");
  return message;
}

function writable({ channels }: Seen, id: string): Channel {
  const channel = channels.find((it) => it.id === id && !it.archived);
  if (!channel) throw new HttpError(403, "You cannot post there.");
  return channel;
}

function post(gestures: Gestures, seen: Seen, asked: Extract<Asked, { do: "say" }>): Payload {
  const { kind } = writable(seen, asked.channel);
  const forward = asked.forward === undefined ? undefined : posted(seen, asked.forward);
  const files = asked.files.map(({ name, base64 }) => ({ name, content: Buffer.from(base64, "base64") }));
  if (!asked.text.trim() && files.length === 0 && !forward && !asked.table)
    throw new HttpError(400, "Write something first.");
  const sent = gestures.say(seen.me, { ...asked, files, forward });
  return { ts: sent.ts, mentionsBot: kind !== "dm" && sent.text.includes(`<@${BOT}>`) };
}

function own(seen: Seen, key: string): Message {
  const message = posted(seen, key);
  if (message.user !== seen.me) throw new HttpError(403, "You can change only your own messages.");
  writable(seen, message.channel);
  return message;
}

function edit(gestures: Gestures, message: Message, words: string): void {
  const isEmpty = !words.trim() && message.files.length === 0 && !message.attachments;
  if (isEmpty) throw new HttpError(400, "Write something, or delete the message instead.");
  gestures.edit(message, words);
}

async function useSurface(
  workspace: Workspace,
  gestures: Gestures,
  { me, messages, modals, home }: Seen,
  asked: Extract<Asked, { surface: string }>,
): Promise<Payload> {
  const surfaces: Surface[] = [...messages, ...modals, ...(home ? [home] : [])];
  const surface = surfaces.find((it) => keyOf(it) === asked.surface);
  if (!surface) throw new HttpError(404, "That is no longer on the screen.");
  if (asked.do !== "close") for (const entry of asked.entries) workspace.entries.put(me, surface, entry);
  if (asked.do === "use") {
    const alike = controlsOf(surface.blocks).filter((it) => it.control.action_id === asked.action_id);
    // An update renames unnamed blocks. A click that crossed it counts if the button still carries the same value.
    const placed =
      alike.find((it) => it.block.block_id === asked.block_id) ??
      alike.find((it) => asked.carried !== undefined && it.control.value === asked.carried);
    if (!placed) throw new HttpError(409, "That changed just as you clicked. Have another look.");
    await gestures.use(me, surface, placed, asked.value);
    return {};
  }

  if (surface.type !== "modal") throw new HttpError(400, "That is not a form.");
  if (asked.do === "submit") return { errors: await gestures.submit(me, surface) };
  await gestures.close(me, surface, asked.all);
  return {};
}

async function perform(workspace: Workspace, gestures: Gestures, me: string, asked: Asked): Promise<Payload> {
  const seen = screenOf(workspace, me);
  if ("surface" in asked) return useSurface(workspace, gestures, seen, asked);
  if (asked.do === "say") return post(gestures, seen, asked);
  if (asked.do === "edit") edit(gestures, own(seen, asked.message), asked.text);
  else if (asked.do === "delete") workspace.messages.delete(own(seen, asked.message));
  else if (asked.do === "shortcut") await gestures.shortcut(me, posted(seen, asked.message));
  else gestures.openHome(me);
  return {};
}

/** Does what the page asks, if that person could do it in Slack. */
export async function actFor(workspace: Workspace, gestures: Gestures, me: string, body: unknown): Promise<Payload> {
  const asked = pageRequest.safeParse(body);
  if (!asked.success) throw new HttpError(400, z.prettifyError(asked.error));
  try {
    return await perform(workspace, gestures, me, asked.data);
  } catch (error) {
    throw error instanceof NotAcknowledged ? new HttpError(504, error.message) : error;
  }
}
