import type { SharedFile } from "../db/schema.js";
import type { ToolFile } from "../tools/tool.js";

export interface Said {
  ts: string;
  /** A user id; null for a bot. */
  author: string | null;
  name: string;
  text: string;
  files: SharedFile[];
}

/** What the agent needs from Slack. The wiring supplies it, as the agent knows no Slack. */
export interface Workspace {
  /** Brings `people` up to date for these people, unless that was done within `maxAgeMs`. */
  refresh(people: string[], maxAgeMs: number): Promise<void>;
  /** Oldest first. Empty if Slack will not say. */
  thread(channel: string, thread: string): Promise<Said[]>;
  /** The text with a name beside each mention of a person or a channel, as far as Slack will say. */
  withNames(text: string): Promise<string>;
  /** `#name`, or empty for a direct message. */
  channelName(channel: string): Promise<string>;
  /** The file whole, or a stand-in that says why we do not have it. */
  download(file: SharedFile): Promise<ToolFile>;
  /** Shows in a thread what the agent is doing, until its next post there. Empty text clears it. It never throws. */
  setStatus(channel: string, thread: string, status: string): Promise<void>;
}
