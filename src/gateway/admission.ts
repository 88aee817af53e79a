// Who is let in: a known token, an owner who may use Countersign, and no more requests than the limit.
import { hasAccess } from "../actions/clients.js";
import { currentPolicy } from "../actions/policies.js";
import { signerOf } from "../actions/signers.js";
import { refreshPeople } from "../actions/vote.js";
import { within } from "../base/time.js";
import type { Db } from "../db/transaction.js";
import { findPeople, readPerson, RECENT_MS, type Person } from "../people/people.js";
import { clientWithToken } from "../policy/clients.js";
import { LIMITS, type Caller, type Gateway } from "./gateway.js";
import { problem, type Problem } from "./problems.js";

const MINUTE_MS = 60_000;
const LOOKUP_MS = 3000;

/** Counts in this process alone, so that a flood is refused without a write to Postgres. */
export class RequestRates {
  readonly #recent = new Map<string, number[]>();

  /** Counts one request, or refuses it. */
  count(client: string, now = performance.now()): Problem | null {
    const recent = this.#recent.get(client) ?? [];
    this.#recent.set(client, recent);
    const [oldest = now] = recent;
    const isFull = recent.length >= LIMITS.requestsAMinute;
    if (isFull && now - oldest < MINUTE_MS) {
      const detail = `${client} is over the limit of ${LIMITS.requestsAMinute} requests a minute.`;
      return problem("too_many_requests", detail, { retryAfterMs: oldest + MINUTE_MS - now });
    }
    if (isFull) recent.shift();
    recent.push(now);
    return null;
  }
}

async function storedPerson(db: Db, idOrEmail: string): Promise<Person | undefined> {
  if (!idOrEmail.includes("@")) return readPerson(db, idOrEmail);
  const found = await findPeople(db, { ids: [], emails: [idOrEmail], userGroups: [] });
  // A new account can have the address of one that was deactivated.
  return found.find(({ standing }) => standing !== "deactivated") ?? found[0];
}

/** While Slack is away, an owner whom we know stands as last seen. Every vote looks them up again. */
async function findOwner(gateway: Gateway, idOrEmail: string): Promise<Person | "nobody" | "directory_away"> {
  const { db } = gateway.database;
  const known = await storedPerson(db, idOrEmail);
  if (known && Date.now() - known.seenAt.getTime() < RECENT_MS) return known;
  const lookUpEmail = async (): Promise<boolean> => {
    const lookingUp = gateway.directory.lookUpEmail(idOrEmail).then(() => true);
    return (await within(LOOKUP_MS, lookingUp).catch(() => false)) ?? false;
  };
  const hasAnswered = await (!known && idOrEmail.includes("@")
    ? lookUpEmail()
    : refreshPeople(gateway, [known?.id ?? idOrEmail]));
  return (await storedPerson(db, idOrEmail)) ?? (hasAnswered ? "nobody" : "directory_away");
}

/** It reads the current policy each time, so a token that has been revoked fails at once in every process. */
export async function identify(gateway: Gateway, authorization = ""): Promise<({ ok: true } & Caller) | Problem> {
  const policy = await currentPolicy(gateway.database.db);
  const client = clientWithToken(policy, /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? "");
  if (!client) return problem("bad_token", "Send a client's token, as `Authorization: Bearer TOKEN`.");
  const owner = await findOwner(gateway, client.owner);
  if (owner === "directory_away") return problem(owner, `The owner of ${client.name} could not be looked up.`);
  if (owner === "nobody") return problem("owner_refused", `Slack does not know the owner of ${client.name}.`);
  return { ok: true, client, owner, policy };
}

export function whyOwnerMayNot({ client, owner, policy }: Caller): Problem | null {
  const refuse = (why: string): Problem => problem("owner_refused", `The owner of ${client.name} ${why}.`);
  if (owner.standing === "deactivated") return refuse("was deactivated");
  if (!signerOf(policy, owner)) return refuse("is not a full member of the workspace");
  return hasAccess(policy, owner) ? null : refuse("is not in access.groups");
}
