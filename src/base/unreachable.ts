import { cut } from "./text.js";

/** No connection came about through a proxy, so nothing was sent. The message names the proxy. */
export class ProxyFailure extends Error {
  constructor(
    message: string,
    readonly fix: string,
    options: ErrorOptions,
  ) {
    super(message, options);
  }
}

export interface Diagnosis {
  /** A clause, such as "the connection was refused (ECONNREFUSED)". It quotes no URL, header or key. */
  cause: string;
  /** Null when the fix is to check the service and its address, which only the caller can name. */
  fix: string | null;
}

/** OpenSSL's words for a certificate that leads to no authority that we trust. */
export const UNTRUSTED = /SELF_SIGNED_CERT|^UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)|^CERT_UNTRUSTED/;

const KNOWN: [code: RegExp, cause: string, fix?: string][] = [
  [/^ECONNREFUSED$/, "the connection was refused"],
  [/^(ENOTFOUND|EAI_AGAIN)$/, "its host name could not be looked up"],
  [/^(ETIMEDOUT|UND_ERR_(CONNECT|HEADERS)_TIMEOUT)$/, "the connection timed out"],
  [/^E(HOST|NET)UNREACH$/, "there is no route to its host"],
  [/^(ECONNRESET|EPIPE|UND_ERR_SOCKET)$/, "the connection was cut"],
  [
    UNTRUSTED,
    "its certificate comes from an authority that is not trusted",
    "Set NODE_EXTRA_CA_CERTS to a PEM file with that authority's certificate.",
  ],
  [/^CERT_(HAS_EXPIRED|NOT_YET_VALID)$/, "its certificate is out of date", "Renew it, or set this machine's clock."],
  [/^ERR_TLS_CERT_ALTNAME_INVALID$/, "its certificate is for another name", "Use the host name on the certificate."],
  [
    /^ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)$/,
    "it does not speak TLS on that port",
    "Check the scheme and the port in its address.",
  ],
];

/** The error and its causes, outermost first. Anything can be thrown, and a cause can be circular. */
export function causes(error: unknown): Record<string, unknown>[] {
  const chain: Record<string, unknown>[] = [];
  for (let link = error; isRecord(link) && chain.length < 8;) {
    chain.push(link);
    link = link.cause ?? (Array.isArray(link.errors) ? link.errors[0] : undefined);
  }
  return chain;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** Why a connection failed, in the same words for every service. Null if the error is about something else. */
export function diagnose(error: unknown): Diagnosis | null {
  for (const link of causes(error)) {
    if (link instanceof ProxyFailure) return { cause: link.message, fix: link.fix };
    if (link.name === "TimeoutError") return { cause: "no answer came in time", fix: null };
    const code = String(link.code);
    const [, cause, fix = null] = KNOWN.find(([pattern]) => pattern.test(code)) ?? [];
    if (cause) return { cause: `${cause} (${code})`, fix };
  }
  return null;
}

/** "the cause. The fix." An error that is not about the connection is told in its own words. */
export function causeAndFix(error: unknown, usualFix: string): string {
  const own = causes(error).findLast(({ message }) => message)?.message ?? error;
  const { cause, fix } = diagnose(error) ?? { cause: cut(String(own), 300).replace(/[.\s]+$/, ""), fix: null };
  return `${cause}. ${fix ?? usualFix}`;
}
