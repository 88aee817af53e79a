import { describeNeed } from "./need.js";
import type { Need, Tier } from "./policy.js";

export interface Demand {
  tier: Tier;
  need: Need;
}

/** For example, "high (2 from approvers)". */
export function describeDemand({ tier, need }: Demand): string {
  return Object.keys(need).length === 0 ? tier : `${tier} (${describeNeed(need)})`;
}

export function describeDuration(ms: number): string {
  const units = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000 });
  const [unit, size] = units.find(([, each]) => ms % each === 0) ?? ["s", 1000];
  return `${ms / size}${unit}`;
}
