import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { EVENTS, manifest, SCOPES } from "../../src/slack/manifest.js";

const HISTORY = ["channels:history", "groups:history", "im:history", "mpim:history"];
const CHANNELS = ["channels:read", "groups:read", "mpim:read"];

/** What Slack asks for each method and event, on the kinds of conversation where we use it. */
const METHODS: Record<string, string[]> = {
  "assistant.threads.setStatus": ["chat:write"],
  "auth.test": [],
  "chat.delete": ["chat:write"],
  "chat.postEphemeral": ["chat:write"],
  "chat.postMessage": ["chat:write"],
  "chat.update": ["chat:write"],
  "conversations.history": HISTORY,
  "conversations.info": CHANNELS,
  "conversations.open": ["im:write"],
  "conversations.replies": HISTORY,
  "files.completeUploadExternal": ["files:write"],
  "files.getUploadURLExternal": ["files:write"],
  "files.info": ["files:read"],
  "files.upload": ["files:write"],
  "usergroups.list": ["usergroups:read"],
  "users.conversations": CHANNELS,
  "users.info": ["users:read"],
  "users.lookupByEmail": ["users:read.email"],
  "views.open": [],
  "views.publish": [],
  "views.update": [],
};
const HEARD: Record<string, { scopes: string[]; events: string[] }> = {
  app_mention: { scopes: ["app_mentions:read"], events: ["app_mention"] },
  message: { scopes: HISTORY, events: HISTORY.map((scope) => `message.${scope.split(":")[0]}`) },
  app_home_opened: { scopes: [], events: ["app_home_opened"] },
  user_change: { scopes: ["users:read"], events: ["user_change"] },
};

const source = readdirSync("src/slack", { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".ts") && file !== "manifest.ts")
  .map((file) => readFileSync(`src/slack/${file}`, "utf8"))
  .join("\n");
const found = (pattern: RegExp) => [...new Set([...source.matchAll(pattern)].map((match) => match[1]!))].sort();
const methods = found(/(?:\.call|#askSlack)\(\s*"([a-z]+\.[a-zA-Z.]+)"/g);
const heard = found(/(?:\btype: z\.(?:enum|literal)|app\.event)\(\[?((?:"\w+"(?:, (?="))?)+)/g).flatMap((list) =>
  JSON.parse(`[${list}]`),
);

test("the manifest asks for exactly the scopes that the code uses", () => {
  expect(methods).toEqual(Object.keys(METHODS));
  const downloads = source.includes("url_private") ? ["files:read"] : [];
  const used = [
    ...methods.flatMap((method) => METHODS[method]!),
    ...heard.flatMap((type) => HEARD[type]!.scopes),
    ...downloads,
  ];
  expect(new Set(SCOPES)).toEqual(new Set(used));
});

test("the manifest subscribes to exactly the events that the code hears", () => {
  expect(new Set(EVENTS)).toEqual(new Set(heard.flatMap((type) => HEARD[type]!.events)));
});

test("with a request URL, events and clicks go there and not to a socket", () => {
  const request_url = "https://example.com/slack/events";
  expect(manifest({ name: "Sample", requestUrl: request_url })).toMatchObject({
    settings: { socket_mode_enabled: false, interactivity: { request_url }, event_subscriptions: { request_url } },
  });
  expect(manifest({ name: "Sample" })).toMatchObject({ settings: { socket_mode_enabled: true } });
});
