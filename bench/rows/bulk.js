// Refunds from a spreadsheet, with facts and two signers, through the whole app. Then a sum over the longest file.
import { readdirSync, readFileSync } from "node:fs";
import { call, step } from "../../test/support/model.ts";
import { buttonsOf } from "../../test/support/slack.ts";
import { startSite, waitFor } from "../app/site.js";
import { check, range, timed } from "../measure.js";

const SENDS = ["chat.postMessage", "chat.postEphemeral", "chat.update", "files.completeUploadExternal"];
const ROWS = 'files["late.csv"].rows';
const PAY = `for (const row of ${ROWS}) propose("refund", { order: row.order, amount: Number(row.amount) }, row.days + " days late")`;
const SUM = `${ROWS}.reduce((cents, row) => cents + Math.round(row.amount * 100), 0)`;

const centsOf = (number) => 510 + ((number * 7919) % 90_000);

function spreadsheet(name, rows) {
  const line = (n) =>
    `${name}-${n},Sample Buyer ${n},2026-03-01,${1 + (n % 9)},${centsOf(n) / 100},Left at the depot\n`;
  return { name: "late.csv", content: `order,customer,due,days,amount,remark\n${range(rows).map(line).join("")}` };
}

async function refunds(site, app, name, rows) {
  const { slack, calls } = site;
  const task = `Pay back the ${name} orders`;
  const script = site.model.script(task, [
    step("Pay", [call("run_code", { code: PAY })], { tools: ["run_code", "refund"] }),
  ]);
  const [usage, sentBefore, calledBefore] = [await app.ask("usage"), slack.playground.calls.length, calls.length];
  let clicks = 0;
  const click = (person, card, label) => (clicks++, person.click(card, label));

  const began = performance.now();
  const mention = slack.ines.mention(task, { files: [spreadsheet(name, rows)] });
  await click(slack.ines, await site.cardWith(mention, "Approve & Run"), "Approve & Run");
  const isOpen = (card) => buttonsOf(card).includes("Approve all");
  const card = await waitFor(() => slack.cards("#approvals").findLast(isOpen), "the batch's card");
  // Each person acts only once the cards have caught up, so that no update is spared. That wait is not counted.
  let waitedMs = await timed(site.idle);
  await click(slack.omar, card, "Approve all");
  waitedMs += await timed(site.idle);
  const votedAt = performance.now();
  const ackMs = await timed(() => click(slack.wen, card, "Approve all"));
  await site.finished(mention);
  const wholeMs = performance.now() - began - waitedMs;
  await site.idle();

  const made = calls.slice(calledBefore);
  check(
    made.length === rows && new Set(made.map(({ order }) => order)).size === rows,
    `${made.length} of ${rows} calls were made.`,
  );
  const sent = script.requests.reduce((characters, { body }) => characters + JSON.stringify(body).length, 0);
  return {
    rows,
    clicks,
    modelCalls: script.requests.length,
    tokens: Math.ceil(sent / 4),
    sends: slack.playground.calls.slice(sentBefore).filter(({ method }) => SENDS.includes(method)).length,
    ackMs,
    ranMs: made.at(-1).at - votedAt,
    wholeMs,
    statements: (await app.ask("usage")).statements - usage.statements,
  };
}

/** With its children, since files are parsed in a process of their own. */
function residentMb(pid) {
  try {
    const own = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) * 1.024e-3;
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
    );
    return children.reduce((total, child) => total + residentMb(child), own);
  } catch {
    // It has just ended.
    return 0;
  }
}

async function longSum(site, { child: { pid } }, rows) {
  const script = site.model.script("Add them up", [step("Sum", [call("run_code", { code: SUM })])]);
  const before = residentMb(pid);
  check(before > 0, "Memory is read from /proc, which this system lacks.");
  let peak = before;
  const watch = setInterval(() => (peak = Math.max(peak, residentMb(pid))), 20);
  const ms = await timed(async () => {
    const mention = site.slack.ines.mention("Add them up", { files: [spreadsheet("long", rows)] });
    await site.slack.ines.click(await site.cardWith(mention, "Approve & Run"), "Approve & Run");
    await site.finished(mention);
  }).finally(() => clearInterval(watch));
  const [result] = script.requests.findLast(({ kind }) => kind === "step").results;
  check(result.endsWith(`\n${range(rows).reduce((sum, n) => sum + centsOf(n), 0)}`), `The sum came back as: ${result}`);
  return { rows, ms, moreMb: peak - before };
}

export async function bulk(bench) {
  const scale = bench.options.quick ? 0.6 : 1;
  const site = await startSite(bench, { config: "bulk.yaml" });
  const app = await site.startApp();
  await refunds(site, app, "first", 60);
  const sum = await longSum(site, app, 100_000 * scale);
  return {
    small: await refunds(site, app, "few", 100 * scale),
    large: await refunds(site, app, "many", 1000 * scale),
    sum,
  };
}
