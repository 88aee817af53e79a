import { readAttachments } from "../actions/attachments.js";
import { cut } from "../base/text.js";
import type { Part } from "../model/model.js";
import type { Lease } from "../queue/lease.js";
import { commitReview, isReviewDue } from "../runs/plans.js";
import { isUnfinished } from "../runs/state.js";
import { type Agent, consult, readScene, type Scene, tokensOf } from "./agent.js";
import { unseenBy } from "./files.js";
import { checkSteps, tidySteps } from "./planner.js";
import { REPLANNER, systemPrompt } from "./prompts.js";
import { background, progressSection } from "./records.js";
import { checkQuestion, reviewSchema } from "./schemas.js";
import { fileParts, section, shortToolList, taskSections } from "./sections.js";

/** The screen before and after the last step that changed one. */
async function screens({ database: { db } }: Agent, { run, steps, specs }: Scene): Promise<Part[]> {
  if (!specs.some(({ screen }) => screen)) return [];
  for (const step of steps.filter(({ endedAt }) => endedAt).sort((a, b) => Number(b.endedAt) - Number(a.endedAt))) {
    const after = await readAttachments(db, run.id, [step.id], "after");
    if (after.length === 0) continue;
    const before = await readAttachments(db, run.id, [step.id], "before");
    return [
      ...fileParts("screen", before, `Before step "${step.key}", `),
      ...fileParts("screen", after, `After step "${step.key}", `),
    ];
  }
  return [];
}

/** Looks at what has happened, and keeps, rewrites or ends the plan. */
export async function reviewRun(agent: Agent, runId: string, lease: Lease): Promise<void> {
  const scene = await readScene(agent, runId);
  if (!scene || !isReviewDue(scene)) return;
  const isAnythingLeft = scene.steps.some(isUnfinished);
  const concerns = [...scene.run.concerns, ...(isAnythingLeft ? [] : ["No step is left."])];
  const parts = [
    ...(await background(agent, scene)),
    ...taskSections(scene),
    ...section("plan", scene.plans.at(-1)?.description ?? ""),
    ...(await progressSection(agent, scene)),
    ...(await screens(agent, scene)),
    ...section("concerns", concerns.join("\n")),
  ];
  const said = await consult(agent, scene.run, lease, (signal) =>
    agent.model.structured({
      name: "review",
      schema: reviewSchema,
      system: systemPrompt(REPLANNER, agent.settings, shortToolList(scene.specs)),
      parts,
      signal,
      check: ({ reached, steps, question, answer }) => {
        if (question) return checkQuestion(question);
        if (steps?.length) return checkSteps(agent, scene, steps, reached);
        return isAnythingLeft || answer?.trim()
          ? null
          : "No step is left, so give new steps, a question or the answer.";
      },
    }),
  );
  if (!said) return;
  const { value, usage } = said;
  const review = { ...value, reasoning: cut(value.reasoning, 2000), steps: value.steps && tidySteps(value.steps) };
  const unseen = value.answer ? await unseenBy(agent, scene) : [];
  await commitReview(agent, lease, scene, { ...review, unseen }, tokensOf(usage));
}
