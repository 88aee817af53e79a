import fc from "fast-check";
import { expect, test } from "vitest";
import { adviceOn, summariseActions } from "../../src/audit/summary.js";
import { addDecimals } from "../../src/base/decimal.js";
import { folderWith } from "../cli/cli.js";
import { openOffice, tamper } from "./office.js";

type Office = Awaited<ReturnType<typeof openOffice>>;

async function signed(office: Office, args: Record<string, string | number>, signers: string[], seconds = 0) {
  const action = await office.ask(args);
  await tamper(office.database, `update events set at = at - interval '${seconds} s' where action_id = '${action.id}'`);
  for (const signer of signers) await office.approve(signer, action);
  await office.carryOut(action);
}

test("each rule has its outcomes, exact sums by currency, waits and rejection rate", async () => {
  const office = await openOffice();
  await signed(office, { amount: 600.1, currency: "EUR" }, ["U0OMAR", "U0WEN"], 3600);
  await signed(office, { amount: 600.2, currency: "eur" }, ["U0OMAR", "U0WEN"], 7200);
  await signed(office, { amount: 700, currency: "USD" }, ["U0OMAR", "U0WEN"], 36_000);
  await office.reject("U0OMAR", await office.ask({ amount: 5000 }));
  await signed(office, { amount: 900 }, ["U0OMAR"], 86_400);
  await signed(office, { amount: 5 }, ["U0INES"]);

  const about = (seconds: number) => expect.closeTo(seconds, -2);
  expect(await summariseActions(office.database)).toMatchObject([
    {
      tool: "shop_refund",
      rule: 1,
      actions: 5,
      outcomes: { succeeded: 3, rejected: 1, pending: 1 },
      sums: [
        { argument: "amount", currency: "USD", sum: "700" },
        { argument: "amount", currency: "EUR", sum: "1200.3" },
      ],
      decided: { actions: 4, rejectionRate: 0.25, medianSeconds: about(3600), p90Seconds: about(36_000) },
      waiting: { actions: 1, oldestSeconds: about(86_400) },
      isApprovedAtOnce: false,
      hangsOn: [],
    },
    { rule: null, tier: "medium", waiting: null },
  ]);

  const folder = folderWith({}, { DATABASE_URL: office.database.url });
  expect((await folder.run("audit", "summary", "--tier", "high")).out).toMatch(
    /\nshop_refund +high \(rule 1\) .* 25% +60m \/ 10h +24h +amount 700 USD, amount 1200.3 EUR\n$/,
  );
  expect(await folder.json("audit", "report", "--outcome", "rejected")).toMatchObject([{ args: { amount: 5000 } }]);
  expect((await folder.run("audit", "summary", "--outcome", "rejcted")).code).toBe(2);
});

test("it points out a rule that is always approved at once, and a quorum that hangs on one person", async () => {
  const office = await openOffice();
  for (let at = 0; at < 10; at++) await signed(office, { amount: 600 + at }, ["U0OMAR", at % 2 ? "U0WEN" : "U0FELIX"]);
  const advice = async () => (await summariseActions(office.database)).flatMap(adviceOn);
  expect(await advice()).toEqual([
    expect.stringContaining("A lower tier"),
    expect.stringContaining(": Omar signed every"),
  ]);

  await office.reject("U0WEN", await office.ask({ amount: 5000 }));
  await signed(office, { amount: 800 }, ["U0WEN", "U0FELIX"]);
  expect(await advice()).toEqual([]);
});

test("decimals add up exactly", () => {
  const cents = fc.integer({ min: -1e9, max: 1e9 });
  const property = fc.property(
    cents,
    cents,
    (a, b) => Number(addDecimals(`${a / 100}`, `${b / 100}`)) === (a + b) / 100,
  );
  fc.assert(property, { seed: 17 });
  expect([addDecimals("1e-7", "1e3"), addDecimals("1", "9,000")]).toEqual(["1000.0000001", null]);
});
