import { and, eq, sql } from "drizzle-orm";
import { decrypt, encrypt } from "../base/encryption.js";
import { plural } from "../base/text.js";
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

async function* storedValues(db: Db): AsyncGenerator<typeof toolState.$inferSelect> {
  for (let last: typeof toolState.$inferSelect | undefined; ;) {
    const page = await db
      .select()
      .from(toolState)
      .where(last && sql`(${toolState.scopeId}, ${toolState.key}) > (${last.scopeId}, ${last.key})`)
      .orderBy(toolState.scopeId, toolState.key)
      .limit(PAGE);
    yield* page;
    if (page.length < PAGE) return;
    last = page.at(-1);
  }
}

/**
 * Re-encrypts what was stored under the previous key, and warns of what neither key opens. By default the key comes
 * from the bot token, so an operator can change it without knowing that they have.
 */
export async function reencryptToolState(
  { database: { db }, storeKey, log }: Pick<Services, "database" | "storeKey" | "log">,
  previousKey: Buffer | undefined,
): Promise<void> {
  let unreadable = 0;
  for await (const { scopeId, key, sealed } of storedValues(db)) {
    const place = placeOf(scopeId, key);
    if (decrypt(storeKey, place, sealed) !== null) continue;
    const text = previousKey ? decrypt(previousKey, place, sealed) : null;
    // A tool in another process may have stored something newer since this was read.
    const isAsRead = and(eq(toolState.scopeId, scopeId), eq(toolState.key, key), eq(toolState.sealed, sealed));
    if (text === null) unreadable++;
    else
      await db
        .update(toolState)
        .set({ sealed: encrypt(storeKey, place, text) })
        .where(isAsRead);
  }
  if (unreadable === 0) return;
  const cause = "COUNTERSIGN_ENCRYPTION_KEY has changed, or without one the bot token";
  const fix = previousKey
    ? "COUNTERSIGN_PREVIOUS_KEY is not the old one"
    : "Set COUNTERSIGN_PREVIOUS_KEY to the old one, and restart";
  log.warn(`${plural(unreadable, "stored value")} of tools cannot be decrypted: ${cause}. ${fix}.`);
}
