import { causeOf } from "../db/errors.js";
import { insist } from "../db/insist.js";
import { point } from "../db/point.js";
import type { JsonObject, Tool, ToolResult } from "../tools/tool.js";
import { argsOf, type Scope } from "./action.js";
import { type Claim, NO_RESULT } from "./claim.js";
import { withScope } from "./command.js";
import { recordResult } from "./outcome.js";
import type { Services } from "./services.js";
import { readAction } from "./store.js";
import { toolContext } from "./tool-context.js";

const NOT_SENT = "The call was not sent: its deadline passed first.";

export interface Sending {
  tool: Tool;
  scope: Pick<Scope, "id" | "requester">;
  args: JsonObject;
  idempotencyKey: string;
  timeoutMs: number;
  onLate?: (result: ToolResult) => void;
}

/** The one place where a tool runs. It resolves by the deadline, whether or not the tool heeds its signal. */
export function send(
  services: Services,
  { tool, scope, args, idempotencyKey, timeoutMs, onLate }: Sending,
): Promise<ToolResult> {
  const deadline = new AbortController();
  const since = performance.now();
  point("before:tool", tool.spec.name);
  // A process that was frozen past the deadline must not call now: people may have settled the action meanwhile.
  if (performance.now() - since >= timeoutMs) return Promise.resolve({ outcome: "failed", text: NOT_SENT });
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      resolve({ outcome: "in_doubt", text: NO_RESULT });
      deadline.abort();
    }, timeoutMs);
    void tool
      .run(args, { idempotencyKey, ...toolContext(services, scope, deadline.signal) })
      .catch((error: unknown): ToolResult => ({ outcome: "in_doubt", text: causeOf(error) }))
      .then((result) => {
        clearTimeout(timer);
        point("after:tool", tool.spec.name);
        if (deadline.signal.aborted) onLate?.(result);
        else resolve(result);
      });
  });
}

/** `claimedAt` is `performance.now()` from before the claim's transaction: the tool's time runs from there. */
export async function callTool(
  services: Services,
  { action, tool, release }: Claim,
  claimedAt = performance.now(),
): Promise<ToolResult> {
  const { id, scopeId, requester } = action;
  const about = { run: scopeId, action: id, tool: action.tool };
  const recordLate = (result: ToolResult): Promise<void> =>
    withScope(services, "late-result", { action: id }, async (command) => {
      const current = await readAction(command.tx.db, id);
      // A failure of one send says nothing about the others.
      if (current && (current.sends === 1 || result.outcome === "succeeded"))
        await recordResult(command, current, result, false);
    });
  const result = await send(services, {
    tool,
    scope: { id: scopeId, requester },
    args: argsOf(action),
    idempotencyKey: id,
    timeoutMs: tool.spec.timeoutMs - (performance.now() - claimedAt),
    onLate: (late) => {
      if (late.outcome === "in_doubt") return;
      insist(() => recordLate(late)).catch((error: unknown) =>
        services.log.error({ ...about, cause: causeOf(error) }, "a late result was lost"),
      );
    },
  });
  release();
  services.log.info({ outcome: result.outcome, ...about }, "tool called");
  return result;
}
