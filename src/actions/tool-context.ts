import { and, eq, sql } from "drizzle-orm";
import { decrypt, encrypt } from "../base/encryption.js";
import { actions, toolState } from "../db/schema.js";
import type { ToolContext } from "../tools/tool.js";
import type { Scope } from "./action.js";
import { filesForTools } from "./files.js";
import { resultsOfProposed } from "./scripts.js";
import type { Services } from "./services.js";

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
    store: {
      async get(key: string): Promise<string | null> {
        const [row] = await db
          .select()
          .from(toolState)
          .where(and(eq(toolState.scopeId, scope.id), eq(toolState.key, key)));
        // After a change of key this is null, and the tool starts afresh, as by logging in again.
        return row ? decrypt(services.storeKey, `${scope.id} ${key}`, row.sealed) : null;
      },
      async set(key: string, value: string): Promise<void> {
        const sealed = encrypt(services.storeKey, `${scope.id} ${key}`, value);
        await db.execute(sql`
          insert into tool_state (scope_id, key, sealed)
          select id, ${key}, ${sealed} from scopes where id = ${scope.id} and closed_at is null for share
          on conflict (scope_id, key) do update set sealed = excluded.sealed`);
      },
    },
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
