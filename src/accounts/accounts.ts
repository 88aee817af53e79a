import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { and, eq, isNull, lt, ne, or, type SQL, sql } from "drizzle-orm";
import { decrypt, encrypt } from "../base/encryption.js";
import { within } from "../base/time.js";
import type { Database } from "../db/database.js";
import { causeOf } from "../db/errors.js";
import { accounts, people, signIns } from "../db/schema.js";
import type { Transaction } from "../db/transaction.js";
import { type AccountTokens, SHARED } from "../tools/settings.js";
import type { Grant } from "./oauth.js";
import { oauthProblem, type OAuthServer } from "./servers.js";

/** Well over the time that a refresh may take, so that only a dead process loses it. */
const LEASE = sql`now() + interval '45 seconds'`;
const POLL_MS = 100;

/** The MCP library is large, and most installations have no server with `oauth`. */
export const loadOAuth = (): Promise<typeof import("./oauth.js")> => import("./oauth.js");

export interface AccountsOptions {
  database: Database;
  storeKey: Buffer;
  /** The key before it was changed. */
  previousKey?: Buffer;
  servers: OAuthServer[];
  warn: (message: string) => void;
}

interface Stored {
  grant: Grant;
  sealed: Buffer;
  isStale: boolean;
}

const rowOf = (server: string, person: string): SQL | undefined =>
  and(eq(accounts.server, server), eq(accounts.person, person));

/** With the URL in it, tokens cannot be read once the configuration gives that name to another address. */
const placeOf = ({ name, url }: OAuthServer, person: string): string => `account ${name} ${person} ${url}`;

/** The stored sign-ins. Nothing is cached, so a disconnection holds at once in every process. */
export class Accounts implements AccountTokens {
  readonly database: Database;
  readonly storeKey: Buffer;
  readonly servers: OAuthServer[];
  readonly #previousKey: Buffer | undefined;
  readonly #warn: (message: string) => void;
  readonly #unreadable = new Set<string>();

  constructor({ database, storeKey, previousKey, servers, warn }: AccountsOptions) {
    this.database = database;
    this.storeKey = storeKey;
    this.servers = servers;
    this.#previousKey = previousKey;
    this.#warn = warn;
  }

  /** The server of that name, if it takes this kind of account: a person's, or `SHARED`. */
  serverFor(name: string, person: string): OAuthServer | undefined {
    const kind = person === SHARED ? "shared" : "person";
    return this.servers.find((server) => server.name === name && server.account === kind);
  }

  async isConnected(name: string, person: string, db = this.database.db): Promise<boolean> {
    const server = this.serverFor(name, person);
    return server !== undefined && (await this.#read(server, person, db)) !== null;
  }

  async people(name: string): Promise<string[]> {
    const rows = await this.database.db
      .select({ person: accounts.person })
      .from(accounts)
      .where(and(eq(accounts.server, name), ne(accounts.person, SHARED)))
      .orderBy(accounts.connectedAt, accounts.person)
      .catch(storageFailure);
    return rows.map(({ person }) => person);
  }

  /**
   * An issuer that rotates refresh tokens ends the whole grant when one is used twice. So one caller, among all
   * processes, takes a lease on the row and refreshes, and the others wait for the row to change.
   */
  async token(name: string, person: string, refused?: string): Promise<string | null> {
    const server = this.serverFor(name, person);
    if (!server) return null;
    let unusable = refused;
    for (let isFirstLook = true; ; isFirstLook = false) {
      const stored = await this.#read(server, person).catch(storageFailure);
      if (!stored) return null;
      const token = stored.grant.tokens.access_token;
      // What another caller has just fetched is used however short its life, or this might never end.
      if (isFirstLook && stored.isStale) unusable = token;
      if (token !== unusable) return token;
      const lease = await this.#takeLease(server, person, stored).catch(storageFailure);
      if (lease) return this.#refresh(server, person, stored.grant, lease);
      await delay(POLL_MS);
    }
  }

  /** Part of the transaction that ends a sign-in. It replaces any account that the person had there. */
  connect(tx: Transaction, server: OAuthServer, person: string, grant: Grant): void {
    const values = { ...this.#columnsOf(server, person, grant), connectedAt: sql`now()` };
    tx.write(
      tx.db
        .insert(accounts)
        .values({ server: server.name, person, ...values })
        .onConflictDoUpdate({ target: [accounts.server, accounts.person], set: values }),
    );
    recordChange(tx, "account.connected", server.name, person, person);
  }

  /**
   * Forgets the account and any unused link to it; false if there was none. It then asks the issuer to end the grant
   * too, and waits for its answer for at most `revokeMs`.
   */
  async disconnect(name: string, person: string, actor: string | null, revokeMs = 20_000): Promise<boolean> {
    const [row] = await this.database.transact("disconnect", async (tx) => {
      tx.write(tx.db.delete(signIns).where(and(eq(signIns.server, name), eq(signIns.person, person))));
      const rows = await tx.db.delete(accounts).where(rowOf(name, person)).returning();
      if (rows.length > 0) recordChange(tx, "account.disconnected", name, person, actor);
      return rows;
    });
    const server = this.serverFor(name, person);
    const grant = row && server && this.#open(server, person, row.sealed);
    if (server && grant) {
      const revoked = (await loadOAuth()).revoke(server, grant).catch((error: unknown) => {
        this.#warn(`An account at ${name} was deleted here, but not revoked there: ${problemOf(error, server, grant)}`);
      });
      await within(revokeMs, revoked);
    }
    return row !== undefined;
  }

  /** Someone who has been deactivated in Slack keeps no account, and no link to connect one. */
  async disconnectIfGone(person: string): Promise<void> {
    const { db } = this.database;
    if ((await db.$count(people, and(eq(people.id, person), eq(people.standing, "deactivated")))) === 0) return;
    await db.delete(signIns).where(eq(signIns.person, person));
    const theirs = await db.select({ server: accounts.server }).from(accounts).where(eq(accounts.person, person));
    for (const { server } of theirs) await this.disconnect(server, person, null);
  }

  /** Moves every account from the previous key to the current one, so that the previous one can then be dropped. */
  async reencrypt(): Promise<void> {
    if (!this.#previousKey) return;
    const { db } = this.database;
    for (const { server: name, person, sealed } of await db.select().from(accounts)) {
      const server = this.serverFor(name, person);
      const text = server && decrypt(this.#previousKey, placeOf(server, person), sealed);
      if (!server || !text) continue;
      await db
        .update(accounts)
        .set({ sealed: encrypt(this.storeKey, placeOf(server, person), text) })
        .where(and(rowOf(name, person), eq(accounts.sealed, sealed)));
    }
  }

  async #read(server: OAuthServer, person: string, db = this.database.db): Promise<Stored | null> {
    const [row] = await db
      .select({ sealed: accounts.sealed, isStale: sql<boolean>`coalesce(${accounts.staleAt} <= now(), false)` })
      .from(accounts)
      .where(rowOf(server.name, person));
    const grant = row && this.#open(server, person, row.sealed);
    return row && grant ? { ...row, grant } : null;
  }

  /** An account that cannot be read counts as missing. Its row stays, in case the old key or URL comes back. */
  #open(server: OAuthServer, person: string, sealed: Buffer): Grant | null {
    const place = placeOf(server, person);
    const text =
      decrypt(this.storeKey, place, sealed) ?? (this.#previousKey && decrypt(this.#previousKey, place, sealed));
    if (text) return JSON.parse(text) as Grant;
    if (!this.#unreadable.has(server.name)) {
      this.#unreadable.add(server.name);
      const cause = "the encryption key or the server's url has changed";
      const fix = "Set COUNTERSIGN_PREVIOUS_KEY to the old key or bot token, or sign in again.";
      this.#warn(`An account at ${server.name} cannot be read, as ${cause}. ${fix}`);
    }
    return null;
  }

  #columnsOf(
    server: OAuthServer,
    person: string,
    grant: Grant,
  ): { sealed: Buffer; staleAt: SQL | null; lease: null; leasedUntil: null } {
    const { expires_in: life, refresh_token } = grant.tokens;
    // A little early, so that a token does not run out on its way to the server.
    const seconds = refresh_token && life ? Math.min(Math.max(life - 30, life / 2), 1e9) : null;
    return {
      sealed: encrypt(this.storeKey, placeOf(server, person), JSON.stringify(grant)),
      staleAt: seconds === null ? null : sql`now() + make_interval(secs => ${seconds})`,
      lease: null,
      leasedUntil: null,
    };
  }

  /** Null if another caller has the lease, or has replaced the tokens since they were read. */
  async #takeLease(server: OAuthServer, person: string, { sealed }: Stored): Promise<string | null> {
    const lease = randomUUID();
    const isFree = or(isNull(accounts.lease), lt(accounts.leasedUntil, sql`now()`));
    const { rowCount } = await this.database.db
      .update(accounts)
      .set({ lease, leasedUntil: LEASE })
      .where(and(rowOf(server.name, person), eq(accounts.sealed, sealed), isFree));
    return rowCount === 1 ? lease : null;
  }

  async #refresh(server: OAuthServer, person: string, old: Grant, lease: string): Promise<string | null> {
    const { db } = this.database;
    // If the person has disconnected or signed in again meanwhile, that stands.
    const stillOurs = and(rowOf(server.name, person), eq(accounts.lease, lease));
    const grant = await (await loadOAuth()).refresh(server, old).catch(async (error: unknown) => {
      await db.update(accounts).set({ lease: null, leasedUntil: null }).where(stillOurs).catch(storageFailure);
      throw new Error(`its sign-in could not be renewed: ${problemOf(error, server, old)}`);
    });
    // The old refresh token is spent, so losing the new one would lose the account.
    const isStored = await this.database
      .insist(() =>
        this.database.transact("refresh", async (tx) => {
          const { rowCount } = await (grant
            ? tx.db
                .update(accounts)
                .set(this.#columnsOf(server, person, grant))
                .where(stillOurs)
            : tx.db.delete(accounts).where(stillOurs));
          if (!grant && rowCount === 1) recordChange(tx, "account.expired", server.name, person, null);
          return rowCount === 1;
        }),
      )
      .catch(storageFailure);
    return isStored ? (grant?.tokens.access_token ?? null) : this.token(server.name, person);
  }
}

function recordChange(
  tx: Transaction,
  kind: `account.${"connected" | "disconnected" | "expired"}`,
  server: string,
  person: string,
  actor: string | null,
): void {
  tx.record({ kind, actor: actor || null, data: { server, person: person || null } });
  if (person === SHARED) return;
  tx.schedule({ kind: "home", subject: person });
  if (kind === "account.connected") tx.schedule({ kind: "account", subject: person });
}

function problemOf(error: unknown, server: OAuthServer, { issuer, tokens }: Grant): string {
  const secrets = [tokens.access_token, tokens.refresh_token ?? "", issuer.registered?.client_secret ?? ""];
  return oauthProblem(error, server, secrets);
}

/** What `token` throws is shown to people, and Drizzle's own message lists the query's values. */
function storageFailure(error: unknown): never {
  throw new Error(`its accounts could not be read or stored (${causeOf(error)})`);
}
