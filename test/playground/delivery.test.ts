import { once } from "node:events";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { probeAgain, textOf, until, type Playground } from "../support/slack.js";
import { section, setUp, startBolt } from "./bolt.js";

/** A bare socket, which unlike Bolt can leave an event unacknowledged. */
async function connect(playground: Playground, acknowledges = true) {
  const headers = { authorization: `Bearer ${playground.appToken}` };
  const { url } = await (await fetch(`${playground.apiUrl}apps.connections.open`, { method: "POST", headers })).json();
  const socket = new WebSocket(url);
  const heard: { text: string; id: string; attempt: number }[] = [];
  socket.on("message", (data: Buffer) => {
    const { type, envelope_id, payload, retry_attempt } = JSON.parse(data.toString());
    if (type !== "events_api") return;
    heard.push({ text: payload.event.text, id: payload.event_id, attempt: retry_attempt });
    if (acknowledges) socket.send(JSON.stringify({ envelope_id }));
    probeAgain();
  });
  await once(socket, "open");
  return { url, heard, texts: () => heard.map((it) => it.text) };
}

test("events wait for a socket, and each goes to just one of several", async () => {
  const { slack, playground } = await setUp();
  slack.ines.dm("early");
  const [first, second] = [await connect(playground), await connect(playground)];
  for (const text of ["a", "b"]) slack.ines.dm(text);
  await slack.delivered();
  expect([...first.texts(), ...second.texts()].toSorted()).toEqual(["a", "b", "early"]);
  expect(second.heard).toHaveLength(1);
  await expect(once(new WebSocket(first.url), "open")).rejects.toThrow("401");
});

test("an unacknowledged event is tried three more times under one id, then given up", async () => {
  const { slack, playground } = await setUp({ ackMs: 20, retryDelaysMs: [0, 0, 0] });
  const deaf = await connect(playground, false);
  slack.ines.dm("hello");
  await slack.delivered();
  await until(() => deaf.heard.length >= 4, "every try");
  expect(deaf.heard.map((it) => it.attempt)).toEqual([0, 1, 2, 3]);
  expect(new Set(deaf.heard.map((it) => it.id)).size).toBe(1);
});

test("an event on a dropped socket reaches the next one", async () => {
  const { slack, playground } = await setUp();
  const deaf = await connect(playground, false);
  slack.ines.dm("hello");
  await until(() => deaf.heard.length > 0, "the first try");
  playground.sockets.drop();
  const next = await connect(playground);
  await slack.delivered();
  expect(next.heard).toEqual([{ ...deaf.heard[0], attempt: 1 }]);
});

test("events can be reordered and repeated", async () => {
  const { slack, playground } = await setUp();
  const bot = await connect(playground);
  const release = playground.delivery.hold();
  slack.ines.dm("first");
  playground.delivery.copies = 2;
  slack.ines.dm("second");
  release((held) => held.toReversed());
  playground.delivery.repeat(playground.delivery.log.at(-1)!);
  await slack.delivered();
  expect(bot.texts()).toEqual(["second", "second", "first", "first"]);
  expect(new Set(bot.heard.map((it) => it.id)).size).toBe(2);
});

test("Bolt hears edits, deletions and deactivations across a refresh, and nothing where it is no member", async () => {
  const { slack, playground } = await setUp();
  await startBolt(slack, "socket", () => {});
  playground.sockets.refresh();
  playground.directory.leave("C0APPROVALS", playground.botUserId);
  slack.ines.mention("unheard", { channel: "#approvals" });
  const typo = slack.ines.say("helo");
  playground.messages.delete(slack.ines.edit(typo, "@Countersign hello"));
  playground.directory.deactivate("U0SAM");
  await slack.delivered();
  expect(playground.delivery.log.map((it) => it.payload.event)).toMatchObject([
    { type: "message", text: "helo" },
    { type: "app_mention", ts: typo.ts, edited: { user: "U0INES" } },
    { subtype: "message_changed", previous_message: { text: "helo" } },
    { subtype: "message_deleted", deleted_ts: typo.ts },
    { type: "user_change", user: { id: "U0SAM", deleted: true } },
  ]);
});

test("messages, files and undelivered events outlive a restart, even with a torn last line", async () => {
  const folder = mkdtempSync(join(tmpdir(), "playground-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "data", "slack.jsonl");
  const before = await setUp({ file });
  const asked = before.slack.ines.dm("read this", { files: [{ name: "a.txt", content: "sample" }] });
  const card = await before.post([section("Planning")], asked.channel, asked.ts);
  await before.client.chat.update({ channel: card.channel, ts: card.ts, text: "Done" });
  await before.slack.close();
  appendFileSync(file, '["messages","D0INES/1",{"ty');

  const { slack, playground } = await setUp({ file });
  expect(textOf(slack.thread(asked))).toBe("read this\na.txt\nDone");
  expect(playground.files.content(asked.files[0]!.id).toString()).toBe("sample");
  const bot = await connect(playground);
  await slack.delivered();
  expect(bot.texts()[0]).toBe("read this");
});

test("#support is filled once, and the bot is not told of it", async () => {
  const folder = mkdtempSync(join(tmpdir(), "playground-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const options = { file: join(folder, "slack.jsonl"), examples: [{ title: "Go", task: "go" }] };
  await (await setUp(options)).slack.close();
  const { slack, playground } = await setUp(options);
  expect([slack.channel("#support").length, playground.delivery.pending]).toEqual([2, 0]);
});

test("two hundred mentions at once all reach Bolt", async () => {
  const { slack } = await setUp();
  const heard = new Set<string>();
  await startBolt(slack, "socket", (app) =>
    app.event("app_mention", async ({ event }) => {
      heard.add(`${event.user} ${event.ts}`);
      probeAgain();
    }),
  );
  const sent = Array.from({ length: 200 }, (_, index) => slack.addPerson({ name: `Sample${index}` }).mention("go"));
  await until(() => heard.size >= 200, "every mention");
  expect(heard).toEqual(new Set(sent.map((it) => `${it.user} ${it.ts}`)));
  expect(new Set(sent.map((it) => it.ts)).size).toBe(200);
});
