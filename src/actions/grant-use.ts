// Which calls a grant approves: when they are submitted, and once more just before they start.
import { and, eq, gt, inArray } from "drizzle-orm";
import { groupBy } from "../base/lists.js";
import { within } from "../base/time.js";
import { actions, grants } from "../db/schema.js";
import { seatCount } from "../policy/need.js";
import type { GrantTerms, Policy, Requirement } from "../policy/policy.js";
import { matchesTool } from "../policy/reach.js";
import { openSeats } from "../policy/seats.js";
import type { ToolSpec } from "../tools/tool.js";
import { type Action, argsOf, freeze } from "./action.js";
import type { Command } from "./command.js";
import { frozen, type Proposal } from "./draft.js";
import { endGrants, liveGrants } from "./grant-store.js";
import { type CheckedGrant, checkGrants } from "./grants.js";
import { MEMORY_MS, WAS_REFUSED } from "./precedents.js";
import { asksMore } from "./requirement.js";
import type { Services } from "./services.js";

/** A burst of calls shares one look at the signers, so losing a seat can take this long to count. */
const SIGNERS_LAST_MS = 10_000;
const DIRECTORY_MS = 5000;

type Asked = Pick<Action, "tool" | "args" | "digest" | "readOnly">;

/**
 * Looks up the signers of a requester's grants for these tools, as a vote would, and gives those grants' ids. If the
 * directory does not answer there are none, and the calls get cards.
 */
export async function lookUpGrantors(
  { database, directory }: Services,
  policy: Policy,
  requester: string,
  tools: string[],
): Promise<string[]> {
  const offered = [...new Set(tools)].filter((tool) =>
    policy.rules.some((rule) => rule.grant && matchesTool(rule, tool)),
  );
  if (offered.length === 0) return [];
  const live = await liveGrants(database.db, and(eq(grants.requester, requester), inArray(grants.tool, offered)));
  if (live.length === 0) return [];
  const refreshing = directory
    .refresh(
      live.flatMap(({ signers }) => signers),
      SIGNERS_LAST_MS,
    )
    .then(() => true);
  return (await within(DIRECTORY_MS, refreshing).catch(() => false)) ? live.map(({ id }) => id) : [];
}

/** The digests of those of these calls that anyone was refused in the last seven days. */
async function rejectedAmong({ tx, now }: Command, calls: Asked[]): Promise<Set<string>> {
  const rejected = new Set<string>();
  // Only writes are indexed by digest, so they are asked for apart from reads.
  for (const [readOnly, alike] of groupBy(calls, (call) => call.readOnly)) {
    const isSame = and(
      eq(actions.readOnly, readOnly),
      inArray(
        actions.digest,
        alike.map(({ digest }) => digest),
      ),
    );
    const found = await tx.db
      .select({ digest: actions.digest })
      .from(actions)
      .where(and(isSame, WAS_REFUSED, gt(actions.changedAt, new Date(now.getTime() - MEMORY_MS))));
    for (const { digest } of found) rejected.add(digest);
  }
  return rejected;
}

/** The arguments of a call that a grant holds fixed, as canonical JSON. */
export function fixedArguments(call: Pick<Action, "args">, { same }: GrantTerms): string {
  return same
    ? freeze(Object.fromEntries(Object.entries(argsOf(call)).filter(([name]) => same.includes(name))))
    : call.args;
}

interface Candidate extends Asked {
  spec: ToolSpec;
  requirement: Requirement;
}

function approves({ earnedBy, signers }: CheckedGrant, call: Candidate): boolean {
  const { need, members, escalate, grant: offered } = call.requirement;
  const given = earnedBy.requirement.grant;
  // The rules that match this call may be others than matched the first, so their own terms must hold too.
  if (!given || !offered || offered.forMs < given.forMs || offered.calls < given.calls) return false;
  const escalatedTo = escalate?.to === earnedBy.escalatedTo ? earnedBy.escalatedTo : null;
  return (
    call.tool === earnedBy.tool &&
    call.spec.definition === earnedBy.definition &&
    [given, offered].every((terms) => fixedArguments(call, terms) === fixedArguments(earnedBy, terms)) &&
    !asksMore(call.requirement, earnedBy.judged) &&
    // A computed group may name other people for this call.
    seatCount(openSeats({ need, members, escalatedTo, requester: earnedBy.requester }, signers)) === 0
  );
}

/** The grants that one batch may spend. */
export class UsableGrants {
  readonly #spent = new Set<CheckedGrant>();

  private constructor(
    readonly command: Command,
    readonly usable: CheckedGrant[],
    readonly rejected: Set<string>,
  ) {}

  static async read(command: Command, proposals: Proposal[]): Promise<UsableGrants> {
    const { requester, client } = command.scope;
    const checked = await checkGrants(command, [...new Set(proposals.flatMap((proposal) => proposal.grants ?? []))]);
    const usable = checked
      .filter(({ grant, lapse }) => !grant.ending && !lapse)
      .filter(({ grant }) => grant.requester === requester && grant.client === client);
    return new UsableGrants(
      command,
      usable,
      await rejectedAmong(command, usable.length > 0 ? proposals.map(frozen) : []),
    );
  }

  /** Counts the call against a grant that approves it, if there is one. */
  spend(call: Candidate): Action["underGrant"] {
    if (this.rejected.has(call.digest)) return null;
    const found = this.usable.find((each) => each.grant.used < each.grant.calls && approves(each, call));
    if (!found) return null;
    found.grant.used++;
    this.#spent.add(found);
    return { id: found.grant.id, signers: found.grant.signers };
  }

  async save(): Promise<void> {
    const { tx } = this.command;
    for (const { grant } of this.#spent) {
      tx.write(tx.db.update(grants).set({ used: grant.used }).where(eq(grants.id, grant.id)));
      tx.schedule({ kind: "show", subject: grant.scopeId });
      if (grant.used === grant.calls) await endGrants(tx, eq(grants.id, grant.id), "used_up");
    }
  }
}

/** Those of these open actions that their grants no longer approve, each with a sentence for its successor's card. */
export async function noLongerGranted(command: Command, open: Action[]): Promise<Map<string, string>> {
  const granted = open.filter(({ underGrant }) => underGrant);
  const checked = await checkGrants(command, [...new Set(granted.flatMap(({ underGrant }) => underGrant?.id ?? []))]);
  // The calls that used a grant up were counted in it, so that ending alone does not stop them.
  const holding = checked.filter(({ grant, lapse }) => !lapse && (grant.ending ?? "used_up") === "used_up");
  const rejected = await rejectedAmong(command, granted);
  return new Map(
    granted.flatMap(({ id, digest, underGrant }): [string, string][] => {
      if (rejected.has(digest)) return [[id, "A grant had approved this call, but the same call was rejected since."]];
      const holds = holding.some(({ grant }) => grant.id === underGrant?.id);
      return holds ? [] : [[id, "The grant that approved this call ended before it could start."]];
    }),
  );
}
