// The routes under /v1. They only translate between HTTP and `ask.ts` or `calls.ts`.
import { createRoute, z, type OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import { only } from "../db/database.js";
import { ask, toolsOf } from "./ask.js";
import { claim, findCall, isWorthWaitingFor, report, show, waitFor, withdraw, type Answer } from "./calls.js";
import type { Caller, Gateway } from "./gateway.js";
import { problemResponse, type Problem } from "./problems.js";
import * as shapes from "./shapes.js";

export interface Admitted {
  Variables: {
    caller: Caller;
    /** Counts this request against the client's rate, unless that has been done. */
    count: () => Problem | null;
  };
}

type Content<Schema> = { content: { "application/json": { schema: Schema } } };

function json<Schema extends z.ZodType>(schema: Schema): Content<Schema> {
  return { content: { "application/json": { schema } } };
}

function responses(schema: z.ZodType, meanings: Record<number, string>): RouteConfig["responses"] {
  const fine = Object.entries(meanings).map(([status, description]) => [status, { description, ...json(schema) }]);
  const refusal = {
    description: "A refusal.",
    content: { "application/problem+json": { schema: shapes.problemBody } },
  };
  return { ...(Object.fromEntries(fine) as RouteConfig["responses"]), default: refusal };
}

const CREATED = { 201: "Asked for, also if forbidden.", 200: "What this Idempotency-Key asked for before." };

const ASK = createRoute({
  method: "post",
  path: "/v1/actions",
  operationId: "ask",
  summary: "Ask for a call",
  request: { query: shapes.waitQuery, headers: shapes.keyHeader, body: { required: true, ...json(shapes.askBody) } },
  responses: responses(shapes.actionBody, CREATED),
});
const ASK_BATCH = createRoute({
  method: "post",
  path: "/v1/batches",
  operationId: "askBatch",
  summary: "Ask for several independent calls. Three or more that need the same people share a card.",
  request: { headers: shapes.keyHeader, body: { required: true, ...json(shapes.batchBody) } },
  responses: responses(z.object({ actions: z.array(shapes.actionBody) }), CREATED),
});
const GET = createRoute({
  method: "get",
  path: "/v1/actions/{id}",
  operationId: "get",
  summary: "Read a call, or wait for it",
  request: { params: shapes.idPath, query: shapes.waitQuery },
  responses: responses(shapes.actionBody, { 200: "The call as it stands." }),
});
const WITHDRAW = createRoute({
  method: "post",
  path: "/v1/actions/{id}/withdraw",
  operationId: "withdraw",
  summary: "Withdraw a call that has not started",
  request: { params: shapes.idPath },
  responses: responses(shapes.actionBody, { 200: "It will not run." }),
});
const CLAIM = createRoute({
  method: "post",
  path: "/v1/actions/{id}/claim",
  operationId: "claim",
  summary: "Take an approved call of an external tool. This succeeds once.",
  request: { params: shapes.idPath, body: json(shapes.claimBody) },
  responses: responses(shapes.actionBody, { 200: "Run the call with these `args`." }),
});
const RESULT = createRoute({
  method: "post",
  path: "/v1/actions/{id}/result",
  operationId: "report",
  summary: "Report how a claimed call ended",
  request: { params: shapes.idPath, body: { required: true, ...json(shapes.resultBody) } },
  responses: responses(shapes.actionBody, { 200: "It is on record." }),
});
const TOOLS = createRoute({
  method: "get",
  path: "/v1/tools",
  operationId: "tools",
  summary: "The client's tools",
  responses: responses(shapes.toolsBody, { 200: "In order of name." }),
});

function respond(answer: Answer): Response {
  return answer.ok ? Response.json(answer.action) : problemResponse(answer);
}

/** The standard has the key in quotes, and most clients send it bare. */
function keyIn(headers: z.infer<typeof shapes.keyHeader>): string | undefined {
  return headers["idempotency-key"]?.replace(/^"(.+)"$/, "$1");
}

export function addRoutes(app: OpenAPIHono<Admitted>, gateway: Gateway): void {
  app.openapi(ASK, async ({ req, var: { caller } }) => {
    const { tool, args = {}, why, ...rest } = req.valid("json");
    const asking = { ...rest, calls: [{ tool, args, why }], key: keyIn(req.valid("header")) };
    const asked = await ask(gateway, caller, asking, req.raw.signal);
    if (!asked.ok) return problemResponse(asked);
    const action = await waitFor(gateway, only(asked.calls), (req.valid("query").wait ?? 0) * 1000, req.raw.signal);
    return Response.json(action, {
      status: asked.isNew ? 201 : 200,
      headers: { location: `/v1/actions/${action.id}` },
    });
  });

  app.openapi(ASK_BATCH, async ({ req, var: { caller } }) => {
    const { calls, ...rest } = req.valid("json");
    const withArgs = calls.map(({ args = {}, ...call }) => ({ ...call, args }));
    const asked = await ask(
      gateway,
      caller,
      { ...rest, calls: withArgs, key: keyIn(req.valid("header")) },
      req.raw.signal,
    );
    if (!asked.ok) return problemResponse(asked);
    const actions = [];
    // One at a time, so that a big batch leaves connections for people's clicks.
    for (const call of asked.calls) actions.push(await show(gateway, call));
    return Response.json({ actions }, { status: asked.isNew ? 201 : 200 });
  });

  app.openapi(GET, async ({ req, var: { caller, count } }) => {
    const call = await findCall(gateway, caller, req.valid("param").id);
    if (!call.ok) return problemResponse(count() ?? call);
    const [action, { wait = 0 }] = [await show(gateway, call), req.valid("query")];
    if (wait > 0 && isWorthWaitingFor(action))
      return Response.json(await waitFor(gateway, call, wait * 1000, req.raw.signal));
    return respond(count() ?? { ok: true, action });
  });

  app.openapi(WITHDRAW, async ({ req, var: { caller } }) => {
    const call = await findCall(gateway, caller, req.valid("param").id);
    return respond(call.ok ? await withdraw(gateway, call) : call);
  });

  app.openapi(CLAIM, async ({ req, var: { caller } }) => {
    const call = await findCall(gateway, caller, req.valid("param").id);
    return respond(call.ok ? await claim(gateway, call, req.valid("json").report ?? true, req.raw.signal) : call);
  });

  app.openapi(RESULT, async ({ req, var: { caller } }) => {
    const call = await findCall(gateway, caller, req.valid("param").id);
    return respond(call.ok ? await report(gateway, call, req.valid("json")) : call);
  });

  app.openapi(TOOLS, ({ var: { caller } }) => {
    const tools = toolsOf(gateway, caller).map(({ name, description, input, readOnly, external = false }) => {
      return { name, description, input, readOnly, external };
    });
    return Response.json({ tools });
  });
}
