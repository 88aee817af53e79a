import { randomBytes } from "node:crypto";

export const TEAM = "T0PLAYGROUND";
export const SISTER_TEAM = "T0SISTER";
export const OTHER_TEAM = "T0ELSEWHERE";
export const APP = "A0COUNTERSIGN";
export const BOT = "U0COUNTERSIGN";
export const BOT_ID = "B0COUNTERSIGN";
export const SLACKBOT = "USLACKBOT";

// Not secrets: whoever can reach the stand-in can act as anyone through its page.
export const BOT_TOKEN = "xoxb-playground-bot";
export const APP_TOKEN = "xapp-playground-app";
export const SIGNING_SECRET = "playground-signing-secret";

/** The callback_id of the message shortcut "Ask Countersign". */
export const SHORTCUT = "ask";

export const ALL_SCOPES = [
  "app_mentions:read",
  "channels:history",
  "channels:read",
  "chat:write",
  "commands",
  "files:read",
  "files:write",
  "groups:history",
  "groups:read",
  "im:history",
  "im:read",
  "im:write",
  "mpim:history",
  "mpim:read",
  "usergroups:read",
  "users:read",
  "users:read.email",
];

/** The first word of the scopes that cover each kind of channel. */
export const SCOPE_FAMILY = { public: "channels", private: "groups", dm: "im" } as const;

export function newId(prefix: string): string {
  return prefix + randomBytes(6).toString("hex").toUpperCase();
}
