import {
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRequestError,
  WebAPIRateLimitedError,
  WebClient,
} from "@slack/web-api";
import type { Logger } from "pino";
import { z } from "zod";
import { point } from "../db/point.js";
import { slackLogger } from "./logger.js";

/** Slack asked us to wait. Nothing was sent, or nothing was accepted. */
export class RateLimited extends Error {
  constructor(readonly retryAfterMs: number) {
    super("Slack is limiting our requests.");
  }
}

/** Slack's error code, if it answered with one. */
export function codeOf(error: unknown): string | null {
  return error instanceof WebAPIPlatformError ? error.data.error : null;
}

const PASSING =
  /^(internal_error|fatal_error|service_unavailable|request_timeout|rate_?limited|message_limit_exceeded|team_added_to_org)$/;
const OF_THE_TOKEN = /^(invalid_auth|not_authed|token_revoked|token_expired|account_inactive)$/;

/** Whether Slack will say the same however often we ask. A bad token can be replaced, so work waits for that. */
export function isFinal(error: unknown): boolean {
  const code = codeOf(error);
  return code !== null && !PASSING.test(code) && !OF_THE_TOKEN.test(code);
}

/** Whether the failure is Slack's: it cannot be reached, it is in trouble, or it does not take our token just now. */
export function isOutage(error: unknown): boolean {
  return (
    error instanceof WebAPIRequestError ||
    error instanceof WebAPIHTTPError ||
    (codeOf(error) !== null && !isFinal(error))
  );
}

const identity = z.object({
  user_id: z.string(),
  bot_id: z.string(),
  team_id: z.string(),
  url: z.string(),
  enterprise_id: z.string().nullish(),
});
export type Identity = z.infer<typeof identity>;

export interface ApiOptions {
  botToken: string;
  apiUrl: string | null;
  log: Logger;
  onRateLimit?: (method: string) => void;
}

/** How far apart those who wait for one limit come back: about the rate that Slack allows. */
const SPACING_MS = 1100;

interface Line {
  opensAt: number;
  /** When each waiter was told to come back. */
  places: Map<string, number>;
  lastPlace: number;
}

/** The Web API without the library's own retries, which would repeat posts and stall every call on one 429. */
export class SlackApi {
  readonly #client: WebClient;
  readonly #lines = new Map<string, Line>();

  constructor(readonly options: ApiOptions) {
    this.#client = new WebClient(options.botToken, {
      slackApiUrl: options.apiUrl ?? undefined,
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      timeout: 10_000,
      logger: slackLogger(options.log),
    });
  }

  /** `channel` is for the methods that Slack limits by channel. A `waiter` is given a place in the line after a 429. */
  async call<T>(
    method: string,
    request: (client: WebClient) => Promise<T>,
    who: { channel?: string; waiter?: string } = {},
  ): Promise<T> {
    const limit = `${method} ${who.channel ?? ""}`;
    const line = this.#lines.get(limit);
    if (line && Date.now() < line.opensAt) throw new RateLimited(placeIn(line, who.waiter));
    if (line && Date.now() > line.lastPlace) this.#lines.delete(limit);
    else if (who.waiter) line?.places.delete(who.waiter);
    try {
      point("before:slack", method);
      const result = await request(this.#client);
      point("after:slack", method);
      return result;
    } catch (error) {
      if (!(error instanceof WebAPIRateLimitedError)) throw error;
      this.options.onRateLimit?.(method);
      const closed = this.#lines.get(limit) ?? { opensAt: 0, places: new Map<string, number>(), lastPlace: 0 };
      closed.opensAt = Date.now() + error.retryAfter * 1000;
      this.#lines.set(limit, closed);
      throw new RateLimited(placeIn(closed, who.waiter));
    }
  }

  async identify(): Promise<Identity> {
    return identity.parse(await this.call("auth.test", (client) => client.auth.test()));
  }
}

// If a thousand waiters all came back when the limit lifts, they would keep the workers from every other channel.
function placeIn(line: Line, waiter: string | undefined): number {
  if (!waiter) return line.opensAt - Date.now();
  const promised = line.places.get(waiter) ?? 0;
  if (promised < line.opensAt) {
    line.lastPlace = Math.max(line.lastPlace + SPACING_MS, line.opensAt);
    line.places.set(waiter, line.lastPlace);
  }
  return (line.places.get(waiter) ?? line.opensAt) - Date.now();
}

export function permalink(
  { url }: Identity,
  { channel, ts, thread }: { channel: string; ts: string; thread?: string | null },
): string {
  const inThread = thread && thread !== ts ? `?thread_ts=${thread}&cid=${channel}` : "";
  return `${url.replace(/\/$/, "")}/archives/${channel}/p${ts.replace(".", "")}${inThread}`;
}
