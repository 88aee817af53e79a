import { InsufficientScopeError, ProtocolError, SdkHttpError } from "@modelcontextprotocol/client";
import { z } from "zod";
import { cut } from "../../base/text.js";
import { causes, diagnose } from "../../base/unreachable.js";
import { messageOf } from "../errors.js";
import type { Hide } from "../secrets.js";

export interface Trouble {
  /** A clause, such as "it answered HTTP 404". */
  cause: string;
  /** Null when there is nothing to advise but to check the server's settings. */
  fix: string | null;
}

/** Internal error, connection closed and time-out: like HTTP's 5xx, they do not say how far the call got. */
const UNCLEAR_CODES = new Set([-32603, -32000, -32001]);
const SIGN_IN = {
  token:
    "Check the token in its headers. Some hosted servers, such as Notion's and Slack's, take only OAuth: for those, set oauth.",
  shared: "Sign in again with `countersign login`.",
  person: "The account's owner can disconnect it in the bot's Home tab, and connect it again.",
};

/** JSON-RPC, OAuth and ordinary web frameworks each have their own place for the reason. */
const reasonSchema = z.union([
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
  z.object({ error_description: z.string() }).transform((body) => body.error_description),
  z.object({ message: z.string() }).transform(({ message }) => message),
  z.object({ detail: z.string() }).transform(({ detail }) => detail),
]);

function reasonIn(body: unknown): string {
  if (typeof body !== "string" || /^\s*</.test(body)) return "";
  try {
    return reasonSchema.parse(JSON.parse(body));
  } catch {
    return body;
  }
}

/** Whether the server said no, so that the call had no effect. */
export function isRefusal(error: unknown): boolean {
  if (error instanceof ProtocolError) return !UNCLEAR_CODES.has(error.code);
  if (error instanceof SdkHttpError) return error.status >= 400 && error.status < 500;
  return error instanceof InsufficientScopeError;
}

export function isUnauthorized(error: unknown): boolean {
  return error instanceof SdkHttpError && error.status === 401;
}

export function troubleOf(error: unknown, hide: Hide, signIn: keyof typeof SIGN_IN = "token"): Trouble {
  // The newer handshake wraps what went wrong in an error of its own.
  for (const link of causes(error)) {
    if (link instanceof InsufficientScopeError) {
      const scope = link.requiredScope ? `the scope ${link.requiredScope}` : "a scope";
      const fix = signIn === "token" ? "Give it a token that has it." : `Add it to oauthScopes. ${SIGN_IN[signIn]}`;
      return { cause: `it answered HTTP 403, as its token lacks ${scope}`, fix };
    }
    if (link instanceof SdkHttpError) {
      // Secrets go first: a cut through one would leave a half that is no longer recognised.
      const reason = cut(hide(reasonIn(link.data.text)).replace(/\s+/g, " ").trim(), 500);
      const cause = `it answered HTTP ${link.status}${reason && ` (${reason})`}`;
      return { cause, fix: isUnauthorized(link) ? SIGN_IN[signIn] : null };
    }
  }
  return diagnose(error) ?? { cause: messageOf(error), fix: null };
}

export function inWords({ cause, fix }: Trouble): string {
  return `${cause.replace(/\.$/, "")}.${fix ? ` ${fix}` : ""}`;
}
