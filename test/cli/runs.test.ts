import { expect, test } from "vitest";
import { readControls } from "../../src/actions/policies.js";
import { readAction } from "../../src/actions/store.js";
import { parseConfiguration } from "../../src/config/load.js";
import { startRun } from "../../src/runs/start.js";
import { openOffice } from "../audit/office.js";
import { folderWith } from "./cli.js";

async function setUp() {
  const office = await openOffice();
  const services = { ...office.services, settings: parseConfiguration("", { file: null, variables: {} }) };
  async function start(task: string, requester = "U0INES") {
    const place = { channel: "C0GENERAL", channelName: "#general", thread: "1.000001" };
    const started = await startRun(services, { ...place, origin: task, requester, task, context: "", files: [] });
    if (!started.ok) throw new Error(started.problem);
    return started.id;
  }
  // A broken policy file must not stand in an operator's way.
  const folder = folderWith({ "countersign.yaml": "rules: [" }, { DATABASE_URL: office.database.url });
  return { ...office, start, folder };
}

test("an operator finds a run, reads it and cancels it", async () => {
  const { start, ask, approve, carryOut, folder, database } = await setUp();
  const [scope, other] = [await start("Refund \x1b[31morder\n1042"), await start("Look something up", "U0WEN")];
  const done = await ask({ amount: 5 }, { scope });
  await approve("U0INES", done);
  await carryOut(done);
  const waiting = await ask({ amount: 900 }, { scope });
  await approve("U0OMAR", waiting);
  const listed = async (...flags: string[]) =>
    (await folder.json("runs", "list", ...flags)).runs.map(({ id }: { id: string }) => id);

  expect((await folder.run("runs", "list")).out).toMatch(/planning +Ines +Refund \\u001b\[31morder 1042/);
  expect(await listed("--limit", "1")).toEqual([other]);
  expect(await listed("--person", "INES@example.com")).toEqual([scope]);
  expect((await folder.run("runs", "show", scope)).out).toMatch(
    /2\. shop_refund: pending, high.*\n +\{"amount":900\}\n +Signed by Omar/,
  );

  expect(await folder.run("runs", "cancel", scope)).toMatchObject({
    code: 0,
    out: expect.stringContaining("1. shop_refund: succeeded"),
  });
  expect((await readAction(database.db, waiting.id))?.status).toBe("withdrawn");
  expect(await folder.json("runs", "show", scope)).toMatchObject({
    status: "cancelled",
    ending: expect.stringContaining("Operator"),
  });
  expect(await listed("--unfinished")).toEqual([other]);
  expect(await folder.run("runs", "cancel", scope)).toMatchObject({
    code: 1,
    out: expect.stringContaining("already ended"),
  });
  for (const command of ["show", "cancel"]) {
    expect(await folder.run("runs", command, waiting.id)).toMatchObject({
      code: 2,
      err: expect.stringContaining("no run"),
    });
  }
});

test("pause holds an approved call until resume, and both are on record", async () => {
  const { folder, database, ask, carryOut } = await setUp();
  const read = await ask({ id: "1" }, { tool: "shop_get_order" });
  expect((await folder.run("pause")).out).toContain("Paused.");
  expect((await folder.run("pause")).out).toContain("already paused");
  const statusAfterWork = () => carryOut(read).then(async () => (await readAction(database.db, read.id))?.status);
  expect(await statusAfterWork()).toBe("approved");
  expect((await folder.run("resume")).out).toContain("Resumed.");
  expect((await readControls(database.db)).paused).toBe(false);
  expect(await statusAfterWork()).toBe("succeeded");
  expect((await folder.run("audit", "export")).out.match(/calls\.\w+/g)).toEqual(["calls.paused", "calls.resumed"]);
});
