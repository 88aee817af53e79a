import { adviceOn, roughly, type RuleSummary, summariseActions } from "../../audit/summary.js";
import { withDatabase } from "../database.js";
import { print, printJson, table } from "../print.js";
import { type CommonOptions, readStorage } from "../settings.js";
import { filterOf, type FilterOptions } from "./filter.js";

function rowOf({ tool, tier, rule, outcomes, decided, waiting, sums }: RuleSummary): string[] {
  return [
    tool,
    `${tier} (${rule === null ? "default" : `rule ${rule}`})`,
    Object.entries(outcomes)
      .map(([outcome, count]) => `${count} ${outcome}`)
      .join(", "),
    decided ? `${Math.round(decided.rejectionRate * 100)}%` : "-",
    decided ? `${roughly(decided.medianSeconds)} / ${roughly(decided.p90Seconds)}` : "-",
    waiting ? roughly(waiting.oldestSeconds) : "-",
    sums.map(({ argument, sum, currency }) => [argument, sum, currency ?? []].flat().join(" ")).join(", ") || "-",
  ];
}

export async function run(options: CommonOptions & FilterOptions): Promise<void> {
  const filter = filterOf(options);
  const rules = await withDatabase(readStorage(), (database) => summariseActions(database, filter));
  const advice = rules.flatMap(adviceOn);
  if (options.json) return printJson({ rules, advice });
  if (rules.length === 0) return print("No action matches.");
  const heading = ["TOOL", "TIER", "OUTCOMES", "REJECTED", "WAIT (MEDIAN / P90)", "OLDEST PENDING", "SUMS (SUCCEEDED)"];
  await print(...table([heading, ...rules.map(rowOf)]), ...(advice.length > 0 ? ["", ...advice] : []));
}
