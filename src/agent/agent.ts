import type { Closings } from "../actions/closings.js";
import { ScopeClosed } from "../actions/closings.js";
import { readControls } from "../actions/policies.js";
import { mayUse } from "../actions/signers.js";
import { type Model, ModelError, type Usage } from "../model/model.js";
import { type Person, readPerson } from "../people/people.js";
import type { Policy } from "../policy/policy.js";
import type { Lease } from "../queue/lease.js";
import { failRun } from "../runs/end.js";
import type { Run, RunServices } from "../runs/run.js";
import { readRunState, type RunState } from "../runs/state.js";
import type { ToolSpec } from "../tools/tool.js";

export interface Agent extends RunServices {
  model: Model;
  closings: Closings;
  channels: { isPublic(channel: string): Promise<boolean> };
}

/** A run, with what its prompts need to know about who asked. */
export interface Scene extends RunState {
  requester: Person;
  policy: Policy;
  /** The tools that exist for this requester. */
  specs: ToolSpec[];
}

export async function readScene({ database, tools }: Agent, runId: string): Promise<Scene | undefined> {
  return database.snapshot(async (db) => {
    const state = await readRunState(db, runId);
    const requester = state && (await readPerson(db, state.run.requester));
    if (!state || !requester) return undefined;
    const { policy } = await readControls(db);
    return { ...state, requester, policy, specs: tools.specs().filter((spec) => mayUse(policy, requester, spec)) };
  });
}

export function tokensOf({ input, output }: Usage): number {
  return input + output;
}

/**
 * Asks the model on a run's behalf. Null if the run ended instead: it was cancelled meanwhile, it has used its tokens,
 * or the model failed in a way that waiting does not cure. Other failures throw, for the work to be tried again.
 */
export async function consult<T>(
  agent: Agent,
  run: Run,
  lease: Lease,
  ask: (signal: AbortSignal) => Promise<T>,
): Promise<T | null> {
  const most = agent.settings.limits.tokens;
  if (run.tokens >= most) {
    await failRun(
      agent,
      run.id,
      `This run has used ${most.toLocaleString("en-US")} tokens, which is the limit for one run.`,
    );
    return null;
  }
  lease.signal.throwIfAborted();
  try {
    return await agent.closings.during(run.id, lease.signal, ask);
  } catch (error) {
    if (error instanceof ScopeClosed) return null;
    if (!(error instanceof ModelError) || error.retryable) throw error;
    await failRun(agent, run.id, error.message, tokensOf(error.usage));
    return null;
  }
}

/** Why work was given up, for a person in Slack. Only the model's errors are written for them. */
export function inPlainWords(error: unknown): string {
  return error instanceof ModelError
    ? `I tried five times. ${error.message}`
    : "Something went wrong on my side five times in a row. An admin can find the cause in the log.";
}

const MODEL_PATIENCE_MS = 60 * 60_000;

/** When to ask the model again after this failure; undefined if waiting will not help, or has not for an hour. */
export function untilModelRetry(_agent: Agent, error: ModelError, since: Date): number | undefined {
  const waitedMs = Date.now() - since.getTime();
  if (!error.retryable || waitedMs > MODEL_PATIENCE_MS) return undefined;
  // The longer it has been away, the less often it is asked.
  return Math.max(error.retryAfterMs ?? 0, Math.min(30_000, 1000 + waitedMs / 2)) * (1 + Math.random() / 5);
}
