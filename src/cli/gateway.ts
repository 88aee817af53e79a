// What `exec` and `hook` share. They run on a client's machine, so they load nothing of the server.
import { Countersign } from "../client.js";
import { keepSecret, UsageError } from "./failure.js";

/** Only the real environment counts. A `.env` in the working folder could be written by the very agent that asks. */
export function connectToGateway(): Countersign {
  const { COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: token } = process.env;
  if (!url || !token) throw new UsageError("Set COUNTERSIGN_URL to the bot's address, and COUNTERSIGN_TOKEN.");
  keepSecret([token]);
  return new Countersign({ url, token });
}

export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Aborts when the time is up or the process is told to stop. The process stays, so that it can withdraw its call. */
export function untilGivingUp(timeoutMs: number): AbortSignal {
  const stop = new AbortController();
  setTimeout(() => stop.abort(new Error("The call was not approved in time.")), timeoutMs);
  for (const name of STOP_SIGNALS) process.on(name, () => stop.abort(new Error("The wait was interrupted.")));
  return stop.signal;
}
