// Calls a minute for each method; 100 for the rest. Slack does not publish how large a burst it lets through.
const PER_MINUTE = new Map([
  ["chat.update", 50],
  ["chat.delete", 50],
  ["conversations.history", 50],
  ["conversations.replies", 50],
  ["conversations.info", 50],
  ["conversations.open", 50],
  ["users.lookupByEmail", 50],
  ["conversations.list", 20],
  ["users.list", 20],
  ["usergroups.list", 20],
  ["usergroups.users.list", 20],
  ["auth.test", 600],
  ["assistant.threads.setStatus", 600],
  ["chat.getPermalink", 600],
]);
const POSTS = { calls: 3, ms: 3000 };

export class RateLimits {
  enforced = false;
  readonly #recent = new Map<string, number[]>();

  /** Counts a call, or says how many seconds it must wait. Posts are counted by channel, about one a second. */
  secondsToWait(method: string, channel: string, now = Date.now()): number {
    if (!this.enforced) return 0;
    const isPost = method === "chat.postMessage";
    const { calls, ms } = isPost ? POSTS : { calls: PER_MINUTE.get(method) ?? 100, ms: 60_000 };
    const key = isPost ? `${method} ${channel}` : method;
    const recent = (this.#recent.get(key) ?? []).filter((at) => at > now - ms);
    if (recent.length >= calls) return Math.ceil((Math.min(...recent) + ms - now) / 1000);
    this.#recent.set(key, [...recent, now]);
    return 0;
  }
}
