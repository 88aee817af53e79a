import type { ReportFilter } from "../../audit/report.js";
import { UsageError } from "../failure.js";

export interface FilterOptions extends Omit<ReportFilter, "before"> {
  /** The first moment that is left out. */
  to?: Date;
}

export function filterOf({ from, to: before, person, tool, client, tier, outcome }: FilterOptions): ReportFilter {
  if (from && before && from >= before) throw new UsageError("--from is after --to, so no action could match.");
  return { from, before, person, tool, client, tier, outcome };
}
