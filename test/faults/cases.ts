// Gathers, for each story, three records: the tools' ledger, what people did and saw in Slack, and our database.
import { groupBy } from "../../src/base/lists.js";
import type { ActionStatus, RunStatus } from "../../src/db/schema.js";
import type { Crowd, Shown, Telling } from "./crowd.js";
import type { Entry } from "./site.js";

export interface Case {
  telling: Telling;
  /** Whether the bot took the mention or the client's request, and did not give it up. */
  wasTaken: boolean;
  calls: Entry[];
  cards: Shown[];
  /** Of a schedule, its firing. A client's story has none. */
  run: { id: string; status: RunStatus; ended_at: Date | null } | undefined;
  firings: number;
  actions: { id: string; bundle: string | null; tool: string; status: ActionStatus; voters: string[] }[];
  events: { kind: string; action_id: string | null; actor: string | null; at: Date }[];
  work: object[];
}

function indexed<Row>(rows: Row[], keyOf: (row: Row) => string) {
  const groups = groupBy(rows, keyOf);
  return (key = ""): Row[] => groups.get(key) ?? [];
}

export async function casesOf(crowd: Crowd, tellings: Telling[]): Promise<Case[]> {
  const { site } = crowd;
  const callsOf = indexed(site.ledger(), ({ args }) => args.order);
  const runs = await site.sql("select id, thread, schedule_id, status, ended_at from runs");
  const [runsIn, firingsOf] = [indexed(runs, (it) => it.thread), indexed(runs, (it) => it.schedule_id ?? "none")];
  const events = await site.sql("select scope_id, kind, action_id, actor, at from events order by id");
  const actions = await site.sql(`select scope_id, id, bundle, tool, status,
    array(select voter from votes where action_id = id) as voters from actions`);
  const work = await site.sql(`select coalesce(run_id::text, split_part(subject, ' ', 1)) as scope_id, kind,
    work.attempts, lease is not null as leased, (due_at - now())::text as due
    from work left join steps on steps.id::text = subject`);
  const [eventsOf, actionsOf, workOf] = [events, actions, work].map((rows) => indexed(rows, (it) => it.scope_id));
  const actionWith = indexed(actions, (it) => it.id);
  const answered = site.slack.playground.delivery.log.filter(({ ackedAt }) => ackedAt);
  const acked = new Set(answered.map(({ payload }) => (payload.event as { ts?: string } | undefined)?.ts));

  return tellings.map((telling): Case => {
    const { mention, client } = telling;
    const [first] = runsIn(mention?.ts);
    const firings = firingsOf(first?.id);
    const run = firings[0] ?? first;
    const scopes = client
      ? actionWith(client.action).map((it) => it.scope_id)
      : [first, ...firings].map((it) => it?.id);
    return {
      telling,
      wasTaken: client ? client.action !== undefined : acked.has(mention.ts) && !crowd.wasTurnedAway(telling),
      calls: callsOf(telling.order),
      cards: crowd.cards(telling),
      run,
      firings: firings.length,
      actions: scopes.flatMap((scope) => actionsOf!(scope)),
      events: scopes.flatMap((scope) => eventsOf!(scope)),
      work: scopes.flatMap((scope) => workOf!(scope)),
    };
  });
}
