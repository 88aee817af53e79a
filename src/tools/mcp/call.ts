import { within } from "../../base/time.js";
import { neverLeft } from "../errors.js";
import { requesterHeaders } from "../requester.js";
import type { CallContext, JsonObject, ToolResult } from "../tool.js";
import type { Connection } from "./connection.js";
import { toResult } from "./content.js";
import type { Session } from "./session.js";
import { NotSent } from "./stdio.js";
import { inWords, isRefusal, isUnauthorized, type Trouble } from "./trouble.js";

const LATE_MS = 10 * 60_000;

export interface Call {
  server: string;
  /** As the server knows it. */
  name: string;
  args: JsonObject;
  schema: JsonObject;
  readOnly: boolean;
  sendRequester: boolean;
  /** Whether the server still defines the tool as it did when the call was approved. */
  unchanged: () => boolean;
}

// A server that is told to cancel sends no answer, yet may finish the work. So a write is left to
// run past its deadline: that ties the server up for longer, but tells us what happened.
async function send(session: Session, call: Call, context: CallContext): Promise<ToolResult> {
  const { name, args, schema, readOnly, sendRequester } = call;
  const cancel = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const atDeadline = (): void => void (timer = setTimeout(() => cancel.abort("time-out"), readOnly ? 0 : LATE_MS));
  context.signal.addEventListener("abort", atDeadline);
  try {
    const { idempotencyKey, requester: id, requesterEmail: email } = context;
    const _meta = {
      "countersign/idempotencyKey": idempotencyKey,
      ...(sendRequester && { "countersign/requester": { id, ...(email && { email }) } }),
    };
    const headers = sendRequester ? requesterHeaders(context) : {};
    const params = { name, arguments: args, _meta };
    return toResult(await session.call({ params, schema, headers, signal: cancel.signal }));
  } finally {
    context.signal.removeEventListener("abort", atDeadline);
    clearTimeout(timer);
  }
}

export function unsentResult(server: string, trouble: Trouble | null): ToolResult {
  const { cause = "time ran out", fix = null } = trouble ?? {};
  const why = inWords({ cause, fix: fix ?? "Check that the server is running." });
  return { outcome: "failed", unsent: true, text: `The call was not sent to ${server}: ${why}` };
}

export async function callTool(connection: Connection, call: Call, context: CallContext): Promise<ToolResult> {
  const notSent = (trouble: Trouble | null): ToolResult => unsentResult(call.server, trouble);
  for (let attempt = 1; ; attempt++) {
    const session = await within(context.signal, connection.freshSession());
    if (!session || context.signal.aborted) return notSent(connection.trouble);
    if (!call.unchanged())
      return notSent({ cause: "it has changed or removed this tool", fix: "The call needs proposing again." });
    try {
      const result = await send(session, call, context);
      connection.setUnauthorized(null);
      return result;
    } catch (error) {
      const trouble = session.explain(error);
      if (error instanceof NotSent || neverLeft(error) || session.expired(error)) {
        connection.drop(session, error);
        if (attempt === 1) continue;
        return notSent(trouble);
      }
      if (isUnauthorized(error)) connection.setUnauthorized(trouble);
      if (isRefusal(error)) return { outcome: "failed", text: `${call.server} refused the call: ${inWords(trouble)}` };
      return { outcome: "in_doubt", text: `${call.server} gave no result: ${inWords(trouble)}` };
    }
  }
}
