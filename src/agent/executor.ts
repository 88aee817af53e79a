import { eq } from "drizzle-orm";
import { hasEnded, needsPeople, type Action } from "../actions/action.js";
import { readAttachments } from "../actions/attachments.js";
import { proposedBy } from "../actions/scripts.js";
import { cut } from "../base/text.js";
import { steps, type TurnCall } from "../db/schema.js";
import type { Part } from "../model/model.js";
import type { Lease } from "../queue/lease.js";
import { failRun } from "../runs/end.js";
import type { Step, StoredTurn } from "../runs/run.js";
import { actionsOfStep, openQuestions, turnsOf } from "../runs/state.js";
import { commitTurn, keepScreenBefore, type Ending, type NewTurn } from "../runs/turns.js";
import { consult, readScene, tokensOf, type Agent, type Scene } from "./agent.js";
import { prepareCalls, replanReason } from "./calls.js";
import { functionsFor } from "./functions.js";
import { placeParts } from "./news.js";
import { executorPrompt } from "./prompts.js";
import { background, progressSection } from "./records.js";
import { historyOf } from "./results.js";
import { look } from "./screen.js";
import { RUN_CODE, submitScripts } from "./scripts.js";
import { fileParts, section, taskSections } from "./sections.js";

/** As things stood when the step began, so that all its turns share a prefix. */
async function contextOf(agent: Agent, scene: Scene, step: Step): Promise<Part[]> {
  const { run, plans } = scene;
  const plan = plans.find(({ version }) => version === step.version);
  const lessons = plans.flatMap((each) =>
    each.version <= step.version && each.status !== "replaced" ? each.lessons : [],
  );
  const began = step.startedAt ?? new Date();
  return [
    ...(await background(agent, scene, began)),
    ...taskSections(scene, began),
    ...section("lessons", [...new Set(lessons)].join("\n")),
    ...section(
      "plan",
      [plan?.description, ...(plan?.steps ?? []).map(({ id, title }) => `${id}. ${title}`)].join("\n"),
    ),
    ...(await progressSection(agent, scene, ({ endedAt }) => endedAt !== null && endedAt <= began)),
    ...fileParts("screen", await readAttachments(agent.database.db, run.id, [step.id], "before")),
  ];
}

/** The action that a call became and, if that is a script, those that it proposed. */
function madeBy(call: TurnCall, actions: Action[]): Action[] {
  const action = "action" in call ? actions.find(({ number }) => number === call.action) : undefined;
  return action ? [action, ...proposedBy(actions, action)] : [];
}

async function endingOf(
  agent: Agent,
  scene: Scene,
  step: Step,
  turns: StoredTurn[],
  text: string,
  replan: string | null,
): Promise<Ending> {
  const actions = actionsOfStep(scene, step);
  const didNotWork = (call: TurnCall): boolean =>
    "refusal" in call || madeBy(call, actions).some(({ status }) => status !== "succeeded");
  const hasFailed = turns.at(-1)?.calls.some(didNotWork) ?? false;
  const wasRefused = actions.some(({ status }) => ["rejected", "expired", "forbidden", "withdrawn"].includes(status));
  const actedOn = scene.specs.filter(
    ({ name, screen }) => screen && screen !== name && actions.some(({ tool, sends }) => tool === name && sends > 0),
  );
  const screen = await look(agent, scene, actedOn);
  const wasSteered =
    actions.some(({ editedBy }) => editedBy) || scene.questions.some(({ stepId }) => stepId === step.id);
  const concerns = [
    replan && `it asks for a new plan: ${replan}`,
    (hasFailed || wasRefused) && "a call failed or was refused.",
    screen.length > 0 && "it changed the screen.",
  ];
  return {
    status: hasFailed ? "failed" : replan ? "stopped" : "done",
    summary: cut(replan ? `Stopped for a new plan: ${replan}` : text, 8000),
    concern: concerns.find((concern) => typeof concern === "string") ?? null,
    concernIfMore: wasSteered ? "a person edited a call or answered a question." : null,
    screen,
  };
}

function turnsSinceAPerson(turns: StoredTurn[], actions: Action[]): number {
  const reached = turns.findLastIndex(({ calls }) =>
    calls.some((call) => "question" in call || madeBy(call, actions).some(needsPeople)),
  );
  return turns.length - 1 - reached;
}

/** False if there is nothing more to do for now. */
async function takeTurn(agent: Agent, scene: Scene, step: Step, turns: StoredTurn[], lease: Lease): Promise<boolean> {
  const most = agent.settings.limits.turns;
  if (turnsSinceAPerson(turns, actionsOfStep(scene, step)) >= most) {
    await failRun(
      agent,
      step.runId,
      `The step "${step.title}" took ${most} model turns without finishing, which is the limit.`,
    );
    return false;
  }
  const own = scene.specs.filter(({ name, screen }) => screen && step.tools.includes(name));
  if (
    turns.length === 0 &&
    own.length > 0 &&
    (await readAttachments(agent.database.db, step.runId, [step.id], "before")).length === 0
  ) {
    await keepScreenBefore(agent, lease, step, await look(agent, scene, own));
  }
  const parts = await contextOf(agent, scene, step);
  const { context, history, newParts } = placeParts(parts, turns, await historyOf(agent, scene, step, turns));
  const request = {
    system: executorPrompt(agent.settings, { hasScript: step.tools.includes(RUN_CODE), hasScreen: own.length > 0 }),
    context,
    title: step.title,
    functions: functionsFor(agent, scene, step),
    history,
  };
  const taken = await consult(agent, scene.run, lease, async (signal): Promise<NewTurn> => {
    const turn = await agent.model.turn({ ...request, signal });
    const said = {
      number: turns.length + 1,
      raw: turn.raw,
      tokens: tokensOf(turn.usage),
      feedbackSeen: scene.run.feedback.length,
      newParts,
    };
    const replan = replanReason(turn);
    if (turn.calls.length > 0 && replan === null)
      return { ...said, calls: await prepareCalls(agent, scene, step, turn, signal), ending: null };
    return { ...said, calls: [], ending: await endingOf(agent, scene, step, turns, turn.text, replan) };
  });
  return taken !== null && commitTurn(agent, lease, step, taken);
}

export async function runIdOf({ database }: Agent, stepId: string): Promise<string | undefined> {
  return (await database.db.select({ runId: steps.runId }).from(steps).where(eq(steps.id, stepId)))[0]?.runId;
}

/** Works on a step until it ends or has to wait. Waiting holds nothing: whatever it waits for makes it due again. */
export async function workStep(agent: Agent, stepId: string, lease: Lease): Promise<void> {
  const runId = await runIdOf(agent, stepId);
  while (runId) {
    const scene = await readScene(agent, runId);
    const step = scene?.steps.find(({ id }) => id === stepId);
    if (!scene || step?.status !== "running" || !actionsOfStep(scene, step).every(hasEnded)) return;
    if (openQuestions(scene).some((question) => question.stepId === stepId)) return;
    const turns = await turnsOf(agent.database.db, stepId);
    const last = turns.at(-1);
    if (last && (await submitScripts(agent, scene, step, last, lease))) continue;
    if (!(await takeTurn(agent, scene, step, turns, lease))) return;
  }
}
