import { eq } from "drizzle-orm";
import { runs } from "../../db/schema.js";
import type { Message } from "../../runs/messages.js";
import { groupSeats } from "../../policy/need.js";
import type { Policy } from "../../policy/policy.js";
import { reach } from "../../policy/reach.js";
import { messagesHolding } from "../../runs/messages.js";
import { wouldTakeTyping } from "../../runs/requests.js";
import type { Plan } from "../../runs/run.js";
import { retryOrigin } from "../../runs/start.js";
import { readRunState, type RunState } from "../../runs/state.js";
import { readSchedule, type ListedSchedule } from "../../schedules/schedule.js";
import type { ToolSpec } from "../../tools/tool.js";
import { permalink } from "../api.js";
import { boardFor, readBasics, type Board } from "../approvals/board.js";
import type { SlackServices } from "../services.js";

/** All that a run's cards are drawn from. */
export interface RunBoard extends Board, RunState {
  specOf: (tool: string) => ToolSpec | undefined;
  isRetried: boolean;
  /** The schedule that its plan was saved as. */
  schedule: ListedSchedule | undefined;
  /** The address of another thread in its channel. */
  linkToThread: (thread: string) => string;
  /** The messages that hold its calls, oldest first. */
  holding: Message[];
}

/** The groups that calls to the tools of these plans could need. */
export function groupsPlanned({ tools }: SlackServices, policy: Policy, plans: Plan[]): string[] {
  const planned = new Set(plans.flatMap(({ steps }) => steps.flatMap((step) => step.tools)));
  const ways = [...planned].flatMap((name) =>
    reach(policy, { name, readOnly: tools.find(name)?.spec.readOnly ?? false }),
  );
  return ways.flatMap(({ need }) => groupSeats(need));
}

/** As of one moment. Undefined for a scope that has no run. */
export function readRunBoard(slack: SlackServices, id: string): Promise<RunBoard | undefined> {
  return slack.database.snapshot(async (db) => {
    const [state, basics] = await Promise.all([readRunState(db, id), readBasics(db, id)]);
    if (!state) return undefined;
    const { run, plans, questions } = state;
    const ids = [run.endedBy, ...questions.map(({ answeredBy }) => answeredBy)];
    return {
      ...state,
      ...(await boardFor(
        slack,
        db,
        { ...state, ...basics },
        { groups: groupsPlanned(slack, basics.policy, plans), ids },
      )),
      holding: await messagesHolding(db, state.scope),
      takesTyping: await wouldTakeTyping(db, state),
      isRetried: run.status === "failed" && (await db.$count(runs, eq(runs.origin, retryOrigin(id)))) > 0,
      schedule: run.status === "scheduled" ? await readSchedule(db, id) : undefined,
      linkToThread: (ts) => permalink(slack.identity, { channel: run.channel, ts }),
      specOf: (tool) => slack.tools.find(tool)?.spec,
    };
  });
}
