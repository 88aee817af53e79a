import { causes } from "../../base/unreachable.js";
import { type Hide, hiding } from "../secrets.js";
import { NotSent } from "./stdio.js";
import { inWords, type Trouble } from "./trouble.js";

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

/** Gives the access token to use, or null to go without. `refused` is what the server has just answered 401 to. */
export type TokenSource = (refused?: string | null) => Promise<string | null>;

/** There is no token to send, so the request had no effect. */
export class NoToken extends NotSent {
  constructor(
    readonly trouble: Trouble,
    /** True if only signing in can help, and false if the tokens could not be read or refreshed just now. */
    readonly needsSignIn: boolean,
  ) {
    super(inWords(trouble));
  }
}

export function noTokenIn(error: unknown): NoToken | undefined {
  return causes(error).find((link) => link instanceof NoToken) as NoToken | undefined;
}

const REMEMBERED_TOKENS = 4;

/**
 * Puts an account's token on each request. The library's own `authProvider` does not say which token was refused, so
 * requests that fail together would each refresh, and a server that rotates refresh tokens takes that for theft.
 */
export class Bearer {
  #sent: string[] = [];
  #hide: Hide = (text) => text;

  /** `onDenied` hears when the server will not have the account at all, even with a new token. */
  constructor(
    private readonly source: TokenSource,
    private readonly onDenied: () => void = () => {},
  ) {}

  /** A server may quote the token in a result or an error. */
  hide(text: string): string {
    return this.#hide(text);
  }

  /** After a 401 the request goes once more, with a new token. The server did not act on the first. */
  around(send: Fetch): Fetch {
    return async (url, init) => {
      const token = await this.source();
      let response = await send(url, this.#withToken(init, token));
      if (response.status === 401) {
        await response.body?.cancel();
        response = await send(url, this.#withToken(init, await this.source(token)));
      }
      if (init?.method === "POST" && [401, 403].includes(response.status)) this.onDenied();
      return response;
    };
  }

  #withToken(init: RequestInit | undefined, token: string | null): RequestInit | undefined {
    if (token === null) return init;
    if (!this.#sent.includes(token)) {
      this.#sent = [...this.#sent, token].slice(-REMEMBERED_TOKENS);
      this.#hide = hiding(this.#sent);
    }
    const headers = new Headers(init?.headers);
    headers.set("authorization", `Bearer ${token}`);
    return { ...init, headers };
  }
}
