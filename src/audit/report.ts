import picomatch from "picomatch";
import type { Database } from "../db/database.js";
import { pagesOf } from "./cursor.js";
import { type ActionHistory, beginHistory, extendHistory } from "./history.js";
import { COLUMNS, type StoredEvent } from "./line.js";

export interface ReportFilter {
  /** Actions asked for at or after this moment. */
  from?: Date;
  /** Actions asked for before this moment. */
  before?: Date;
  /** The id, email or name of someone who asked, voted, edited or ended it. */
  person?: string;
  /** A name or a glob. */
  tool?: string;
  tier?: string;
  /** Its latest status. */
  outcome?: string;
}

// Each action's events side by side, so that only one history is in memory at a time.
const BY_ACTION = `
  select ${COLUMNS} from events proposed join events e on e.action_id = proposed.action_id and e.id >= proposed.id
  where proposed.kind = 'action.proposed' and proposed.at >= $1 and proposed.at < $2
  order by proposed.at, proposed.id, e.id`;

function involves({ requester, votes, editedBy, outcomeBy }: ActionHistory, wanted: string): boolean {
  const names = [requester, ...votes].flatMap(({ id, email, name }) => [id, email, name]);
  return [...names, editedBy, outcomeBy].some((name) => name?.toLowerCase() === wanted);
}

/** One history per action, oldest first. It reads only the trail, which retention leaves alone. */
export async function* reportActions(database: Database, filter: ReportFilter = {}): AsyncGenerator<ActionHistory> {
  const person = filter.person?.trim().replace(/^@/, "").toLowerCase();
  const fitsTool = filter.tool ? picomatch(filter.tool, { dot: true, nonegate: true }) : (): boolean => true;
  const isWanted = (history: ActionHistory): boolean =>
    fitsTool(history.tool) &&
    history.tier === (filter.tier ?? history.tier) &&
    history.outcome === (filter.outcome ?? history.outcome) &&
    (!person || involves(history, person));
  const period = [filter.from ?? "-infinity", filter.before ?? "infinity"];

  let current: ActionHistory | undefined;
  for await (const page of pagesOf<StoredEvent>(database, BY_ACTION, period)) {
    for (const event of page) {
      if (event.kind === "action.proposed") {
        if (current && isWanted(current)) yield current;
        current = beginHistory(event);
      } else if (current) {
        extendHistory(current, event);
      }
    }
  }
  if (current && isWanted(current)) yield current;
}
