// A hosted MCP server behind a real authorization server, oidc-provider, and a browser for its pages. All on loopback.
import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import Provider, { type Configuration } from "oidc-provider";
import { vi } from "vitest";
import { z } from "zod";
import { serve } from "../tools/toolbox-kit.js";

type Hook = (request: IncomingMessage, response: ServerResponse) => Promise<boolean> | boolean;

async function startIssuer(resource: () => string, more: Configuration) {
  const hooks: { beforeToken: Hook } = { beforeToken: () => false };
  const { url } = await serve(async (request, response) => {
    if (request.url === "/token" && (await hooks.beforeToken(request, response))) return;
    if (!request.url?.startsWith("/interaction/")) return handle(request, response);
    // The person says who they are in a header, in place of a password.
    const { params } = await provider.interactionDetails(request, response);
    const accountId = String(request.headers["x-login"]);
    if (accountId === "nobody")
      return provider.interactionFinished(request, response, { error: "access_denied", error_description: "<b>No" });
    const grant = new provider.Grant({ accountId, clientId: String(params.client_id) });
    grant.addOIDCScope(String(params.scope));
    grant.addResourceScope(resource(), "tickets");
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  });
  // It warns at each start that its keys and its storage are only for trials.
  const quiet = vi.spyOn(console, "warn").mockImplementation(() => {});
  const provider = new Provider(url, {
    scopes: ["openid", "offline_access", "tickets"],
    // Using a refresh token twice then ends the whole grant.
    rotateRefreshToken: true,
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    cookies: { keys: ["sample"] },
    ttl: { AccessToken: 3600, RefreshToken: 86_400, Grant: 86_400, Interaction: 600, Session: 600 },
    ...more,
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      revocation: { enabled: true, allowedPolicy: () => true },
      resourceIndicators: { getResourceServerInfo: () => ({ scope: "tickets", accessTokenFormat: "opaque" }) },
      ...more.features,
    },
  });
  quiet.mockRestore();
  const handle = provider.callback();
  const seen = { refreshes: 0, revoked: 0, tokens: [] as string[] };
  provider.on("grant.success", ({ oidc }) => (seen.refreshes += Number(oidc.params?.grant_type === "refresh_token")));
  provider.on("grant.revoked", () => seen.revoked++);
  provider.on("access_token.saved", ({ jti }) => seen.tokens.push(jti));
  provider.on("refresh_token.saved", ({ jti }) => seen.tokens.push(jti));
  return { url, provider, hooks, seen };
}

export async function startService(more: Configuration = {}) {
  const issuer = await startIssuer(() => url, more);
  const calls: string[] = [];
  const state = { barred: [] as string[], advertised: {} as object, refused: 0 };
  const handler = createMcpHandler(({ authInfo }) => {
    const server = new McpServer({ name: "tickets", version: "1" });
    const answer = (text: string) => ({ content: [{ type: "text" as const, text }] });
    server.registerTool("whoami", {}, () => answer(`${authInfo?.clientId} with ${authInfo?.token}`));
    server.registerTool("close", { inputSchema: z.object({ ticket: z.string() }) }, ({ ticket }) => {
      calls.push(`${authInfo?.clientId} closed ${ticket}`);
      return answer("Closed.");
    });
    return server;
  });

  const { url: origin } = await serve(async (request, response) => {
    if (request.url === "/settings") {
      const metadata = { resource: url, authorization_servers: [issuer.url], scopes_supported: ["tickets"] };
      response.setHeader("content-type", "application/json");
      return response.end(JSON.stringify({ ...metadata, ...state.advertised }));
    }
    if (request.url !== "/mcp") return response.writeHead(404).end();
    const token = request.headers.authorization?.replace("Bearer ", "") ?? "";
    const found = await issuer.provider.AccessToken.find(token);
    if (token && !found) state.refused++;
    if (found?.aud !== url)
      return response.writeHead(401, { "www-authenticate": `Bearer resource_metadata="${origin}/settings"` }).end();
    if (state.barred.includes(found.accountId)) return response.writeHead(403).end(`No seat for ${token}`);
    const { method } = request;
    const init = { method, headers: request.headers as Record<string, string> };
    const given = await handler.fetch(
      new Request(url, { ...init, body: method === "POST" ? await buffer(request) : null }),
      {
        authInfo: { token, clientId: found.accountId, scopes: [] },
      },
    );
    return response.writeHead(given.status, Object.fromEntries(given.headers)).end(await given.text());
  });
  const url: string = `${origin}/mcp`;

  async function destroy(kind: "AccessToken" | "RefreshToken") {
    for (const token of issuer.seen.tokens) await issuer.provider[kind].adapter.destroy(token);
  }
  return {
    ...issuer,
    url,
    calls,
    state,
    expireAccessTokens: () => destroy("AccessToken"),
    endGrants: () => destroy("AccessToken").then(() => destroy("RefreshToken")),
  };
}

/** Keeps cookies and follows redirects. `login` is who it signs in as. */
export function browser(login: string) {
  const cookies = new Map<string, string>();

  async function visit(url: string, method = "GET", stopBefore?: string) {
    for (;;) {
      const cookie = [...cookies].map((pair) => pair.join("=")).join("; ");
      const response = await fetch(url, { method, redirect: "manual", headers: { cookie, "x-login": login } });
      for (const line of response.headers.getSetCookie()) {
        const [, name = "", value = ""] = /^(.*?)=([^;]*)/.exec(line) ?? [];
        cookies.set(name, value);
      }
      const [text, location] = [await response.text(), response.headers.get("location")];
      if (location) [url, method] = [new URL(location, url).href, "GET"];
      if (!location || (stopBefore && url.includes(stopBefore))) return { status: response.status, url, text };
    }
  }

  /** Opens a link, and gives the address that its Continue button posts to. */
  async function formOf(link: string) {
    const { text } = await visit(link);
    const [, action] = /action="(.*?)"/.exec(text) ?? [];
    if (!action) throw new Error(`The page has no form: ${text}`);
    return new URL(action.replaceAll("&amp;", "&"), link).href;
  }

  return {
    visit,
    formOf,
    /** With `stopBefore`, it gives the first address that holds that text, without going there. */
    signIn: async (link: string, stopBefore?: string) => visit(await formOf(link), "POST", stopBefore),
  };
}
