import { causes, ProxyFailure } from "../base/unreachable.js";

export { causes };

const NEVER_LEFT =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_INVALID_URL|ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG))$|CERT|^UNABLE_TO_VERIFY/;
const NEVER_LEFT_WORDS =
  /^(bad port$|Client network socket disconnected before secure TLS|Proxy Authentication Required \(407\))/;
const BROKE =
  /^(ECONNRESET|ECONNABORTED|EPIPE|ETIMEDOUT|EHOSTUNREACH|ERR_STREAM_PREMATURE_CLOSE|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT))$|^HPE_/;

export function messageOf(error: unknown): string {
  if (typeof error === "string") return error;
  const messages: string[] = [];
  for (const { message } of causes(error)) {
    if (typeof message === "string" && message && !messages.some((known) => known.includes(message)))
      messages.push(message);
  }
  return messages.join(": ") || "No reason was given.";
}

/** True only when no byte of the request can have reached the other side. */
export function neverLeft(error: unknown): boolean {
  return causes(error).some(
    (link) =>
      link instanceof ProxyFailure ||
      link.syscall === "connect" ||
      NEVER_LEFT.test(String(link.code)) ||
      NEVER_LEFT_WORDS.test(String(link.message)),
  );
}

export function brokeAfterLeaving(error: unknown): boolean {
  if (neverLeft(error)) return false;
  return causes(error).some(
    ({ code, name, message }) =>
      BROKE.test(String(code)) ||
      /^(Abort|Timeout|APIConnectionTimeout)Error$/.test(String(name)) ||
      /^(socket hang up|Connection terminated|Query read timeout)/.test(String(message)),
  );
}
