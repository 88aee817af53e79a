// Each shape that real Slack sends, as a bot hears it and as it reads it back.
import type { MessageShortcut } from "@slack/bolt";
import { expect, test } from "vitest";
import { ALL_SCOPES, messageProblems } from "../../src/playground/playground.js";
import { textOf, until } from "../support/slack.js";
import { outcome, plain, section, setUp, startBolt } from "./bolt.js";

async function listen() {
  const world = await setUp();
  const app = await startBolt(world.slack, "http", () => {});
  /** The events so far, as they went over the wire. */
  async function events() {
    await world.slack.delivered();
    return JSON.parse(JSON.stringify(world.playground.delivery.log.map((it) => it.payload.event)));
  }
  return { ...world, app, events };
}

const words = (text: string) => ({ type: "text", text });
const rich = (...elements: object[]) => [{ type: "rich_text", elements: [{ type: "rich_text_section", elements }] }];

test.each([
  ["a<b", "a&lt;b", [words("a<b")]],
  ["hi😄", "hi:smile:", [words("hi"), { type: "emoji", name: "smile", unicode: "1f604" }]],
  ["👍🏽", ":+1::skin-tone-4:", [{ type: "emoji", name: "+1", unicode: "1f44d-1f3fd", skin_tone: 4 }]],
  [":tada: :nope: x", ":tada: :nope: x", [{ type: "emoji", name: "tada", unicode: "1f389" }, words(" :nope: x")]],
  [
    "www.a.de.",
    "<http://www.a.de|www.a.de>.",
    [{ type: "link", url: "http://www.a.de", text: "www.a.de" }, words(".")],
  ],
  ["a.io b.csv", "<http://a.io|a.io> b.csv", [{ type: "link", url: "http://a.io", text: "a.io" }, words(" b.csv")]],
  ["a@b.io", "<mailto:a@b.io|a@b.io>", [{ type: "link", url: "mailto:a@b.io", text: "a@b.io" }]],
  ["@Omar", "<@U0OMAR>", [{ type: "user", user_id: "U0OMAR" }]],
  ["#general", "<#C0GENERAL|general>", [{ type: "channel", channel_id: "C0GENERAL" }]],
  ["`😄 *a*`", "`:smile: *a*`", [{ ...words("😄 *a*"), style: { code: true } }]],
  ["*a* b", "*a* b", [{ ...words("a"), style: { bold: true } }, words(" b")]],
])("%s is sent as %s, and as rich text", async (typed, text, elements) => {
  const { slack } = await setUp();
  const message = slack.ines.say(typed);
  expect(message.text).toBe(text);
  expect(message.blocks).toEqual([{ ...rich(...elements)[0], block_id: expect.any(String) }]);
});

test("a fence is preformatted, raw text has no blocks, and an edit carries both versions", async () => {
  const { slack, events } = await listen();
  slack.ines.say("<@U0OMAR>", { raw: true });
  slack.ines.edit(slack.ines.say("before"), '```{"a": 1}```');
  const [raw, , edit] = await events();
  expect(raw).not.toHaveProperty("blocks");
  expect(edit).toMatchObject({
    subtype: "message_changed",
    message: { blocks: [{ elements: [{ type: "rich_text_preformatted", elements: [words('{"a": 1}')] }] }] },
    previous_message: { text: "before", blocks: rich(words("before")) },
  });
});

test("a forward, a table and an alert are in attachments only, in events and in history", async () => {
  const { slack, client, events } = await listen();
  const files = [{ name: "receipt.txt", content: "900" }];
  const complaint = slack.sam.say("Refund 42", { channel: "#finance", files });
  const alert = slack.alert({
    pretext: "Firing",
    title: "Disk",
    text: "91%",
    fields: [{ title: "Host", value: "db" }],
  });
  slack.ines.reply(alert, "", { forward: complaint });
  slack.ines.reply(alert, "these", { table: [["Order"], ["A-1"], [42]] });
  slack.ines.reply(alert, "", { forward: alert });

  const [, ...heard] = await events();
  const forward = {
    is_share: true,
    is_msg_unfurl: true,
    author_id: "U0SAM",
    channel_id: "C0FINANCE",
    ts: complaint.ts,
  };
  const nested = { text: "Refund 42", message_blocks: [{ message: { blocks: rich(words("Refund 42")) } }] };
  const rows = [rich(words("Order")), [{ type: "raw_text", text: "A-1" }], [{ type: "raw_number", value: 42 }]];
  const expected = [
    { text: "", bot_id: "B0MONITOR", attachments: [{ pretext: "Firing", title: "Disk", fields: [{ value: "db" }] }] },
    { text: "", attachments: [{ ...forward, ...nested, files: [{ name: "receipt.txt" }] }] },
    { text: "these", attachments: [{ blocks: [{ type: "table", rows }] }] },
    { attachments: [{ author_name: "Monitor", text: "Firing\nDisk\n91%\nHost: db" }] },
  ];
  expect(heard).toMatchObject(expected);
  expect(heard[1]).not.toHaveProperty("files");
  expect((await client.conversations.replies(alert)).messages).toMatchObject(expected);
  expect((await client.conversations.history({ channel: alert.channel })).messages).toMatchObject([expected[0]!]);
});

test("a workflow's mention has no user, and one through an app has both a user and a bot", async () => {
  const { slack, events } = await listen();
  slack.workflow("@Countersign go");
  slack.ines.mention("go", { viaApp: true });
  const heard = await events();
  expect(heard.map((it: Record<string, string>) => [it.type, it.subtype, it.user, it.bot_id])).toEqual([
    ["app_mention", "bot_message", undefined, "B0WORKFLOW"],
    ["message", "bot_message", undefined, "B0WORKFLOW"],
    ["app_mention", undefined, "U0INES", "B0ASSISTANT"],
    ["message", undefined, "U0INES", "B0ASSISTANT"],
  ]);
});

test("a Slack Connect file is a stub, and a redirected download needs the token twice", async () => {
  const { slack, client, playground, events } = await listen();
  const { files } = slack.ines.dm("", { files: [{ name: "a.txt", content: "sample", connect: true, redirect: true }] });
  const id = files[0]!.id;
  expect((await events())[0].files).toEqual([{ id, mode: "file_access", file_access: "check_file_info" }]);

  const { file } = await client.files.info({ file: id });
  const headers = { authorization: `Bearer ${playground.botToken}` };
  const first = await fetch(file!.url_private_download!, { headers, redirect: "manual" });
  const next = first.headers.get("location")!;
  expect([file!.name, first.status, new URL(next).origin]).toEqual(["a.txt", 302, new URL(playground.apiUrl).origin]);
  expect(await (await fetch(next)).text()).toContain("Sign in");
  expect(await (await fetch(next, { headers })).text()).toBe("sample");
});

test("a deleted message with replies leaves a tombstone, which goes with its last reply", async () => {
  const { slack, events } = await listen();
  const root = slack.ines.say("first", { table: [["a"]] });
  const reply = slack.omar.reply(root, "second");
  slack.ines.delete(root);
  slack.omar.delete(reply);
  const [, , ...heard] = await events();
  expect(heard).toMatchObject([
    {
      subtype: "message_changed",
      message: { subtype: "tombstone", user: "USLACKBOT", ts: root.ts, hidden: true },
      previous_message: { user: "U0INES", text: "first" },
    },
    { subtype: "message_deleted", deleted_ts: reply.ts, previous_message: { user: "U0OMAR", thread_ts: root.ts } },
    { subtype: "message_deleted", deleted_ts: root.ts, previous_message: { subtype: "tombstone" } },
  ]);
  expect(heard[0].message).not.toHaveProperty("attachments");
  expect(slack.channel("#general")).toEqual([]);
});

test("the shortcut works where the bot is no member, and its response_url cannot replace the message", async () => {
  const { slack, playground, app } = await listen();
  app.shortcut<MessageShortcut>("ask", async ({ ack, shortcut, client, respond }) => {
    await ack();
    await respond({ text: "Taken", replace_original: true });
    const blocks = [section(`${shortcut.message.text} in ${shortcut.channel.name}`)];
    await client.views.open({ trigger_id: shortcut.trigger_id, view: { type: "modal", title: plain("Ask"), blocks } });
  });
  playground.directory.leave("C0GENERAL", playground.botUserId);
  const complaint = slack.sam.say("It leaks");
  await slack.ines.shortcut(complaint);
  expect(textOf(await slack.ines.modal())).toContain("It leaks in general");
  expect([slack.latest(complaint)?.text, textOf(slack.ines.privateNotes())]).toEqual(["It leaks", "Taken"]);

  playground.setScopes(ALL_SCOPES.filter((scope) => scope !== "commands"));
  await expect(slack.ines.shortcut(complaint)).rejects.toThrow("commands");
});

test("a status lasts until the bot posts in the thread, clears it, or lets it lapse", async () => {
  const { slack, client, playground, post } = await setUp();
  const root = slack.ines.say("hello");
  const set = (status: string, where = {}) =>
    outcome(client.assistant.threads.setStatus({ channel_id: root.channel, thread_ts: root.ts, status, ...where }));
  await set("is thinking…");
  await post([section("Elsewhere")]);
  expect(slack.statusOf(slack.omar.reply(root, "hi"))).toBe("is thinking…");
  await post([section("Here")], root.channel, root.ts);
  expect(slack.statusOf(root)).toBeUndefined();
  await set("is thinking…");
  await set("");
  expect(slack.statusOf(root)).toBeUndefined();

  playground.statuses.lifeMs = 1;
  expect(await set("is thinking…")).toBe("ok");
  await until(() => slack.statusOf(root) === undefined, "the status to lapse");
  expect(await set("x", { thread_ts: "1.000001" })).toBe("invalid_thread_ts");
  expect(await set("x", { channel_id: "C0NONE" })).toBe("channel_not_found");
  playground.setScopes([]);
  expect(await set("x")).toBe("missing_scope");
});

test("only a section may be expanded", () => {
  expect(messageProblems({ blocks: [{ ...section("a"), expand: true }] })).toEqual([]);
  expect(messageProblems({ blocks: [{ ...rich(words("a"))[0], expand: true }] })).toHaveLength(1);
});
