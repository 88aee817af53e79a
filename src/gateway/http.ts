// The gateway's front door: what every request passes before its route, and the one shape of every refusal.
import type { RequestListener } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { OpenAPIHono, z } from "@hono/zod-openapi";
import { localhostAllowedOrigins, validateOriginHeader } from "@modelcontextprotocol/server";
import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { causeOf } from "../db/errors.js";
import { identify, RequestRates, whyOwnerMayNot } from "./admission.js";
import { LIMITS, type Gateway, type GatewayOptions, type GatewayServices } from "./gateway.js";
import { answerMcp, isRenewedWait } from "./mcp.js";
import { problem, problemResponse, type Problem } from "./problems.js";
import { addRoutes, type Admitted } from "./routes.js";
import { Waiters } from "./waiters.js";

export interface OpenGateway {
  listener: RequestListener;
  waiters: Waiters;
}

/** Whether only its route can tell if it counts against the rate. A wait that really waits does not. */
function mayBeAWait({ req }: Context): boolean {
  if (req.path === "/mcp") return req.method === "POST";
  return req.method === "GET" && /^\/v1\/actions\/[^/]+$/.test(req.path) && Number(req.query("wait")) >= 1;
}

function admit(gateway: Gateway): MiddlewareHandler<Admitted> {
  const rates = new RequestRates();
  return async (context, next) => {
    const caller = await identify(gateway, context.req.header("authorization"));
    if (!caller.ok) return problemResponse(caller);
    let verdict: Problem | null | undefined;
    const count = (): Problem | null => (verdict = verdict === undefined ? rates.count(caller.client.name) : verdict);
    // A call that has started must still be able to say how it ended.
    const isResult = /^\/v1\/actions\/[^/]+\/result$/.test(context.req.path);
    const refusal = (mayBeAWait(context) ? null : count()) ?? (isResult ? null : whyOwnerMayNot(caller));
    if (refusal) return problemResponse(refusal);
    context.set("caller", caller);
    context.set("count", count);
    return next();
  };
}

/** A page on another site can make a browser call this machine. MCP clients that are no browser send no origin. */
function refuseForeignOrigin({ publicUrl }: Gateway): MiddlewareHandler {
  const ours = [...localhostAllowedOrigins(), ...(publicUrl ? [new URL(publicUrl).hostname] : [])];
  return async ({ req }, next) =>
    validateOriginHeader(req.header("origin"), ours).ok
      ? next()
      : problemResponse(problem("foreign_origin", "Pages on other sites may not call this server."));
}

const limitBody = bodyLimit({
  maxSize: LIMITS.bodyBytes,
  onError: () => {
    const response = problemResponse(problem("too_large", "The body is over the limit of 1 MB."));
    // The rest of the body is never read, so the connection can carry no further request.
    response.headers.set("connection", "close");
    return response;
  },
});

/** `curl -d` labels JSON as a form, and a body that went unread would turn `report: false` into true. */
const insistOnJson: MiddlewareHandler = async ({ req }, next) => {
  if (req.method !== "POST") return next();
  if ((await req.text()) === "") req.raw.headers.delete("content-type");
  else if (!/^application\/json\b/i.test(req.header("content-type") ?? ""))
    return problemResponse(problem("not_json", "Send the body as JSON, with `Content-Type: application/json`."));
  return next();
};

const NOT_JSON = problem("bad_request", "The body is not valid JSON.");

function appOf(gateway: Gateway): OpenAPIHono<Admitted> {
  const logFailure = (error: unknown): void =>
    gateway.log.error({ cause: causeOf(error) }, "a client's request failed");
  const app = new OpenAPIHono<Admitted>({
    defaultHook: (result) =>
      result.success ? undefined : problemResponse(problem("invalid_request", z.prettifyError(result.error))),
  });
  app.notFound(() => problemResponse(problem("not_found", "/v1/openapi.json describes the routes.")));
  app.onError((error, { req }) => {
    if (error instanceof HTTPException && error.status < 500) return problemResponse(NOT_JSON);
    if (!req.raw.signal.aborted) logFailure(error);
    return problemResponse(problem("internal", "Try again. With the same Idempotency-Key, nothing is asked twice."));
  });

  app.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  const info = { title: "Countersign gateway", version: "1" };
  app.doc31("/v1/openapi.json", { openapi: "3.1.0", info, security: [{ token: [] }] });

  app.use("/mcp", refuseForeignOrigin(gateway));
  app.use(admit(gateway), limitBody, insistOnJson);
  addRoutes(app, gateway);
  app.all("/mcp", async ({ req, var: { caller, count } }) => {
    const body: unknown = req.method === "POST" ? await req.json().catch(() => null) : undefined;
    const refusal = (isRenewedWait(body) ? null : count()) ?? (body === null ? NOT_JSON : null);
    if (refusal) return problemResponse(refusal);
    // The protocol has dropped such lists, and one would count as a single request.
    if (Array.isArray(body)) return problemResponse(problem("bad_request", "Send one message a request."));
    return answerMcp(gateway, req.raw, body, { caller, count, signal: req.raw.signal }, logFailure);
  });
  return app;
}

/** The limit on bodies copies a request of unknown length, and the platform can copy only a `Request` of its own. */
function copyable(request: Request): Request {
  if (request.method === "GET" || request.method === "HEAD" || request.headers.has("content-length")) return request;
  const { url, method, headers, body, signal } = request;
  return new Request(url, { method, headers, body, signal, duplex: "half" });
}

export function openGateway(services: GatewayServices, options: GatewayOptions): OpenGateway {
  const waiters = new Waiters(services.database.url);
  const app = appOf({ ...services, ...options, waiters });
  // By default the adapter replaces the global `Request` and `Response`, which tools and other libraries rely on.
  const listener = getRequestListener((request) => app.fetch(copyable(request)), { overrideGlobalObjects: false });
  return { listener, waiters };
}
