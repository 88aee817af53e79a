export const SCOPES = [
  "app_mentions:read", // hearing mentions
  "chat:write", // posting and updating cards
  "channels:history", // reading threads in channels
  "groups:history", // reading threads in private channels
  "im:history", // reading direct messages
  "mpim:history", // reading threads in group messages
  "im:write", // sending direct messages
  "channels:read", // finding channels by name
  "groups:read", // finding private channels by name
  "users:read", // checking who clicked
  "users:read.email", // groups that list emails, and email notices
  "usergroups:read", // groups that list user groups
  "files:read", // reading attached files
  "files:write", // posting screenshots and results
  "mpim:read", // telling group messages from channels
];

/** An app that was installed without one of these still works, and lacks only what is named. */
export const OPTIONAL_SCOPES: Record<string, string> = { commands: "the message shortcut “Ask Countersign”" };

/** The callback id of the message shortcut. */
export const SHORTCUT = "ask";

export const EVENTS = [
  "app_mention",
  "app_home_opened",
  "message.channels",
  "message.groups",
  "message.im",
  "message.mpim",
  "user_change",
];

/** The Slack app that Countersign needs. Without a `requestUrl` it uses Socket Mode. */
export function manifest({ name, requestUrl }: { name: string; requestUrl?: string | null }): object {
  const address = requestUrl ? { request_url: requestUrl } : {};
  return {
    display_information: {
      name,
      description: "Plans your task, and waits for the right people to sign each risky call.",
    },
    features: {
      bot_user: { display_name: name, always_online: true },
      app_home: { home_tab_enabled: true, messages_tab_enabled: true, messages_tab_read_only_enabled: false },
      shortcuts: [
        {
          name: "Ask Countersign",
          type: "message",
          callback_id: SHORTCUT,
          description: "Give a task about this message",
        },
      ],
    },
    oauth_config: { scopes: { bot: [...SCOPES, ...Object.keys(OPTIONAL_SCOPES)] } },
    settings: {
      socket_mode_enabled: !requestUrl,
      interactivity: { is_enabled: true, ...address },
      event_subscriptions: { bot_events: EVENTS, ...address },
    },
  };
}
