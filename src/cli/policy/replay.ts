import { argsOf } from "../../actions/action.js";
import { cut } from "../../base/text.js";
import { withDatabase } from "../database.js";
import { clock, counted, print, printJson, table } from "../print.js";
import { type CommonOptions, readConfiguration, readStorage } from "../settings.js";
import { withTools } from "../tools.js";
import { replay, type Replayed } from "./past.js";
import { type Demand, describeDemand } from "../../policy/wording.js";

const MOST_EXAMPLES = 3;

/** The calls to one tool that would have changed in one way. */
interface Change {
  tool: string;
  before: Demand;
  after: Demand & { rule: number | null };
  actions: number;
  examples: { action: string; run: string; at: Date; requester: string; args: object }[];
}

/** The calls to one tool that cannot be judged again, because the same things were not recorded. */
interface Unjudged {
  tool: string;
  lacking: string[];
  actions: number;
}

interface Summary {
  actions: number;
  changed: number;
  approvals: { before: number; after: number; difference: number };
  changes: Change[];
  unjudged: Unjudged[];
}

async function summarise(replayed: AsyncIterable<Replayed>): Promise<Summary> {
  const changes = new Map<string, Change>();
  const unjudged = new Map<string, Unjudged>();
  let [actions, changed, before, after] = [0, 0, 0, 0];
  for await (const { action, now, lacking, isChanged, approvalsThen, approvalsNow } of replayed) {
    actions++;
    before += approvalsThen;
    after += approvalsNow;
    if (lacking.length > 0) {
      const key = [action.tool, ...lacking].join("\n");
      unjudged.set(key, { tool: action.tool, lacking, actions: (unjudged.get(key)?.actions ?? 0) + 1 });
    }
    if (!isChanged) continue;
    changed++;
    const { id, scopeId, tool, judged, createdAt, requester } = action;
    const key = [tool, describeDemand(judged), describeDemand(now), now.rule].join("\n");
    const demand = { tier: now.tier, need: now.need, rule: now.rule };
    const change = changes.get(key) ?? { tool, before: judged, after: demand, actions: 0, examples: [] };
    changes.set(key, change);
    if (++change.actions > MOST_EXAMPLES) continue;
    change.examples.push({ action: id, run: scopeId, at: createdAt, requester: requester.name, args: argsOf(action) });
  }
  const approvals = { before, after, difference: after - before };
  return {
    actions,
    changed,
    approvals,
    changes: [...changes.values()].sort((a, b) => b.actions - a.actions),
    unjudged: [...unjudged.values()],
  };
}

function describeChange({ tool, before, after, actions, examples }: Change): string[] {
  const rule = after.rule === null ? "" : `, by rule ${after.rule}`;
  const rows = examples.map(({ at, requester, args }) => ["", clock(at), requester, cut(JSON.stringify(args), 80)]);
  const more = actions > examples.length ? [`  and ${actions - examples.length} more`] : [];
  const heading = `${tool}: ${counted(actions, "action")} from ${describeDemand(before)} to ${describeDemand(after)}${rule}`;
  return [heading, ...table(rows), ...more, ""];
}

function describeUnjudged({ tool, lacking, actions }: Unjudged): string[] {
  const cause = `the record lacks ${lacking.join(", ")}`;
  return [
    `${tool}: ${counted(actions, "action")} could not be judged again, since ${cause}. Counted as unchanged.`,
    "",
  ];
}

function describe({ actions, changed, approvals, changes, unjudged }: Summary, since: Date): string[] {
  const { before, after, difference } = approvals;
  const amount = difference === 0 ? "as many" : `${Math.abs(difference)} ${difference > 0 ? "more" : "fewer"}`;
  return [
    ...changes.flatMap(describeChange),
    ...unjudged.flatMap(describeUnjudged),
    `${changed} of ${counted(actions, "action")} since ${clock(since)} UTC would have been judged differently.`,
    `Approvals asked of people: ${before} then, ${after} under this policy (${amount}).`,
  ];
}

export async function run(options: CommonOptions & { since: Date }): Promise<void> {
  const { since } = options;
  const settings = readConfiguration(options);
  const summary = await withDatabase(readStorage(), async (database) => {
    // The file also says which tools only read, and who may use them.
    const specs = await withTools(settings, (tools) => new Map(tools.specs().map((spec) => [spec.name, spec])));
    return summarise(replay(database, settings.policy, specs, since));
  });
  await (options.json ? printJson({ since, ...summary }) : print(...describe(summary, since)));
}
