import { within } from "../../base/time.js";
import { WebFailure } from "./failure.js";

/**
 * Runs work under the caller's signal and a deadline a little short of the tool's own,
 * so that the caller hears why it failed rather than only that time ran out.
 */
export async function withDeadline<T>(
  timeoutMs: number,
  outer: AbortSignal,
  work: (signal: AbortSignal, stop: (why: string) => void) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const stop = (why: string): void => controller.abort(new WebFailure(why));
  const cancel = (): void => stop("The call was stopped before the page answered.");
  const timer = setTimeout(stop, timeoutMs - Math.min(2000, timeoutMs / 10), "The page did not respond in time.");
  outer.addEventListener("abort", cancel);
  if (outer.aborted) cancel();
  try {
    controller.signal.throwIfAborted();
    return await work(controller.signal, stop);
  } finally {
    clearTimeout(timer);
    outer.removeEventListener("abort", cancel);
  }
}

/** Stops waiting when the signal aborts, and throws its reason. The work itself is the caller's to end. */
export async function failOnAbort<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  const done = await within(
    signal,
    work.then((value) => ({ value })),
  );
  if (!done) throw signal.reason;
  return done.value;
}
