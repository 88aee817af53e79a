import ipaddr from "ipaddr.js";
import { causeAndFix, diagnose } from "../base/unreachable.js";
import { messageOf } from "../tools/errors.js";
import { hiding } from "../tools/secrets.js";
import type { OAuthSettings, ToolSettings } from "../tools/settings.js";

/** An MCP server that has `oauth` in the configuration. */
export interface OAuthServer extends OAuthSettings {
  name: string;
  url: string;
  headers: Record<string, string>;
}

export function oauthServers({ mcpServers }: Pick<ToolSettings, "mcpServers">): OAuthServer[] {
  return Object.entries(mcpServers).flatMap(([name, { oauth, transport }]) =>
    oauth && "url" in transport ? [{ name, ...transport, ...oauth }] : [],
  );
}

/** "unicast" for a public address, and for any name but localhost. */
function rangeOf({ hostname }: URL): string {
  const host = hostname.replace(/[[\]]|\.$/g, "");
  if (ipaddr.isValid(host)) return ipaddr.process(host).range();
  return /(^|\.)localhost$/.test(host) ? "loopback" : "unicast";
}

/**
 * The MCP server chooses the addresses of its sign-in, so it could aim our requests at the company's own network.
 * Names are not resolved here, because a proxy may do that. Demanding https means that whatever answers has a trusted
 * certificate for the name that was given.
 */
export function mayVisit(target: URL, server: URL): boolean {
  if (target.origin === server.origin) return true;
  const [range, own] = [rangeOf(target), rangeOf(server)];
  if (target.protocol === "https:") return range === "unicast" || range === own;
  return target.protocol === "http:" && range === "loopback" && own === "loopback";
}

/** "the cause. The fix." An issuer's error may quote what it was sent, so `secrets` are taken out first. */
export function oauthProblem(error: unknown, { name, client }: OAuthServer, secrets: string[] = []): string {
  const hide = hiding([client?.secret ?? "", ...secrets]);
  const cause = diagnose(error) ? error : hide(messageOf(error));
  return causeAndFix(cause, `Check url and the oauth keys under mcpServers.${name}.`);
}
