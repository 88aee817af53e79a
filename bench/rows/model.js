// What the model is sent, in characters of JSON, and how soon a mention shows a sign of life. With --released, another
// built checkout is measured the same way.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { freePort } from "../../src/db/local/port.ts";
import { EXAMPLES, replayExamples } from "../../src/playground/model/examples.ts";
import { startModelServer } from "../../src/playground/model/server.ts";
import { call, FINAL, step } from "../../test/support/model.ts";
import { charactersOf, continuations } from "../../test/support/model-costs.ts";
import { buttonsOf } from "../../test/support/slack.ts";
import { besideReleased, startSite, waitFor, writeFolder } from "../app/site.js";
import { check, median, range, sum } from "../measure.js";

const MODEL_MS = 10_000;

/** The playground's examples that 0.1.0 has too. */
const RELEASED_EXAMPLES = [
  "Plan a trip",
  "Something forbidden",
  "Total a CSV with code",
  "Refund an order",
  "A question, and a lesson",
  "Forty refunds at once",
  "Start over",
  "Pay an invoice",
  "The page changes",
];

const TOOLS = `
const input = z.object({ id: z.string().describe("The record's id.") });
const read = (n) => ({ name: "get_record_" + n, description: "Reads one record of kind " + n + " by its id.", input });
export default [
  ...Array.from({ length: 200 }, (_, n) => defineTool({ ...read(n), readOnly: true, run: () => ({ state: "open" }) })),
  defineTool({ name: "refund", input: z.object({ order: z.string(), amount: z.number() }), run: () => "done" }),
];`;

async function withManyTools(bench, product) {
  const folder = writeFolder(bench, product, TOOLS);
  folder.configure("modules: [./tools.mjs]");
  const site = await startSite(bench, { product, folder: folder.path });
  const { slack, model } = site;
  const app = await site.startApp();
  async function approved(task, plan) {
    const script = model.script(task, plan);
    const mention = slack.ines.mention(task);
    await slack.ines.click(await site.cardWith(mention, "Approve & Run"), "Approve & Run");
    return { script, mention };
  }

  const reading = await approved("Read record 7", [step("Read it", [call("get_record_7", { id: "7" })])]);
  await site.finished(reading.mention);
  const executor = Math.max(...reading.script.requests.filter(({ kind }) => kind === "step").map(charactersOf));

  model.script("Think hard", { plan: () => delay(MODEL_MS, { answer: FINAL }) });
  const slow = await Promise.all(
    range(3).map(async (n) => {
      await delay(2000 * (n + 1));
      const [began, mention] = [performance.now(), slack.ines.mention(`Think hard about ${n}`)];
      const until = (probe) => waitFor(probe, "a sign of life").then(() => performance.now() - began);
      const hasCard = () => slack.cards(mention).length > 0;
      return Promise.all([until(() => hasCard() || slack.statusOf(mention)), until(hasCard)]);
    }),
  );
  await app.stop();
  return { executor, signMs: median(slow.map(([ms]) => ms)), cardMs: median(slow.map(([, ms]) => ms)) };
}

/** Plays one example to its end. Everyone says yes, at a card of many calls once `atABatch` is done. */
async function play({ slack, sql }, task, atABatch) {
  const mention = slack.ines.mention(task);
  const clicked = new Set();
  const hasEnded = async () => (await sql("select ended_at from runs where thread = $1", [mention.ts]))[0]?.ended_at;
  for (const began = Date.now(); !(await hasEnded()); await delay(100)) {
    check(Date.now() - began < 120_000, `The example "${task}" never ended.`);
    for (const card of [...slack.cards(mention), ...slack.cards("#approvals")]) {
      const label = ["Approve & Run", "Approve", "Approve all", "London", "Review"].find((it) =>
        buttonsOf(card).includes(it),
      );
      if (!label || clicked.has(card.ts)) continue;
      clicked.add(card.ts);
      if (buttonsOf(card).includes("Reject all")) await atABatch(mention);
      for (const person of card.channel === mention.channel ? [slack.ines] : [slack.omar, slack.wen]) {
        await person.click(card, label);
        if (label === "Review") await person.submit("Approve");
      }
    }
  }
  const [{ status, ending }] = await sql("select status, ending from runs where thread = $1", [mention.ts]);
  check(status === "completed", `The example "${task}" ended as ${status}: ${ending}`);
}

async function withExamples(bench, product) {
  const [model, data] = [
    await startModelServer(replayExamples, { keep: Infinity }),
    mkdtempSync(join(tmpdir(), "countersign-bench-")),
  ];
  for (const stop of [() => rmSync(data, { recursive: true }), () => model.close()]) bench.onStop(stop);
  const env = {
    OPENAI_API_KEY: model.apiKey,
    OPENAI_BASE_URL: model.url,
    COUNTERSIGN_DATA: data,
    PORTAL_PORT: `${await freePort()}`,
    // The browser examples need Chromium, which is looked for in these places.
    PATH: process.env.PATH,
    HOME: process.env.HOME,
  };
  const site = await startSite(bench, { product, folder: join(product, "examples"), env });
  const app = await site.startApp();
  const [byExample, turns] = [{}, []];
  let reply;
  for (const { title, task } of EXAMPLES.filter((example) => RELEASED_EXAMPLES.includes(example.title))) {
    await play(site, task, async (mention) => {
      site.slack.ines.reply(mention, "what are we waiting for?");
      reply = charactersOf(await model.until(({ kind }) => kind === "reply"));
    });
    const requests = model.requests.splice(0).filter(({ kind }) => kind !== "reply");
    byExample[title] = sum(requests.map(charactersOf));
    turns.push(...continuations(requests));
    if (process.env.BENCH_REQUESTS)
      writeFileSync(join(process.env.BENCH_REQUESTS, `${title}.json`), JSON.stringify(requests));
  }
  await app.stop();
  const count = (kind) => turns.filter((each) => each === kind).length;
  const examples = sum(Object.values(byExample));
  check(reply, "No example had forty calls waiting.");
  return {
    reply,
    examples,
    byExample,
    laterTurns: turns.length,
    extending: count("extends"),
    trimmed: count("trimmed"),
  };
}

async function measure(bench, product) {
  return { ...(await withManyTools(bench, product)), ...(await withExamples(bench, product)) };
}

export const model = async (bench) => ({ modelMs: MODEL_MS, ...(await besideReleased(bench, measure)) });
