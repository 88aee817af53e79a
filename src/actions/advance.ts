import { insist } from "../db/insist.js";
import type { Tool, ToolResult } from "../tools/tool.js";
import { type Action, hasEnded, OPEN } from "./action.js";
import { callTool } from "./call.js";
import { type Claim, claim, type Next, NO_RESULT, resolveDoubt, SKIPPED, turnOrder, untilOverdue } from "./claim.js";
import { type Command, withScopeReading } from "./command.js";
import { move } from "./move.js";
import { giveUpCall, recordResult } from "./outcome.js";
import { mayBeStale, supersedeStale } from "./rejudge.js";
import type { Services } from "./services.js";
import { actionsOf, actionsOfBatch } from "./store.js";

/** Work that is leased gets no second job, so while a slow call runs we look for siblings approved meanwhile. */
const LOOK_AGAIN_MS = 500;

export interface Batch {
  scope: string;
  batch: string;
}

export interface Advanced {
  /** Whether every action of the batch has ended. */
  ended: boolean;
  /** When to advance again, if nothing else will wake the caller. */
  againMs?: number;
}

interface Calls {
  /** Calls of ours that have not been recorded yet, by action. */
  held: Map<string, Promise<void>>;
  results: Map<string, ToolResult>;
  mayStart: boolean;
  reserve: (tool: Tool) => Claim["release"] | null;
}

async function settle(held: Command, action: Action, calls: Calls): Promise<Next> {
  const result = calls.results.get(action.id);
  if (result?.outcome === "failed" && action.sends > 1) {
    // Another send may still have taken effect.
    const reason = `It was sent again after bringing no result, and then failed: ${result.text}`;
    if (action.status === "running") await giveUpCall(held, action, reason, true);
    return null;
  }
  if (result) await recordResult(held, action, result, true);
  if (action.status !== "running" || (calls.held.has(action.id) && !result)) return null;
  const wait = result ? 0 : untilOverdue(action, held.now);
  return wait > 0 ? wait : resolveDoubt(held, action, result?.text ?? NO_RESULT, calls.reserve);
}

interface Passed {
  next: Next[];
  ended: boolean;
  /** Whether any action has yet to start. */
  hasOpen: boolean;
}

/** Records what has come back, and claims whatever may start now. */
async function pass(held: Command, id: string, known: Action[], calls: Calls): Promise<Passed> {
  const current = (): Action[] =>
    known.filter(({ batch, status }) => batch === id && status !== "superseded").sort((a, b) => a.number - b.number);
  const next: Next[] = [];
  for (const action of current()) next.push(await settle(held, action, calls));
  if (turnOrder(current()).ready.some((action) => mayBeStale(held, action))) {
    known = await actionsOf(held.tx.db, held.scope.id);
    await supersedeStale(held, known);
  }

  const { ready, skipped } = turnOrder(current());
  for (const action of skipped)
    await move(held, action, "withdrawn", { cause: "skipped", reason: SKIPPED, isAwake: true });
  for (const action of ready) next.push(calls.mayStart ? await claim(held, action, calls.reserve) : 0);
  return { next, ended: current().every(hasEnded), hasOpen: current().some(({ status }) => OPEN.includes(status)) };
}

async function attempt(services: Services, { scope, batch }: Batch, calls: Omit<Calls, "reserve">): Promise<Passed> {
  const reserved: Claim["release"][] = [];
  const reserve = ({ spec }: Tool): Claim["release"] | null => {
    const release = calls.mayStart ? services.tools.reserve(spec.source) : null;
    if (release) reserved.push(release);
    return release;
  };
  try {
    return await withScopeReading(
      services,
      calls.results.size > 0 ? "record" : "claim",
      { scope },
      (db) => actionsOfBatch(db, scope, batch),
      (held, inBatch) => pass(held, batch, inBatch, { reserve, ...calls }),
    );
  } catch (error) {
    for (const release of reserved) release();
    throw error;
  }
}

/** Resolves when one of the calls has ended, or after `ms`. */
async function firstOf(calls: Iterable<Promise<void>>, ms: number | null): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([...calls, new Promise((resolve) => (timer = ms === null ? undefined : setTimeout(resolve, ms)))]);
  clearTimeout(timer);
}

/**
 * Runs all of a batch that may run, and records the results. Once `signal` aborts it starts nothing new, but still
 * waits for the calls that it has started.
 */
export async function advance(services: Services, batch: Batch, signal: AbortSignal): Promise<Advanced> {
  const held = new Map<string, Promise<void>>();
  const arrived = new Map<string, ToolResult>();
  for (;;) {
    const results = new Map(arrived);
    let claimedAt = 0;
    const once = (): Promise<Passed> => {
      claimedAt = performance.now();
      return attempt(services, batch, { held, results, mayStart: !signal.aborted });
    };
    const { next, ended, hasOpen } = await (results.size > 0 ? insist(once) : once()).catch(
      (error: unknown): Passed => {
        // A look between results can fail freely. Giving up here would lose the calls in hand.
        if (results.size > 0 || held.size === 0) throw error;
        return { next: [], ended: false, hasOpen: true };
      },
    );
    for (const id of results.keys()) {
      arrived.delete(id);
      held.delete(id);
    }
    for (const claimed of next.filter((each) => typeof each === "object" && each !== null)) {
      const { id } = claimed.action;
      held.set(
        id,
        callTool(services, claimed, claimedAt).then((result) => void arrived.set(id, result)),
      );
    }
    const waits = next.filter((each) => typeof each === "number");
    if (held.size === 0) return { ended, againMs: waits.length > 0 ? Math.min(...waits) : undefined };
    await firstOf(held.values(), hasOpen && !signal.aborted ? LOOK_AGAIN_MS : null);
  }
}
