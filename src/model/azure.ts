import type { ClientOptions } from "openai";
import type { ModelSettings } from "./model.js";

const USUAL_VERSION = "2025-04-01-preview";
/** The first API versions that have these. */
export const AZURE_SINCE = { responses: "2025-03-01", maxCompletionTokens: "2024-09-01" };

/** The API version that requests would name, whether it was set or came in a pasted URL. */
export function azureVersion(baseUrl: string, set: string | null): string | null {
  const url = new URL(baseUrl);
  const version = set ?? url.searchParams.get("api-version");
  return url.pathname.includes("/openai/v1") ? null : version;
}

/** People paste the resource's endpoint, its `/openai/v1/` route or a deployment's whole URL. */
export function azureRoute(baseUrl: string, { api, apiKey, model, azureApiVersion }: ModelSettings): ClientOptions {
  const url = new URL(baseUrl);
  const [, prefix = "", rest = ""] = /^(.*?)(\/openai(?:\/.*)?)?\/*$/.exec(url.pathname) ?? [];
  const root = `${url.origin}${prefix}/openai`;
  const version = azureVersion(baseUrl, azureApiVersion) ?? (rest.includes("/deployments/") ? USUAL_VERSION : null);
  if (version === null || (api === "responses" && version < AZURE_SINCE.responses)) {
    return { baseURL: `${root}/v1`, defaultHeaders: { "api-key": apiKey } };
  }
  return {
    baseURL: api === "chat" ? `${root}/deployments/${encodeURIComponent(model)}` : root,
    defaultQuery: { "api-version": version },
    defaultHeaders: { "api-key": apiKey, authorization: null },
  };
}
