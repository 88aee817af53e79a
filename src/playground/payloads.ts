// The workspace's records in the forms that Slack sends them.
import { APP, BOT, BOT_ID, TEAM } from "./identity.js";
import type {
  Attached,
  Cell,
  Channel,
  Control,
  Entry,
  FileInfo,
  Member,
  Message,
  Surface,
  View,
} from "./page/shapes.js";
import { controlsOf, valueOf } from "./page/surface.js";
import { escape } from "./typing.js";
import type { Workspace } from "./workspace.js";

export type Payload = Record<string, unknown>;

export function userPayload(workspace: Workspace, person: Member): Payload {
  const { organisation } = workspace.directory;
  const email = workspace.scopes.includes("users:read.email") && person.kind !== "bot" ? person.email : undefined;
  return {
    id: person.id,
    team_id: workspace.directory.teamOf(person.id),
    enterprise_user: organisation
      ? { enterprise_id: person.kind === "outsider" ? "E0OTHER" : organisation }
      : undefined,
    name: person.name.toLowerCase(),
    real_name: person.name,
    deleted: person.deactivated,
    is_bot: person.kind === "bot",
    is_app_user: false,
    is_admin: person.admin,
    is_restricted: person.kind === "guest",
    is_ultra_restricted: false,
    is_stranger: person.kind === "outsider" || undefined,
    tz: "UTC",
    profile: { real_name: person.name, display_name: person.name, title: person.role, email },
  };
}

export function channelPayload(channel: Channel): Payload {
  const { id, name, kind, members } = channel;
  if (kind === "dm") return { id, is_im: true, is_archived: false, user: members[0] };
  return {
    id,
    name,
    is_channel: true,
    is_im: false,
    is_mpim: false,
    is_private: kind === "private",
    is_archived: channel.archived,
    is_member: members.includes(BOT),
    num_members: members.length,
    topic: { value: channel.topic },
  };
}

export function filePayload(workspace: Workspace, { connect: _, redirect: __, ...file }: FileInfo): Payload {
  const url = `${workspace.origin}/files-pri/${file.id}/${file.name.replace(/[^\w.-]/g, "_")}`;
  return {
    ...file,
    mode: "hosted",
    filetype: /\.(\w+)$/.exec(file.name)?.[1]?.toLowerCase() ?? "binary",
    url_private: url,
    url_private_download: url,
    permalink: new URL(`/playground/files/${file.id}`, workspace.pageUrl).href,
  };
}

/** Of a file that came through Slack Connect, only `files.info` tells more than the id. */
function sharedFiles(workspace: Workspace, files: FileInfo[]): Payload[] {
  return files.map((file) =>
    file.connect ? { id: file.id, mode: "file_access", file_access: "check_file_info" } : filePayload(workspace, file),
  );
}

export function permalinkOf({ pageUrl }: Workspace, { channel, ts, thread_ts }: Message): string {
  const query = thread_ts ? `?thread_ts=${thread_ts}&cid=${channel}` : "";
  return new URL(`/archives/${channel}/p${ts.replace(".", "")}${query}`, pageUrl).href;
}

function forwardPayload(workspace: Workspace, message: Message): Payload {
  const { channel, ts, user, app, blocks, files, attachments = [] } = message;
  const author = workspace.directory.people.get(user);
  // How Slack forwards a message's own attachments is undocumented. Here their words join its text.
  const text = [message.text, ...attachments.map(wordsIn)].filter(Boolean).join("\n");
  return {
    is_share: true,
    is_msg_unfurl: true,
    author_id: author?.id,
    author_name: author?.name ?? app?.name,
    channel_id: channel,
    ts,
    from_url: permalinkOf(workspace, message),
    text,
    fallback: text,
    files: sharedFiles(workspace, files),
    ...(blocks.length > 0 && { message_blocks: [{ team: TEAM, channel, ts, message: { blocks } }] }),
  };
}

function wordsIn(attached: Attached): string {
  if (attached.kind === "forward") return attached.message.text;
  if (attached.kind === "table") return escape(attached.rows.map((row) => row.join("\t")).join("\n"));
  const { pretext, title, text, fields = [] } = attached;
  return [pretext, title, text, ...fields.map((it) => `${it.title}: ${it.value}`)].filter(Boolean).join("\n");
}

/** One table holds all three kinds of cell that Slack sends: its headings are rich text. */
function cellPayload(cell: Cell, isHeading: boolean): Payload {
  if (typeof cell === "number") return { type: "raw_number", value: cell, text: String(cell) };
  if (!isHeading || !cell) return { type: "raw_text", text: cell };
  const elements = [{ type: "text", text: cell, style: { bold: true } }];
  return { type: "rich_text", elements: [{ type: "rich_text_section", elements }] };
}

function attachmentPayload(workspace: Workspace, attached: Attached): Payload {
  if (attached.kind === "forward") return forwardPayload(workspace, attached.message);
  if (attached.kind === "table") {
    const rows = attached.rows.map((row, index) => row.map((cell) => cellPayload(cell, index === 0)));
    return { fallback: "[no preview available]", blocks: [{ type: "table", rows }] };
  }
  const { pretext, title, text, fields } = attached;
  return { pretext, title, text, fields, fallback: title ?? text };
}

function authorPayload({ directory }: Workspace, { user, app, deleted }: Message): Payload {
  if (deleted) return { subtype: "tombstone", user, hidden: true };
  const through = app && { bot_id: app.bot_id, app_id: app.app_id };
  if (user === app?.bot_id) return { subtype: "bot_message", ...through, username: app.name };
  const isBot = directory.people.get(user)?.kind === "bot";
  const asBot = isBot && (user === BOT ? { bot_id: BOT_ID, app_id: APP } : { bot_id: `B${user.slice(1)}` });
  return { user, team: directory.teamOf(user), ...asBot, ...through };
}

export function messagePayload(workspace: Workspace, message: Message, withMetadata = true): Payload {
  const { ts, text, blocks, files, edited, attachments = [] } = message;
  const replies = workspace.messages.repliesTo(message);
  return {
    type: "message",
    ts,
    ...authorPayload(workspace, message),
    text,
    edited,
    thread_ts: message.thread_ts,
    ...(replies.length > 0 && { thread_ts: ts, reply_count: replies.length, latest_reply: replies.at(-1)?.ts }),
    ...(blocks.length > 0 && { blocks }),
    ...(files.length > 0 && { files: sharedFiles(workspace, files) }),
    ...(attachments.length > 0 && {
      attachments: attachments.map((it, index) => ({ id: index + 1, ...attachmentPayload(workspace, it) })),
    }),
    ...(withMetadata && { metadata: message.metadata }),
  };
}

export function valuePayload({ type, options = [] }: Control, value: Entry["value"]): Payload {
  if (type === "checkboxes")
    return { type, selected_options: options.filter((it) => [value].flat().includes(it.value)) };
  if (type === "users_select") return { type, selected_user: value || null };
  if (type === "datepicker") return { type, selected_date: value || null };
  if (type === "plain_text_input" || type === "number_input") return { type, value: value || null };
  return { type, selected_option: options.find((it) => it.value === value) ?? null };
}

export function statePayload(surface: Surface, entries: Entry[]): Payload {
  const values = new Map<string, Payload>();
  for (const placed of controlsOf(surface.blocks)) {
    const { block, control } = placed;
    if (control.type === "button") continue;
    const value = valuePayload(control, valueOf(placed, entries));
    values.set(block.block_id, { ...values.get(block.block_id), [control.action_id]: value });
  }
  return { values: Object.fromEntries(values) };
}

export function viewPayload(workspace: Workspace, view: View, person = view.user): Payload {
  const state = statePayload(view, workspace.entries.of(person, view));
  return { ...view, user: undefined, team_id: TEAM, app_id: APP, bot_id: BOT_ID, state };
}
