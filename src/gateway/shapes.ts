// What travels over HTTP. These schemas check requests, and are also what `/v1/openapi.json` describes.
import { z } from "@hono/zod-openapi";
import { TIERS } from "../policy/policy.js";
import { LIMITS } from "./gateway.js";

const STATUSES = [
  "pending",
  "approved",
  "running",
  "succeeded",
  "failed",
  "unknown",
  "released",
  "rejected",
  "expired",
  "withdrawn",
  "forbidden",
] as const;

/** Passed on untouched, for the tool to check. Parsing would drop a key named `__proto__` in silence. */
const args = z.unknown().openapi({ type: "object", additionalProperties: true, description: "At most 64 KB." });

export const actionBody = z
  .object({
    id: z.string().describe("It stays the same through edits."),
    tool: z.string(),
    args: z.record(z.string(), z.unknown()).describe("As they stand now, after defaults and edits."),
    status: z.enum(STATUSES),
    tier: z.enum(TIERS),
    reason: z.string().nullable().describe("Why it waits, or why it did not succeed."),
    result: z.string().nullable(),
    why: z.string(),
    task: z.string().nullable(),
    external: z.boolean().describe("Whether the client runs it."),
    claimable: z.boolean(),
    needs: z.string().nullable().describe("The open seats, in words."),
    waitingFor: z.array(z.string()).describe("The names of those who can sign now."),
    signedBy: z.array(z.string()),
  })
  .openapi("Action");
export type ActionBody = z.infer<typeof actionBody>;

const call = {
  tool: z.string().min(1).max(500),
  args: args.optional(),
  why: z.string().nullish().describe("For the card, which shows 600 characters."),
};
const forAll = {
  task: z.string().nullish().describe("Calls with the same task share a scope, and its `run` totals."),
  external: z.boolean().optional().describe("True to ask only for an external tool, false for one that we run."),
};

export const askBody = z.strictObject({ ...call, ...forAll });
export const batchBody = z.strictObject({
  calls: z.array(z.strictObject(call)).min(1).max(LIMITS.openActions),
  ...forAll,
});
export const claimBody = z.strictObject({
  report: z.boolean().optional().describe("False if no result will be reported. The call then ends as released."),
});
export const resultBody = z.strictObject({ ok: z.boolean(), text: z.string().default("") });

export const idPath = z.object({ id: z.string() });
export const waitQuery = z.object({
  wait: z.coerce
    .number()
    .min(0)
    .max(LIMITS.waitSeconds)
    .optional()
    .describe("Seconds to wait until the call has ended, is unknown, or can be claimed."),
});
export const keyHeader = z.object({
  "idempotency-key": z.string().min(1).max(255).optional().describe("The same key gives the same action."),
});

export const toolsBody = z.object({
  tools: z.array(
    z.object({
      name: z.string(),
      description: z.string(),
      input: z.record(z.string(), z.unknown()).describe("A JSON Schema."),
      readOnly: z.boolean(),
      external: z.boolean(),
    }),
  ),
});

export const problemBody = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.number(),
    detail: z.string(),
    code: z.string().describe("Such as unknown_tool."),
    problems: z.array(z.object({ argument: z.string().nullable(), message: z.string() })).optional(),
    index: z.number().optional().describe("Which of the calls is at fault, from 0."),
  })
  .openapi("Problem");
