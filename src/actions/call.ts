import { within } from "../base/time.js";
import { causeOf } from "../db/errors.js";
import { point } from "../db/point.js";
import type { JsonObject, Tool, ToolResult } from "../tools/tool.js";
import { argsOf, type Scope } from "./action.js";
import type { StartedCall } from "./claim.js";
import { withScope } from "./command.js";
import { recordLateResult } from "./outcome.js";
import type { Services } from "./services.js";
import { readAction } from "./store.js";
import { toolContext } from "./tool-context.js";

export const NO_RESULT = "The call started, but no result came back in time.";
const NOT_SENT = "The call was not sent: its deadline passed first.";

export interface Sending {
  tool: Tool;
  scope: Pick<Scope, "id" | "requester"> & { email?: string | null };
  args: JsonObject;
  idempotencyKey: string;
  timeoutMs: number;
  onLate?: (result: ToolResult) => void;
}

/** The one place where a tool runs. It resolves by the deadline, whether or not the tool heeds its signal. */
export async function send(
  services: Services,
  { tool, scope, args, idempotencyKey, timeoutMs, onLate }: Sending,
): Promise<ToolResult> {
  const deadline = new AbortController();
  const since = performance.now();
  point("before:tool", tool.spec.name);
  // A process that was frozen past the deadline must not call now: people may have decided its outcome meanwhile.
  const leftMs = timeoutMs - (performance.now() - since);
  if (leftMs <= 0) return { outcome: "failed", text: NOT_SENT, unsent: true };
  const running = tool
    .run(args, {
      idempotencyKey,
      ...toolContext(services, scope, deadline.signal),
      requesterEmail: scope.email ?? undefined,
    })
    .catch((error: unknown): ToolResult => ({ outcome: "in_doubt", text: causeOf(error) }))
    .finally(() => point("after:tool", tool.spec.name));
  const result = await within(leftMs, running);
  if (result) return result;
  deadline.abort();
  void running.then(onLate);
  return { outcome: "in_doubt", text: NO_RESULT };
}

/** `claimedAt` is `performance.now()` from before the claim's transaction: the tool's time runs from there. */
export async function callTool(
  services: Services,
  { action, tool, release, email }: StartedCall,
  claimedAt = performance.now(),
): Promise<ToolResult> {
  const { id, scopeId, requester } = action;
  const about = { run: scopeId, action: id, tool: action.tool };
  const recordLate = (result: ToolResult): Promise<void> =>
    withScope(services, "late-result", { action: id }, async (command) => {
      const current = await readAction(command.tx.db, id);
      if (current) await recordLateResult(command, current, result);
    });
  const result = await send(services, {
    tool,
    scope: { id: scopeId, requester, email },
    args: argsOf(action),
    idempotencyKey: id,
    timeoutMs: tool.spec.timeoutMs - (performance.now() - claimedAt),
    onLate: (late) => {
      if (late.outcome === "in_doubt") return;
      services.database
        .insist(() => recordLate(late))
        .catch((error: unknown) => services.log.error({ ...about, cause: causeOf(error) }, "a late result was lost"));
    },
  });
  release();
  services.log.info({ outcome: result.outcome, ...about }, "tool called");
  return result;
}
