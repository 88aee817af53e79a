// The built app as its own process, with the stand-ins for Slack and the model in this one.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import pg from "pg";
import { call, FINAL, section, startModel, step } from "../../test/support/model.ts";
import { buttonsOf, probeAgain, shows, startSlack, until } from "../../test/support/slack.ts";
import { startChild } from "../child.js";
import { check } from "../measure.js";

const PRODUCT = fileURLToPath(new URL("../..", import.meta.url));
const FOLDER = fileURLToPath(new URL(".", import.meta.url));
const PATIENCE_MS = 120_000;

/** Timers are not work in hand; a pause of a few seconds before a retry is. */
const BUSY = `select from work where kind not in ('seal', 'directory', 'retention', 'head')
  and (lease is not null or due_at <= now() + interval '3 s') limit 1`;

const refundTheOrder = (request) => call("refund", { order: /order (\S+)/.exec(section(request, "task"))[1] });

export const waitFor = (probe, what) => until(probe, what, PATIENCE_MS);

/** Measures this checkout and, with --released, that one in the same way. */
export async function besideReleased(bench, measure) {
  const { released } = bench.options;
  return { released: released && (await measure(bench, resolve(released))), now: await measure(bench, PRODUCT) };
}

/** A folder with `tools.mjs`, whose code can use the `defineTool` and `z` of that checkout. */
export function writeFolder({ onStop }, product, tools) {
  const path = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  onStop(() => rmSync(path, { recursive: true }));
  const from = JSON.stringify(pathToFileURL(join(product, "dist/index.js")).href);
  writeFileSync(join(path, "tools.mjs"), `import { defineTool, z } from ${from};${tools}`);
  return { path, configure: (yaml) => writeFileSync(join(path, "countersign.yaml"), yaml) };
}

/** `product` is a built checkout, and `folder` holds the configuration. */
export async function startSite(
  { servers, onStop },
  { hasBudget = true, config = "countersign.yaml", product = PRODUCT, folder = FOLDER, env: more } = {},
) {
  const [slack, model, databaseUrl] = await Promise.all([
    startSlack(),
    startModel({ keep: 10_000 }),
    servers.newDatabase(),
  ]);
  const pool = new pg.Pool({ connectionString: databaseUrl, max: 2 });
  for (const close of [slack.close, model.close, () => pool.end()]) onStop(close);
  model.script("Refund order", [step("Pay back", [refundTheOrder], { tools: ["refund"] })]);
  model.script("Hello", { answer: FINAL });
  // Nothing else of this shell's environment, which may hold the keys of a real workspace.
  const env = {
    ...slack.env,
    ...model.env,
    DATABASE_URL: databaseUrl,
    PORT: "0",
    ...more,
  };
  if (!hasBudget) env.BENCH_NO_BUDGET = "1";
  const calls = [];
  const sql = async (text, values) => (await pool.query(text, values)).rows;

  async function startApp(variables = {}) {
    const app = startChild(join(product, "dist/cli/main.js"), ["start", "--config", config], {
      cwd: folder,
      env: { ...env, ...variables },
    });
    onStop(app.stop);
    app.child.on("message", ({ called }) => {
      if (!called) return;
      calls.push({ order: called, at: performance.now(), pid: app.child.pid });
      probeAgain();
    });
    const [, url] = await app.prints(/Countersign is ready.* at (\S+)\/readyz/);
    await slack.connected();
    return { ...app, url };
  }

  /** Cards in #approvals that no request has claimed yet. */
  const posted = [];
  const refusals = [];
  const { messages } = slack.playground;
  const announce = messages.onChange;
  messages.onChange = (before, after) => {
    if (!before && after.channel === "C0APPROVALS") posted.push(after);
    if (after?.visibleTo) refusals.push(after);
    announce(before, after);
  };

  /** The newest card in the thread that has this button. */
  const cardWith = (mention, button) =>
    waitFor(() => slack.cards(mention).findLast((card) => buttonsOf(card).includes(button)), `a card with ${button}`);

  /** Asks for a refund and approves its plan. It resolves once the call waits for two approvers. */
  async function request(order, person = slack.ines, writing = {}) {
    const mention = person.mention(`Refund order ${order} please`, writing);
    await person.click(await cardWith(mention, "Approve & Run"), "Approve & Run");
    const isIt = (card) => card.channel === "C0APPROVALS" && shows(card, `order ${order} please`);
    const card = await waitFor(() => posted.findLast(isIt), `the card for order ${order}`);
    posted.splice(posted.indexOf(card), 1);
    return { order, mention, card };
  }

  async function signFirst({ card }) {
    await slack.omar.click(card, "Approve");
    const isSigned = () => shows(slack.latest(card), "1 of 2 signed");
    await waitFor(() => isSigned() || refusals.length > 0, "the first signature");
    check(isSigned(), `A click was refused: ${refusals[0]?.text}`);
  }

  /** Resolves when the run has ended, with the milliseconds from the click to the tool's start. */
  async function signLast({ order, mention, card }) {
    const clickedAt = performance.now();
    await slack.wen.click(card, "Approve");
    const { at } = await waitFor(() => calls.findLast((each) => each.order === order), `the call for order ${order}`);
    await finished(mention);
    return at - clickedAt;
  }

  const finished = (mention) => waitFor(() => slack.cards(mention).some((card) => shows(card, FINAL)), "the answer");

  /** A whole run with a two-vote action. */
  async function refund(order, person) {
    const waiting = await request(order, person);
    await signFirst(waiting);
    return { ...waiting, ms: await signLast(waiting) };
  }

  async function idle() {
    const began = Date.now();
    while (slack.playground.delivery.pending > 0 || (await sql(BUSY)).length > 0) {
      check(Date.now() - began < 3 * PATIENCE_MS, "The app never finished its work.");
      await delay(50);
    }
  }

  return { slack, model, calls, sql, startApp, cardWith, request, signFirst, signLast, finished, refund, idle };
}
