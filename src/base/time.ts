/**
 * The promise's value, or undefined if the limit comes first: a number of milliseconds, or a signal that aborts.
 * Only the waiting stops. The work behind the promise goes on.
 */
export function within<T>(limit: number | AbortSignal, promise: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(undefined);
    const [timer, signal] = typeof limit === "number" ? [setTimeout(giveUp, limit), undefined] : [undefined, limit];
    if (signal?.aborted) giveUp();
    signal?.addEventListener("abort", giveUp, { once: true });
    promise.then(resolve, reject).finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
    });
  });
}
