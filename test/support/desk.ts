// The commands on real Postgres, with no Slack and no workers: a test takes each step itself.
import { randomUUID } from "node:crypto";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { type Action, batchWork } from "../../src/actions/action.js";
import { moveBatch } from "../../src/actions/batch.js";
import { setPolicy } from "../../src/actions/policy-change.js";
import { openScope } from "../../src/actions/scope.js";
import { offlineServices, type Services } from "../../src/actions/services.js";
import { readAction } from "../../src/actions/store.js";
import { submit } from "../../src/actions/submit.js";
import { type Ballot, castVotes } from "../../src/actions/vote.js";
import { parseConfiguration } from "../../src/config/load.js";
import { Database } from "../../src/db/database.js";
import { savePeople } from "../../src/people/people.js";
import { Lease } from "../../src/queue/lease.js";
import { openToolbox } from "../../src/tools/toolbox.js";
import { newMigratedDatabase } from "./postgres.js";
import { openShop } from "./shop.js";

export const [INES, OMAR, WEN, FELIX] = ["U0INES", "U0OMAR", "U0WEN", "U0FELIX"];
export const log = pino({ level: "silent" });

/** Calls the listener at each named point until the test ends. */
export function onPoint(listener: (name: string, detail: string) => void) {
  const hear = (point: any) => listener(point.name, point.detail);
  subscribe("countersign.point", hear);
  onTestFinished(() => void unsubscribe("countersign.point", hear));
}

/** Does a batch's work once, as a worker would. It takes the lease from whoever has it, as the sweeper would. */
export async function workBatch(services: Services, action: Pick<Action, "scopeId" | "batch">) {
  const { database } = services;
  const key = batchWork(action);
  await database.schedule(key);
  await database.pool.query("update work set lease = null where kind = $1 and subject = $2", [key.kind, key.subject]);
  const lease = await Lease.take(database, key);
  if (!lease) return undefined;
  const again = await moveBatch(services, lease);
  await database.pool.query("delete from work where lease = $1 and version = $2", [lease.token, lease.version]);
  return again;
}

export async function openDesk(rules: object[] = [], tools?: Parameters<typeof openShop>[0], more: object = {}) {
  const yaml = stringify({
    groups: { approvers: [OMAR, WEN], finance: [FELIX], admins: [WEN] },
    rules,
    code: false,
    ...more,
  });
  const configuration = parseConfiguration(yaml, { file: null, variables: {} });
  const database = new Database({ url: await newMigratedDatabase() });
  const shop = openShop(tools);
  const toolbox = await openToolbox(configuration.tools, { extra: [shop.source()] });
  onTestFinished(() => toolbox.close());
  onTestFinished(() => database.close());
  const services = offlineServices(database, toolbox, log);
  await setPolicy(database, configuration.policy);
  const profile = { email: null, timeZone: null, standing: "member" as const, userGroups: [] };
  const people = [INES, OMAR, WEN, FELIX].map((id) => ({ id, name: id, ...profile }));
  await database.transact("people", (tx) => savePeople(tx, people));

  const about = { requester: INES, title: "", channel: "C0", channelName: "" };
  async function newScope() {
    const id = randomUUID();
    await database.transact("open", (tx) => openScope(tx, { id, ...about }));
    return id;
  }
  const scope = await newScope();

  /** Submits a batch. Its end wakes a step with the scope's id. */
  async function asks(calls: [tool: string, args: object][], id: string = scope) {
    const asked = calls.map(([tool, args]) => ({ tool, args, why: "" }));
    const submitted = await submit(services, { id, ...about }, asked, { wakes: { kind: "step", subject: id } });
    if (!submitted.ok) throw new Error(JSON.stringify(submitted));
    return submitted.actions as [Action, Action, Action, Action, ...Action[]];
  }
  const refunds = (amounts: number[], within?: string) =>
    asks(
      amounts.map((amount) => ["refund", { order: "1042", amount }]),
      within,
    );

  return {
    services,
    database,
    shop,
    scope,
    newScope,
    asks,
    refunds,
    refund: async (amount: number, within = scope) => (await refunds([amount], within))[0],
    sql: async (text: string, values: unknown[] = []) => (await database.pool.query(text, values)).rows,
    vote: async (voter: string, { id }: Action, choice: Ballot["choice"] = "approve") =>
      (await castVotes(services, voter, [{ action: id, choice }]))[0]!,
    advance: (action: Action) => workBatch(services, action),
    statusOf: async ({ id }: Action) => (await readAction(database.db, id))!.status,
  };
}
