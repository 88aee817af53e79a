import { argsOf } from "../../actions/action.js";
import { cut } from "../../base/text.js";
import { withDatabase } from "../database.js";
import { clock, counted, print, printJson, table } from "../print.js";
import { type CommonOptions, readConfiguration, readStorage } from "../settings.js";
import { withTools } from "../tools.js";
import { replay, type Replayed } from "./past.js";
import { type Demand, describeDemand } from "./wording.js";

const MOST_EXAMPLES = 3;

/** The calls to one tool that would have changed in one way. */
interface Change {
  tool: string;
  before: Demand;
  after: Demand & { rule: number | null };
  actions: number;
  examples: { action: string; run: string; at: Date; requester: string; args: object }[];
}

interface Summary {
  actions: number;
  changed: number;
  approvals: { before: number; after: number; difference: number };
  changes: Change[];
}

async function summarise(replayed: AsyncIterable<Replayed>): Promise<Summary> {
  const changes = new Map<string, Change>();
  let [actions, changed, before, after] = [0, 0, 0, 0];
  for await (const { action, now, isChanged, approvalsThen, approvalsNow } of replayed) {
    actions++;
    before += approvalsThen;
    after += approvalsNow;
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
  return { actions, changed, approvals, changes: [...changes.values()].sort((a, b) => b.actions - a.actions) };
}

function describeChange({ tool, before, after, actions, examples }: Change): string[] {
  const rule = after.rule === null ? "" : `, by rule ${after.rule}`;
  const rows = examples.map(({ at, requester, args }) => ["", clock(at), requester, cut(JSON.stringify(args), 80)]);
  const more = actions > examples.length ? [`  and ${actions - examples.length} more`] : [];
  const heading = `${tool}: ${counted(actions, "action")} from ${describeDemand(before)} to ${describeDemand(after)}${rule}`;
  return [heading, ...table(rows), ...more, ""];
}

function describe({ actions, changed, approvals, changes }: Summary, since: Date): string[] {
  const { before, after, difference } = approvals;
  const amount = difference === 0 ? "as many" : `${Math.abs(difference)} ${difference > 0 ? "more" : "fewer"}`;
  return [
    ...changes.flatMap(describeChange),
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
