import { reportActions } from "../../audit/report.js";
import { withDatabase } from "../database.js";
import { writeAll } from "../print.js";
import { type CommonOptions, readStorage } from "../settings.js";
import { filterOf, type FilterOptions } from "./filter.js";
import { FORMATS } from "./formats.js";

interface Options extends CommonOptions, FilterOptions {
  format: keyof typeof FORMATS;
}

export async function run(options: Options): Promise<void> {
  const filter = filterOf(options);
  const format = FORMATS[options.json ? "json" : options.format];
  await withDatabase(readStorage(), (database) => writeAll(format(reportActions(database, filter))));
}
