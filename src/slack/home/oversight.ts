// Home's Oversight tab: `countersign audit summary`, for admins who never open a terminal.
import type { KnownBlock } from "@slack/types";
import { adviceOn, roughly, type RuleSummary, summariseActions } from "../../audit/summary.js";
import { plural } from "../../base/text.js";
import type { Database } from "../../db/database.js";
import { bold, code, line, markup, moment, paragraph, someLines, type Line } from "../cards/blocks.js";
import { Recent } from "../recent.js";

const DAYS = 30;
/** The summary reads every event of the period, and Home is drawn again whenever a card changes. */
const KEPT_MS = 30_000;
const RULES_A_PAGE = 15;

interface Oversight {
  rules: RuleSummary[];
  at: Date;
}

const recent = new WeakMap<Database, Recent<Oversight>>();

function readOversight(database: Database): Promise<Oversight> {
  const summaries =
    recent.get(database) ??
    new Recent(async () => {
      const at = await database.now();
      return { at, rules: await summariseActions(database, { from: new Date(at.getTime() - DAYS * 86_400_000) }) };
    });
  recent.set(database, summaries);
  return summaries.get(KEPT_MS);
}

function ruleEntry({ tool, tier, rule, reason, outcomes, decided, sums }: RuleSummary): KnownBlock[] {
  const counts = Object.entries(outcomes).map(([outcome, count]) => `${count.toLocaleString("en-US")} ${outcome}`);
  const totals = sums.map(({ argument, sum, currency }) => [argument, sum, currency ?? []].flat().join(" "));
  const lines = [
    reason && line(reason, 200),
    counts.join(", "),
    decided &&
      `People decided ${decided.actions} and rejected ${Math.round(decided.rejectionRate * 100)}%. Half waited up to ${roughly(decided.medianSeconds)}, nine in ten up to ${roughly(decided.p90Seconds)}.`,
    totals.length > 0 && `Sum of what succeeded: ${line(totals.join(", "), 300)}`,
  ];
  const heading = [code(line(tool, 80)), ` · ${tier} · ${rule === null ? "no rule" : `rule ${rule}`}`];
  return [paragraph(heading, ...lines.flatMap((words) => (words ? [[words]] : [])))];
}

function overview({ rules, at }: Oversight): KnownBlock[] {
  const waiting = rules
    .flatMap(({ tool, waiting: calls }) => (calls ? { tool, ...calls } : []))
    .sort((a, b) => b.oldestSeconds - a.oldestSeconds)
    .map(({ tool, actions, oldestSeconds }): Line => [
      `• ${plural(actions, "call")} to `,
      code(line(tool, 80)),
      `, the oldest for ${roughly(oldestSeconds)}`,
    ]);
  const advice = rules.flatMap(adviceOn).map((sentence): Line => [`• ${line(sentence, 400)}`]);
  return [
    markup(`Calls asked for in the ${DAYS} days up to ${moment(at.getTime())}. Only admins see this.`),
    paragraph([bold("Waiting for signatures")], ...(waiting.length > 0 ? someLines(waiting, 2500) : [["Nothing."]])),
    ...(advice.length > 0 ? [paragraph([bold("Worth a look")], ...someLines(advice, 2500))] : []),
  ];
}

/** An overview, then an entry for each tool and rule, the busiest first. */
export async function oversightPage(
  database: Database,
  wanted: number,
): Promise<{ page: number; entries: KnownBlock[][]; hasMore: boolean }> {
  const oversight = await readOversight(database);
  const { rules } = oversight;
  const page = wanted * RULES_A_PAGE < rules.length ? wanted : 0;
  const shown = rules.slice(page * RULES_A_PAGE, (page + 1) * RULES_A_PAGE);
  const hasMore = rules.length > (page + 1) * RULES_A_PAGE;
  return { page, entries: [overview(oversight), ...shown.map(ruleEntry)], hasMore };
}
