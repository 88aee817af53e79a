import type { ConversationsListResponse, WebClient } from "@slack/web-api";
import { nearest } from "../../config/problems.js";
import type { Configuration } from "../../config/settings.js";
import { type Finding, findingsFor } from "./finding.js";
import { couldNotAsk } from "./slack-client.js";

type Channel = NonNullable<ConversationsListResponse["channels"]>[number];

const { ok, failed } = findingsFor("channels");

function channelsOf({ policy, audit }: Configuration): string[] {
  const terms = [policy.tiers.medium, policy.tiers.high, ...policy.rules];
  const named = [...terms.map(({ channel }) => channel), ...(policy.access.channels ?? []), audit.channel];
  return [...new Set(named.filter((channel) => typeof channel === "string"))];
}

const isNamed = (channel: Channel, name: string): boolean => channel.id === name || `#${channel.name}` === name;

/** A large workspace has over a hundred pages of channels, and Slack allows 20 a minute. */
const PAGES_FOR_HINTS = 3;

async function listUntilFound(
  page: (query: { types: string; limit: number; cursor?: string }) => Promise<ConversationsListResponse>,
  wanted: string[],
  mostPages = Infinity,
): Promise<Channel[]> {
  const channels: Channel[] = [];
  const isMissing = (name: string): boolean => !channels.some((channel) => isNamed(channel, name));
  let cursor: string | undefined;
  for (let pages = 0; pages < mostPages && wanted.some(isMissing); pages++) {
    const answer = await page({ types: "public_channel,private_channel", limit: 999, cursor });
    channels.push(...(answer.channels ?? []));
    cursor = answer.response_metadata?.next_cursor;
    if (!cursor) break;
  }
  return channels;
}

export async function checkChannels(client: WebClient, configuration: Configuration, bot: string): Promise<Finding[]> {
  const wanted = channelsOf(configuration);
  if (wanted.length === 0) return [];
  try {
    const joined = await listUntilFound(client.users.conversations, wanted);
    // The rest of the workspace only sharpens the advice about a channel that the bot is not in.
    const missing = wanted.filter((name) => !joined.some((channel) => isNamed(channel, name)));
    const others = await listUntilFound(client.conversations.list, missing, PAGES_FOR_HINTS).catch(() => []);
    const channels = [...joined, ...others];
    return wanted.map((name) => {
      const channel = channels.find((each) => isNamed(each, name));
      if (channel?.is_archived) return failed(`${name} is archived. Unarchive it, or name another.`);
      if (!missing.includes(name)) return ok(`The bot is in ${name}.`);
      if (channel) return failed(`The bot is not in ${name}. Type /invite @${bot} there.`);
      const near = nearest(
        name,
        channels.map((each) => `#${each.name}`),
      );
      const hint = near ? `Did you mean ${near}?` : "Create it, or correct the name.";
      return failed(`The bot sees no channel ${name}. ${hint} If it exists, type /invite @${bot} there.`);
    });
  } catch (error) {
    return [failed(couldNotAsk("channels", error))];
  }
}
