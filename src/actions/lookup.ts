import { randomUUID } from "node:crypto";
import { cut } from "../base/text.js";
import type { Lease } from "../queue/lease.js";
import type { Again } from "../queue/workers.js";
import type { JsonObject, Tool, ToolResult } from "../tools/tool.js";
import { freeze, type Action, type Scope } from "./action.js";
import { send } from "./call.js";
import { withScope, type Command } from "./command.js";
import { LOOKUP_MS } from "./facts.js";
import { judgeCall } from "./requirement.js";
import type { Services } from "./services.js";
import { actionsIn, changeAction, readAction } from "./store.js";
import { toolContext } from "./tool-context.js";
import { readTotals, totalsWith } from "./totals.js";

const BUSY_MS = 500;

interface Lookup {
  scope: Pick<Scope, "id" | "requester">;
  tool: string;
  args: unknown;
  purpose: "preview" | "screen";
  /** The action that it is for. */
  action?: string;
}

async function whyNot(
  command: Command,
  { spec }: Tool,
  args: JsonObject,
  purpose: Lookup["purpose"],
): Promise<string | null> {
  if (command.scope.closedAt) return "The run has ended.";
  if (command.paused) return "All tool calls are paused.";
  const soFar = (await readTotals(command, [spec.name])).get(spec.name);
  const totals = soFar ? totalsWith(soFar, { args: freeze(args) }) : null;
  if (!spec.readOnly || judgeCall(command, spec, args, { totals }).tier !== "low") {
    return `${spec.name} is not a low read that the requester may use.`;
  }
  // Looking at a screen sends nothing anywhere, so the checkboxes leave it alone.
  const isTicked = purpose === "preview" && spec.checkbox && command.scope.ticks.includes(spec.checkbox);
  return isTicked ? "The requester asked to approve each such call." : null;
}

/** A read that we make ourselves, for a card or a prompt. It must be one that would run unasked anyway. */
export async function readUnasked(
  services: Services,
  { scope, tool: name, args, purpose, action }: Lookup,
): Promise<ToolResult | { outcome: "busy"; text: string; images?: never }> {
  const failed = (text: string): ToolResult => ({ outcome: "failed", text });
  const tool = services.tools.find(name);
  if (!tool) return failed(`${name} is not available.`);
  const timeoutMs = Math.min(tool.spec.timeoutMs, LOOKUP_MS);
  const prepared = await tool.prepare(args, toolContext(services, scope, AbortSignal.timeout(timeoutMs)));
  if (!prepared.ok) return failed(prepared.problems.map(({ message }) => message).join(" "));
  if (prepared.caution) return failed(prepared.caution);
  const release = services.tools.reserve(tool.spec.source);
  if (!release) return { outcome: "busy", text: "Its source is busy." };
  try {
    const refusal = await withScope(services, "lookup", { scope: scope.id }, async (command) => {
      const reason = await whyNot(command, tool, prepared.args, purpose);
      if (!reason)
        command.record({
          kind: "lookup.made",
          actionId: action,
          data: { tool: name, args: freeze(prepared.args), purpose },
        });
      return reason;
    });
    if (refusal) return failed(refusal);
    return await send(services, { tool, scope, args: prepared.args, idempotencyKey: randomUUID(), timeoutMs });
  } finally {
    release();
  }
}

export function awaitsPreview({ status, requirement, preview }: Action): boolean {
  return status === "pending" && requirement.preview !== null && preview === null;
}

/** Makes the lookups that a scope's waiting actions show on their cards. */
export async function fillPreviews(services: Services, scopeId: string, lease: Lease): Promise<Again> {
  for (const { id, requester, requirement } of (await actionsIn(services.database.db, scopeId, ["pending"])).filter(
    awaitsPreview,
  )) {
    lease.signal.throwIfAborted();
    const wanted = requirement.preview;
    if (!wanted) continue;
    const { outcome, text } =
      "problem" in wanted
        ? { outcome: "failed", text: wanted.problem }
        : await readUnasked(services, { ...wanted, scope: { id: scopeId, requester }, purpose: "preview", action: id });
    if (outcome === "busy") return BUSY_MS;
    await withScope(services, "preview", { action: id }, async (command) => {
      const action = await readAction(command.tx.db, id);
      const preview = { ok: outcome === "succeeded", text: cut(text, 800) };
      if (action?.status === "pending") changeAction(command, action, { preview });
    });
  }
}
