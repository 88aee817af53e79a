// The client's tools that we run, as an MCP server. It keeps no session, so any process can answer any request.
import { isDeepStrictEqual } from "node:util";
import { createMcpHandler, Server, type CallToolResult, type Tool } from "@modelcontextprotocol/server";
import { z } from "zod";
import { only } from "../db/database.js";
import { isObject, type ToolSpec } from "../tools/tool.js";
import { ask, toolsOf } from "./ask.js";
import { findCall, isWorthWaitingFor, markCollected, show, waitFor, type ClientCall } from "./calls.js";
import type { Caller, Gateway } from "./gateway.js";
import type { Problem } from "./problems.js";
import type { ActionBody } from "./shapes.js";

const WAIT = "countersign_wait";

const WAIT_TOOL: Tool = {
  name: WAIT,
  description:
    "Waits for a call that was answered as waiting, and gives its result. Call it again while it still waits.",
  inputSchema: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
  annotations: { readOnlyHint: true },
};
const WHY = { type: "string", description: "Why this call is needed, in one sentence for those who approve it." };

const renewedWait = z.object({ method: z.literal("tools/call"), params: z.object({ name: z.literal(WAIT) }) });

export function isRenewedWait(message: unknown): boolean {
  return renewedWait.safeParse(message).success;
}

function listed({ name, description, input, readOnly }: ToolSpec): Tool {
  const properties = { ...(isObject(input.properties) && input.properties), ...(!readOnly && { _why: WHY }) };
  return {
    name,
    description,
    inputSchema: { ...input, type: "object", properties },
    annotations: { readOnlyHint: readOnly },
  };
}

function said(isError: boolean, ...texts: string[]): CallToolResult {
  return { isError, content: texts.map((text) => ({ type: "text", text })) };
}

/** For a model to read. `asked` is what it sent, if this request says. */
function inWords(action: ActionBody, asked: unknown): CallToolResult {
  const { id, status, args, result, reason, waitingFor, signedBy } = action;
  const again = `Call ${WAIT} with {"id": "${id}"} for the result. Do not ask for the same thing in another way.`;
  const mayBeEdited = signedBy.length > 0 && !isDeepStrictEqual(args, asked);
  const signed = mayBeEdited ? [`The arguments that were approved: ${JSON.stringify(args)}`] : [];
  if (status === "succeeded") return said(false, result ?? "", ...signed);
  if (status === "failed") return said(true, `The call failed. ${result ?? reason ?? ""}`, ...signed);
  if (status === "pending") {
    const people = waitingFor.length > 0 ? ` by ${waitingFor.join(", ")}` : "";
    return said(false, `The call has not run. It is waiting for approval${people}. ${again}`);
  }
  if (status === "approved" || status === "running")
    return said(false, `The call is approved, and we are waiting for its result. ${again}`);
  if (status === "unknown")
    return said(true, `No result came back, and a person has been asked whether the call took effect. ${again}`);
  return said(true, `The call is ${status}, so it did not run. ${reason ?? ""}`.trim());
}

export interface McpRequest {
  caller: Caller;
  count: () => Problem | null;
  /** Aborts when the client hangs up. */
  signal: AbortSignal;
}

async function hold(gateway: Gateway, call: ClientCall, asked: unknown, signal: AbortSignal): Promise<CallToolResult> {
  const action = await waitFor(gateway, call, gateway.mcpHoldMs, signal);
  // A client that has hung up has collected nothing, and its next try must find this call.
  if (!isWorthWaitingFor(action) && action.status !== "unknown" && !signal.aborted) await markCollected(gateway, call);
  return inWords(action, asked);
}

async function callTool(
  gateway: Gateway,
  { caller, count, signal }: McpRequest,
  name: string,
  given: Record<string, unknown>,
): Promise<CallToolResult> {
  if (name === WAIT) {
    const call = await findCall(gateway, caller, typeof given.id === "string" ? given.id : "");
    if (!call.ok) return said(true, (count() ?? call).detail);
    const action = await show(gateway, call);
    const refusal = isWorthWaitingFor(action) ? null : count();
    if (refusal || action.external) return said(true, refusal?.detail ?? "That call is run by its client.");
    return hold(gateway, call, undefined, signal);
  }
  const { _why: why, ...args } = given;
  const calls = [{ tool: name, args, why: typeof why === "string" ? why : null }];
  const asked = await ask(gateway, caller, { calls, external: false, joins: true }, signal);
  return asked.ok ? hold(gateway, only(asked.calls), args, signal) : said(true, asked.detail);
}

const AWAY = "Countersign could not answer. Make the same call again: it joins this one if that was received.";

function serverFor(gateway: Gateway, request: McpRequest, onError: (error: unknown) => void): Server {
  const server = new Server({ name: "countersign", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => {
    const ours = toolsOf(gateway, request.caller).filter(({ name, external }) => !external && name !== WAIT);
    return { tools: [...ours.map(listed), WAIT_TOOL] };
  });
  server.setRequestHandler("tools/call", ({ params }, { mcpReq }) => {
    const signal = AbortSignal.any([request.signal, mcpReq.signal]);
    // The library would send an error's own message, and that of a failed query lists its values.
    return callTool(gateway, { ...request, signal }, params.name, params.arguments ?? {}).catch((error: unknown) => {
      if (!signal.aborted) onError(error);
      return said(true, AWAY);
    });
  });
  return server;
}

export function answerMcp(
  gateway: Gateway,
  http: Request,
  parsedBody: unknown,
  request: McpRequest,
  onError: (error: unknown) => void,
): Promise<Response> {
  return createMcpHandler(() => serverFor(gateway, request, onError)).fetch(http, { parsedBody });
}
