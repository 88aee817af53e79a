// Sample people who ask for refunds and sign them, through the real commands, so that the trail is the real one.
import { randomUUID } from "node:crypto";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { z } from "zod";
import type { Action } from "../../src/actions/action.js";
import { advance } from "../../src/actions/advance.js";
import { withScope } from "../../src/actions/command.js";
import { setPolicy } from "../../src/actions/policies.js";
import { propose } from "../../src/actions/propose.js";
import { openScope } from "../../src/actions/scope.js";
import { castVotes } from "../../src/actions/vote.js";
import { parseConfiguration } from "../../src/config/load.js";
import { Database } from "../../src/db/database.js";
import { defineSource, defineTool } from "../../src/index.js";
import { type Profile, savePeople } from "../../src/people/people.js";
import { openToolbox } from "../../src/tools/toolbox.js";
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
    defineTool({ name: "shop_refund", input: z.object({ amount: z.number() }), run: () => "Refunded." }),
    defineTool({ name: "shop_get_order", input: z.object({ id: z.string() }), readOnly: true, run: () => "A mug." }),
  ]);
  const tools = await openToolbox({ ...configuration.tools, modules: [] }, { extra: [shop] });
  const services = { database, tools, storeKey: Buffer.alloc(32), log: pino({ enabled: false }) };
  const meet = (...people: Profile[]) => database.transact("people", (tx) => savePeople(tx, people));
  await setPolicy(database, configuration.policy);
  await meet(sample("Ines"), sample("Omar"), sample("Wen"), sample("Felix", { userGroups: ["finance-leads"] }));

  const open = (requester = "U0INES") =>
    database.transact("open", (tx) =>
      openScope(tx, { requester, channel: "C0GENERAL", channelName: "#general", shown: false }),
    );

  async function ask(
    args: Record<string, string | number>,
    given: { tool?: string; by?: string; why?: string; scope?: string } = {},
  ) {
    const { tool = "shop_refund", why = "The order came back." } = given;
    const scope = given.scope ?? (await open(given.by));
    const origin = { batch: randomUUID(), wakes: { kind: "step" as const, subject: "test" } };
    const [action] = await withScope(services, "propose", { scope }, (command) =>
      propose(command, origin, [{ spec: tools.find(tool)!.spec, args, why }]),
    );
    return action!;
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
    carryOut: ({ scopeId, batch }: Action) =>
      advance(services, { scope: scopeId, batch }, new AbortController().signal),
  };
}
