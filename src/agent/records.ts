import type { Action } from "../actions/action.js";
import { proposedBy, withoutProposed } from "../actions/scripts.js";
import { readResults } from "../actions/store.js";
import { cut } from "../base/text.js";
import type { Part } from "../model/model.js";
import { neighboursOf } from "../runs/history.js";
import type { Step } from "../runs/run.js";
import { actionsOfStep, currentActions, type RunState } from "../runs/state.js";
import type { Agent, Scene } from "./agent.js";
import { filesSection } from "./files.js";
import { describeProposed, RUN_CODE } from "./scripts.js";
import { section } from "./sections.js";

/** The results in one prompt share about this many characters, and so do the steps' summaries. */
const ROOM = 60_000;

function shareOf(room: number, among: number, least: number): number {
  return Math.max(least, Math.floor(room / (among || 1)));
}

/** A call as JSON, and apart from that the lines of its result, if it has one. */
type Described = { call: object; result: string[] };

/**
 * Results are often JSON themselves, and inside our own JSON each of their quotes would be escaped once more. So they
 * follow it as they are. Further lines are indented, so that nothing in a result can pass for a step or another result.
 */
function withResults(record: object, calls: Described[]): string {
  return [JSON.stringify(record), ...calls.flatMap(({ result }) => result)].join("\n");
}

/** Describes calls with as much of their results as there is room for. With no room, results are left out. */
async function callDescriber(
  { database, settings }: Agent,
  { run, actions: all }: RunState,
  actions: Action[],
  room: number,
): Promise<(action: Action) => Described> {
  const each = Math.min(settings.limits.resultCharacters, shareOf(room, actions.length, 100));
  const results = await readResults(database.db, run.id, room > 0 ? actions.map(({ id }) => id) : [], each);
  const forArgs = Math.max(each, 500);
  return (action) => {
    const { id, number, tool, args, status, reason, editedBy } = action;
    const calls = tool === RUN_CODE ? proposedBy(all, action) : [];
    const proposed = calls.length > 0 && { proposed: describeProposed(calls).join("\n") };
    const { text = "", length = 0 } = results.get(id) ?? {};
    const result = length > each ? `${text}… (cut from ${length} characters)` : text;
    const shown: unknown = args.length > forArgs ? cut(args, forArgs) : JSON.parse(args);
    const edited = editedBy && { edited: true };
    return {
      call: { number, tool, args: shown, status, ...edited, ...(!result && reason && { reason }), ...proposed },
      result: result ? [`Result ${number}: ${result.replace(/\r\n|[\n\v\f\r\x85\u2028\u2029]/g, "\n ")}`] : [],
    };
  };
}

/** A line of JSON for each step, and under it the results of its calls. `isKnown` picks among them. */
export async function progressSection(
  agent: Agent,
  state: RunState,
  isKnown: (step: Step) => boolean = () => true,
): Promise<Part[]> {
  const known = state.steps
    .filter((step) => step.status !== "dropped" && step.status !== "reached" && isKnown(step))
    .map((step) => ({ step, actions: withoutProposed(actionsOfStep(state, step)) }));
  const describe = await callDescriber(
    agent,
    state,
    known.flatMap(({ actions }) => actions),
    ROOM,
  );
  const lines = known.map(({ step: { key: id, title, tools, needs, status, summary }, actions }) => {
    const told = summary && cut(summary, shareOf(ROOM, known.length, 500));
    const calls = actions.map(describe);
    return withResults({ id, title, tools, needs, status, summary: told, calls: calls.map(({ call }) => call) }, calls);
  });
  return section("progress", lines.join("\n"));
}

/**
 * What runs did, from their action records. Of someone else's run, `reader` gets no results: those may come from
 * tools that do not exist for them. With `firstNumber` the runs are numbered, and calls that wait are left out, since
 * the reply reader has those as requests. `room` is for the results of each run.
 */
export async function runsSection(
  agent: Agent,
  tag: "earlier_runs" | "run",
  states: RunState[],
  reader: string,
  { firstNumber, room = ROOM / 10 }: { firstNumber?: number; room?: number } = {},
): Promise<Part[]> {
  const lines: string[] = [];
  for (const state of states) {
    const { task, status, ending, feedback, requester } = state.run;
    const actions = withoutProposed(currentActions(state)).filter(
      (action) => firstNumber === undefined || action.status !== "pending",
    );
    const isTheirs = requester === reader;
    const calls = actions.map(await callDescriber(agent, state, actions, isTheirs ? room : 0));
    const line = {
      ...(firstNumber !== undefined && { about: firstNumber + lines.length }),
      task: cut(task, 1000),
      ...(!isTheirs && { askedBy: "someone else" }),
      status,
      feedback: feedback.map((text) => cut(text, 1000)),
      answers: state.questions.flatMap(({ question, answer, forgotten }) =>
        answer && !forgotten ? { question, answer: cut(answer, 1000) } : [],
      ),
      steps: state.steps.flatMap((step) =>
        step.status === "dropped" ? [] : { title: step.title, status: step.status },
      ),
      calls: calls.map(({ call }) => call),
      ending: ending && cut(ending, 2000),
    };
    lines.push(withResults(line, calls));
  }
  return section(tag, lines.join("\n"));
}

/** The conversation's other runs, and this one's files. With `asOf`, only the runs that had ended by then. */
export async function background(agent: Agent, state: Scene, asOf?: Date): Promise<Part[]> {
  const { db } = agent.database;
  const others = (await neighboursOf(db, state.run)).filter(({ run }) => !asOf || (run.endedAt && run.endedAt <= asOf));
  return [
    ...(await runsSection(agent, "earlier_runs", others, state.run.requester)),
    ...(await filesSection(agent, state)),
  ];
}
