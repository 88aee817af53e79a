// `countersign/client`. It imports nothing, and needs only `fetch`.

export type Args = Record<string, unknown>;

export type Status =
  | "pending"
  | "approved"
  | "running"
  | "succeeded"
  | "failed"
  | "unknown"
  | "released"
  | "rejected"
  | "expired"
  | "withdrawn"
  | "forbidden";

/** A call, as the gateway shows it. */
export interface Action {
  /** It stays the same through edits. */
  id: string;
  tool: string;
  /** As they stand now, after defaults and edits. */
  args: Args;
  status: Status;
  tier: "low" | "medium" | "high" | "forbidden";
  /** Why it waits, or why it did not succeed. */
  reason: string | null;
  result: string | null;
  why: string;
  task: string | null;
  /** Whether you run it. Otherwise Countersign does. */
  external: boolean;
  claimable: boolean;
  /** The open seats, in words. */
  needs: string | null;
  /** The names of those who can sign now. */
  waitingFor: string[];
  signedBy: string[];
}

export interface AskOptions {
  /** For the card. */
  why?: string;
  /** Calls with the same task share a scope. */
  task?: string;
  /** The same key gives the same action, also after your program has restarted. By default, a new one. */
  key?: string;
  signal?: AbortSignal;
}

export interface WaitOptions extends AskOptions {
  /** When it aborts, the call is withdrawn. */
  signal?: AbortSignal;
  /** Called while people are awaited: at once, and then about every minute. */
  onWaiting?: (action: Action) => void;
}

/** The gateway refused a request, or could not be reached. */
export class GatewayError extends Error {
  override name = "GatewayError";

  constructor(
    message: string,
    /** The HTTP status, or 0 if no answer came. */
    readonly status: number,
    /** Such as `unknown_tool`. Null if the answer was not the gateway's own. */
    readonly code: string | null = null,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

/** The call is not yours to run: it was turned down, or has been claimed before. `action.status` says which. */
export class NotClaimed extends Error {
  override name = "NotClaimed";

  constructor(readonly action: Action) {
    const wasClaimed = ["running", "succeeded", "failed", "unknown", "released"].includes(action.status);
    const state = wasClaimed ? `was claimed before, and is ${action.status}` : `is ${action.status}`;
    super(`The call to ${action.tool} ${state}. ${action.reason ?? ""}`.trim());
  }
}

interface Sending {
  body?: object;
  key?: string;
  signal?: AbortSignal;
  /** How long to keep trying while the gateway is away. */
  patienceMs?: number;
}

const WAIT_SECONDS = 50;
/** Long enough for a call's lookups, and for a wait. */
const ANSWER_MS = 240_000;
/** A first request fails soon, since a wrong address is likelier than an outage. Later ones outlast a restart. */
const PATIENCE_MS = { usual: 5000, waiting: 600_000, reporting: 30_000 };
/** After an abort, how long a request that changes something may still take. Cutting it off would hide its effect. */
const GRACE_MS = 2000;

function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", end);
  });
}

function parse(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text)) as Record<string, unknown>;
  } catch {
    return {};
  }
}

function mayPass({ status, code }: GatewayError): boolean {
  if (code === null) return status === 0 || status === 429 || status >= 500;
  return ["too_many_requests", "internal", "directory_away"].includes(code);
}

/** What a function returned, as the text of its result. */
function textOf(value: unknown): string {
  try {
    return (typeof value === "string" ? value : (JSON.stringify(value) ?? "")).slice(0, 100_000);
  } catch {
    return "The result is not JSON.";
  }
}

export class Countersign {
  readonly #url: string;
  readonly #token: string;

  constructor({ url, token }: { url: string; token: string }) {
    if (!/^https?:\/\/[^/@]+(\/|$)/i.test(url)) throw new TypeError("The URL must start with http:// or https://.");
    // `fetch` would refuse such a header with an error that quotes it.
    if (!/^[!-~]+$/.test(token?.trim() ?? "")) throw new TypeError("The token is missing, or is not one word.");
    this.#url = url.replace(/\/+$/, "");
    this.#token = token.trim();
  }

  /**
   * Asks for a call of an external tool, waits, claims it, calls `run` with the approved arguments, and reports.
   * An approver may have edited them, so `run` must use those that it is given. If it is not called, this throws.
   */
  async guard<A extends object, Result>(
    tool: string,
    args: A,
    run: (approved: A) => Result | Promise<Result>,
    options: WaitOptions = {},
  ): Promise<Result> {
    const { id, args: approved } = await this.obtain(tool, args, options);
    // The call has run whether or not its report arrives. Without one, a person is asked how it ended.
    const report = (ok: boolean, value: unknown): Promise<unknown> =>
      this.report(id, { ok, text: textOf(value) }).catch(() => {});
    try {
      options.signal?.throwIfAborted();
      const result = await run(approved as A);
      await report(true, result);
      return result;
    } catch (error) {
      await report(false, error instanceof Error ? error.message : error);
      throw error;
    }
  }

  /** Asks for a call of an external tool, waits, and claims it. With `report: false`, no result is expected. */
  obtain(tool: string, args: object, options: WaitOptions & { report?: boolean } = {}): Promise<Action> {
    return this.#withCall(tool, args, { ...options, external: true }, async (asked) => {
      for (let action = asked; ; action = await this.get(action.id, options)) {
        action = await this.#awaitPeople(action, options);
        if (!action.claimable) throw new NotClaimed(action);
        options.signal?.throwIfAborted();
        try {
          return await this.claim(action.id, options);
        } catch (error) {
          // Its facts may have changed, so that it needs people again, or another call may be in its way.
          if (!(error instanceof GatewayError) || error.status !== 409) throw error;
          await pause(error.retryAfterMs || 250, options.signal);
        }
      }
    });
  }

  /** Asks for a call that Countersign runs, and waits until it has ended or is unknown. Look at its `status`. */
  call(tool: string, args: object, options: WaitOptions = {}): Promise<Action> {
    return this.#withCall(tool, args, { ...options, external: false }, (asked) => this.#awaitPeople(asked, options));
  }

  /** Asks, and returns at once. */
  ask(tool: string, args: object, options: AskOptions & { external?: boolean } = {}): Promise<Action> {
    const { why, task, external, key = crypto.randomUUID(), signal } = options;
    return this.#send("", { body: { tool, args, why, task, external }, key, signal });
  }

  /** With `wait`, it answers once the call has ended, is unknown or can be claimed, or after so many seconds. */
  get(id: string, { wait = 0, signal }: { wait?: number; signal?: AbortSignal } = {}): Promise<Action> {
    const patienceMs = wait > 0 ? PATIENCE_MS.waiting : PATIENCE_MS.usual;
    return this.#send(`/${encodeURIComponent(id)}?wait=${wait}`, { signal, patienceMs });
  }

  withdraw(id: string, { signal }: { signal?: AbortSignal } = {}): Promise<Action> {
    return this.#send(`/${encodeURIComponent(id)}/withdraw`, { body: {}, signal });
  }

  /** Succeeds once. If its answer is lost, the call does not run, and becomes unknown at its time-out. */
  claim(id: string, { report, signal }: { report?: boolean; signal?: AbortSignal } = {}): Promise<Action> {
    return this.#send(`/${encodeURIComponent(id)}/claim`, {
      body: { report },
      signal,
      patienceMs: PATIENCE_MS.waiting,
    });
  }

  report(id: string, result: { ok: boolean; text: string }): Promise<Action> {
    return this.#send(`/${encodeURIComponent(id)}/result`, { body: result, patienceMs: PATIENCE_MS.reporting });
  }

  /** Nobody should be left to sign a call that we have given up on. */
  async #withCall(
    tool: string,
    args: object,
    options: AskOptions & { external: boolean },
    follow: (asked: Action) => Promise<Action>,
  ): Promise<Action> {
    const asked = await this.ask(tool, args, options);
    try {
      return await follow(asked);
    } catch (error) {
      if (!(error instanceof NotClaimed))
        await this.withdraw(asked.id, { signal: AbortSignal.timeout(GRACE_MS) }).catch(() => {});
      throw error;
    }
  }

  async #awaitPeople(action: Action, { signal, onWaiting }: WaitOptions): Promise<Action> {
    const waiting = action.external ? ["pending", "approved"] : ["pending", "approved", "running"];
    while (!action.claimable && waiting.includes(action.status)) {
      if (action.status === "pending") onWaiting?.(action);
      action = await this.get(action.id, { wait: WAIT_SECONDS, signal });
    }
    return action;
  }

  /** Every request of the gateway's is safe to send again. */
  async #send(path: string, sending: Sending): Promise<Action> {
    const { signal, patienceMs = PATIENCE_MS.usual } = sending;
    let failingSince: number | undefined;
    for (let pauseMs = 100; ; pauseMs = Math.min(2000, pauseMs * 2)) {
      signal?.throwIfAborted();
      const answer = await this.#sendOnce(path, sending);
      if (!(answer instanceof GatewayError)) return answer;
      failingSince ??= Date.now();
      const waitMs = Math.max(pauseMs, answer.retryAfterMs);
      if (!mayPass(answer) || Date.now() + waitMs - failingSince > patienceMs) throw answer;
      await pause(waitMs, signal);
    }
  }

  async #sendOnce(path: string, { body, key, signal }: Sending): Promise<Action | GatewayError> {
    const headers = {
      authorization: `Bearer ${this.#token}`,
      ...(body && { "content-type": "application/json" }),
      ...(key !== undefined && { "idempotency-key": key }),
    };
    const stop = new AbortController();
    const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal: stop.signal };
    let timer = setTimeout(() => stop.abort(), ANSWER_MS);
    const onAbort = (): void => {
      clearTimeout(timer);
      timer = setTimeout(() => stop.abort(), body ? GRACE_MS : 0);
    };
    signal?.addEventListener("abort", onAbort);
    try {
      // A redirect is never the gateway's, and following one could carry the call elsewhere.
      const response = await fetch(`${this.#url}/v1/actions${path}`, { ...request, redirect: "manual" });
      const { status, ok } = response;
      const answer = parse(await response.text());
      if (ok && typeof answer.id === "string" && typeof answer.status === "string") return answer as unknown as Action;
      const { type, code, detail } = answer;
      if (typeof code !== "string" || type !== `urn:countersign:problem:${code}`)
        return new GatewayError(`${this.#url} answered ${status}, and not as a gateway with clients does.`, status);
      return new GatewayError(String(detail), status, code, Number(response.headers.get("retry-after")) * 1000 || 0);
    } catch (error) {
      const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
      return new GatewayError(`The gateway at ${this.#url} could not be reached (${String(cause)}).`, 0);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", onAbort);
    }
  }
}
