import type { z } from "zod";
import { cut } from "../base/text.js";
import type { PlannedStep } from "../db/schema.js";
import type { Part } from "../model/model.js";
import type { Lease } from "../queue/lease.js";
import { stepsProblem } from "../runs/check-steps.js";
import { describeLesson, relevantLessons } from "../runs/lessons.js";
import { commitDraft, type Draft } from "../runs/plans.js";
import { hasRoomForSchedule, TOO_MANY_SCHEDULES } from "../runs/save-schedule.js";
import { openQuestions } from "../runs/state.js";
import { readTiming, type TimingReading } from "../runs/timing.js";
import { type Agent, consult, readScene, type Scene, tokensOf } from "./agent.js";
import { unseenBy } from "./files.js";
import { PLANNER, systemPrompt } from "./prompts.js";
import { background, progressSection } from "./records.js";
import { checkQuestion, planSchema } from "./schemas.js";
import { look } from "./screen.js";
import { fileParts, section, taskSections, toolList } from "./sections.js";

/** Every step has these two, so a model that lists them has made no mistake. */
const BUILT_IN = ["ask_user", "replan"];

export function tidySteps(steps: PlannedStep[]): PlannedStep[] {
  return steps.map(({ id, title, tools, needs }) => ({
    id,
    title: title.replace(/\s+/g, " ").trim(),
    tools: [...new Set(tools)].filter((tool) => !BUILT_IN.includes(tool)),
    needs: [...new Set(needs)],
  }));
}

export function checkSteps(
  { settings }: Agent,
  { specs, steps: earlier }: Scene,
  steps: PlannedStep[],
  reached: string[] = [],
): string | null {
  return stepsProblem(tidySteps(steps), {
    tools: new Set(specs.map(({ name }) => name)),
    started: new Set(earlier.filter(({ startedAt }) => startedAt).map(({ key }) => key)),
    reached: new Set([...reached, ...earlier.filter(({ status }) => status === "reached").map(({ key }) => key)]),
    mostSteps: settings.limits.steps,
  });
}

async function situation(agent: Agent, scene: Scene, lessons: string[]): Promise<Part[]> {
  const previous = scene.plans.at(-1);
  return [
    ...section("lessons", lessons.map((lesson, index) => `${index + 1}. ${lesson}`).join("\n")),
    ...(await background(agent, scene)),
    ...taskSections(scene),
    ...section("plan", previous ? JSON.stringify({ description: previous.description, steps: previous.steps }) : ""),
    ...(await progressSection(agent, scene)),
    ...fileParts("screen", await look(agent, scene, scene.specs)),
  ];
}

/** Otherwise the first person to need such a server would be told only that there is no tool for their task. */
function unconnectedServers({ tools }: Agent): string {
  const advice = "has tools too, once the requester has clicked Connect under My accounts in your Home tab.";
  return tools
    .awaitingAccounts()
    .map((server) => `\n(${server} ${advice})`)
    .join("");
}

/** A run that a schedule started, or that has begun its steps, cannot be put off: its plan is for now. */
function timingOf(scene: Scene, { schedule, steps }: z.infer<typeof planSchema>, now: Date): TimingReading | null {
  const isForNow = scene.run.scheduleId !== null || scene.steps.length > 0 || steps.length === 0;
  return isForNow ? null : readTiming(schedule, scene.requester.timeZone, now);
}

/** What a draft makes of the planner's schedule. One that cannot be kept leaves no steps, only an answer that says why. */
async function scheduling(
  { database }: Agent,
  { run }: Scene,
  reading: TimingReading | null,
): Promise<Partial<Draft> & Pick<Draft, "timing">> {
  if (!reading) return { timing: null };
  if (reading.ok && (await hasRoomForSchedule(database.db, run.requester))) return { timing: reading.timing };
  // The answer is read as Markdown, in which the stars of a cron line would vanish.
  const problem = (reading.ok ? TOO_MANY_SCHEDULES : reading.problem).replaceAll('"', "`");
  return { timing: null, steps: [], answer: `I can't schedule that. ${problem}` };
}

/** Writes a run's first plan, or its next after feedback or an answer. */
export async function writePlan(agent: Agent, runId: string, lease: Lease): Promise<void> {
  const scene = await readScene(agent, runId);
  if (scene?.run.status !== "planning" || openQuestions(scene).some(({ stepId }) => stepId === null)) return;
  const isPublic = (channel: string): Promise<boolean> => agent.channels.isPublic(channel);
  const lessons = (await relevantLessons(agent.database.db, scene.run, isPublic)).map(describeLesson);
  const parts = await situation(agent, scene, lessons);
  const now = await agent.database.now();
  let wasToldOfTiming = false;
  const said = await consult(agent, scene.run, lease, (signal) =>
    agent.model.structured({
      name: "plan",
      schema: planSchema,
      system: systemPrompt(PLANNER, agent.settings, toolList(scene.specs) + unconnectedServers(agent)),
      parts,
      signal,
      check: (plan) => {
        const { steps, question, answer } = plan;
        if (question) return checkQuestion(question);
        const timing = timingOf(scene, plan, now);
        // It may be the model's slip, so it gets one chance. If it stays, the requester asked for it, and is told.
        if (timing?.ok === false && !wasToldOfTiming) {
          wasToldOfTiming = true;
          return `${timing.problem} Correct it if the mistake is yours. If it is what they asked for, leave it.`;
        }
        if (steps.length > 0) return checkSteps(agent, scene, steps);
        return answer?.trim() ? null : "Give steps, a question or an answer.";
      },
    }),
  );
  if (!said) return;
  const { value, usage } = said;
  const draft = {
    ...value,
    description: cut(value.description, 1000),
    reasoning: cut(value.reasoning, 2000),
    steps: tidySteps(value.steps),
    lessons: lessons.filter((_, index) => value.lessons?.includes(index + 1)),
    unseen: value.answer ? await unseenBy(agent, scene) : [],
    ...(await scheduling(agent, scene, timingOf(scene, value, now))),
  };
  await commitDraft(agent, lease, scene.run, draft, tokensOf(usage));
}
