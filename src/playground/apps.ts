// The workspace's other apps, and what they post.
import type { Alert, App, Message } from "./page/shapes.js";
import { encodeTyped } from "./typing.js";
import type { Workspace } from "./workspace.js";

const MONITOR: App = { bot_id: "B0MONITOR", app_id: "A0MONITOR", name: "Monitor" };
const WORKFLOW: App = { bot_id: "B0WORKFLOW", app_id: "A0WORKFLOW", name: "Refund form" };
/** It holds a person's own token, so what it posts has their name on it. */
export const ASSISTANT: App = { bot_id: "B0ASSISTANT", app_id: "A0ASSISTANT", name: "Assistant" };

export class Apps {
  readonly #workspace: Workspace;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** All that an alert says is in its attachment. */
  alert(channel: string, alert: Alert): Message {
    const { directory, messages } = this.#workspace;
    return messages.post({
      channel: directory.channelId(channel),
      user: MONITOR.bot_id,
      app: MONITOR,
      text: "",
      attachments: [{ kind: "alert", ...alert }],
    });
  }

  workflow(channel: string, text: string, thread?: string): Message {
    const { directory, messages } = this.#workspace;
    return messages.post({
      channel: directory.channelId(channel),
      thread_ts: thread,
      user: WORKFLOW.bot_id,
      app: WORKFLOW,
      ...encodeTyped(directory, text),
    });
  }
}
