// The message shortcut "Ask Countersign": a task about a message, also where the bot is no member.
import { and, eq } from "drizzle-orm";
import { z } from "zod";
import { within } from "../../base/time.js";
import { causeOf } from "../../db/errors.js";
import { messages } from "../../db/schema.js";
import { isMessage, messageId, receive } from "../../runs/messages.js";
import { line, fallbackText, mention, paragraph } from "../cards/blocks.js";
import { post } from "../delivery/send.js";
import { asQuote } from "../incoming.js";
import { modal, wordsInput } from "../cards/modal.js";
import type { SlackServices } from "../services.js";
import { slackId, slackMessage, timestamp } from "./events.js";
import { Declined, type Gesture } from "./gesture.js";

const chosen = z.object({
  trigger_id: z.string(),
  action_ts: timestamp.nullish(),
  user: z.object({ id: slackId }),
  channel: z.object({ id: slackId }),
  message: slackMessage,
});

/** Slack's payload is the only copy of the message that we are sure to get, so it is kept until the form comes back. */
export async function onShortcut(slack: SlackServices, payload: unknown): Promise<void> {
  const { trigger_id, action_ts, user, channel, message } = chosen.parse(payload);
  const quote = asQuote(message, message.user, slack.identity.user_id);
  const draft = { channel: channel.id, ts: action_ts ?? (Date.now() / 1000).toFixed(6) };
  const blocks = [
    paragraph([line(quote.quoted.replace(/^.*\n?/, "").replace(/^(> ?)+/gm, ""), 300) || "(A message with no words.)"]),
    wordsInput("What should I do about this message?", "For example: refund this order"),
  ];
  const view = modal("Ask Countersign", blocks, { form: "task", label: "Ask", value: messageId(draft) });
  const row = { ...draft, ...quote, thread: message.thread_ts ?? message.ts, author: user.id, text: "" };
  await Promise.all([
    slack.database.db
      .insert(messages)
      .values({ ...row, kind: "shortcut", addressed: false, status: "passed" })
      .onConflictDoNothing(),
    slack.api.call("views.open", (client) => client.views.open({ trigger_id, view })),
  ]);
}

/** Starts the task in the message's thread, or in a direct message if the bot cannot post there. */
export async function submitShortcut({ slack, person, value }: Gesture, text: string): Promise<void> {
  const [channel = "", ts = ""] = value.split(" ");
  const isDraft = and(isMessage({ channel, ts }), eq(messages.author, person), eq(messages.status, "passed"));
  const [draft] = await slack.database.db.select().from(messages).where(isDraft);
  if (!draft) throw new Declined("That was sent already, or the form is too old. Choose the shortcut again.");
  const task = { ...draft, text, addressed: true };
  if (await slack.channels.isMember(channel)) {
    // Nobody else can see the form, and Slack tells people of a thread's replies only once they are mentioned there.
    const asked = `, you asked: “${line(text, 1000)}”`;
    const blocks = [paragraph([mention(person), asked])];
    const card = { key: "shortcut", channel, thread: draft.thread, text: `<@${person}>${fallbackText(asked)}`, blocks };
    await within(1500, post(slack, `shortcut ${value}`, { ...card, phase: "" })).catch((error: unknown) =>
      slack.log.warn({ cause: causeOf(error) }, "could not repeat a shortcut's task in its thread"),
    );
    await receive(slack.database, task);
    return;
  }

  const opening = `I am not in that conversation, so I will work here on “${line(text, 200)}”.`;
  const card = {
    key: "shortcut",
    channel: person,
    text: fallbackText(opening),
    blocks: [paragraph([opening])],
    phase: "",
  };
  const place = await post(slack, `shortcut ${value}`, card);
  await receive(slack.database, { ...task, channel: place.channel, thread: place.ts, ts: place.ts });
  await slack.database.db.delete(messages).where(isDraft);
}
