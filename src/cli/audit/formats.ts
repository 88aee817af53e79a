import type { ActionHistory, RecordedVote } from "../../audit/history.js";
import { cut, visible } from "../../base/text.js";
import { BOM, type Cell, csvLine } from "../../files/csv.js";
import { describeNeed } from "../../policy/need.js";
import { aligned, clock, counted, widthsOf } from "../print.js";

type Histories = AsyncIterable<ActionHistory>;

/** The rows that set a table's column widths. The rest are not held back for it. */
const MEASURED_ROWS = 200;

const approvals = ({ votes }: ActionHistory): RecordedVote[] => votes.filter(({ choice }) => choice === "approve");
const rejections = ({ votes }: ActionHistory): RecordedVote[] => votes.filter(({ choice }) => choice === "reject");
const remarkOn = (vote: RecordedVote): string =>
  vote.takenBackAt
    ? `, taken back ${vote.takenBackAt}`
    : vote.choice === "approve" && !vote.counted
      ? ", not counted"
      : "";

function inFull(vote: RecordedVote): string {
  const { name, email, id, groups, at, inPlaceOf } = vote;
  return `${name}${email ? ` <${email}>` : ""} (${id}, groups: ${groups.join(" ") || "none"}, ${at}${inPlaceOf ? `, for ${inPlaceOf}` : ""}${remarkOn(vote)})`;
}

const CSV_COLUMNS: Record<string, (history: ActionHistory) => Cell> = {
  asked_at: (it) => it.askedAt,
  requester: (it) => it.requester.name,
  requester_id: (it) => it.requester.id,
  requester_email: (it) => it.requester.email,
  requester_groups: (it) => it.requester.groups.join(" "),
  tool: (it) => it.tool,
  arguments: (it) => it.args,
  why: (it) => it.why,
  tier: (it) => it.tier,
  rule: (it) => it.rule ?? "default",
  rule_reason: (it) => it.ruleReason,
  needed: (it) => describeNeed(it.need),
  approved_by: (it) => approvals(it).map(inFull).join("; "),
  rejected_by: (it) => rejections(it).map(inFull).join("; "),
  escalated_to: (it) => it.escalatedTo,
  refused_clicks: (it) => it.refusedClicks,
  decided_at: (it) => it.decidedAt,
  outcome: (it) => it.outcome,
  outcome_at: (it) => it.outcomeAt,
  outcome_by: (it) => it.outcomeBy,
  outcome_reason: (it) => it.outcomeReason,
  edited_by: (it) => it.editedBy,
  replaces: (it) => it.replaces,
  channel: (it) => it.channel,
  run: (it) => it.run,
  action: (it) => it.action,
  digest: (it) => it.digest,
  escalated_by: (it) => it.escalatedBy,
  escalation_reason: (it) => it.escalationReason,
  facts: (it) => it.facts.map(({ label, value }) => `${label}: ${JSON.stringify(value) ?? "not set"}`).join("; "),
  questions: (it) =>
    it.inquiries.map(({ asker, question, answer }) => `${asker}: ${question} (${answer ?? "no answer"})`).join("; "),
  grant: (it) => it.grant?.id ?? null,
  granted_by: (it) => it.grant?.signers.join(" ") ?? null,
  result: (it) => it.result,
  result_digest: (it) => it.resultDigest,
  client: (it) => it.client,
};

async function* asCsv(histories: Histories): AsyncGenerator<string> {
  const columns = Object.values(CSV_COLUMNS);
  yield BOM + csvLine(Object.keys(CSV_COLUMNS));
  for await (const history of histories) yield csvLine(columns.map((column) => column(history)));
}

async function* asJson(histories: Histories): AsyncGenerator<string> {
  let separator = "";
  yield "[";
  for await (const history of histories) {
    yield `${separator}\n${visible(JSON.stringify({ ...history, args: JSON.parse(history.args) as unknown }))}`;
    separator = ",";
  }
  yield "\n]\n";
}

function tableRow(history: ActionHistory): string[] {
  const { askedAt, requester, tool, args, tier, rule, outcome } = history;
  const signers = approvals(history)
    .filter(({ takenBackAt }) => !takenBackAt)
    .map(({ name }) => cut(name, 24));
  const refusers = rejections(history).map(({ name }) => cut(name, 24));
  return [
    clock(askedAt),
    history.client ? `${history.client} (for ${cut(requester.name, 24)})` : cut(requester.name, 24),
    tool,
    `${tier} (${rule === null ? "default" : `rule ${rule}`})`,
    `${signers.join(", ") || (history.grant ? `a grant from ${history.grant.signers.join(", ")}` : "-")}${history.escalatedTo ? ` (escalated by ${history.escalatedBy ?? "its timer"})` : ""}`,
    refusers.length > 0 ? `${outcome} by ${refusers.join(", ")}` : outcome,
    cut(args, 80),
  ];
}

async function* asTable(histories: Histories): AsyncGenerator<string> {
  const rows = [["ASKED (UTC)", "BY", "TOOL", "TIER", "SIGNED BY", "OUTCOME", "ARGUMENTS"]];
  let widths: number[] | undefined;
  let count = 0;
  const release = (): string => {
    const measured = (widths ??= widthsOf(rows));
    return rows.splice(0).reduce((text, row) => `${text}${aligned(row, measured)}\n`, "");
  };
  for await (const history of histories) {
    rows.push(tableRow(history));
    if (++count % MEASURED_ROWS === 0) yield release();
  }
  if (count === 0) yield "No action matches.\n";
  else yield `${release()}\n${counted(count, "action")}. --format csv and --json give every detail.\n`;
}

export const FORMATS = { table: asTable, csv: asCsv, json: asJson };
