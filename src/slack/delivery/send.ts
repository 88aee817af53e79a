import type { KnownBlock } from "@slack/types";
import { z } from "zod";
import { causeOf } from "../../db/errors.js";
import { codeOf, isFinal } from "../api.js";
import { paragraph } from "../cards/blocks.js";
import type { Card, Sent } from "../cards/card.js";
import type { SlackServices } from "../services.js";

/** Where a message is. */
export interface Posted {
  channel: string;
  ts: string;
  thread: string | null;
}

const EVENT_TYPE = "countersign_card";
const posted = z.object({ channel: z.string(), ts: z.string() });
const marked = z.object({ ts: z.string(), metadata: z.object({ event_payload: z.object({ card: z.string() }) }) });

/** How much of a card Slack took. */
export type Accepted = "all" | "no_pictures" | "text";

/**
 * Sends the card's blocks; if Slack refuses them, the same without pictures, and then only a pointer to the Home tab.
 * The last has no buttons, so nothing is approved unseen.
 */
async function withFallback<T>(
  slack: SlackServices,
  card: Card,
  send: (blocks: KnownBlock[]) => Promise<T>,
): Promise<{ sent: T; accepted: Accepted }> {
  const noPictures = card.blocks.filter(({ type }) => type !== "image");
  for (const blocks of noPictures.length < card.blocks.length ? [card.blocks, noPictures] : [card.blocks]) {
    try {
      return { sent: await send(blocks), accepted: blocks === card.blocks ? "all" : "no_pictures" };
    } catch (error) {
      if (!/^(invalid_blocks(_format)?|msg_too_long|msg_blocks_too_long)$/.test(codeOf(error) ?? "")) throw error;
      slack.log.warn({ card: card.key, cause: causeOf(error) }, "Slack refused a card's blocks");
    }
  }
  // It is rich text like the cards, because an update cannot replace rich text with other blocks (`block_mismatch`).
  const pointer = paragraph(
    [card.text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&")],
    ["Slack would not show this card here. My Home tab has everything that waits for you."],
  );
  return { sent: await send([pointer]), accepted: "text" };
}

export async function post(slack: SlackServices, id: string, card: Card): Promise<Posted & { accepted: Accepted }> {
  const { channel, thread, text, onlyFor } = card;
  const who = { channel, waiter: id };
  const { sent, accepted } = await withFallback(slack, card, async (blocks) => {
    const message = { channel, thread_ts: thread, text, blocks };
    if (onlyFor) {
      const { message_ts } = await slack.api.call(
        "chat.postEphemeral",
        (client) => client.chat.postEphemeral({ ...message, user: onlyFor }),
        who,
      );
      return { channel, ts: message_ts };
    }
    const metadata = { event_type: EVENT_TYPE, event_payload: { card: id } };
    // To preview a link Slack fetches it, and a link that the model wrote could carry data out.
    return slack.api.call(
      "chat.postMessage",
      (client) => client.chat.postMessage({ ...message, metadata, unfurl_links: false, unfurl_media: false }),
      who,
    );
  });
  return { ...posted.parse(sent), thread: thread ?? null, accepted };
}

export async function update(slack: SlackServices, id: string, card: Card, { channel, ts }: Posted): Promise<Accepted> {
  const send = (blocks: KnownBlock[]): Promise<unknown> =>
    slack.api.call("chat.update", (client) => client.chat.update({ channel, ts, text: card.text, blocks }), {
      waiter: id,
    });
  return (await withFallback(slack, card, send)).accepted;
}

export async function remove({ api }: SlackServices, id: string, { channel, ts }: Posted): Promise<void> {
  await api
    .call("chat.delete", (client) => client.chat.delete({ channel, ts }), { waiter: id })
    .catch((error: unknown) => {
      if (!isFinal(error)) throw error;
    });
}

const CLOCKS_DIFFER_S = 60;

/** The posts of a card since it was tried. If Slack will not let us read, we accept a rare duplicate. */
export async function findPosts(
  slack: SlackServices,
  id: string,
  { channel: target, thread, triedAt }: Pick<Sent, "channel" | "thread" | "triedAt">,
): Promise<Posted[]> {
  try {
    const channel = target && (await slack.channels.idOf(target));
    if (!channel) return [];
    const range = {
      channel,
      oldest: (triedAt.getTime() / 1000 - CLOCKS_DIFFER_S).toFixed(6),
      include_all_metadata: true,
      limit: 500,
    };
    const { messages = [] } = thread
      ? await slack.api.call(
          "conversations.replies",
          (client) => client.conversations.replies({ ...range, ts: thread }),
          { waiter: id },
        )
      : await slack.api.call("conversations.history", (client) => client.conversations.history(range), { waiter: id });
    return messages
      .filter((message) => message.bot_id === slack.identity.bot_id)
      .flatMap((message) => marked.safeParse(message).data ?? [])
      .filter(({ metadata }) => metadata.event_payload.card === id)
      .map(({ ts }) => ({ channel, thread, ts }));
  } catch (error) {
    if (isFinal(error)) return [];
    throw error;
  }
}
