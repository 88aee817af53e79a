import { ProtocolError, SdkHttpError } from "@modelcontextprotocol/client";
import { within } from "../../base/time.js";
import { neverLeft } from "../errors.js";
import type { CallContext, JsonObject, ToolResult } from "../tool.js";
import type { Connection } from "./connection.js";
import { toResult } from "./content.js";
import type { Session } from "./session.js";
import { NotSent } from "./stdio.js";

const LATE_MS = 10 * 60_000;
/** Internal error, connection closed and time-out: like HTTP's 5xx, they do not say how far the call got. */
const UNCLEAR_CODES = new Set([-32603, -32000, -32001]);

export interface Call {
  server: string;
  /** As the server knows it. */
  name: string;
  args: JsonObject;
  readOnly: boolean;
  /** Whether the server still defines the tool as it did when the call was approved. */
  unchanged: () => boolean;
}

// A server that is told to cancel sends no answer, yet may finish the work. So a write is left to
// run past its deadline: that ties the server up for longer, but tells us what happened.
async function send(session: Session, { name, args, readOnly }: Call, context: CallContext): Promise<ToolResult> {
  const cancel = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const atDeadline = (): void => void (timer = setTimeout(() => cancel.abort("time-out"), readOnly ? 0 : LATE_MS));
  context.signal.addEventListener("abort", atDeadline);
  try {
    const _meta = { "countersign/idempotencyKey": context.idempotencyKey };
    return toResult(await session.call({ name, arguments: args, _meta }, cancel.signal));
  } finally {
    context.signal.removeEventListener("abort", atDeadline);
    clearTimeout(timer);
  }
}

export async function callTool(connection: Connection, call: Call, context: CallContext): Promise<ToolResult> {
  const notSent = (why: string): ToolResult => ({
    outcome: "failed",
    text: `The call was not sent to ${call.server}: ${why}.`,
  });
  for (let attempt = 1; ; attempt++) {
    const session = await within(context.signal, connection.session());
    if (!session || context.signal.aborted) return notSent(connection.trouble ?? "time ran out");
    if (!call.unchanged()) return notSent("it has changed or removed this tool");
    try {
      return await send(session, call, context);
    } catch (error) {
      if (error instanceof NotSent || neverLeft(error) || session.expired(error)) {
        connection.drop(session, error);
        if (attempt === 1) continue;
        return notSent(session.explain(error));
      }
      const refused =
        (error instanceof ProtocolError && !UNCLEAR_CODES.has(error.code)) ||
        (error instanceof SdkHttpError && error.status >= 400 && error.status < 500);
      if (refused) return { outcome: "failed", text: `${call.server} refused the call: ${session.explain(error)}` };
      return { outcome: "in_doubt", text: `${call.server} gave no result: ${session.explain(error)}.` };
    }
  }
}
