// What the stand-in stores and the page draws. Types only, so that both sides can import it.

export interface Text {
  type: "plain_text" | "mrkdwn";
  text: string;
}

export interface Option {
  text: Text;
  value: string;
  description?: Text;
}

export interface Confirm {
  title?: Text;
  text: Text;
  confirm?: Text;
  deny?: Text;
  style?: "primary" | "danger";
}

export interface Control {
  type:
    | "button"
    | "checkboxes"
    | "radio_buttons"
    | "static_select"
    | "users_select"
    | "datepicker"
    | "plain_text_input"
    | "number_input";
  action_id: string;
  text?: Text;
  value?: string;
  url?: string;
  style?: "primary" | "danger";
  confirm?: Confirm;
  accessibility_label?: string;
  placeholder?: Text;
  options?: Option[];
  initial_option?: Option;
  initial_options?: Option[];
  initial_value?: string;
  initial_date?: string;
  multiline?: boolean;
  focus_on_load?: boolean;
  min_length?: number;
  max_length?: number;
  is_decimal_allowed?: boolean;
  min_value?: string;
  max_value?: string;
}

export interface Picture {
  type: "image";
  alt_text: string;
  title?: Text;
  image_url?: string;
  slack_file?: { id?: string; url?: string };
}

export interface Style {
  bold?: boolean;
  italic?: boolean;
  strike?: boolean;
  code?: boolean;
}

export type Inline = { style?: Style } & (
  | { type: "text"; text: string }
  | { type: "link"; url: string; text?: string }
  | { type: "user"; user_id: string }
  | { type: "channel"; channel_id: string }
  | { type: "usergroup"; usergroup_id: string }
  | { type: "broadcast"; range: string }
  | { type: "emoji"; name: string; unicode?: string; skin_tone?: number }
  | { type: "date"; timestamp: number; format: string; fallback?: string }
);

export interface Paragraph {
  type: "rich_text_section" | "rich_text_preformatted" | "rich_text_quote";
  elements: Inline[];
}

export interface List {
  type: "rich_text_list";
  style: "bullet" | "ordered";
  indent?: number;
  offset?: number;
  elements: Paragraph[];
}

export interface InputBlock {
  type: "input";
  block_id: string;
  label: Text;
  element: Control;
  hint?: Text;
  optional?: boolean;
  dispatch_action?: boolean;
}

export type Block =
  | InputBlock
  | ({ block_id: string } & (
      | { type: "header"; text: Text }
      | { type: "section"; text?: Text; fields?: Text[]; accessory?: Control | Picture; expand?: boolean }
      | { type: "context"; elements: (Text | Picture)[] }
      | { type: "divider" }
      | { type: "actions"; elements: Control[] }
      | { type: "rich_text"; elements: (Paragraph | List)[] }
      | Picture
    ));

export interface FileInfo {
  id: string;
  name: string;
  title: string;
  mimetype: string;
  size: number;
  user: string;
  /** Shared through Slack Connect: messages carry only a stub of it. */
  connect?: boolean;
  /** Its download is redirected, as on Enterprise Grid. */
  redirect?: boolean;
}

/** Another app in the workspace. */
export interface App {
  bot_id: string;
  app_id: string;
  name: string;
}

export type Cell = string | number;

export interface Alert {
  pretext?: string;
  title?: string;
  text?: string;
  fields?: { title: string; value: string }[];
}

/** What Slack sends in a message's `attachments`. A forward holds the message as it was at that moment. */
export type Attached =
  { kind: "forward"; message: Message } | { kind: "table"; rows: Cell[][] } | ({ kind: "alert" } & Alert);

/** One version of a message. An update makes a new object, so a kept one is a stale card. */
export interface Message {
  type: "message";
  channel: string;
  ts: string;
  thread_ts?: string;
  /** A person or the bot; or the `bot_id` of `app`, if it posted in its own name. */
  user: string;
  app?: App;
  text: string;
  blocks: Block[];
  files: FileInfo[];
  attachments?: Attached[];
  metadata?: { event_type: string; event_payload: Record<string, unknown> };
  edited?: { user: string; ts: string };
  /** Set on a private note: the only person who sees it. */
  visibleTo?: string;
  /** A deleted message stays as a marker while it has replies. */
  deleted?: boolean;
  version: number;
}

/** What the bot says that it is doing in a thread. */
export interface Status {
  channel: string;
  thread: string;
  text: string;
}

/** One version of a modal or a Home tab. */
export interface View {
  type: "modal" | "home";
  id: string;
  user: string;
  hash: string;
  blocks: Block[];
  title?: Text;
  submit?: Text;
  close?: Text;
  callback_id: string;
  private_metadata: string;
  external_id?: string;
  notify_on_close?: boolean;
  clear_on_close?: boolean;
  root_view_id: string;
  previous_view_id: string | null;
}

export type Surface = Message | View;

/** What someone has put into a control: text, a date, an option's value, or the ticked values. */
export interface Entry {
  block_id: string;
  action_id: string;
  value: string | string[];
}

export interface Member {
  id: string;
  name: string;
  email: string;
  role: string;
  kind: "member" | "guest" | "outsider" | "bot";
  deactivated: boolean;
  admin: boolean;
}

export interface Channel {
  id: string;
  name: string;
  kind: "public" | "private" | "dm";
  topic: string;
  members: string[];
  archived: boolean;
}

export interface UserGroup {
  id: string;
  handle: string;
  members: string[];
}

/** What the page offers to try. */
export interface Example {
  title: string;
  task: string;
  /** Words of a message in #support. Forwarding that message, or asking about it, also starts the example. */
  quote?: string;
  /** Attached to the task. */
  file?: { name: string; text: string };
  /** Feedback that gives a second version of the plan. */
  feedback?: string;
  /** What to try, or watch for. */
  hint?: string;
}

/** Everything that one person can see. */
export interface Screen {
  me: string;
  bot: string;
  botConnected: boolean;
  scripted: boolean;
  examples: Example[];
  /** A shell command that asks for a call as the sample client. */
  clientLine?: string;
  people: Member[];
  groups: UserGroup[];
  channels: Channel[];
  messages: Message[];
  statuses: Status[];
  modals: View[];
  home?: View;
  /** When the bot last wrote to each person, so that the switch can show who has something to read. */
  dmTimes: Record<string, { channel: string; times: string[] }>;
  /** By surface key. */
  entries: Record<string, Entry[]>;
}
