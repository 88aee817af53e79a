// OAuth's requests, made with the MCP library's functions. Nothing here is stored. The library's all-in-one `auth()` is
// not used, because it takes a refresh that failed on the network for a lost account, and does not check `state`.
import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverOAuthServerInfo,
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  type OAuthClientInformationMixed,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
  registerClient,
  resolveClientMetadata,
  selectClientAuthMethod,
  startAuthorization,
} from "@modelcontextprotocol/client";
import { mayVisit, type OAuthServer } from "./servers.js";

const REQUEST_MS = 15_000;
/** Best first. A secret would add nothing, as it would be stored beside the tokens. */
const AUTH_METHODS = ["none", "client_secret_basic", "client_secret_post"];

/** Who issues the tokens, and who we are to them. It is fixed at sign-in, so tokens go back only to their issuer. */
export interface Issuer {
  url: string;
  metadata?: AuthorizationServerMetadata;
  resource?: string;
  /** The client that we registered; null if the configuration names one. */
  registered: OAuthClientInformationMixed | null;
}

/** What is kept while the person is at the other service's pages. */
export interface Attempt {
  issuer: Issuer;
  redirectUri: string;
  codeVerifier: string;
}

export interface Grant {
  issuer: Issuer;
  tokens: OAuthTokens;
}

/** The standard's code for a refresh token that is no longer good, and the ones that some services use instead. */
const GRANT_ENDED = /^(invalid_grant|(invalid|bad)_refresh_token|token_revoked)$/;
const CLIENT_REFUSED = /^(invalid|unauthorized)_client$/;

function allowed(url: string | URL, server: OAuthServer): URL {
  const target = new URL(url);
  if (mayVisit(target, new URL(server.url))) return target;
  throw new Error(`it points to ${target.protocol}//${target.host}, which is not a public https address`);
}

function fetchFor(server: OAuthServer): (url: string | URL, init?: RequestInit) => Promise<Response> {
  const signal = AbortSignal.timeout(REQUEST_MS);
  return async (url, init) => fetch(allowed(url, server), { ...init, redirect: "manual", signal });
}

function clientOf({ client }: OAuthServer, { registered }: Issuer): OAuthClientInformationMixed {
  return registered ?? { client_id: client?.id ?? "", ...(client?.secret && { client_secret: client.secret }) };
}

/** A server's 401 may say where its OAuth settings are, and which scopes to ask for. */
async function challengeOf(server: OAuthServer): Promise<ReturnType<typeof extractWWWAuthenticateParams>> {
  const response = await fetchFor(server)(server.url, {
    method: "POST",
    headers: { ...server.headers, "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }),
  });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

/** Finds the server's issuer, and checks that we can be its client. It changes nothing there. */
export async function discover(server: OAuthServer): Promise<{ issuer: Issuer; scope?: string }> {
  const { resourceMetadataUrl, scope: challenged } = await challengeOf(server);
  const found = await discoverOAuthServerInfo(server.url, { resourceMetadataUrl, fetchFn: fetchFor(server) });
  const { authorizationServerUrl: url, authorizationServerMetadata: metadata, resourceMetadata } = found;
  allowed(url, server);
  if (!metadata) throw new Error("it does not publish its OAuth settings");
  const resource = resourceMetadata?.resource;
  // Otherwise a server could have us fetch a token that is meant for another, and hand it over.
  if (resource && !checkResourceAllowed({ requestedResource: server.url, configuredResource: resource }))
    throw new Error(`it asks for tokens for another server, ${resource}`);
  if (!server.client && !metadata.registration_endpoint)
    throw new Error("it does not register clients, so it needs oauthClient with the id of an app that you make there");

  const scopes = server.scopes ?? challenged?.split(" ") ?? resourceMetadata?.scopes_supported ?? [];
  // Without this scope, an issuer that knows it gives no refresh token.
  const offline = scopes.length > 0 && metadata.scopes_supported?.includes("offline_access") ? ["offline_access"] : [];
  const scope = [...new Set([...scopes, ...offline])].join(" ") || undefined;
  return { issuer: { url, metadata, resource, registered: null }, scope };
}

/**
 * Gives the page to send the person to. Each sign-in registers a client of its own, as desktop programs do. That costs
 * a request, but an issuer that has forgotten an old client can never lock everybody out.
 */
export async function begin(
  server: OAuthServer,
  redirectUri: string,
  state: string,
): Promise<{ page: URL; attempt: Attempt }> {
  const { issuer, scope } = await discover(server);
  const { url, metadata, resource } = issuer;
  if (!server.client) {
    const method = AUTH_METHODS.find((each) => metadata?.token_endpoint_auth_methods_supported?.includes(each));
    const clientMetadata = resolveClientMetadata({
      redirectUrl: redirectUri,
      clientMetadata: {
        client_name: "Countersign",
        redirect_uris: [redirectUri],
        response_types: ["code"],
        token_endpoint_auth_method: method,
      },
    });
    issuer.registered = await registerClient(url, { metadata, clientMetadata, scope, fetchFn: fetchFor(server) });
  }
  const options = { metadata, clientInformation: clientOf(server, issuer), redirectUrl: redirectUri, scope, state };
  const { authorizationUrl, codeVerifier } = await startAuthorization(url, { ...options, resource });
  return { page: allowed(authorizationUrl, server), attempt: { issuer, redirectUri, codeVerifier } };
}

/** `answer` is the query that the browser came back with. The caller has checked its `state`. */
export async function finish(server: OAuthServer, attempt: Attempt, answer: URLSearchParams): Promise<Grant> {
  const { issuer, redirectUri, codeVerifier } = attempt;
  const tokens = await exchangeAuthorization(issuer.url, {
    metadata: issuer.metadata,
    resource: issuer.resource,
    clientInformation: clientOf(server, issuer),
    authorizationCode: answer.get("code") ?? "",
    iss: answer.get("iss") ?? undefined,
    redirectUri,
    codeVerifier,
    fetchFn: fetchFor(server),
  });
  return { issuer, tokens };
}

/** Null if the grant has ended, so that only signing in again can help. It throws for what may pass or be mended. */
export async function refresh(server: OAuthServer, { issuer, tokens }: Grant): Promise<Grant | null> {
  if (!tokens.refresh_token) return null;
  try {
    const fresh = await refreshAuthorization(issuer.url, {
      metadata: issuer.metadata,
      resource: issuer.resource,
      clientInformation: clientOf(server, issuer),
      refreshToken: tokens.refresh_token,
      fetchFn: fetchFor(server),
    });
    return { issuer, tokens: fresh };
  } catch (error) {
    const code = error instanceof OAuthError ? error.code : "";
    // A slip in the configured client's secret must not sign everybody out.
    if (GRANT_ENDED.test(code) || (issuer.registered && CLIENT_REFUSED.test(code))) return null;
    throw error;
  }
}

/** Asks the issuer to end the grant (RFC 7009), if it offers that. The library has no function for it. */
export async function revoke(server: OAuthServer, { issuer, tokens }: Grant): Promise<void> {
  const { metadata } = issuer;
  if (!metadata || !("revocation_endpoint" in metadata) || typeof metadata.revocation_endpoint !== "string") return;
  const client = clientOf(server, issuer);
  const { client_id, client_secret = "" } = client;
  const method = selectClientAuthMethod(client, metadata.token_endpoint_auth_methods_supported ?? []);
  const isBasic = method === "client_secret_basic";
  const response = await fetchFor(server)(metadata.revocation_endpoint, {
    method: "POST",
    headers: isBasic ? { authorization: `Basic ${btoa(`${client_id}:${client_secret}`)}` } : {},
    body: new URLSearchParams({
      token: tokens.refresh_token ?? tokens.access_token,
      ...(!isBasic && { client_id }),
      ...(method === "client_secret_post" && { client_secret }),
    }),
  });
  await response.body?.cancel();
}
