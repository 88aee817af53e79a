// The bytes that the app reads from Postgres for one run, and for one with ten times the calls, turns or approvers.
import { call, step } from "../../test/support/model.ts";
import { buttonsOf } from "../../test/support/slack.ts";
import { besideReleased, startSite, waitFor, writeFolder } from "../app/site.js";
import { range } from "../measure.js";

const SIZES = { signedCalls: 3, batchedCalls: 15, turns: 3, approvers: 6 };

const TOOLS = `
const input = z.object({ order: z.string() });
const write = (name) => defineTool({ name, input, run: () => "done" });
export default [
  defineTool({ name: "get_order", input, readOnly: true, run: () => "x".repeat(5000) }),
  ...["note", "refund_1", "refund_10"].map(write),
];`;

const yamlFor = (people) => `
groups: { few: [${people.slice(0, SIZES.approvers).map(({ id }) => id)}], many: [${people.map(({ id }) => id)}] }
tiers: { high: { need: { few: 2 }, channel: "#approvals" } }
rules: [{ tool: refund_1, tier: high }, { tool: refund_10, tier: high, need: { many: 2 } }]
limits: { turns: 40 }
modules: [./tools.mjs]`;

async function measure(bench, product) {
  const folder = writeFolder(bench, product, TOOLS);
  const site = await startSite(bench, { product, folder: folder.path });
  const { slack, model } = site;
  const people = range(10 * SIZES.approvers).map((n) => slack.addPerson({ name: `Sample ${n}` }));
  folder.configure(yamlFor(people));
  const app = await site.startApp();
  let orders = 0;
  const callTo = (tool) => call(tool, { order: `${orders++}` });

  /** Runs a step of these turns. `sign` makes whatever clicks it needs. */
  async function bytesFor(turns, tools, sign = async () => {}) {
    await site.idle();
    const before = await app.ask("usage");
    const mention = slack.ines.mention(model.script(`Task ${orders}.`, [step("Work", turns, { tools })]).task);
    await slack.ines.click(await site.cardWith(mention, "Approve & Run"), "Approve & Run");
    await sign(mention);
    await site.finished(mention);
    await site.idle();
    return (await app.ask("usage")).bytesRead - before.bytesRead;
  }
  const signs = (cards) => async (mention) => {
    const signed = new Set();
    const isNext = (card) => !signed.has(card.ts) && buttonsOf(card).includes("Approve");
    while (signed.size < cards) {
      const card = await waitFor(() => slack.cards(mention).find(isNext), "a card to sign");
      signed.add(card.ts);
      await slack.ines.click(card, "Approve");
    }
  };
  const stories = {
    signedCalls: (size) =>
      bytesFor(
        range(size).map(() => callTo("note")),
        ["note"],
        signs(size),
      ),
    batchedCalls: (size) => bytesFor([range(size).map(() => callTo("get_order"))], []),
    turns: (size) =>
      bytesFor(
        range(size).map(() => callTo("get_order")),
        [],
      ),
    approvers(size) {
      const tool = `refund_${size / SIZES.approvers}`;
      return bytesFor([callTo(tool)], [tool], async () => {
        const isOpen = (card) => buttonsOf(card).includes("Approve");
        for (const person of people.slice(0, 2)) {
          const card = await waitFor(() => slack.cards("#approvals").find(isOpen), "the team's card");
          await site.idle();
          await person.click(card, "Approve");
        }
      });
    },
  };
  const figures = {};
  for (const [name, size] of Object.entries(SIZES))
    figures[name] = { size, small: await stories[name](size), large: await stories[name](10 * size) };
  await app.stop();
  return figures;
}

export const growth = (bench) => besideReleased(bench, measure);
