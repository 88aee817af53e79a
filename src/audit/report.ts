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
  /** The name of the client that asked. */
  client?: string;
  tier?: string;
  /** Its latest status. */
  outcome?: string;
}

const MISMATCH = "[The stored result does not match its digest.]";

interface StoredResult {
  result?: string | null;
  digest?: string | null;
}

const RESULT = {
  columns: ", left(a.result, 32000) as result, encode(sha256(convert_to(a.result, 'UTF8')), 'hex') as digest",
  join: "left join actions a on e.kind in ('action.succeeded', 'action.failed') and a.id = e.action_id and not a.read_only",
};

/** Each action's events side by side, so that only one history is in memory at a time. */
async function eventsByAction({ pool }: Database): Promise<string> {
  // An auditor's role may be allowed nothing but the events.
  const { rows } = await pool.query<{ may: boolean | null }>(
    "select has_table_privilege(to_regclass('actions'), 'select') as may",
  );
  const { columns, join } = rows[0]?.may ? RESULT : { columns: "", join: "" };
  return `
    select ${COLUMNS} ${columns}
    from events proposed join events e on e.action_id = proposed.action_id and e.id >= proposed.id ${join}
    where proposed.kind = 'action.proposed' and proposed.at >= $1 and proposed.at < $2
    order by proposed.at, proposed.id, e.id`;
}

function involves({ requester, votes, editedBy, outcomeBy }: ActionHistory, wanted: string): boolean {
  const names = [requester, ...votes].flatMap(({ id, email, name }) => [id, email, name]);
  return [...names, editedBy, outcomeBy].some((name) => name?.toLowerCase() === wanted);
}

/** One history per action, oldest first. All but the results come from the trail, which retention leaves alone. */
export async function* reportActions(database: Database, filter: ReportFilter = {}): AsyncGenerator<ActionHistory> {
  const person = filter.person?.trim().replace(/^@/, "").toLowerCase();
  const fitsTool = filter.tool ? picomatch(filter.tool, { dot: true, nonegate: true }) : (): boolean => true;
  const isWanted = (history: ActionHistory): boolean =>
    fitsTool(history.tool) &&
    history.client === (filter.client ?? history.client) &&
    history.tier === (filter.tier ?? history.tier) &&
    history.outcome === (filter.outcome ?? history.outcome) &&
    (!person || involves(history, person));
  const period = [filter.from ?? "-infinity", filter.before ?? "infinity"];

  let current: ActionHistory | undefined;
  for await (const page of pagesOf<StoredEvent & StoredResult>(database, await eventsByAction(database), period)) {
    for (const event of page) {
      if (event.kind === "action.proposed") {
        if (current && isWanted(current)) yield current;
        current = beginHistory(event);
      } else if (current) {
        extendHistory(current, event);
        if (event.digest)
          current.result = event.digest === (current.resultDigest ?? event.digest) ? (event.result ?? null) : MISMATCH;
      }
    }
  }
  if (current && isWanted(current)) yield current;
}
