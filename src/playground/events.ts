import type { Delivery } from "./delivery.js";
import { BOT, SCOPE_FAMILY } from "./identity.js";
import type { Message } from "./page/shapes.js";
import { messagePayload, userPayload, type Payload } from "./payloads.js";
import type { Workspace } from "./workspace.js";

const CHANNEL_TYPE = { public: "channel", private: "group", dm: "im" } as const;

function messageEvent(workspace: Workspace, message: Message, before?: Message, after?: Message): Payload {
  const now = messagePayload(workspace, message);
  if (!before) return { ...now, ...(message.files.length > 0 && { subtype: "file_share" }) };
  const ts = workspace.messages.nextTs();
  const change = { hidden: true, ts, event_ts: ts, previous_message: messagePayload(workspace, before) };
  if (after) return { ...change, subtype: "message_changed", message: now };
  return { ...change, subtype: "message_deleted", deleted_ts: before.ts };
}

/** Tells the bot of each change that its scopes and channels let it hear, its own posts included. */
export function announceChanges(workspace: Workspace, delivery: Delivery): void {
  const granted = (scope: string): boolean => workspace.scopes.includes(scope);

  workspace.directory.onChange = (person) => {
    if (person && granted("users:read")) {
      const event_ts = workspace.messages.nextTs();
      delivery.sendEvent({ type: "user_change", user: userPayload(workspace, person), event_ts });
    }
    workspace.changed();
  };

  workspace.messages.onChange = (before, after) => {
    const message = after ?? before;
    if (before) workspace.entries.keepOnly(before, after?.blocks ?? []);
    else if (after?.user === BOT && after.thread_ts && !after.visibleTo) {
      workspace.statuses.set({ channel: after.channel, ts: after.thread_ts }, "");
    }
    const channel = message && workspace.directory.channels.get(message.channel);
    if (message && !message.visibleTo && channel?.members.includes(BOT)) {
      const where = { channel: channel.id, event_ts: message.ts, user_team: workspace.directory.teamOf(message.user) };
      const mentioned = after?.user !== BOT && after?.text.includes(`<@${BOT}>`) && channel.kind !== "dm";
      if (mentioned && granted("app_mentions:read")) {
        delivery.sendEvent({ ...messagePayload(workspace, message), ...where, type: "app_mention" });
      }
      if (granted(`${SCOPE_FAMILY[channel.kind]}:history`)) {
        const event = messageEvent(workspace, message, before, after);
        delivery.sendEvent({ ...where, ...event, type: "message", channel_type: CHANNEL_TYPE[channel.kind] });
      }
    }
    workspace.changed();
  };
}
