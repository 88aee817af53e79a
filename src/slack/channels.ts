import { isFinal, type SlackApi } from "./api.js";
import { Recent } from "./recent.js";

const NAMES_LAST_MS = 5 * 60_000;

/** Channels' names and ids. */
export class Channels {
  readonly #described: Recent<{ name: string; isPublic: boolean }>;
  readonly #ids: Recent<Map<string, string>>;

  constructor(readonly api: SlackApi) {
    this.#described = new Recent((channel) => this.#describe(channel));
    this.#ids = new Recent(() => this.#list());
  }

  /** `#name`, or empty for a direct or group message. */
  async nameOf(channel: string, maxAgeMs = NAMES_LAST_MS): Promise<string> {
    return channel.startsWith("D") ? "" : (await this.#described.get(maxAgeMs, channel)).name;
  }

  /** Whether everyone in the workspace may read it. False when Slack will not say. */
  async isPublic(channel: string): Promise<boolean> {
    if (channel.startsWith("D")) return false;
    return (await this.#described.get(NAMES_LAST_MS, channel).catch(() => null))?.isPublic ?? false;
  }

  /** Whether the bot can post there. Asked afresh, as it may have just been invited. */
  async isMember(channel: string): Promise<boolean> {
    try {
      const { channel: info } = await this.api.call("conversations.info", (client) =>
        client.conversations.info({ channel }),
      );
      return info?.is_member === true || info?.is_im === true;
    } catch (error) {
      if (isFinal(error)) return false;
      throw error;
    }
  }

  /** The ids of the channels that the bot is in, by `#name`. */
  joined(maxAgeMs = NAMES_LAST_MS): Promise<Map<string, string>> {
    return this.#ids.get(maxAgeMs);
  }

  /** The conversation behind a `#name` or a person's id. Posting takes those as they are; reading does not. */
  async idOf(target: string): Promise<string | undefined> {
    if (target.startsWith("#")) return (await this.joined()).get(target.toLowerCase());
    if (!/^[UW]/.test(target)) return target;
    return (await this.api.call("conversations.open", (client) => client.conversations.open({ users: target }))).channel
      ?.id;
  }

  async #describe(channel: string): Promise<{ name: string; isPublic: boolean }> {
    const info = await this.api.call("conversations.info", (client) => client.conversations.info({ channel }));
    const { name, is_mpim, is_im, is_private } = info.channel ?? {};
    return { name: name && !is_mpim ? `#${name}` : "", isPublic: is_private === false && !is_mpim && !is_im };
  }

  /** Only those that the bot is in. It can read no others, and a workspace's whole list takes minutes. */
  async #list(): Promise<Map<string, string>> {
    const ids = new Map<string, string>();
    let cursor: string | undefined;
    do {
      const page = await this.api.call("users.conversations", (client) =>
        client.users.conversations({
          types: "public_channel,private_channel",
          exclude_archived: true,
          limit: 1000,
          cursor,
        }),
      );
      for (const { id, name } of page.channels ?? []) if (id && name) ids.set(`#${name}`, id);
      cursor = page.response_metadata?.next_cursor;
    } while (cursor);
    return ids;
  }
}
