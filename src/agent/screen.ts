import { readUnasked } from "../actions/lookup.js";
import { cut } from "../base/text.js";
import type { ToolFile, ToolSpec } from "../tools/tool.js";
import type { Agent, Scene } from "./agent.js";

/** What is on the screens that these tools act on: a picture of each, and its text. Blank screens are left out. */
export async function look(agent: Agent, { scope }: Scene, specs: ToolSpec[]): Promise<ToolFile[]> {
  const seen: ToolFile[] = [];
  for (const tool of new Set(specs.flatMap(({ screen }) => screen ?? []))) {
    const { outcome, text, images = [] } = await readUnasked(agent, { scope, tool, args: {}, purpose: "screen" });
    if (outcome !== "succeeded" || images.length === 0) continue;
    const words = Buffer.from(cut(text, agent.settings.limits.resultCharacters));
    seen.push({ name: tool, mediaType: "text/plain", bytes: words }, ...images.slice(0, 1));
  }
  return seen;
}
