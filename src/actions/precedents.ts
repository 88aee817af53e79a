// What has been asked before that bears on new calls: in their own scope, and for writes in any scope.
import { and, count, desc, eq, inArray, isNotNull, ne, not, or, sql } from "drizzle-orm";
import { groupBy } from "../base/lists.js";
import { actions } from "../db/schema.js";
import { isAmong, prepared } from "../db/transaction.js";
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

const IS_OTHER = not(isAmong(actions.id, "except"));
const IS_SAME = isAmong(digest, "digests");
const STANDS = inArray(status, LIVE);

const readHere = prepared("precedents-here", (db) => {
  const wasTakenBack = and(eq(status, "withdrawn"), isNotNull(endedBy));
  const endedUnrun = and(isAmong(tool, "tools"), or(WAS_REFUSED, eq(status, "expired"), wasTakenBack));
  const where = and(eq(actions.scopeId, sql.placeholder("scope")), IS_OTHER, or(endedUnrun, and(IS_SAME, STANDS)));
  return db.select(PRECEDENT).from(actions).where(where).orderBy(actions.number);
});

const IS_SAME_WRITE = and(not(readOnly), IS_SAME, sql`${changedAt} > ${sql.placeholder("since")}`, IS_OTHER);

/** For each digest: its newest rejection, and its newest call that stands. */
const readElsewhere = prepared("precedents-elsewhere", (db) => {
  const isRejected = sql`${status} = 'rejected'`;
  return db
    .selectDistinctOn([digest, isRejected], PRECEDENT)
    .from(actions)
    .where(and(IS_SAME_WRITE, ne(actions.scopeId, sql.placeholder("scope")), or(WAS_REFUSED, STANDS)))
    .orderBy(digest, isRejected, desc(changedAt));
});

const countSame = prepared("precedents-same", (db) =>
  db.select({ digest, same: count() }).from(actions).where(and(IS_SAME_WRITE, STANDS)).groupBy(digest),
);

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
    const { tx, scope, policy, now } = command;
    const tools = [...new Set(calls.map((call) => call.tool))];
    const totals = await readTotals(command, tools, except);
    const writes = calls.filter((call) => !call.readOnly);
    const counted = [...new Set(writes.map((call) => call.tool))].filter((name) => usesSame(policy, name)).sort();
    // Of two equal calls that come at the same moment, the second must count the first.
    for (const name of counted) await tx.lock(`same ${name}`);

    const since = new Date(now.getTime() - MEMORY_MS);
    const asked = { scope: scope.id, tools, digests: calls.map((call) => call.digest), except, since };
    const [here, elsewhere, counts] = await Promise.all([
      scope.actionCount > 0 ? readHere(tx.db, asked) : [],
      writes.length > 0 ? readElsewhere(tx.db, asked) : [],
      counted.length > 0 ? countSame(tx.db, asked) : [],
    ]);
    const same = new Map(counts.map((row) => [row.digest, row.same]));
    return new Precedents(scope, here as Precedent[], elsewhere as Precedent[], same, totals);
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
