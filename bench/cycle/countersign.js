// Our own commands and workers, with the policy and the audit trail on. It draws no cards, as the peers draw none.
import { randomUUID } from "node:crypto";
import { pino } from "pino";
import { moveBatch } from "../../dist/actions/batch.js";
import { setPolicy } from "../../dist/actions/policy-change.js";
import { offlineServices } from "../../dist/actions/services.js";
import { submit } from "../../dist/actions/submit.js";
import { castVotes } from "../../dist/actions/vote.js";
import { seal } from "../../dist/audit/seal.js";
import { parseConfiguration } from "../../dist/config/load.js";
import { Database } from "../../dist/db/database.js";
import { migrate } from "../../dist/db/migrate.js";
import { defineSource, defineTool, z } from "../../dist/index.js";
import { savePeople } from "../../dist/people/people.js";
import { Jobs } from "../../dist/queue/jobs.js";
import { Workers } from "../../dist/queue/workers.js";
import { openToolbox } from "../../dist/tools/toolbox.js";
import { endings } from "./endings.js";

const [REQUESTER, APPROVER] = ["U0INES", "U0OMAR"];
const YAML = `
groups: { approvers: [${APPROVER}] }
tiers: { high: { need: { approvers: 1 }, channel: "#approvals" } }
rules: [{ tool: refund, when: args.amount > 500, tier: high }]`;

const RECORDED = `select count(*)::int from events where kind = 'action.succeeded' and seq is not null`;

function sample(id) {
  return { id, name: id, email: null, timeZone: null, standing: "member", userGroups: [] };
}

export async function start({ databaseUrl, redisUrl, poolSize, concurrency, tool }) {
  const configuration = parseConfiguration(YAML, { file: "countersign.yaml", variables: {} });
  const log = pino({ level: "warn" });
  await migrate(databaseUrl);
  const database = new Database({ url: databaseUrl, poolSize });
  const jobs = new Jobs({ databaseUrl, redisUrl, poolSize, log });
  database.onDue = (work) => jobs.add(work);
  const input = z.object({ order: z.string(), amount: z.number() });
  const source = defineSource("shop", [defineTool({ name: "refund", input, run: tool })], { concurrency });
  const tools = await openToolbox(configuration.tools, { extra: [source] });
  const services = { ...offlineServices(database, tools, log), headless: true };
  await setPolicy(database, configuration.policy);
  await database.transact("people", (tx) => savePeople(tx, [REQUESTER, APPROVER].map(sample)));

  const ended = endings();
  const handlers = {
    batch: { run: (_, lease) => moveBatch(services, lease) },
    seal: { run: () => seal(database).then(() => 10_000) },
  };
  // The caller hears of the result when it has been committed, as the peers' callers do.
  database.onEvents = (events) => {
    for (const { kind, actionId } of events) if (kind === "action.succeeded") ended.reach(actionId);
  };
  new Workers({ database, jobs, handlers, concurrency, log });
  await database.schedule({ kind: "seal", subject: "all" });

  return {
    async propose(args) {
      const scope = { id: randomUUID(), requester: REQUESTER, title: "", channel: "C0", channelName: "shop" };
      return (await submit(services, scope, [{ tool: "refund", args, why: "It arrived broken." }])).actions[0];
    },
    async approve({ id }) {
      await Promise.all([ended.of(id), castVotes(services, APPROVER, [{ action: id, choice: "approve" }])]);
    },
    /** Each round pays for sealing all of its own events. */
    catchUp: () => seal(database),
    recorded: async () => (await database.pool.query(RECORDED)).rows[0].count,
  };
}
