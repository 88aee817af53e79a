import { z } from "zod";
import { policyShape } from "./policy-schema.js";
import type { Limits } from "./settings.js";
import { toolsShape } from "./tools-schema.js";
import { address, channel, choice, count, duration, section, text } from "./values.js";

export const DEFAULT_LIMITS: Limits = {
  taskCharacters: 40_000,
  steps: 30,
  turns: 20,
  replans: 10,
  actions: 200,
  proposedActions: 5000,
  tokens: 1_000_000,
  unfinishedRuns: 10,
  resultCharacters: 20_000,
};

function limit(name: keyof Limits, meaning: string, least = 1): z.ZodOptional<z.ZodType<number>> {
  return count(least, 1_000_000_000).optional().describe(`${meaning} ${DEFAULT_LIMITS[name]} by default.`);
}

export const fileSchema = section({
  $schema: z.string().optional().describe("For editors; ignored."),
  ...policyShape,
  ...toolsShape,
  plans: section({
    approve: choice(["always", "writes"])
      .optional()
      .describe("always (the default), or writes: a plan that only reads starts by itself."),
  })
    .optional()
    .describe("When a plan waits for its requester."),
  instructions: z.string().trim().optional().describe("The company's standing guidance for the model."),
  limits: section({
    taskCharacters: limit("taskCharacters", "The length of a task."),
    steps: limit("steps", "Steps in a plan."),
    turns: limit("turns", "Model turns in a step without reaching a person."),
    replans: limit("replans", "Rewrites of the plan in a run.", 0),
    actions: limit("actions", "Tool calls in a run. Unless it is set, scripts may propose 5,000 more."),
    tokens: limit("tokens", "Model tokens in a run."),
    unfinishedRuns: limit("unfinishedRuns", "Unfinished runs for one person."),
    resultCharacters: limit("resultCharacters", "How much of one result the model sees."),
  })
    .optional()
    .describe("Past a limit comes a refusal that names it."),
  notices: section({
    email: section({
      url: address("smtps", "smtp").describe("The mail server, such as smtps://user:password@mail.example.com."),
      from: text.regex(/^.*@.*$/, "must be an email address").describe("The sender's address."),
    })
      .optional()
      .describe("Emails those who can sign."),
    webhook: section({
      url: address("https", "http").describe("Where notices are posted."),
      secret: text.describe("The key that each notice is signed with."),
    })
      .optional()
      .describe("Posts signed notices, for SMS or a pager."),
  })
    .optional()
    .describe("More ways to reach approvers. They carry a link to the card, and cannot approve."),
  audit: section({ channel: channel.optional().describe("Where the head of the audit chain is posted daily.") })
    .optional()
    .describe("The audit trail."),
  retention: duration()
    .optional()
    .describe("How long finished runs keep transcripts and pictures. By default, for ever."),
});

/** What `countersign.schema.json` holds. */
export function jsonSchema(): Record<string, unknown> {
  return { title: "countersign.yaml", ...z.toJSONSchema(fileSchema, { io: "input", target: "draft-7" }) };
}
