// What has been asked before that bears on new calls: in their own scope, and for writes in any scope.
import { and, count, desc, eq, gt, inArray, isNotNull, ne, notInArray, or, sql, type SQL } from "drizzle-orm";
import { groupBy } from "../base/lists.js";
import { actions } from "../db/schema.js";
import { usesSame } from "../policy/facts.js";
import type { Totals } from "../policy/policy.js";
import { LIVE, runOrTask, type Action, type EarlierCall, type Scope } from "./action.js";
import type { Command } from "./command.js";
import type { Floor } from "./requirement.js";
import { readTotals, totalsWith } from "./totals.js";

/** How long a write is remembered outside its own scope. */
export const MEMORY_MS = 7 * 24 * 60 * 60_000;

type Asked = Pick<Action, "tool" | "digest" | "readOnly">;
type Precedent = Asked & Pick<Action, "requirement" | "requester" | "status" | "reason" | "endedBy" | "changedAt">;

const { tool, digest, readOnly, requirement, requester, status, reason, endedBy, changedAt } = actions;
const PRECEDENT = { tool, digest, readOnly, requirement, requester, status, reason, endedBy, changedAt };

/** Someone said no to it. Unticking one of two identical calls is no such thing while the other stands. */
export const WAS_REFUSED = sql`(actions.status = 'rejected' and actions.requirement -> 'need' <> '{}' and not (
  actions.cause is not distinct from 'unticked' and exists (
    select from actions as twin
    where twin.scope_id = actions.scope_id and twin.batch = actions.batch and twin.digest = actions.digest
      and twin.status in ${LIVE}
  )
))`;

function readHere({ tx, scope }: Command, calls: Asked[], isOther: SQL): Promise<Precedent[]> {
  const wasTakenBack = and(eq(status, "withdrawn"), isNotNull(endedBy));
  const endedUnrun = and(
    isAmong(
      tool,
      calls.map((call) => call.tool),
    ),
    or(WAS_REFUSED, eq(status, "expired"), wasTakenBack),
  );
  const isRepeated = and(
    isAmong(
      digest,
      calls.map((call) => call.digest),
    ),
    inArray(status, LIVE),
  );
  const where = and(eq(actions.scopeId, scope.id), isOther, or(endedUnrun, isRepeated));
  return tx.db.select(PRECEDENT).from(actions).where(where).orderBy(actions.number) as Promise<Precedent[]>;
}

function isAmong(column: typeof tool | typeof digest, values: string[]): SQL {
  return sql`${column} = any(${sql.param([...new Set(values)])}::text[])`;
}

/** For each digest: its newest rejection, its newest call that stands, and how many stand. */
async function readAnywhere(
  { tx, scope, policy, now }: Command,
  writes: Asked[],
  isOther: SQL,
): Promise<[Precedent[], Map<string, number>]> {
  if (writes.length === 0) return [[], new Map()];
  const counted = [...new Set(writes.map((call) => call.tool))].filter((name) => usesSame(policy, name)).sort();
  // Of two equal calls that come at the same moment, the second must count the first.
  for (const name of counted) await tx.lock(`same ${name}`);
  const isRecent = gt(changedAt, new Date(now.getTime() - MEMORY_MS));
  const isSame = and(
    sql`not ${readOnly}`,
    isAmong(
      digest,
      writes.map((call) => call.digest),
    ),
    isRecent,
    isOther,
  );
  const isRejected = sql`${status} = 'rejected'`;
  const [newest, counts] = await Promise.all([
    tx.db
      .selectDistinctOn([digest, isRejected], PRECEDENT)
      .from(actions)
      .where(and(isSame, ne(actions.scopeId, scope.id), or(WAS_REFUSED, inArray(status, LIVE))))
      .orderBy(digest, isRejected, desc(changedAt)),
    counted.length > 0
      ? tx.db
          .select({ digest, same: count() })
          .from(actions)
          .where(and(isSame, inArray(status, LIVE)))
          .groupBy(digest)
      : [],
  ]);
  return [newest as Precedent[], new Map(counts.map((row) => [row.digest, row.same]))];
}

function floorOf({ requirement: earlier, status: ending }: Precedent, scope: Scope): Floor {
  return {
    requirement: earlier,
    note: `An earlier call to this tool ${ending === "rejected" ? "was rejected" : "expired"} in this ${runOrTask(scope)}.`,
  };
}

export interface Past {
  /** With this call counted in. Null when no rule for its tool reads any. */
  totals: Totals | null;
  /** For `calls.same`. */
  same: number;
  floors: Floor[];
  /** The rejection of this very call in this scope. */
  refusal: Pick<Action, "reason" | "endedBy"> | undefined;
  wasTakenBack: boolean;
  isRepeat: boolean;
  earlier: EarlierCall[];
}

/** Read once for a whole batch, so that a command's round trips do not grow with its calls. */
export class Precedents {
  readonly #floors: Map<string, Floor[]>;
  readonly #refusals: Map<string, Precedent>;
  readonly #takenBack: Set<string>;
  readonly #standing: Set<string>;
  readonly #elsewhere: Map<string, Precedent[]>;

  private constructor(
    scope: Scope,
    here: Precedent[],
    elsewhere: Precedent[],
    readonly same: Map<string, number>,
    readonly totals: Map<string, Totals>,
  ) {
    const having = (...statuses: Action["status"][]): Precedent[] =>
      here.filter((each) => statuses.includes(each.status));
    // A thousand calls that were rejected together ask the same of the next.
    const distinct = (alike: Precedent[]): Floor[] => [
      ...new Map(
        alike
          .map((each) => floorOf(each, scope))
          .map((floor) => [JSON.stringify([floor.note, floor.requirement.need, floor.requirement.escalate]), floor]),
      ).values(),
    ];
    this.#floors = new Map(
      [...groupBy(having("rejected", "expired"), (each) => each.tool)].map(([name, alike]) => [name, distinct(alike)]),
    );
    this.#refusals = new Map(having("rejected").map((each) => [each.digest, each]));
    this.#takenBack = new Set(having("withdrawn").map((each) => each.tool));
    this.#standing = new Set(having(...LIVE).map((each) => each.digest));
    this.#elsewhere = groupBy(elsewhere, (each) => each.digest);
  }

  /** `except` names the actions that these calls would replace. */
  static async read(command: Command, calls: Asked[], except: string[] = []): Promise<Precedents> {
    const isOther = notInArray(actions.id, except);
    const totals = await readTotals(command, [...new Set(calls.map((call) => call.tool))], except);
    const [here, [elsewhere, same]] = await Promise.all([
      command.scope.actionCount > 0 ? readHere(command, calls, isOther) : [],
      readAnywhere(
        command,
        calls.filter((call) => !call.readOnly),
        isOther,
      ),
    ]);
    return new Precedents(command.scope, here, elsewhere, same, totals);
  }

  of(call: Asked & Pick<Action, "args">): Past {
    const soFar = this.totals.get(call.tool);
    const elsewhere = this.#elsewhere.get(call.digest) ?? [];
    const note = "This very call was rejected in the last seven days, so it needs at least the same people.";
    const rejected = elsewhere.filter((each) => each.status === "rejected");
    return {
      totals: soFar ? totalsWith(soFar, call) : null,
      same: this.same.get(call.digest) ?? 0,
      floors: [
        ...(this.#floors.get(call.tool) ?? []),
        ...rejected.map((each) => ({ requirement: each.requirement, note })),
      ],
      refusal: this.#refusals.get(call.digest),
      wasTakenBack: this.#takenBack.has(call.tool),
      isRepeat: !call.readOnly && this.#standing.has(call.digest),
      earlier: elsewhere.map((each) => ({
        requester: each.requester,
        status: each.status,
        endedBy: each.endedBy,
        reason: each.reason,
        at: each.changedAt.getTime(),
      })),
    };
  }

  /** Makes a new action a precedent for the rest of its batch. */
  add(action: Action): void {
    if (!LIVE.includes(action.status)) return;
    const soFar = this.totals.get(action.tool);
    if (soFar) this.totals.set(action.tool, totalsWith(soFar, action));
    if (!action.readOnly) this.same.set(action.digest, (this.same.get(action.digest) ?? 0) + 1);
    this.#standing.add(action.digest);
  }
}
