// Drives the stand-in for Slack as its sample people would.
import type { Alert } from "../../src/playground/page/shapes.js";
import {
  startPlayground,
  type Message,
  type Playground,
  type PlaygroundOptions,
} from "../../src/playground/playground.js";
import { Person, type Writing } from "./slack-person.js";
import { driven, shows } from "./slack-screen.js";
import { probeAgain, until } from "./slack-until.js";

export type { Message, Playground, Surface, View } from "../../src/playground/playground.js";
export { buttonsOf, linksTo, shows, textOf } from "./slack-screen.js";
export { Person, probeAgain, until };

export type Slack = ReturnType<typeof driveSlack>;

export async function startSlack(options: PlaygroundOptions = {}): Promise<Slack> {
  return driveSlack(await startPlayground(options));
}

/** For a stand-in that something else started. */
export function driveSlack(playground: Playground) {
  const { messages, directory, delivery, apps, statuses, botUserId } = playground;
  driven.add(playground);
  playground.onChange(probeAgain);
  const person = (id: string) => new Person(playground, id);

  /** The whole thread that a message is in, first message included. */
  function thread(message: Message): Message[] {
    const root = { channel: message.channel, ts: message.thread_ts ?? message.ts };
    return [messages.get(root) ?? [], messages.repliesTo(root)].flat();
  }

  /** All that was posted in a channel (id, name or #name), replies included. */
  function channel(name: string): Message[] {
    const id = directory.findChannel(name)?.id;
    if (!id) throw new Error(`There is no channel ${name}.`);
    return messages.all().filter((message) => message.channel === id && !message.visibleTo);
  }

  /** The bot's messages in a channel, or in a message's thread. */
  function cards(where: string | Message): Message[] {
    return (typeof where === "string" ? channel(where) : thread(where)).filter((it) => it.user === botUserId);
  }

  return {
    playground,
    /** What a bot needs in its environment to use this stand-in in Socket Mode. */
    env: {
      SLACK_API_URL: playground.apiUrl,
      SLACK_BOT_TOKEN: playground.botToken,
      SLACK_APP_TOKEN: playground.appToken,
    },
    ines: person("U0INES"),
    omar: person("U0OMAR"),
    wen: person("U0WEN"),
    priya: person("U0PRIYA"),
    felix: person("U0FELIX"),
    ada: person("U0ADA"),
    sam: person("U0SAM"),
    gus: person("U0GUS"),
    person,
    addPerson: (given: Parameters<typeof directory.addPerson>[0]) => person(directory.addPerson(given).id),
    /** Posts a monitoring app's alert, by default in #general. */
    alert: ({ channel: where = "#general", ...alert }: Alert & { channel?: string }) => apps.alert(where, alert),
    /** Posts as a workflow, which is no person. "@Countersign" becomes a mention. */
    workflow: (text: string, { channel: where, thread: root }: Pick<Writing, "channel" | "thread"> = {}) =>
      apps.workflow(where ?? root?.channel ?? "#general", text, root?.ts),
    /** What the bot says that it is doing in this message's thread, if anything. */
    statusOf: (message: Message) => statuses.of({ channel: message.channel, ts: message.thread_ts ?? message.ts }),
    thread,
    channel,
    cards,
    until,
    /** Waits for the newest of the bot's messages there that shows all these words. */
    card: (where: string | Message, ...wanted: (string | RegExp)[]) =>
      until(() => cards(where).findLast((it) => shows(it, ...wanted)), `a card showing ${wanted.join(", ")}`),
    /** Waits for this very message to show these words, and gives that version. */
    updated: (card: Message, ...wanted: (string | RegExp)[]) =>
      until(() => shows(messages.get(card), ...wanted) && messages.get(card), `the card to show ${wanted.join(", ")}`),
    latest: (card: Message) => messages.get(card),
    versions: (card: Message) => messages.versionsOf(card),
    connected: () => until(() => delivery.connected, "the bot to connect"),
    /** Waits until the bot has acknowledged every event, or Slack has given it up. */
    delivered: () => until(() => delivery.pending === 0, "every event to be acknowledged"),
    async close() {
      driven.delete(playground);
      await playground.close();
    },
  };
}
