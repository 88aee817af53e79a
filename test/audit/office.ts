// Sample people who ask for refunds and sign them, through the real commands, so that the trail is the real one.
import { randomUUID } from "node:crypto";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { z } from "zod";
import type { Action } from "../../src/actions/action.js";
import { setPolicy } from "../../src/actions/policy-change.js";
import { openScope } from "../../src/actions/scope.js";
import { offlineServices } from "../../src/actions/services.js";
import { submit } from "../../src/actions/submit.js";
import { castVotes } from "../../src/actions/vote.js";
import { parseConfiguration } from "../../src/config/load.js";
import { Database } from "../../src/db/database.js";
import { defineSource, defineTool } from "../../src/index.js";
import { type Profile, savePeople } from "../../src/people/people.js";
import { openToolbox } from "../../src/tools/toolbox.js";
import { workBatch } from "../support/desk.js";
import { newMigratedDatabase } from "../support/postgres.js";

export const POLICY = `
code: false
groups:
  approvers: [U0OMAR, U0WEN, "@finance-leads"]
  finance: [wen@example.com]
rules:
  - { tool: shop_refund, when: args.amount > 500, tier: high, reason: Large refunds need two people. }
`;

export function sample(name: string, changes: Partial<Profile> = {}): Profile {
  const email = `${name.toLowerCase()}@example.com`;
  return { id: `U0${name.toUpperCase()}`, name, email, timeZone: null, standing: "member", userGroups: [], ...changes };
}

export async function openDatabase() {
  const database = new Database({ url: await newMigratedDatabase() });
  onTestFinished(() => database.close());
  return database;
}

/** Does what only the database's owner could: changes the trail with its triggers off. */
export async function tamper(database: Database, statements: string) {
  await database.pool.query(`begin; set local session_replication_role = replica; ${statements}; commit`);
}

export async function collect<T>(items: AsyncIterable<T>) {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

export async function openOffice(yaml = POLICY) {
  const database = await openDatabase();
  const configuration = parseConfiguration(yaml, { file: null, variables: {} });
  const shop = defineSource("shop", [
    defineTool({ name: "shop_refund", input: z.looseObject({ amount: z.number() }), run: () => "Refunded." }),
    defineTool({ name: "shop_get_order", input: z.object({ id: z.string() }), readOnly: true, run: () => "A mug." }),
  ]);
  const tools = await openToolbox({ ...configuration.tools, modules: [] }, { extra: [shop] });
  const services = offlineServices(database, tools, pino({ enabled: false }));
  const meet = (...people: Profile[]) => database.transact("people", (tx) => savePeople(tx, people));
  await setPolicy(database, configuration.policy);
  await meet(sample("Ines"), sample("Omar"), sample("Wen"), sample("Felix", { userGroups: ["finance-leads"] }));

  const about = { title: "", channel: "C0GENERAL", channelName: "#general" };
  async function open(requester = "U0INES") {
    const id = randomUUID();
    await database.transact("open", (tx) => openScope(tx, { id, requester, ...about }));
    return id;
  }

  async function ask(
    args: Record<string, string | number>,
    given: { tool?: string; by?: string; why?: string; scope?: string } = {},
  ) {
    const { tool = "shop_refund", why = "The order came back." } = given;
    const scope = { id: given.scope ?? randomUUID(), requester: given.by ?? "U0INES", ...about };
    const submitted = await submit(services, scope, [{ tool, args, why }]);
    if (!submitted.ok) throw new Error(JSON.stringify(submitted));
    return submitted.actions[0]!;
  }

  return {
    database,
    services,
    meet,
    open,
    ask,
    approve: (voter: string, { id }: Action) => castVotes(services, voter, [{ action: id, choice: "approve" }]),
    reject: (voter: string, { id }: Action, reason?: string) =>
      castVotes(services, voter, [{ action: id, choice: "reject", reason }]),
    carryOut: (action: Action) => workBatch(services, action),
  };
}
