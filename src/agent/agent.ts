import { ScopeClosed, type Closings } from "../actions/closings.js";
import { readControls } from "../actions/policies.js";
import { retryAfterMs } from "../actions/services.js";
import { mayUse } from "../actions/signers.js";
import { ModelError, type Model, type Usage } from "../model/model.js";
import { readPerson, type Person } from "../people/people.js";
import type { Policy } from "../policy/policy.js";
import type { Lease } from "../queue/lease.js";
import { Postponed } from "../queue/workers.js";
import { failRun } from "../runs/end.js";
import { changeRun, withRun, type Run, type RunServices } from "../runs/run.js";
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
    const [state, { policy }] = await Promise.all([readRunState(db, runId), readControls(db)]);
    const requester = state && (await readPerson(db, state.run.requester));
    if (!state || !requester) return undefined;
    const specs = tools.specs().filter((spec) => !spec.external && mayUse(policy, requester, spec));
    return { ...state, requester, policy, specs };
  });
}

export function tokensOf({ input, output }: Usage): number {
  return input + output;
}

/**
 * Asks the model on a run's behalf. Null if the run ended instead: it was cancelled meanwhile, it has used its tokens,
 * or the model failed in a way that waiting does not cure. While the model is away, the work is postponed.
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
    const answer = await agent.closings.during(run.id, lease.signal, ask);
    if (run.modelAwaySince) await noteModel(agent, run, { modelAwaySince: null, modelProblem: null });
    return answer;
  } catch (error) {
    if (error instanceof ScopeClosed) return null;
    if (!(error instanceof ModelError)) throw error;
    const modelAwaySince = run.modelAwaySince ?? (await agent.database.now());
    const again = untilModelRetry(agent, error, modelAwaySince);
    if (again === undefined) {
      const reason = error.retryable
        ? `I waited for the model, and it did not come back. ${error.message}`
        : error.message;
      await failRun(agent, run.id, reason, tokensOf(error.usage));
      return null;
    }
    agent.log.warn({ run: run.id, cause: error.message }, "the run waits for the model");
    await noteModel(agent, run, { modelAwaySince, modelProblem: error.message });
    throw new Postponed(again);
  }
}

function noteModel(agent: Agent, { id }: Run, state: Pick<Run, "modelAwaySince" | "modelProblem">): Promise<void> {
  return withRun(agent, "note-model", id, async (command) => changeRun(command, state));
}

/** What a person in Slack is told when work is given up. */
export const GAVE_UP = "Something went wrong on my side five times in a row. An admin can find the cause in the log.";

/** When to ask the model again after this failure; undefined if waiting will not help, or our patience has run out. */
export function untilModelRetry({ patience }: Agent, error: ModelError, since: Date): number | undefined {
  const waitedMs = Date.now() - since.getTime();
  if (!error.retryable || waitedMs > patience.modelMs) return undefined;
  // The longer it has been away, the less often it is asked.
  return Math.max(error.retryAfterMs ?? 0, retryAfterMs(patience, waitedMs) / 2) * (1 + Math.random() / 5);
}
