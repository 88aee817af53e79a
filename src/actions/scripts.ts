// The calls that a script proposes. They wait beside its result until its caller submits them, as a batch that has
// the script's own id.
import { and, countDistinct, eq, inArray, ne, sql } from "drizzle-orm";
import { actions, attachments } from "../db/schema.js";
import type { Db } from "../db/transaction.js";
import type { ProposedCall } from "../tools/tool.js";
import { argsOf, type Action } from "./action.js";
import { attach, readAttachments } from "./attachments.js";
import type { Command } from "./command.js";

/** The results that a later script reads share this many characters, which fits the sandbox's memory. */
const ROOM_FOR_RESULTS = 10_000_000;

export function keepProposed(command: Command, script: Action, calls: ProposedCall[] = []): Promise<void> {
  const file = { name: "proposed", mediaType: "application/json", bytes: Buffer.from(JSON.stringify(calls)) };
  return attach(command, script.id, "proposed", calls.length > 0 ? [file] : []);
}

/** What this script proposed, unless that has been submitted or refused. */
export async function readProposed(db: Db, { id, scopeId }: Action): Promise<ProposedCall[] | undefined> {
  const [kept] = await readAttachments(db, scopeId, [id], "proposed");
  return kept && (JSON.parse(kept.bytes.toString()) as ProposedCall[]);
}

/** False if they had been taken already. */
export async function takeProposed({ tx }: Command, { id, scopeId }: Action): Promise<boolean> {
  const isIt = and(eq(attachments.scopeId, scopeId), eq(attachments.owner, id), eq(attachments.role, "proposed"));
  return (await tx.db.delete(attachments).where(isIt).returning({ id: attachments.id })).length > 0;
}

/** The newest action of each call that this script proposed. */
export function proposedBy(all: Action[], script: Action): Action[] {
  return all.filter(({ batch, status }) => batch === script.id && status !== "superseded");
}

/** Those of these actions that no script among them proposed. */
export function withoutProposed(all: Action[]): Action[] {
  const ids = new Set(all.map(({ id }) => id));
  return all.filter(({ batch }) => !ids.has(batch));
}

/** How many calls a scope's scripts have had submitted. */
export async function countProposed(db: Db, scopeId: string): Promise<number> {
  const inScope = eq(actions.scopeId, scopeId);
  const [found] = await db
    .select({ calls: countDistinct(actions.number) })
    .from(actions)
    .where(and(inScope, inArray(actions.batch, db.select({ id: actions.id }).from(actions).where(inScope))));
  return found?.calls ?? 0;
}

/** What became of a script's calls, as JSON for a later script. Null if it proposed none. */
export async function resultsOfProposed(db: Db, scopeId: string, scriptId: string): Promise<string | null> {
  const whole = sql`coalesce(${actions.result}, ${actions.reason}, '')`;
  const share = sql`(${ROOM_FOR_RESULTS}::int / count(*) over ())::int`;
  const calls = await db
    .select({
      tool: actions.tool,
      args: actions.args,
      status: actions.status,
      result: sql<string>`left(${whole}, ${share})`,
      isCut: sql<boolean>`length(${whole}) > ${share}`,
    })
    .from(actions)
    .where(and(eq(actions.scopeId, scopeId), eq(actions.batch, scriptId), ne(actions.status, "superseded")))
    .orderBy(actions.number);
  const listed = calls.map((call) => {
    const { tool, status, result, isCut } = call;
    return {
      tool,
      args: argsOf(call),
      status,
      result: isCut ? `${result}\n[Cut: too long to pass on whole.]` : result,
    };
  });
  return calls.length > 0 ? JSON.stringify(listed) : null;
}
