import { randomUUID } from "node:crypto";
import { eq } from "drizzle-orm";
import { attach } from "../actions/attachments.js";
import { refuse, type Refused } from "../actions/command.js";
import type { Services } from "../actions/services.js";
import { isAdmin } from "../actions/signers.js";
import { cut } from "../base/text.js";
import { questions } from "../db/schema.js";
import type { Db } from "../db/transaction.js";
import { readPerson } from "../people/people.js";
import type { ToolFile } from "../tools/tool.js";
import { isWorthKeeping } from "./lessons.js";
import { changeRun, withRun, type Question, type RunCommand } from "./run.js";
import { proceed } from "./steps.js";

export type Asked = Pick<Question, "problem" | "question" | "options" | "context"> & { oneOff?: boolean | null };

const MOST_OPTIONS = 8;

export async function readQuestion(db: Db, id: string): Promise<Question | undefined> {
  return (await db.select().from(questions).where(eq(questions.id, id)))[0];
}

/** It is cut here, not on the card, so that the option someone picks is the answer that the model gets. */
export async function ask(command: RunCommand, asked: Asked, stepId: string | null): Promise<string> {
  const { tx, run, now } = command;
  const id = randomUUID();
  const options = [...new Set(asked.options.map((option) => cut(option.trim(), 200)))]
    .filter(Boolean)
    .slice(0, MOST_OPTIONS);
  const words = {
    problem: cut(asked.problem, 600),
    question: cut(asked.question, 600),
    context: cut(asked.context, 1200),
    options,
  };
  await tx.db.insert(questions).values({
    ...words,
    oneOff: asked.oneOff ?? false,
    id,
    runId: run.id,
    stepId,
    requester: run.requester,
    createdAt: now,
  });
  command.record({ kind: "question.asked", data: { id, question: words.question } });
  command.changed();
  return id;
}

export type AnswerRefusal = "may_not_answer" | "answered" | "ended";

/** An answer is a lesson only if the requester gave it, and it does not lean on files that a later run lacks. */
export function answerQuestion(
  services: Services,
  { id, runId }: Question,
  by: string,
  answer: string,
  files: ToolFile[] = [],
): Promise<{ ok: true } | Refused<AnswerRefusal>> {
  return withRun(services, "answer", runId, async (command) => {
    const { tx, run, now, policy } = command;
    const question = await readQuestion(tx.db, id);
    const isRequester = by === run.requester;
    if (!isRequester && !isAdmin(policy, await readPerson(tx.db, by)))
      return refuse(command, by, "answer", "may_not_answer");
    if (!question || question.closedAt) return refuse(command, by, "answer", question?.answer ? "answered" : "ended");

    await tx.db
      .update(questions)
      .set({
        answer,
        answeredBy: by,
        closedAt: now,
        lesson: isRequester && files.length === 0 && isWorthKeeping(question, answer),
      })
      .where(eq(questions.id, id));
    await attach(command, id, "given", files);
    command.record({ kind: "question.answered", actor: by, data: { id, answer } });
    command.changed();
    if (question.stepId) tx.schedule({ kind: "step", subject: question.stepId });
    else if (run.status === "planning") tx.schedule({ kind: "plan", subject: run.id });
    else {
      changeRun(command, { concerns: [...run.concerns, "Your question was answered."] });
      await proceed(command);
    }
    return { ok: true };
  });
}
