import { z } from "zod";
import type { ModelRequest } from "./request.js";

const progressSchema = z.object({
  id: z.string(),
  title: z.string(),
  status: z.string(),
  summary: z.string().nullish(),
  calls: z
    .array(
      z.object({
        number: z.number().nullish(),
        tool: z.string(),
        args: z.unknown().optional(),
        status: z.string(),
        reason: z.string().nullish(),
        result: z.string().nullish(),
      }),
    )
    .default([]),
});

export type StepProgress = z.infer<typeof progressSchema>;

/** The text between `<name>` and `</name>`, each on a line of its own; empty if there is none. */
export function section({ text }: Pick<ModelRequest, "text">, name: string): string {
  return new RegExp(`^<${name}>$(.*?)^</${name}>$`, "ms").exec(text)?.[1]?.trim() ?? "";
}

/** How far each step has come, as a `review` or `step` request tells it. */
export function progress(request: Pick<ModelRequest, "text">): StepProgress[] {
  const text = section(request, "progress");
  const results = new Map(
    [...text.matchAll(/^Result (\d+): (.*(?:\n .*)*)/gm)].map(([, number, result = ""]) => [
      Number(number),
      result.replaceAll("\n ", "\n"),
    ]),
  );
  const lines = text.split("\n").filter((line) => line.startsWith("{"));
  return lines.map((line) => {
    const step = progressSchema.parse(JSON.parse(line));
    // Version 0.1.0, which the benchmark also runs against these scripts, has each result inside the JSON.
    for (const call of step.calls) call.result ??= results.get(call.number ?? 0) ?? call.reason;
    return step;
  });
}

export function hasEnded({ status }: StepProgress): boolean {
  return status !== "waiting" && status !== "running";
}
