import type { KnownBlock } from "@slack/types";
import { arrayContains, eq, or } from "drizzle-orm";
import { liveGrants } from "../../actions/grant-store.js";
import { isAdmin } from "../../actions/signers.js";
import { actionsWithIds } from "../../actions/store.js";
import { grants } from "../../db/schema.js";
import type { Db } from "../../db/transaction.js";
import { readPeople, type Person } from "../../people/people.js";
import type { Policy } from "../../policy/policy.js";
import { grantEntry } from "../approvals/grants.js";
import { header, small } from "../cards/blocks.js";

/** A view holds only so many blocks. The others can be ended on their cards. */
const MOST_LISTED = 6;

/** The live grants that someone gave or holds, or for an admin all of them. */
export async function grantSection(db: Db, policy: Policy, reader: Person): Promise<KnownBlock[]> {
  if (!policy.rules.some(({ grant }) => grant)) return [];
  const seesAll = isAdmin(policy, reader);
  const isTheirs = or(eq(grants.requester, reader.id), arrayContains(grants.signers, [reader.id]));
  const live = await liveGrants(db, seesAll ? undefined : isTheirs);
  if (live.length === 0) return [];
  const listed = live.slice(0, MOST_LISTED);
  const [earners, people] = await Promise.all([
    actionsWithIds(
      db,
      listed.map(({ id }) => id),
    ),
    readPeople(
      db,
      listed.flatMap(({ requester, signers }) => [requester, ...signers]),
    ),
  ]);
  const entries = listed.flatMap((grant) => {
    const earnedBy = earners.find(({ id }) => id === grant.id);
    return earnedBy ? grantEntry({ people }, grant, earnedBy, seesAll || grant.signers.includes(reader.id)) : [];
  });
  const rest = live.length > MOST_LISTED ? [small(`${live.length - MOST_LISTED} more end later.`)] : [];
  return [{ type: "divider" }, header("Live grants"), ...entries, ...rest];
}
