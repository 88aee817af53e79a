import { pino } from "pino";
import { offlineServices } from "../../actions/services.js";
import { actionsOf } from "../../actions/store.js";
import { cancelRun } from "../../runs/end.js";
import { readRun } from "../../runs/run.js";
import { withDatabase } from "../database.js";
import { UsageError } from "../failure.js";
import { operator } from "../operator.js";
import { print } from "../print.js";
import { readStorage } from "../settings.js";
import { withoutTools } from "../tools.js";

export async function run(_: object, id: string): Promise<void> {
  await withDatabase(readStorage(), async (database) => {
    if (!(await readRun(database.db, id)))
      throw new UsageError(`There is no run ${id}. \`countersign runs list\` shows them.`);
    // Cancelling calls no tool and reads nothing that one stored.
    const services = offlineServices(database, await withoutTools(), pino({ enabled: false }));
    if (!(await cancelRun(services, id, operator())).ok) {
      process.exitCode = 1;
      return print(`That run had already ended: it is ${(await readRun(database.db, id))?.status}.`);
    }
    const started = (await actionsOf(database.db, id)).filter(
      ({ status, readOnly }) => !readOnly && ["running", "succeeded", "unknown"].includes(status),
    );
    await print(
      started.length === 0 ? "Cancelled. No changes were made." : "Cancelled. These calls had already started:",
      ...started.map(({ number, tool, status }) => `  ${number}. ${tool}: ${status}`),
    );
  });
}
