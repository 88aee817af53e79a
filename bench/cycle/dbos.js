// A workflow that waits for a message and then runs a step: the least that DBOS needs for a person in the loop.
import { randomUUID } from "node:crypto";
import { DBOS } from "@dbos-inc/dbos-sdk";
import pg from "pg";
import { endings } from "./endings.js";

const DAY_SECONDS = 86_400;

export async function start({ databaseUrl, poolSize, tool }) {
  const workflow = DBOS.registerWorkflow(
    async (call) => {
      if ((await DBOS.recv("approval", DAY_SECONDS)) !== "approve") return "rejected";
      return DBOS.runStep(async () => tool(call), { name: "refund" });
    },
    { name: "approval" },
  );
  // DBOS does not say when a workflow has begun to wait, and asking would cost it queries. So we watch for the look at
  // its inbox that it takes just before.
  const waits = endings();
  const pool = new pg.Pool({ connectionString: databaseUrl, max: poolSize });
  const query = pool.query.bind(pool);
  pool.query = async (text, values) => {
    const result = await query(text, values);
    if (typeof text === "string" && text.startsWith("SELECT topic FROM")) waits.reach(values[0]);
    return result;
  };
  DBOS.setConfig({ name: "bench", systemDatabaseUrl: databaseUrl, systemDatabasePool: pool, logLevel: "warn" });
  await DBOS.launch();
  return {
    async propose(call) {
      const workflowID = randomUUID();
      return (await Promise.all([DBOS.startWorkflow(workflow, { workflowID })(call), waits.of(workflowID)]))[0];
    },
    async approve(handle) {
      await DBOS.send(handle.workflowID, "approve", "approval");
      await handle.getResult();
    },
    async recorded() {
      return (await pool.query("select count(*)::int from dbos.workflow_status where status = 'SUCCESS'")).rows[0]
        .count;
    },
  };
}
