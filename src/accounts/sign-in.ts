// One sign-in, from its link to the stored account. Each step may be served by another process.
import { randomBytes } from "node:crypto";
import { and, eq, gt, isNull, lt, type SQL, sql } from "drizzle-orm";
import { decrypt, encrypt } from "../base/encryption.js";
import { cut, sha256 } from "../base/text.js";
import { only } from "../db/database.js";
import { accounts as accountRows, people, signIns } from "../db/schema.js";
import { type Accounts, loadOAuth } from "./accounts.js";
import type { Attempt } from "./oauth.js";
import { oauthProblem } from "./servers.js";

export const LINK_MINUTES = 10;
const EXPIRY = sql`now() + make_interval(mins => ${LINK_MINUTES})`;
const isLive = gt(signIns.expiresAt, sql`now()`);

export const newSecret = (): string => randomBytes(32).toString("base64url");

/** Whose account a link would connect. `person` is null for a shared one. */
export interface Offer {
  server: string;
  person: { id: string; name: string; email: string | null } | null;
}

export type Refusal = { kind: "spent" } | { kind: "failed"; server: string; problem: string };

const unused = (secret: string): SQL | undefined =>
  and(eq(signIns.id, sha256(secret)), isNull(signIns.browser), isLive);

export interface Link {
  url: string;
  row: typeof signIns.$inferSelect;
}

/** Whoever holds the link can connect an account for that person, so it must reach them alone. */
export async function newLink(accounts: Accounts, publicUrl: string, server: string, person: string): Promise<Link> {
  const secret = newSecret();
  const { db } = accounts.database;
  await db.delete(signIns).where(lt(signIns.expiresAt, sql`now()`));
  const rows = await db
    .insert(signIns)
    .values({ id: sha256(secret), server, person, expiresAt: EXPIRY })
    .returning();
  return { url: `${publicUrl}/oauth/connect?link=${secret}`, row: only(rows) };
}

/** For the command that made the link, which may not be the process that serves its pages. */
export async function progressOf({ database }: Accounts, { row }: Link): Promise<"open" | "connected" | "failed"> {
  if ((await database.db.$count(signIns, and(eq(signIns.id, row.id), isLive))) > 0) return "open";
  const madeAt = new Date(row.expiresAt.getTime() - LINK_MINUTES * 60_000);
  const isOurs = and(eq(accountRows.server, row.server), eq(accountRows.person, row.person));
  return (await database.db.$count(accountRows, and(isOurs, gt(accountRows.connectedAt, madeAt)))) > 0
    ? "connected"
    : "failed";
}

async function offerOf({ database }: Accounts, server: string, id: string): Promise<Offer> {
  if (!id) return { server, person: null };
  const [known] = await database.db.select().from(people).where(eq(people.id, id));
  return { server, person: { id, name: known?.name ?? id, email: known?.email ?? null } };
}

/** Null if the link is spent. Looking does not spend it, because mail and chat programs look at links too. */
export async function readOffer(accounts: Accounts, secret: string): Promise<Offer | null> {
  const [row] = await accounts.database.db.select().from(signIns).where(unused(secret));
  return row && accounts.serverFor(row.server, row.person) ? offerOf(accounts, row.server, row.person) : null;
}

/** Spends the link, ties the rest of the sign-in to this browser, and gives the other service's page. */
export async function beginSignIn(
  accounts: Accounts,
  publicUrl: string,
  secret: string,
  browser: string,
): Promise<{ kind: "begun"; page: URL } | Refusal> {
  const { db } = accounts.database;
  const [row] = await db
    .update(signIns)
    .set({ browser: sha256(browser), expiresAt: EXPIRY })
    .where(unused(secret))
    .returning();
  const server = row && accounts.serverFor(row.server, row.person);
  if (!row || !server) return { kind: "spent" };

  const state = newSecret();
  const begun = await (
    await loadOAuth()
  )
    .begin(server, `${publicUrl}/oauth/callback`, state)
    .catch((error: unknown) => oauthProblem(error, server));
  if (typeof begun === "string") {
    await db.delete(signIns).where(eq(signIns.id, row.id));
    return { kind: "failed", server: server.name, problem: begun };
  }
  const sealed = encrypt(accounts.storeKey, `sign-in ${row.id} ${server.url}`, JSON.stringify(begun.attempt));
  await db
    .update(signIns)
    .set({ state: sha256(state), sealed })
    .where(eq(signIns.id, row.id));
  return { kind: "begun", page: begun.page };
}

/**
 * `answer` is the query that the other service sent the browser back with. It counts only in the browser that saw whose
 * account this is. Otherwise someone could pass on the service's page, and get the reader's account as their own.
 */
export async function finishSignIn(
  accounts: Accounts,
  answer: URLSearchParams,
  browser: string,
): Promise<{ kind: "connected"; offer: Offer } | Refusal> {
  const { database, storeKey } = accounts;
  const [row] = await database.db
    .update(signIns)
    .set({ state: null })
    .where(and(eq(signIns.state, sha256(answer.get("state") ?? "")), isLive))
    .returning();
  if (!row) return { kind: "spent" };

  const server = row.browser === sha256(browser) ? accounts.serverFor(row.server, row.person) : undefined;
  const text = server && row.sealed && decrypt(storeKey, `sign-in ${row.id} ${server.url}`, row.sealed);
  const grant =
    server && text && answer.has("code")
      ? await (
          await loadOAuth()
        )
          .finish(server, JSON.parse(text) as Attempt, answer)
          .catch((error: unknown) => oauthProblem(error, server, [answer.get("code") ?? ""]))
      : `it answered "${cut(answer.get("error_description") ?? answer.get("error") ?? "", 300)}".`;

  const isConnected = await database.transact("connect", async (tx) => {
    // The row is gone if the person has disconnected, or left the company, since they began.
    const { rowCount } = await tx.db.delete(signIns).where(eq(signIns.id, row.id));
    if (rowCount !== 1 || !server || typeof grant === "string") return false;
    accounts.connect(tx, server, row.person, grant);
    return true;
  });
  if (isConnected) return { kind: "connected", offer: await offerOf(accounts, row.server, row.person) };
  return text && typeof grant === "string" ? { kind: "failed", server: row.server, problem: grant } : { kind: "spent" };
}
