import { and, eq, sql } from "drizzle-orm";
import { decrypt, encrypt } from "../base/encryption.js";
import { toolState } from "../db/schema.js";
import type { Db } from "../db/transaction.js";
import type { ToolContext } from "../tools/tool.js";
import type { Services } from "./services.js";

const PAGE = 100;

/** It is encrypted with the value, so that one scope's cookies cannot be copied to another. */
function placeOf(scope: string, key: string): string {
  return `${scope} ${key}`;
}

/** What tools keep for a scope, such as cookies, encrypted. */
export function toolStore({ database: { db }, storeKey, log }: Services, scope: string): ToolContext["store"] {
  return {
    async get(key: string): Promise<string | null> {
      const [row] = await db
        .select()
        .from(toolState)
        .where(and(eq(toolState.scopeId, scope), eq(toolState.key, key)));
      const text = row ? decrypt(storeKey, placeOf(scope, key), row.sealed) : null;
      // The tool then starts afresh, as by logging in again.
      if (row && text === null)
        log.warn({ run: scope }, "what a tool stored cannot be decrypted, and reads as missing");
      return text;
    },
    async set(key: string, value: string): Promise<void> {
      const sealed = encrypt(storeKey, placeOf(scope, key), value);
      await db.execute(sql`
        insert into tool_state (scope_id, key, sealed)
        select id, ${key}, ${sealed} from scopes where id = ${scope} and closed_at is null for share
        on conflict (scope_id, key) do update set sealed = excluded.sealed`);
    },
  };
}

/** Calls `visit` with each stored value, and stores what it returns in its place, unless a tool has changed it since. */
export async function rewriteToolState(db: Db, visit: (place: string, sealed: Buffer) => Buffer | null): Promise<void> {
  for (let last: typeof toolState.$inferSelect | undefined; ;) {
    const page = await db
      .select()
      .from(toolState)
      .where(last && sql`(${toolState.scopeId}, ${toolState.key}) > (${last.scopeId}, ${last.key})`)
      .orderBy(toolState.scopeId, toolState.key)
      .limit(PAGE);
    for (const row of page) {
      const sealed = visit(placeOf(row.scopeId, row.key), row.sealed);
      const isAsRead = and(
        eq(toolState.scopeId, row.scopeId),
        eq(toolState.key, row.key),
        eq(toolState.sealed, row.sealed),
      );
      if (sealed) await db.update(toolState).set({ sealed }).where(isAsRead);
    }
    if (page.length < PAGE) return;
    last = page.at(-1);
  }
}
