import { z } from "zod";
import { blockProblems, MESSAGE_BLOCKS_LIMIT, MESSAGE_TEXT_LIMIT } from "../block-kit/problems.js";
import { dmOf } from "../directory.js";
import { BOT } from "../identity.js";
import type { Block, Channel, Message } from "../page/shapes.js";
import { messagePayload, permalinkOf } from "../payloads.js";
import { withIds } from "../views.js";
import type { Workspace } from "../workspace.js";
import { flag, joined, method, pictureProblems, refuse, visible, type Method } from "./method.js";

export const content = { text: z.string().default(""), blocks: z.unknown().optional() };
const place = { channel: z.string(), ts: z.string() };
const thread_ts = z.string().optional();
const metadata = z
  .object({ event_type: z.string().regex(/^[\w-]{1,255}$/), event_payload: z.record(z.string(), z.unknown()) })
  .optional();

export function checked(
  workspace: Workspace,
  { text, blocks = [] }: { text: string; blocks?: unknown },
): Pick<Message, "text" | "blocks"> {
  if (!Array.isArray(blocks)) refuse("invalid_blocks_format");
  const malformed = blockProblems(blocks);
  const problems = malformed.length > 0 ? malformed : pictureProblems(workspace, blocks as Block[]);
  if (problems.length > 0) refuse("invalid_blocks", problems);
  if (JSON.stringify(blocks).length > MESSAGE_BLOCKS_LIMIT) refuse("msg_blocks_too_long");
  if (!text && blocks.length === 0) refuse("no_text");
  return { text: text.slice(0, 40_000), blocks: withIds(structuredClone(blocks as Block[])) };
}

export function writable({ directory }: Workspace, name: string): Channel {
  const channel = joined(directory.findChannel(directory.people.has(name) ? dmOf(name) : name));
  const gone = channel.kind === "dm" && channel.members.some((id) => directory.people.get(id)?.deactivated);
  return channel.archived || gone ? refuse("is_archived") : channel;
}

function hasRichText({ blocks }: Pick<Message, "blocks">): boolean {
  return blocks?.some(({ type }) => type === "rich_text") ?? false;
}

function existing(workspace: Workspace, args: { channel: string; ts: string }): Message {
  visible(workspace.directory.channels.get(args.channel));
  const message = workspace.messages.get(args);
  return message && !message.visibleTo && !message.deleted ? message : refuse("message_not_found");
}

export const chatMethods: Record<string, Method> = {
  "chat.postMessage": method(
    "chat:write",
    { channel: z.string(), ...content, thread_ts, metadata },
    (workspace, args) => {
      const channel = writable(workspace, args.channel).id;
      const message = workspace.messages.post({ ...args, ...checked(workspace, args), channel, user: BOT });
      return { channel, ts: message.ts, message: messagePayload(workspace, message) };
    },
  ),

  "chat.postEphemeral": method(
    "chat:write",
    { channel: z.string(), user: z.string(), ...content, thread_ts },
    (workspace, args) => {
      const { id: channel, members } = writable(workspace, args.channel);
      if (!members.includes(args.user)) refuse("user_not_in_channel");
      const note = { ...checked(workspace, args), channel, thread_ts: args.thread_ts, user: BOT, visibleTo: args.user };
      // Slack accepts a note for a thread that has no replies, and shows it to nobody.
      const unseen = args.thread_ts && workspace.messages.repliesTo({ channel, ts: args.thread_ts }).length === 0;
      return { message_ts: unseen ? workspace.messages.nextTs() : workspace.messages.post(note).ts };
    },
  ),

  "chat.update": method("chat:write", { ...place, ...content, metadata }, (workspace, args) => {
    const before = existing(workspace, args);
    if (before.user !== BOT) refuse("cant_update_message");
    if (workspace.directory.channels.get(args.channel)?.archived) refuse("is_inactive");
    if (args.text.length > MESSAGE_TEXT_LIMIT) refuse("msg_too_long");
    const change = { ...checked(workspace, args), metadata: args.metadata ?? before.metadata };
    // Slack documents this error, but not what exactly sets it off. This is the plainest reading.
    if (hasRichText(before) && change.blocks?.length && !hasRichText(change)) refuse("block_mismatch");
    const after = workspace.messages.update(before, change);
    return { channel: after.channel, ts: after.ts, text: after.text, message: messagePayload(workspace, after) };
  }),

  "chat.delete": method("chat:write", place, (workspace, args) => {
    if (existing(workspace, args).user !== BOT) refuse("cant_delete_message");
    workspace.messages.delete(args);
    return args;
  }),

  "chat.getPermalink": method(undefined, { channel: z.string(), message_ts: z.string() }, (workspace, args) => {
    const message = existing(workspace, { channel: args.channel, ts: args.message_ts });
    return { channel: message.channel, permalink: permalinkOf(workspace, message) };
  }),

  "assistant.threads.setStatus": method(
    "chat:write",
    { channel_id: z.string(), thread_ts: z.string(), status: z.string() },
    ({ directory, messages, statuses }, args) => {
      const root = messages.get({ channel: joined(directory.channels.get(args.channel_id)).id, ts: args.thread_ts });
      if (!root || root.thread_ts || root.visibleTo) refuse("invalid_thread_ts");
      statuses.set(root, args.status);
      return {};
    },
  ),
};

/** What a response_url does. That of a shortcut can only post, as the message that it came from is not the bot's. */
export const respond = method(
  undefined,
  {
    ...place,
    ...content,
    user: z.string(),
    thread_ts,
    response_type: z.enum(["ephemeral", "in_channel"]).optional(),
    replace_original: z.boolean().default(true),
    delete_original: flag,
    shortcut: flag,
  },
  (workspace, args) => {
    const { messages } = workspace;
    const original = (): Message => messages.get(args) ?? refuse("message_not_found");
    if (args.delete_original && !args.shortcut) messages.delete(original());
    else if (args.replace_original && !args.shortcut) messages.update(original(), checked(workspace, args));
    else {
      const visibleTo = args.response_type === "in_channel" ? undefined : args.user;
      messages.post({
        ...checked(workspace, args),
        channel: args.channel,
        thread_ts: args.thread_ts,
        user: BOT,
        visibleTo,
      });
    }
    return {};
  },
);
