// What waits for one person, across all scopes. An index narrows the search, and the view decides.
import { and, arrayContains, arrayOverlaps, eq, inArray, ne, or, sql, type SQL } from "drizzle-orm";
import { actions } from "../db/schema.js";
import type { Db } from "../db/transaction.js";
import type { Policy } from "../policy/policy.js";
import type { Signer } from "../policy/seats.js";
import { inPerson, type Action } from "./action.js";
import type { Services } from "./services.js";
import { readRoster } from "./signers.js";
import { readActions, scopesWith } from "./store.js";
import { bundlesOf, waitingOf, type Bundle } from "./view.js";

const PAGE = 50;
/** Bounds the search for someone whose seat has been filled on a great many cards. */
const MOST_PAGES = 20;

/** The entries of an audience that name this person. */
export function audiencesOf({ id, email }: { id: string; email?: string | null }): string[] {
  return [id, ...(email ? [email] : [])].map(inPerson);
}

/** The first action of each card that may wait for this person, oldest first. */
function candidates(
  db: Db,
  signer: Signer,
  page: number,
): Promise<Pick<Action, "id" | "scopeId" | "bundle" | "status">[]> {
  const { id, covers = [] } = signer;
  const audiences = [signer, ...covers].flatMap((person) => [...audiencesOf(person), ...person.groups]);
  const isUnsigned = (alias: SQL): SQL =>
    sql`not exists (select from votes where action_id = ${alias}.id and voter = ${id})`;
  const isFirstOnItsCard = sql`not exists (
    select from actions as other
    where other.scope_id = actions.scope_id and other.bundle = actions.bundle and other.number < actions.number
      and other.status = 'pending' and ${isUnsigned(sql`other`)}
  )`;
  return db
    .select({ id: actions.id, scopeId: actions.scopeId, bundle: actions.bundle, status: actions.status })
    .from(actions)
    .where(
      and(
        // Spelled out, so that it matches the partial indexes.
        sql`${actions.status} in ('pending', 'unknown')`,
        arrayOverlaps(actions.audience, audiences),
        or(ne(actions.requester, id), arrayContains(actions.audience, [inPerson(id)])),
        // Cover lends a seat, and no right to settle.
        or(
          and(eq(actions.status, "unknown"), arrayOverlaps(actions.audience, [inPerson(id), ...signer.groups])),
          and(eq(actions.status, "pending"), isUnsigned(sql`actions`), isFirstOnItsCard),
        ),
      ),
    )
    .orderBy(actions.createdAt, actions.number)
    .limit(PAGE)
    .offset(page * PAGE);
}

export interface Inbox {
  /** The cards on which their yes would help. */
  bundles: Bundle[];
  /** Calls of unknown outcome that they may settle. */
  unknown: Action[];
}

/** The oldest things that wait for this person: at least `most` of them, if there are so many. */
export async function inboxOf(db: Db, policy: Policy, signer: Signer, most: number): Promise<Inbox> {
  const inbox: Inbox = { bundles: [], unknown: [] };
  for (let page = 0; page < MOST_PAGES && inbox.bundles.length + inbox.unknown.length < most; page++) {
    const found = await candidates(db, signer, page);
    if (found.length === 0) break;
    const bundles = found.flatMap(({ bundle, status }) => (status === "pending" && bundle) || []);
    const isOnThoseCards = and(inArray(actions.bundle, bundles), eq(actions.status, "pending"));
    const read = await readActions(
      db,
      and(
        inArray(
          actions.scopeId,
          found.map(({ scopeId }) => scopeId),
        ),
        or(
          inArray(
            actions.id,
            found.map(({ id }) => id),
          ),
          isOnThoseCards,
        ),
      ),
    );
    const oldestFirst = read.sort((a, b) => a.createdAt.getTime() - b.createdAt.getTime());
    const roster = await readRoster(db, policy, read, [], [signer.id]);
    inbox.bundles.push(...bundlesOf(waitingOf(oldestFirst), roster).filter(({ awaited }) => awaited.has(signer.id)));
    inbox.unknown.push(...oldestFirst.filter(({ status }) => status === "unknown"));
    if (found.length < PAGE) break;
  }
  return inbox;
}

/** Has the cards that wait on a group drawn again, after its members have changed. */
export async function redrawWaitingOn({ database }: Services, group: string): Promise<void> {
  const isWaiting = and(sql`${actions.status} in ('pending', 'unknown')`, arrayContains(actions.audience, [group]));
  for await (const scope of scopesWith(database.db, isWaiting))
    await database.schedule({ kind: "show", subject: scope });
}
