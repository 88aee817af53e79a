import type { RequestListener } from "node:http";
import { App, type AppOptions, HTTPReceiver, type ReceiverEvent, SocketModeReceiver } from "@slack/bolt";
import { z } from "zod";
import { networkDispatcher } from "../../base/network.js";
import type { SlackSettings } from "../../config/settings.js";
import { causeOf } from "../../db/errors.js";
import { SetupError } from "../../db/local/setup-error.js";
import { receipts } from "../../db/schema.js";
import { RECENT_MS } from "../../people/people.js";
import { openHome } from "../home/publish.js";
import { slackLogger } from "../logger.js";
import { SHORTCUT } from "../manifest.js";
import type { SlackServices } from "../services.js";
import { slackProblem, SOCKET_FIX } from "../unreachable.js";
import { storeEvent } from "./events.js";
import { onClick, onSubmit } from "./interactions.js";
import { onShortcut } from "./shortcut.js";

const delivered = z.object({ type: z.string(), event: z.unknown().optional(), trigger_id: z.string().optional() });

class Replayed extends Error {}

/** Bolt acknowledges an event before its listeners run. This one stores the event first. */
class StoringApp extends App {
  readonly inHand = new Set<Promise<void>>();

  constructor(
    readonly slack: SlackServices,
    readonly refusesReplays: boolean,
    options: AppOptions,
  ) {
    super(options);
  }

  override processEvent(event: ReceiverEvent): Promise<void> {
    const handling: Promise<void> = this.#handle(event).finally(() => this.inHand.delete(handling));
    this.inHand.add(handling);
    return handling;
  }

  async #handle(event: ReceiverEvent): Promise<void> {
    const body = delivered.safeParse(event.body).data;
    if (body?.type === "event_callback") await storeEvent(this.slack, body.event);
    else if (body?.trigger_id && this.refusesReplays) {
      const fresh = await this.slack.database.db
        .insert(receipts)
        .values({ trigger: body.trigger_id })
        .onConflictDoNothing()
        .returning();
      if (fresh.length === 0) throw new Replayed("A signed request came a second time.");
    }
    await super.processEvent(event);
  }
}

export interface Intake {
  /** For `POST /slack/events`; null in Socket Mode. */
  listener: RequestListener | null;
  isConnected(): boolean;
  /** Stops listening, and lets what has come in be stored. */
  stop(): Promise<void>;
}

function receiverFor({ log }: SlackServices, settings: SlackSettings): HTTPReceiver | SocketModeReceiver {
  const logger = slackLogger(log);
  const unacknowledged = (error: unknown): Promise<boolean> => {
    log.warn({ cause: causeOf(error) }, "a request from Slack was not acknowledged");
    return Promise.resolve(false);
  };
  if (settings.mode === "socket") {
    // By default a request for a new socket has no time-out, and the pauses between tries grow to hours.
    const retryConfig = { retries: 100_000, factor: 1.3, maxTimeout: 10_000 };
    const installerOptions = {
      clientOptions: { slackApiUrl: settings.apiUrl ?? undefined, timeout: 10_000, retryConfig },
    };
    return new SocketModeReceiver({
      appToken: settings.appToken,
      dispatcher: networkDispatcher(),
      logger,
      installerOptions,
      processEventErrorHandler: ({ error }) => unacknowledged(error),
    });
  }
  return new HTTPReceiver({
    signingSecret: settings.signingSecret,
    logger,
    processEventErrorHandler: ({ error, response }) => {
      if (!response.headersSent) response.writeHead(error instanceof Replayed ? 401 : 500).end();
      return unacknowledged(error);
    },
  });
}

export async function startIntake(slack: SlackServices, settings: SlackSettings): Promise<Intake> {
  const receiver = receiverFor(slack, settings);
  const { user_id: botUserId, bot_id: botId } = slack.identity;
  const app = new StoringApp(slack, settings.mode === "http", {
    receiver,
    logger: slackLogger(slack.log),
    authorize: () => Promise.resolve({ botToken: settings.botToken, botId, botUserId }),
    convoStore: false,
  });
  app.action(/./, ({ body, ack, respond }) => onClick(slack, body, ack, respond));
  app.view(/./, async ({ body, ack }) => {
    const response = await onSubmit(slack, body);
    await (response ? ack(response) : ack());
  });
  app.shortcut(SHORTCUT, async ({ body, ack }) => {
    await ack();
    await onShortcut(slack, body);
  });
  app.event("app_home_opened", async ({ event }) => {
    if (event.tab !== "home") return;
    await slack.directory.refresh([event.user], RECENT_MS).catch(() => {});
    await openHome(slack, event.user, "waiting 0");
  });
  app.error((error) =>
    Promise.resolve(slack.log.error({ cause: causeOf(error.original ?? error) }, "a listener failed")),
  );

  const socket = receiver instanceof SocketModeReceiver ? receiver.client : null;
  socket?.on("error", () => slack.log.warn(`The socket to Slack failed, and is tried again. ${SOCKET_FIX}`));
  await socket?.start().catch((error: unknown) => {
    throw new SetupError(slackProblem(error, "SLACK_APP_TOKEN", settings.apiUrl));
  });
  return {
    listener: receiver instanceof HTTPReceiver ? receiver.requestListener : null,
    isConnected: () => !socket || (socket.websocket?.isActive() ?? false),
    async stop(): Promise<void> {
      await Promise.allSettled(app.inHand);
      void socket?.disconnect().catch(() => {});
      await Promise.allSettled(app.inHand);
    },
  };
}
