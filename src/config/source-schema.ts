import { z } from "zod";
import { count, duration, flag, listOf, text } from "./values.js";

/** What every source of tools can be told. */
export const sourceShape = {
  allow: listOf(text).optional().describe("Only these groups' runs see these tools. By default, everyone's."),
  timeout: duration(1).optional().describe("How long one call may take. 60s by default."),
  concurrency: count(1, 1000).optional().describe("How many calls may run at once. 8 by default."),
};

/** Any scalar will do: `8080` and `true` are passed on as they were written. */
export const verbatim = z.string().meta({ type: ["string", "number", "boolean"] });

export const headers = z
  .record(
    z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a name that a header can have"),
    verbatim.refine((value) => /^[\t -~]*$/.test(value), "holds a line break or another character that no header can"),
  )
  .optional()
  .describe('Headers for every request, such as Authorization: "Bearer ${TOKEN}".');

export const sendRequester = flag
  .optional()
  .describe("Whether each call carries the requester's Slack id and email. False by default.");

export type WrittenSource = z.output<z.ZodObject<typeof sourceShape>>;
