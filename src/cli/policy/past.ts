import { z } from "zod";
import { argsOf, LIVE, type Action } from "../../actions/action.js";
import { asCall, judgeCall } from "../../actions/requirement.js";
import { DAY_MS, totalsOf } from "../../actions/totals.js";
import { pagesOf } from "../../audit/cursor.js";
import type { Database } from "../../db/database.js";
import type { Profile } from "../../people/people.js";
import { pathsUsed, usesSame } from "../../policy/facts.js";
import { totalsUsed } from "../../policy/judge.js";
import { mergeNeeds, sameNeed, seatCount } from "../../policy/need.js";
import {
  type GrantTerms,
  type Need,
  type Policy,
  REQUESTER,
  type Requirement,
  type Totals,
} from "../../policy/policy.js";
import { recallFacts } from "../../policy/recall.js";
import type { ToolSpec } from "../../tools/tool.js";

type Stored = "id" | "scopeId" | "tool" | "args" | "readOnly" | "status" | "judged" | "createdAt" | "changedAt";

export interface PastAction extends Pick<Action, Stored | "digest" | "repeat" | "replaces" | "caution" | "editedBy"> {
  /** The seats that were asked for, with those that no rule gave. */
  need: Need;
  /** The grant that its card offers, and whether one approved it. */
  offer: GrantTerms | null;
  isUnderGrant: boolean;
  requester: Profile;
  channel: string;
  channelName: string;
  client: string | null;
  ticks: string[];
  /** The data of its `action.proposed` event, as JSON text. It is read only if the policy has a use for it. */
  proposed: string | null;
}

/** Events from before there were facts have neither key. */
const proposedSchema = z.object({
  facts: z
    .object({
      shown: z.array(z.object({ label: z.string(), path: z.string(), value: z.unknown().optional() })),
      read: z.record(z.string(), z.unknown()),
    })
    .nullish(),
  same: z.number().nullish(),
});

export interface Replayed {
  action: PastAction;
  now: Requirement;
  /** What the rules read and the record lacks. If there is any, the action counts as it was judged then. */
  lacking: string[];
  isChanged: boolean;
  approvalsThen: number;
  approvalsNow: number;
}

// Totals are per requester and tool, so in this order only one such series is in memory at a time. What came before
// the period is read where it adds to a total inside it.
const PAST = `
  select a.id, a.scope_id as "scopeId", a.tool, a.args, a.digest, a.read_only as "readOnly", a.status, a.judged,
    a.created_at as "createdAt", a.changed_at as "changedAt", a.repeat, a.replaces, a.caution,
    a.edited_by as "editedBy", a.requirement -> 'need' as need, s.channel, s.channel_name as "channelName", s.ticks,
    s.client,
    case when a.bundle is null then a.requirement -> 'grant' end as offer, a.under_grant is not null as "isUnderGrant",
    json_build_object('id', p.id, 'name', p.name, 'email', p.email, 'timeZone', p.time_zone,
      'standing', p.standing, 'userGroups', p.user_groups) as requester, e.data as proposed
  from actions a join scopes s on s.id = a.scope_id join people p on p.id = a.requester
    left join events e on $2 and e.scope_id = a.scope_id and e.action_id = a.id and e.kind = 'action.proposed'
  where a.scope_id in (select scope_id from actions where created_at >= $1::timestamptz - interval '24 hours')
  order by a.requester, a.tool, a.created_at, a.number`;

/** One requester's calls to one tool, as the new policy would have counted them. */
class Series {
  #day: PastAction[] = [];
  readonly #runs = new Map<string, PastAction[]>();
  /** A call that is asked again unchanged keeps the totals that it was first judged with. */
  readonly #frozen = new Map<string, Totals>();

  totalsFor(action: PastAction): Totals {
    const at = action.createdAt.getTime();
    const wasLive = ({ status, changedAt }: PastAction): boolean =>
      status === "forbidden" || LIVE.includes(status) || changedAt.getTime() > at;
    this.#day = this.#day.filter((earlier) => at - earlier.createdAt.getTime() < DAY_MS && wasLive(earlier));
    const inRun = (this.#runs.get(action.scopeId) ?? []).filter(wasLive);
    const totals =
      this.#frozen.get(`${action.replaces} ${action.digest}`) ?? totalsOf([...inRun, action], [...this.#day, action]);
    if (action.status === "superseded") this.#frozen.set(`${action.id} ${action.digest}`, totals);
    return totals;
  }

  count(action: PastAction): void {
    this.#day.push(action);
    this.#runs.set(action.scopeId, [...(this.#runs.get(action.scopeId) ?? []), action]);
  }
}

/** The new rules' seats, and those that a checkbox, an edit, a repeat or a rejection adds under any rules. */
function approvalsUnder(now: Requirement, action: PastAction, spec: ToolSpec | undefined): number {
  const wasRefusedAtOnce = action.status === "rejected" && seatCount(action.need) === 0;
  if (now.tier === "forbidden" || wasRefusedAtOnce) return 0;
  const added = Object.entries(action.need).filter(([seat, count]) => count > (action.judged.need[seat] ?? 0));
  const isTicked = action.ticks.includes(spec?.checkbox ?? "");
  const byAnother = action.editedBy !== null && action.editedBy !== action.requester.id;
  const forRequester: Need = action.caution || isTicked || byAnother ? { [REQUESTER]: 1 } : {};
  const afterRejection = Object.fromEntries(added.filter(([seat]) => seat !== REQUESTER));
  const needsSomeone = action.repeat || action.replaces !== null || added.length > 0;
  return Math.max(seatCount(mergeNeeds(now.need, afterRejection, forRequester)), needsSomeone ? 1 : 0);
}

/** Judges a past action as of when it was proposed, as far as its record tells. */
function judgeAgain(
  policy: Policy,
  action: PastAction,
  spec: ToolSpec,
  totals: Totals | null,
): Pick<Replayed, "now" | "lacking"> {
  const { facts = null, same = null } = proposedSchema.parse(JSON.parse(action.proposed ?? "{}"));
  const setting = { policy, scope: action, requester: action.requester, now: action.createdAt };
  const [args, evidence] = [argsOf(action), { totals, same: same ?? 0 }];
  const { values, lacking } = recallFacts(policy, asCall(setting, spec, args, evidence), facts);
  if (same === null && usesSame(policy, action.tool)) lacking.push("calls.same");
  return { now: judgeCall(setting, spec, args, { ...evidence, facts: values }), lacking };
}

/** Judges each action since that moment again. A call that would no longer be forbidden is taken to have run. */
export async function* replay(
  database: Database,
  policy: Policy,
  specs: Map<string, ToolSpec>,
  since: Date,
): AsyncGenerator<Replayed> {
  let [key, series, usesTotals] = ["", new Series(), false];
  const needsRecord = pathsUsed(policy).some(
    ([variable, member = "same"]) => variable === "facts" || (variable === "calls" && member === "same"),
  );
  for await (const page of pagesOf<PastAction>(database, PAST, [since, needsRecord])) {
    for (const action of page) {
      const { requester, tool, judged } = action;
      if (key !== `${requester.id} ${tool}`) {
        const used = totalsUsed(policy, tool);
        [key, series, usesTotals] = [`${requester.id} ${tool}`, new Series(), used.run || used.day];
      }
      const spec = specs.get(tool);
      const known = spec ?? ({ name: tool, readOnly: action.readOnly, allow: null } as ToolSpec);
      const totals = usesTotals ? series.totalsFor(action) : null;
      const { now, lacking } = judgeAgain(policy, action, known, totals);
      if (usesTotals && (lacking.length > 0 ? judged : now).tier !== "forbidden") series.count(action);
      if (action.createdAt < since || action.status === "superseded") continue;

      const isChanged = lacking.length === 0 && (now.tier !== judged.tier || !sameNeed(now.need, judged.need));
      const approvalsThen = seatCount(action.need);
      const approvalsNow = isChanged ? approvalsUnder(now, action, spec) : approvalsThen;
      yield { action, now, lacking, isChanged, approvalsThen, approvalsNow };
    }
  }
}
