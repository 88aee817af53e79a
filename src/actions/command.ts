import { eq, type SQL, sql } from "drizzle-orm";
import { only } from "../db/database.js";
import { controls, people, scopes } from "../db/schema.js";
import { type Db, type NewEvent, prepared, type Transaction } from "../db/transaction.js";
import type { Person } from "../people/people.js";
import type { Policy } from "../policy/policy.js";
import type { Toolbox } from "../tools/toolbox.js";
import type { Scope } from "./action.js";
import { policyInForce } from "./policies.js";
import type { Services } from "./services.js";
import { SCOPE_OF_ACTION } from "./store.js";

/** A transaction that holds one scope's lock. No network call may happen inside it. */
export interface Command {
  tx: Transaction;
  /** By the database's clock. */
  now: Date;
  scope: Scope;
  requester: Person;
  policy: Policy;
  policyId: string;
  paused: boolean;
  tools: Toolbox;
  accounts?: Services["accounts"];
  patience: Services["patience"];
  record: (event: Omit<NewEvent, "scopeId">) => void;
  /** Has the scope's cards drawn again. */
  changed: () => void;
}

/** The scope to lock, or an action in it. */
export type Target = { scope: string } | { action: string };

export class NoSuchScope extends Error {}

const LOCK_SCOPE = "select from scopes where id = $1 for no key update";
const LOCK_BY_ACTION = "select from scopes where id = (select scope_id from actions where id = $1) for no key update";

type Setting = Pick<Command, "scope" | "requester" | "now"> & { controls: typeof controls.$inferSelect };

function settingReader(name: string, where: SQL): (db: Db, values: { id: string }) => Promise<Setting[]> {
  return prepared(name, (db) =>
    db
      .select({ scope: scopes, requester: people, controls, now: sql`clock_timestamp()`.mapWith(scopes.closedAt) })
      .from(scopes)
      .innerJoin(people, eq(people.id, scopes.requester))
      .crossJoin(controls)
      .where(where),
  );
}

const readByScope = settingReader("setting", eq(scopes.id, sql.placeholder("id")));
const readByAction = settingReader("setting-by-action", eq(scopes.id, SCOPE_OF_ACTION));

/** Asks for the lock before it returns, so whatever is sent next on this transaction runs under it. */
export async function lockScope(services: Services, tx: Transaction, target: Target): Promise<Command> {
  const [id, lock, read] =
    "scope" in target ? [target.scope, LOCK_SCOPE, readByScope] : [target.action, LOCK_BY_ACTION, readByAction];
  // Two statements, because one sees the database as it was before it waited: a pause, say, would be missed.
  tx.write({ name: "scope" in target ? "lock-scope" : "lock-by-action", text: lock, values: [id] });
  const found = await read(tx.db, { id });
  if (found.length === 0) throw new NoSuchScope("That request is not in this database.");
  await services.fence?.(tx);
  const { scope, requester, controls: current, now } = only(found);
  return {
    tx,
    now,
    scope,
    requester,
    policy: await policyInForce(tx.db, current),
    policyId: current.policyId ?? "",
    paused: current.paused,
    tools: services.tools,
    accounts: services.accounts,
    patience: services.patience,
    record: (event) => tx.record({ scopeId: scope.id, ...event }),
    changed: () => {
      if (!services.headless) tx.schedule({ kind: "show", subject: scope.id });
    },
  };
}

/** Every change to a scope goes through here: lock, then read, decide and write. */
export function withScope<T>(
  services: Services,
  name: string,
  target: Target,
  body: (command: Command) => Promise<T>,
): Promise<T> {
  return services.database.transact(name, async (tx) => body(await lockScope(services, tx, target)));
}

/** A command whose reads need only the target. They travel with the request for the lock, and run once it is granted. */
export function withScopeReading<Read, T>(
  services: Services,
  name: string,
  target: Target,
  read: (db: Db) => Promise<Read>,
  body: (command: Command, read: Read) => Promise<T>,
): Promise<T> {
  return services.database.transact(name, async (tx) =>
    body(...(await Promise.all([lockScope(services, tx, target), read(tx.db)]))),
  );
}

export type Refused<R extends string> = { ok: false; refusal: R };

/** A refused click changes nothing, but it is on record. */
export function refuse<R extends string>(
  command: Command,
  actor: string,
  tried: string,
  refusal: R,
  actionId?: string,
): Refused<R> {
  command.record({ kind: "click.refused", actionId, actor, data: { tried, refusal } });
  return { ok: false, refusal };
}
