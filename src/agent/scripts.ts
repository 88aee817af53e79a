// The calls that a script proposed: checking them, and telling the model what became of them.
import type { Action } from "../actions/action.js";
import { ScopeClosed } from "../actions/closings.js";
import { readProposed } from "../actions/scripts.js";
import { checkAll } from "../actions/submit.js";
import { describeSums } from "../actions/sums.js";
import { groupBy } from "../base/lists.js";
import { cut, plural } from "../base/text.js";
import type { Policy } from "../policy/policy.js";
import type { Lease } from "../queue/lease.js";
import type { Step, StoredTurn } from "../runs/run.js";
import { commitScript, type CheckedScript } from "../runs/scripts.js";
import { isOffered, outsideThePlan } from "../runs/turns.js";
import type { ProposedCall } from "../tools/tool.js";
import type { Agent, Scene } from "./agent.js";
import { askedWith, describeUnfit } from "./calls.js";

export const RUN_CODE = "run_code";
/** Of a script's calls, the model is shown so many that succeeded, which is enough to see the shape of their results. */
export const RESULTS_SHOWN = 3;
const MISHAPS_SHOWN = 5;

/** Why a script of this step may not propose calls to this tool. */
function whyNotTool({ tools }: Agent, scene: Scene, step: Step, name: string): string | null {
  const spec = tools.find(name)?.spec;
  if (!spec || !isOffered({ ...scene, step, tools }, spec)) return outsideThePlan(name);
  if (name === RUN_CODE) return "A script cannot propose another script.";
  return spec.screen ? "A script cannot act on a screen. Make such calls yourself, one a turn." : null;
}

async function check(
  agent: Agent,
  scene: Scene,
  step: Step,
  script: Action,
  calls: ProposedCall[],
  signal: AbortSignal,
): Promise<CheckedScript["checked"]> {
  const misfit = (index: number, why: string): CheckedScript["checked"] => {
    const { tool = "", args } = calls[index] ?? {};
    return {
      ok: false,
      problem: `Call ${index + 1} of ${calls.length}, ${cut(`${tool} ${JSON.stringify(args)}`, 400)}: ${why}`,
    };
  };
  for (const name of new Set(calls.map(({ tool }) => tool))) {
    const why = whyNotTool(agent, scene, step, name);
    if (why)
      return misfit(
        calls.findIndex(({ tool }) => tool === name),
        why,
      );
  }
  const asked = calls.map(({ tool, args, why }) => askedWith(tool, args, why ?? script.why));
  const checked = await checkAll(agent, scene.scope, asked, signal);
  signal.throwIfAborted();
  return checked.ok ? checked : misfit(checked.index, describeUnfit(calls[checked.index]?.tool ?? "", checked));
}

/** Submits what the scripts of a step's last turn proposed. False if there was nothing to submit. */
export async function submitScripts(
  agent: Agent,
  scene: Scene,
  step: Step,
  { id, feedbackSeen }: StoredTurn,
  lease: Lease,
): Promise<boolean> {
  let hadCalls = false;
  for (const script of scene.actions) {
    if (script.batch !== id || script.tool !== RUN_CODE || script.status !== "succeeded") continue;
    const calls = await readProposed(agent.database.db, script);
    if (!calls) continue;
    hadCalls = true;
    const checked = await agent.closings
      .during(step.runId, lease.signal, (signal) => check(agent, scene, step, script, calls, signal))
      .catch((error: unknown) => (error instanceof ScopeClosed ? null : Promise.reject(error as Error)));
    if (checked) await commitScript(agent, lease, step, { script, feedbackSeen, checked });
  }
  return hadCalls;
}

export function inOneLine({ tool, args }: Action): string {
  return cut(`${tool} ${args}`, 300);
}

/** Counts, sums and the first few mishaps. Every result would cost more tokens than typing the calls did. */
export function describeProposed(calls: Action[], policy?: Policy): string[] {
  const byStatus = groupBy(calls, ({ status }) => status);
  const counts = [...byStatus].map(([status, { length }]) => `${length.toLocaleString("en-US")} ${status}`);
  const writes = (byStatus.get("succeeded") ?? []).filter(({ readOnly }) => !readOnly);
  const mishaps = calls.filter(({ status }) => !["pending", "approved", "running", "succeeded"].includes(status));
  const mishap = (call: Action): string =>
    `- ${inOneLine(call)} ${call.status}: ${cut(call.reason ?? "no reason given", 300)}`;
  return [
    `Of the script's ${plural(calls.length, "call")}: ${counts.join(", ")}.`,
    ...describeSums(writes, policy).map((sum) => `Over those that succeeded, ${sum}.`),
    ...(mishaps.length > 0 ? ["The first that did not succeed:", ...mishaps.slice(0, MISHAPS_SHOWN).map(mishap)] : []),
  ];
}
