import { argsOf, type Action } from "../../actions/action.js";
import type { Cell } from "../../files/csv.js";
import type { Json } from "../../tools/tool.js";

const MOST_COLUMNS = 50;

/** An empty cell means that the call has no such argument, so an empty text is written with its quotes. */
function cellOf(value: Json | undefined): Cell {
  if (value === undefined) return null;
  return typeof value === "number" || (typeof value === "string" && value !== "") ? value : JSON.stringify(value);
}

/** Calls' arguments as the columns of a CSV file: one for each name or, if there are too many names, one for all. */
export function argumentColumns(actions: Action[]): { names: string[]; cellsOf: (action: Action) => Cell[] } {
  const names = [...new Set(actions.flatMap((action) => Object.keys(argsOf(action))))];
  if (names.length > MOST_COLUMNS) return { names: ["arguments"], cellsOf: ({ args }) => [args] };
  const cellsOf = (action: Action): Cell[] => {
    const args = new Map(Object.entries(argsOf(action)));
    return names.map((name) => cellOf(args.get(name)));
  };
  return { names, cellsOf };
}
