import { setTimeout as delay } from "node:timers/promises";
import { Client } from "pg";
import { within } from "../base/time.js";
import { connectionOptions } from "./connection.js";

const RECONNECT_MS = 1000;

/**
 * Hears a Postgres channel on a connection of its own, until the signal aborts. What is sent while that connection is
 * down is lost, so `onListening` is called each time that it is up again.
 */
export async function listen(
  url: string,
  channel: string,
  signal: AbortSignal,
  onPayload: (payload: string) => void,
  onListening: () => void = () => {},
): Promise<void> {
  while (!signal.aborted) {
    const client = new Client(connectionOptions(url));
    const ended = new Promise<void>((resolve) => client.on("error", () => resolve()).on("end", resolve));
    client.on("notification", ({ payload }) => onPayload(payload ?? ""));
    const hear = async (): Promise<void> => {
      await client.connect();
      await client.query(`listen ${channel}`);
      onListening();
      await ended;
    };
    await within(signal, hear()).catch(() => {});
    await client.end().catch(() => {});
    await delay(RECONNECT_MS, undefined, { signal }).catch(() => {});
  }
}
