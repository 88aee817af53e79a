// The commands on real Postgres, with no Slack and no workers: a test takes each step itself.
import { randomUUID } from "node:crypto";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import type { Action } from "../../src/actions/action.js";
import { advance } from "../../src/actions/advance.js";
import { withScope } from "../../src/actions/command.js";
import { setPolicy } from "../../src/actions/policies.js";
import { propose } from "../../src/actions/propose.js";
import { openScope } from "../../src/actions/scope.js";
import { readAction } from "../../src/actions/store.js";
import { castVotes } from "../../src/actions/vote.js";
import { parseConfiguration } from "../../src/config/load.js";
import { Database } from "../../src/db/database.js";
import { savePeople } from "../../src/people/people.js";
import { openToolbox } from "../../src/tools/toolbox.js";
import { newMigratedDatabase } from "../support/postgres.js";
import { openShop } from "../support/shop.js";

export const [INES, OMAR, WEN, FELIX] = ["U0INES", "U0OMAR", "U0WEN", "U0FELIX"];
export const log = pino({ level: "silent" });

/** Calls the listener at each named point until the test ends. */
export function onPoint(listener: (name: string, detail: string) => void) {
  const hear = (point: any) => listener(point.name, point.detail);
  subscribe("countersign.point", hear);
  onTestFinished(() => void unsubscribe("countersign.point", hear));
}

export async function openDesk(rules: object[] = [], tools?: Parameters<typeof openShop>[0]) {
  const yaml = stringify({ groups: { approvers: [OMAR, WEN], finance: [FELIX], admins: [WEN] }, rules, code: false });
  const configuration = parseConfiguration(yaml, { file: null, variables: {} });
  const database = new Database({ url: await newMigratedDatabase() });
  const shop = openShop(tools);
  const toolbox = await openToolbox(configuration.tools, { extra: [shop.source()] });
  onTestFinished(() => toolbox.close());
  onTestFinished(() => database.close());
  const services = { database, tools: toolbox, storeKey: Buffer.alloc(32), log };
  await setPolicy(database, configuration.policy);
  const profile = { email: null, timeZone: null, standing: "member" as const, userGroups: [] };
  const people = [INES, OMAR, WEN, FELIX].map((id) => ({ id, name: id, ...profile }));
  await database.transact("people", (tx) => savePeople(tx, people));

  const newScope = () =>
    database.transact("open", (tx) => openScope(tx, { requester: INES, channel: "C0", channelName: "", shown: false }));
  const scope = await newScope();

  /** Proposes a batch of refunds. */
  async function refunds(amounts: number[], within = scope) {
    const { spec } = toolbox.find("refund")!;
    const origin = { batch: randomUUID(), wakes: { kind: "step" as const, subject: within } };
    const proposals = amounts.map((amount) => ({ spec, args: { order: "1042", amount }, why: "" }));
    const proposed = await withScope(services, "propose", { scope: within }, (command) =>
      propose(command, origin, proposals),
    );
    return proposed as [Action, Action, ...Action[]];
  }

  return {
    services,
    database,
    shop,
    scope,
    newScope,
    refunds,
    refund: async (amount: number, within = scope) => (await refunds([amount], within))[0],
    sql: async (text: string, values: unknown[] = []) => (await database.pool.query(text, values)).rows,
    vote: async (voter: string, { id }: Action, choice: "approve" | "reject" = "approve") =>
      (await castVotes(services, voter, [{ action: id, choice }]))[0]!.decision,
    advance: ({ scopeId, batch }: Action) => advance(services, { scope: scopeId, batch }, new AbortController().signal),
    statusOf: async ({ id }: Action) => (await readAction(database.db, id))!.status,
  };
}
