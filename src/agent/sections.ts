import { cut, decode } from "../base/text.js";
import type { Part } from "../model/model.js";
import type { ToolFile, ToolSpec } from "../tools/tool.js";
import type { Scene } from "./agent.js";

const TAGS =
  /<(?=[\s/]{0,4}(task|feedback|answers|thread|reply|progress|lessons|plan|earlier_runs|file|screen|concerns|requests|run|requester)\s{0,4}>)/gi;

/** A named part of a prompt. Text inside it cannot close it, or open another. */
export function section(tag: string, text: string): Part[] {
  return text === "" ? [] : [{ type: "text", text: `<${tag}>\n${text.replace(TAGS, "‹")}\n</${tag}>` }];
}

export function fileParts(tag: "file" | "screen", files: ToolFile[], label = ""): Part[] {
  return files.flatMap(({ name, mediaType, bytes }): Part[] =>
    mediaType.startsWith("image/")
      ? [...section(tag, `${label}${name}: the picture below`), { type: "image", mediaType, bytes }]
      : section(tag, `${label}${name}:\n${decode(bytes)}`),
  );
}

/** Every tool in a line, so that the planner can see hundreds. */
export function toolList(specs: ToolSpec[]): string {
  const room = Math.max(80, Math.min(400, Math.floor(40_000 / (specs.length || 1))));
  return specs
    .map(({ name, description, readOnly, input: { properties } }) => {
      const names =
        typeof properties === "object" && properties ? cut(Object.keys(properties).join(", "), room / 2) : "";
      return `- ${name}(${names})${readOnly ? " [reads]" : ""}: ${cut(description.replace(/\s+/g, " "), room)}`;
    })
    .join("\n");
}

/** For the replanner, which seldom adds a tool: each one's name and first sentence. */
export function shortToolList(specs: ToolSpec[]): string {
  const firstSentence = (text: string): string => text.replace(/\s+/g, " ").split(/(?<=\.) /, 1)[0] ?? "";
  return specs
    .map(
      ({ name, description, readOnly }) =>
        `- ${name}${readOnly ? " [reads]" : ""}: ${cut(firstSentence(description), 80)}`,
    )
    .join("\n");
}

export function timeIn(timeZone: string | null, at: Date): string {
  try {
    const time = at.toLocaleString("en-GB", { dateStyle: "full", timeStyle: "short", timeZone: timeZone ?? "UTC" });
    return `${time}, time zone ${timeZone ?? "UTC"}`;
  } catch {
    return timeIn(null, at);
  }
}

/** What every prompt about a run starts with. With `asOf`, later answers are left out. */
export function taskSections({ run, requester, questions }: Scene, asOf?: Date | null): Part[] {
  const { name, email, timeZone } = requester;
  const answered = questions.filter(
    ({ answer, closedAt }) => answer !== null && closedAt !== null && (!asOf || closedAt <= asOf),
  );
  const feedback = run.feedback.map((text, index) => `${index + 1}. ${text}`);
  const firing = run.scheduleId
    ? " The task's schedule is saved, and this is one of its runs: do the work now, once."
    : "";
  return [
    ...section(
      "requester",
      `${name}${email ? ` (${email})` : ""}. It is ${timeIn(timeZone, asOf ?? new Date())}.${firing}`,
    ),
    ...section("thread", run.context),
    ...section("task", run.task || "(No words; see the files.)"),
    // A step may be given more of it while it runs, and what it was shown before must then stay as it was.
    ...(asOf ? feedback : [feedback.join("\n")]).flatMap((text) => section("feedback", text)),
    ...section("answers", answered.map(({ question, answer }) => `Q: ${question}\nA: ${answer}`).join("\n")),
  ];
}
