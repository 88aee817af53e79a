import { diffArrays } from "diff";
import type { PlannedStep } from "../db/schema.js";

export interface PlanChanges {
  marks: Map<PlannedStep, ("new" | "changed" | "moved")[]>;
  removed: PlannedStep[];
}

function wordsIn({ title }: PlannedStep): Set<string> {
  return new Set(
    title
      .toLowerCase()
      .match(/[\p{L}\p{N}]{3,}|\p{N}+/gu)
      ?.filter((word) => word !== "the" && word !== "and"),
  );
}

/** From 0 to 1: the share of the shorter title's words that the other has too. */
function likeness(a: PlannedStep, b: PlannedStep): number {
  const [left, right] = [wordsIn(a), wordsIn(b)];
  return [...left].filter((word) => right.has(word)).length / (Math.min(left.size, right.size) || 1);
}

/** Ways in which a new step can be an old one, the surest first. An id proves little, as models number their steps anew. */
const SAME: ((a: PlannedStep, b: PlannedStep) => boolean)[] = [
  (a, b) => a.title === b.title,
  (a, b) => a.id === b.id && a.tools.join() === b.tools.join() && likeness(a, b) > 0,
  (a, b) => a.tools.join() === b.tools.join() && likeness(a, b) >= 0.5,
  (a, b) => a.id === b.id && likeness(a, b) > 0.5,
];

export function changesBetween(before: PlannedStep[], after: PlannedStep[]): PlanChanges {
  const origins = new Map<PlannedStep, PlannedStep>();
  const removed = new Set(before);
  for (const isSame of SAME) {
    for (const step of after.filter((each) => !origins.has(each))) {
      const origin = [...removed].find((old) => isSame(old, step));
      if (origin && removed.delete(origin)) origins.set(step, origin);
    }
  }
  const order = diffArrays(
    before.filter((old) => !removed.has(old)),
    after.flatMap((step) => origins.get(step) ?? []),
  );
  const moved = new Set(order.flatMap(({ added, value }) => (added ? value : [])));
  const marksOf = (step: PlannedStep, old = origins.get(step)): ("new" | "changed" | "moved")[] => {
    if (!old) return ["new"];
    const isChanged = old.title !== step.title || old.tools.toSorted().join() !== step.tools.toSorted().join();
    return [...(isChanged ? ["changed" as const] : []), ...(moved.has(old) ? ["moved" as const] : [])];
  };
  return { marks: new Map(after.map((step) => [step, marksOf(step)])), removed: [...removed] };
}
