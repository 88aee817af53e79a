import { ne } from "drizzle-orm";
import type { Database } from "../db/database.js";
import { controls } from "../db/schema.js";
import { withScope } from "./command.js";
import { currentPolicy } from "./policies.js";
import { scopesWith } from "./rejudge.js";
import type { Services } from "./services.js";
import { tellAdmins } from "./signers.js";
import { actionsOf } from "./store.js";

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
    const text = `${by.name} ${paused ? "paused all tool calls. Approved actions wait until they are resumed" : "resumed tool calls"}.`;
    if (changed.policyId) await tellAdmins(tx, await currentPolicy(tx.db), `pause ${Date.now()}`, text);
    return true;
  });
}

export async function resumeAll(services: Services): Promise<void> {
  for await (const scope of scopesWith(services, ["approved"])) {
    await withScope(services, "resume", { scope }, async (command) => {
      for (const action of await actionsOf(command.tx.db, scope))
        if (action.status === "approved") command.tx.schedule(action.wakes);
      command.changed();
    });
  }
}
