import { and, eq, gt, inArray, notInArray, or } from "drizzle-orm";
import { actions } from "../db/schema.js";
import type { Db } from "../db/transaction.js";
import { addUp, countIn } from "../policy/amounts.js";
import { totalsUsed } from "../policy/judge.js";
import type { Totals } from "../policy/policy.js";
import { argsOf, LIVE, type Action } from "./action.js";
import type { Command } from "./command.js";

export const DAY_MS = 24 * 60 * 60 * 1000;

export const NO_TOTALS: Totals = { totals: { run: {}, day: {} }, calls: { run: 0, day: 0 } };

/** These count towards the day at any age, or calls could be parked for days and then approved all at once. */
const YET_TO_END: Action["status"][] = ["pending", "approved", "running"];

type Counted = Pick<Action, "args">;

export function totalsOf(run: Counted[], day: Counted[]): Totals {
  return addUp(run.map(argsOf), day.map(argsOf));
}

export function totalsWith(soFar: Totals, call: Counted): Totals {
  const args = argsOf(call);
  return countIn(countIn(soFar, "run", args), "day", args);
}

/** A requester's calls to a tool that count towards a daily total. */
export function callsOfTheDay(
  db: Db,
  requester: string,
  tool: string,
  now: Date,
  except: string[] = [],
): Promise<Counted[]> {
  return db
    .select({ args: actions.args })
    .from(actions)
    .where(
      and(
        eq(actions.requester, requester),
        eq(actions.tool, tool),
        or(inArray(actions.status, YET_TO_END), gt(actions.changedAt, new Date(now.getTime() - DAY_MS))),
        inArray(actions.status, LIVE),
        notInArray(actions.id, except),
      ),
    );
}

/** The totals so far, for each of these tools whose rules read any. The actions in `except` are left out. */
export async function readTotals(
  { tx, policy, scope, now }: Command,
  tools: string[],
  except: string[] = [],
): Promise<Map<string, Totals>> {
  const counted = tools.filter((tool) => Object.values(totalsUsed(policy, tool)).includes(true));
  if (counted.length === 0) return new Map();
  // A command locks one scope, and locks it first, so taking this second cannot deadlock.
  await tx.lock(`totals ${scope.requester}`);
  const isHere = and(eq(actions.scopeId, scope.id), inArray(actions.status, LIVE), notInArray(actions.id, except));
  const read = async (tool: string): Promise<[string, Totals]> => {
    const here = tx.db
      .select({ args: actions.args })
      .from(actions)
      .where(and(isHere, eq(actions.tool, tool)));
    return [tool, totalsOf(...(await Promise.all([here, callsOfTheDay(tx.db, scope.requester, tool, now, except)])))];
  };
  return new Map(await Promise.all(counted.map(read)));
}
