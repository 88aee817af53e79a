import { within } from "../base/time.js";

/** Whether the task ended in time without throwing. One that is too slow is left to go on by itself. */
export async function passes(task: () => Promise<unknown> | void, ms: number): Promise<boolean> {
  const ending = (async (): Promise<unknown> => task())().then(() => true);
  return (await within(ms, ending).catch(() => false)) ?? false;
}
