import { count, desc, eq, isNotNull, ne } from "drizzle-orm";
import type { Database } from "../db/database.js";
import { actions, controls, people } from "../db/schema.js";
import type { Db } from "../db/transaction.js";
import { announce } from "./clients.js";
import { withScope } from "./command.js";
import { currentPolicy } from "./policies.js";
import { wakeBatches } from "./scope.js";
import type { Services } from "./services.js";
import { tellAdmins } from "./signers.js";
import { scopesWith } from "./store.js";

/** Stops every tool call from starting, or lets them start again. False if that was already so. */
export function setPaused(
  database: Database,
  paused: boolean,
  by: { id: string | null; name: string },
): Promise<boolean> {
  return database.transact("pause", async (tx) => {
    const [changed] = await tx.db.update(controls).set({ paused }).where(ne(controls.paused, paused)).returning();
    if (!changed) return false;
    tx.record({ kind: paused ? "calls.paused" : "calls.resumed", actor: by.id, data: { by: by.name } });
    // Looking for approved actions only after this commit misses none that was approved meanwhile.
    if (!paused) tx.schedule({ kind: "resume", subject: "all" });
    for (const { id } of await tx.db.select({ id: people.id }).from(people).where(isNotNull(people.homeOpenedAt)))
      tx.schedule({ kind: "home", subject: id });
    const text = `${by.name} ${paused ? "paused all tool calls. Approved actions wait until they are resumed" : "resumed tool calls"}.`;
    if (changed.policyId) await tellAdmins(tx, await currentPolicy(tx.db), `pause ${Date.now()}`, text);
    return true;
  });
}

export async function resumeAll(services: Services): Promise<void> {
  for await (const scope of scopesWith(services.database.db, eq(actions.status, "approved"))) {
    await withScope(services, "resume", { scope }, async (command) => {
      await wakeBatches(command.tx, [scope]);
      announce(command);
      command.changed();
    });
  }
}

/** The approved calls that a pause keeps back, counted by tool and requester, the most first. */
export function keptBack(db: Db): Promise<{ tool: string; requester: string; calls: number }[]> {
  return db
    .select({ tool: actions.tool, requester: actions.requester, calls: count() })
    .from(actions)
    .where(eq(actions.status, "approved"))
    .groupBy(actions.tool, actions.requester)
    .orderBy(desc(count()), actions.tool, actions.requester);
}
