import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Metrics } from "./metrics.js";
import { passes } from "./waiting.js";

const CHECK_MS = 1500;

/** Filled in as the parts start, so that the port is held, and `/healthz` answers, from the first moment. */
export interface Routes {
  /** Each throws when its part cannot take work. Null until all have started, and again once stopping. */
  checks: Record<string, () => Promise<unknown> | void> | null;
  metrics: Metrics | null;
  slack: RequestListener | null;
  page: RequestListener | null;
  /** Gives the listener for `/v1` and `/mcp`, or null while the policy has no clients. */
  gateway: (() => Promise<RequestListener | null>) | null;
  signIn: ((request: IncomingMessage, response: ServerResponse) => Promise<void>) | null;
}

function send(response: ServerResponse, status: number, body: string, type = "text/plain"): void {
  response.writeHead(status, { "content-type": type, "cache-control": "no-store" }).end(body);
}

async function answer(
  { checks, metrics, slack, page, signIn, gateway }: Routes,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const [path] = (request.url ?? "").split("?");
  if (path === "/healthz") return send(response, 200, "ok\n");
  if (path === "/readyz") {
    const results = await Promise.all(
      Object.entries(checks ?? {}).map(async ([name, check]) => [name, await passes(check, CHECK_MS)] as const),
    );
    const ready = checks !== null && results.every(([, isUp]) => isUp);
    return send(
      response,
      ready ? 200 : 503,
      JSON.stringify({ ready, ...Object.fromEntries(results) }),
      "application/json",
    );
  }
  if (!checks) return send(response, 503, "Countersign is starting or stopping.\n");
  if (path === "/metrics" && metrics) return metrics.render().then(({ body, type }) => send(response, 200, body, type));
  if (path === "/slack/events" && request.method === "POST" && slack) return slack(request, response);
  if (path?.startsWith("/oauth/") && signIn) return signIn(request, response);
  const forClients = path === "/mcp" || path?.startsWith("/v1/") ? await gateway?.() : null;
  if (forClients) return forClients(request, response);
  return page ? page(request, response) : send(response, 404, "Not found.\n");
}

export async function listen(
  routes: Routes,
  host: string,
  port: number,
): Promise<{ url: string; close: () => Promise<void> }> {
  const server = createServer((request, response) => {
    answer(routes, request, response).catch(() =>
      response.headersSent ? response.destroy() : send(response, 500, "Something went wrong.\n"),
    );
  });
  await once(server.listen({ port, host, backlog: 2048 }), "listening");
  const name = ["0.0.0.0", "::"].includes(host) ? "127.0.0.1" : host.includes(":") ? `[${host}]` : host;
  return {
    url: `http://${name}:${(server.address() as AddressInfo).port}`,
    async close(): Promise<void> {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
