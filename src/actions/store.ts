import { and, eq, getTableColumns, gt, inArray, sql, type SQL } from "drizzle-orm";
import type { NodePgDatabase } from "drizzle-orm/node-postgres";
import type { PgSelect } from "drizzle-orm/pg-core";
import { inGroupsOf } from "../base/lists.js";
import { only } from "../db/database.js";
import { insertRow, updateRow } from "../db/rows.js";
import { actions } from "../db/schema.js";
import { type Db, isAmong, prepared } from "../db/transaction.js";
import { type Action, needsPeople, type Vote } from "./action.js";
import type { Command } from "./command.js";

const { result: _result, ...columns } = getTableColumns(actions);

const selection = {
  ...columns,
  votes: sql<Vote[]>`(
    select coalesce(json_agg(json_build_object(
      'voter', voter, 'choice', choice, 'digest', digest, 'at', extract(epoch from at) * 1000,
      'inPlaceOf', in_place_of, 'isForGrant', is_for_grant
    ) order by at), '[]') from votes where action_id = "actions"."id"
  )`,
};

/** The scope of the action whose id is the placeholder `id`. */
export const SCOPE_OF_ACTION = sql`(select own.scope_id from actions as own where own.id = ${sql.placeholder("id")})`;

export function selectActions(
  db: NodePgDatabase,
  where: SQL | undefined,
): PgSelect<"actions", typeof selection, "partial"> {
  return db.select(selection).from(actions).where(where).orderBy(actions.number, actions.createdAt).$dynamic();
}

function reader(name: string, where: SQL | undefined): (db: Db, values: Record<string, unknown>) => Promise<Action[]> {
  const read = prepared(name, (db) => selectActions(db, where));
  return (db, values) => read(db, values) as Promise<Action[]>;
}

const inScope = eq(actions.scopeId, sql.placeholder("id"));
const byId = reader("actions-byId", eq(actions.id, sql.placeholder("id")));
const byScope = reader("actions-byScope", inScope);
const byIds = reader("actions-byIds", isAmong(actions.id, "ids"));

export async function readActions(db: Db, where: SQL | undefined): Promise<Action[]> {
  return (await selectActions(db, where)) as Action[];
}

export async function readAction(db: Db, id: string): Promise<Action | undefined> {
  return (await byId(db, { id }))[0];
}

export function actionsOf(db: Db, scopeId: string): Promise<Action[]> {
  return byScope(db, { id: scopeId });
}

export function actionsWithIds(db: Db, ids: string[]): Promise<Action[]> {
  return byIds(db, { ids });
}

/** The actions on the same card as this one, as they are now. */
export function actionsOnCard(db: Db, { id, scopeId, bundle }: Action): Promise<Action[]> {
  return bundle
    ? readActions(db, and(eq(actions.scopeId, scopeId), eq(actions.bundle, bundle)))
    : actionsWithIds(db, [id]);
}

export function actionsIn(db: Db, scopeId: string, statuses: Action["status"][]): Promise<Action[]> {
  return readActions(db, and(eq(actions.scopeId, scopeId), inArray(actions.status, statuses)));
}

/** Visits each scope that has such actions, a page at a time. */
export async function* scopesWith(db: Db, where: SQL | undefined): AsyncGenerator<string> {
  for (let after: string | undefined; ;) {
    const page = await db
      .selectDistinct({ id: actions.scopeId })
      .from(actions)
      .where(and(where, after ? gt(actions.scopeId, after) : undefined))
      .orderBy(actions.scopeId)
      .limit(1000);
    yield* page.map(({ id }) => id);
    after = page.at(-1)?.id;
    if (!after) return;
  }
}

/** The start of a result, and how long the whole is. */
export interface ResultStart {
  text: string;
  length: number;
}

export async function readResults(
  db: Db,
  scopeId: string,
  ids: string[],
  most: number,
): Promise<Map<string, ResultStart>> {
  if (ids.length === 0) return new Map();
  const found = await db
    .select({
      id: actions.id,
      text: sql<string>`coalesce(left(${actions.result}, ${most}), '')`,
      length: sql<number>`coalesce(length(${actions.result}), 0)`,
    })
    .from(actions)
    .where(and(eq(actions.scopeId, scopeId), inArray(actions.id, ids)));
  return new Map(found.map(({ id, ...result }) => [id, result]));
}

/** Most of a client's calls run unasked, and appear on no screen. Drawing for them would cost more than they do. */
function mayBeOnScreen({ scope, paused }: Command, action: Action): boolean {
  const { status, cause, endedBy } = action;
  const isUneventful = cause === null && endedBy === null && status !== "forbidden" && status !== "unknown";
  return !scope.client || paused || needsPeople(action) || !isUneventful;
}

export function addActions(command: Command, added: Action[]): void {
  const { tx, changed } = command;
  if (added.length === 1) insertRow(tx, actions, only(added));
  else for (const some of inGroupsOf(500, added)) tx.write(tx.db.insert(actions).values(some));
  if (added.some((action) => mayBeOnScreen(command, action))) changed();
}

/** Changes the row and the object alike, so that the rest of the command sees what it has done. */
export function changeAction(
  command: Command,
  action: Action,
  changes: Partial<Omit<Action, "votes">> & { result?: string },
): void {
  const { tx, now, changed } = command;
  const wasOnScreen = mayBeOnScreen(command, action);
  const { result: _stored, ...shown } = changes;
  Object.assign(action, shown, { changedAt: now });
  updateRow(tx, actions, action.id, { changedAt: now, ...changes });
  if (wasOnScreen || mayBeOnScreen(command, action)) changed();
}

const ADD_VOTE = `
  insert into votes (action_id, voter, choice, digest, at, is_for_grant) values ($1, $2, $3, $4, $5, $6)
  on conflict (action_id, voter) do update
  set choice = excluded.choice, at = excluded.at, is_for_grant = excluded.is_for_grant`;

/** A rejection replaces the voter's earlier approval. The trail keeps both. */
export function addVote(
  command: Command,
  action: Action,
  voter: string,
  choice: Vote["choice"],
  isForGrant = false,
): void {
  const { tx, now } = command;
  tx.write({ name: "add-vote", text: ADD_VOTE, values: [action.id, voter, choice, action.digest, now, isForGrant] });
  const others = action.votes.filter((vote) => vote.voter !== voter);
  action.votes = [...others, { voter, choice, digest: action.digest, at: now.getTime(), isForGrant }];
  command.changed();
}

/** Notes whose seat each deputy filled. A later vote can move them, so it is known only once the quorum is met. */
export function notePlaces({ tx }: Command, action: Action, places: Map<string, string>): void {
  for (const vote of action.votes) {
    const place = places.get(vote.voter) ?? vote.voter;
    if (place === vote.voter) continue;
    vote.inPlaceOf = place;
    const text = "update votes set in_place_of = $3 where action_id = $1 and voter = $2";
    tx.write({ text, values: [action.id, vote.voter, place] });
  }
}

export function removeVote({ tx, changed }: Command, action: Action, voter: string): void {
  tx.write({ text: "delete from votes where action_id = $1 and voter = $2", values: [action.id, voter] });
  action.votes = action.votes.filter((vote) => vote.voter !== voter);
  changed();
}
