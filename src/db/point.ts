import { channel } from "node:diagnostics_channel";

export type Point = `${"before" | "after"}:${"commit" | "job" | "model" | "recheck" | "tool" | "slack"}` | "after:work";

const points = channel("countersign.point");

/** Names a moment on either side of an effect, for tests that count effects or kill the process there. */
export function point(name: Point, detail: string): void {
  if (points.hasSubscribers) points.publish({ name, detail });
}
