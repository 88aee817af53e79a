import { and, eq } from "drizzle-orm";
import { actions } from "../db/schema.js";
import type { ToolContext } from "../tools/tool.js";
import type { Scope } from "./action.js";
import { filesForTools } from "./files.js";
import { resultsOfProposed } from "./scripts.js";
import type { Services } from "./services.js";
import { toolStore } from "./tool-state.js";

export function toolContext(
  services: Services,
  scope: Pick<Scope, "id" | "requester">,
  signal: AbortSignal,
): ToolContext {
  const { db } = services.database;
  return {
    scope: scope.id,
    requester: scope.requester,
    signal,
    files: filesForTools(db, scope.id, signal),
    store: toolStore(services, scope.id),
    async result(number: number): Promise<string | null> {
      if (!Number.isInteger(number) || Math.abs(number) > 2 ** 30) return null;
      const [row] = await db
        .select({ id: actions.id, result: actions.result })
        .from(actions)
        .where(and(eq(actions.scopeId, scope.id), eq(actions.number, number), eq(actions.status, "succeeded")));
      return row ? ((await resultsOfProposed(db, scope.id, row.id)) ?? row.result) : null;
    },
  };
}
