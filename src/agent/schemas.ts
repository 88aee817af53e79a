import { z } from "zod";

export const questionSchema = z.object({
  problem: z.string().describe("What stops you, in a sentence."),
  question: z.string(),
  options: z.array(z.string()).describe("Up to five likely answers, or none."),
  context: z.string().describe("Facts that help them answer."),
  oneOff: z.boolean().nullable().describe("True if the answer holds for this task only, as an order number does."),
});

/** What the schema cannot say about a question. It goes back to the model. */
export function checkQuestion({ question }: z.infer<typeof questionSchema>): string | null {
  return question.trim() ? null : "The question is empty.";
}

const stepSchema = z.object({
  id: z.string().describe('Short and unique, such as "1".'),
  title: z.string().describe("The subgoal, as one specific imperative sentence."),
  tools: z.array(z.string()).describe("The exact names of the tools that it may use."),
  needs: z.array(z.string()).describe("The ids of the steps that must end first."),
});

export const planSchema = z.object({
  description: z.string().describe("The situation and what will be done, in one or two sentences."),
  reasoning: z.string().describe("Why these steps, briefly."),
  steps: z.array(stepSchema),
  question: questionSchema.nullable(),
  answer: z.string().nullable(),
  schedule: z
    .object({
      cron: z.string().nullable().describe("Five fields, in the requester's time zone, if it repeats."),
      at: z.string().nullable().describe("An ISO time, if it runs once."),
    })
    .nullable(),
  lessons: z.array(z.number()).nullable().describe("The numbers of the lessons that the plan relies on."),
});

export const reviewSchema = z.object({
  reasoning: z.string().describe("What happened, and what follows from it, briefly."),
  reached: z.array(z.string()).describe("The ids of waiting steps whose goal is already reached."),
  steps: z.array(stepSchema).nullable().describe("All the steps still to start, or null to keep those that wait."),
  question: questionSchema.nullable(),
  answer: z.string().nullable(),
});

export const replySchema = z.object({
  intent: z.enum(["approve", "reject", "cancel", "change", "answer", "task", "chat", "ignore"]),
  text: z.string(),
  about: z
    .number()
    .nullable()
    .describe("The number of the request or task that it is about. Null if it could be about more than one."),
});

export const replanSchema = z.object({ reason: z.string().describe("What you learned, and what should change.") });
