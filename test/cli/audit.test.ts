import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { seal } from "../../src/audit/seal.js";
import { openOffice, sample, tamper } from "../audit/office.js";
import { folderWith } from "./cli.js";

async function signedRefund(why?: string) {
  const office = await openOffice();
  const refund = await office.ask({ amount: 900 }, { why });
  await office.approve("U0OMAR", refund);
  await office.approve("U0WEN", refund);
  await office.carryOut(refund);
  return { ...office, refund, folder: folderWith({}, { DATABASE_URL: office.database.url }) };
}

test("an auditor's quarter opens in a spreadsheet, with the quarter's last moment and not the next", async () => {
  const { database, folder, ask, refund } = await signedRefund();
  await tamper(database, "update events set at = '2026-03-31T23:59:59.999Z'");
  const next = await ask({ amount: 700 });
  await tamper(database, `update events set at = '2026-04-01T00:00Z' where action_id = '${next.id}'`);

  const { code, out } = await folder.run(
    "audit",
    "report",
    "--from",
    "2026-01-01",
    "--to",
    "2026-03-31",
    "--format",
    "csv",
  );
  expect([code, out[0], out.slice(-2)]).toEqual([0, "\uFEFF", "\r\n"]);
  expect(parse(out, { bom: true, columns: true })).toMatchObject([
    {
      action: refund.id,
      requester_email: "ines@example.com",
      arguments: '{"amount":900}',
      rule: "1",
      needed: "2 from approvers",
      approved_by: expect.stringMatching(
        /^Omar <omar@example.com> \(U0OMAR, groups: approvers, 2026.*; Wen .*approvers finance/,
      ),
      outcome: "succeeded",
    },
  ]);
  expect((await folder.run("audit", "report")).out).toMatch(/Ines +shop_refund +high \(rule 1\) +Omar, Wen +succeeded/);
  expect(await folder.json("audit", "report", "--person", "wen")).toMatchObject([{ args: { amount: 900 } }]);
  expect(await folder.json("audit", "report", "--tool", "none")).toEqual([]);
});

test("people's text is never a formula or an escape code", async () => {
  const { folder, ask, meet } = await signedRefund("=1+1");
  const name = "\x1b[2J\x9b\u202eSam\nx";
  await meet(sample("Sam", { name }));
  for (const why of ["+1", "-1", "@A1", " =1", "＝1", "a;=1", "\t=1", 'Said "no", twice'])
    await ask({ id: name }, { tool: "shop_get_order", why, by: "U0SAM" });

  const rows = parse<{ why: string }>((await folder.run("audit", "report", "--format", "csv")).out, {
    bom: true,
    columns: true,
  });
  expect(rows.map(({ why }) => why)).toEqual([
    "'=1+1",
    "'+1",
    "'-1",
    "'@A1",
    "' =1",
    "'＝1",
    "a;'=1",
    "\\u0009=1",
    'Said "no", twice',
  ]);
  expect((await folder.run("audit", "report")).out).toContain("\\u001b[2J\\u009b\\u202eSam\\nx");
  expect((await folder.json("audit", "report"))[1].requester.name).toBe(name);
  expect(JSON.parse((await folder.run("audit", "export")).out.trim().split("\n").at(-1)!).data.requester.name).toBe(
    name,
  );
});

test("verify exits 1 for a cut tail, given the head that it printed earlier", async () => {
  const { database, folder, ask } = await signedRefund();
  await seal(database);
  await ask({ amount: 1 });
  const first = await folder.run("audit", "verify");
  expect(first).toMatchObject({
    code: 0,
    out: expect.stringMatching(/7 events is whole.\nNot sealed yet.*: 1 event\./),
  });
  const head = /Head: (\w+)/.exec(first.out)![1]!;
  expect(await folder.json("audit", "verify", "--head", head.toUpperCase())).toMatchObject({
    ok: true,
    savedHeadSeq: 7,
  });
  await tamper(database, "delete from events where seq = 7");
  expect(await folder.run("audit", "verify", "--head", head)).toMatchObject({
    code: 1,
    out: expect.stringContaining("NOT whole"),
  });
});

test("the script in the manual recomputes the head from an export", async () => {
  const { database, folder, ask } = await signedRefund("Café \u202e 🎉");
  await seal(database);
  await ask({ amount: 1 });
  const [, script = ""] =
    /```js\n([^]*?)```/.exec(readFileSync(new URL("../../docs/audit.md", import.meta.url), "utf8")) ?? [];
  const check = (input: string) =>
    execFileSync(process.execPath, ["--input-type=module", "-e", script], { input, stdio: "pipe" }).toString();
  const { out } = await folder.run("audit", "export");
  expect(check(out).trim()).toBe((await folder.json("audit", "verify")).head.hash);
  expect(() => check(out.replace("U0OMAR", "U0SAM"))).toThrow("Line 1 does not match");
});

test("export gives one run's events, and refuses a run that it does not know", async () => {
  const { folder, ask } = await signedRefund();
  const other = await ask({ amount: 1 });
  expect(JSON.parse((await folder.run("audit", "export", "--run", other.scopeId)).out)).toMatchObject({
    action: other.id,
  });
  expect(await folder.run("audit", "export", "--run", other.id)).toMatchObject({
    code: 2,
    err: expect.stringContaining("no run"),
  });
});

const COPIES = process.env.TEST_FULL === "1" ? 166_667 : 5000;
const PEAK = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

test(`${COPIES * 6} events stream in under 200 MB, and a reader may leave early`, { timeout: 900_000 }, async () => {
  const { database, folder } = await signedRefund();
  await database.pool.query(`
    insert into events (at, kind, scope_id, action_id, actor, data)
    select at, kind, md5('run' || copy)::uuid, md5('action' || copy)::uuid, actor, data
    from generate_series(2, ${COPIES}) as copy, events where action_id is not null order by copy, id`);
  await seal(database);

  for (const [line, lines] of [
    ["export", COPIES * 6 + 1],
    ["verify", 4],
    ["report --format csv", COPIES + 1],
    ["report --json", COPIES + 2],
    ["report", COPIES + 3],
  ] as const) {
    const started = Date.now();
    const child = folder.launch(["audit", ...line.split(" ")], ["--import", PEAK]);
    const [closed, err] = [once(child, "close"), text(child.stderr)];
    let seen = 0;
    for await (const chunk of child.stdout) seen += String(chunk).split("\n").length - 1;
    const megabytes = (Number(await err) * 1024) / 1e6;
    if (process.env.TEST_FULL === "1")
      console.log(`audit ${line}: ${megabytes.toFixed(0)} MB, ${Date.now() - started} ms`);
    expect([(await closed)[0], seen]).toEqual([0, lines]);
    expect(megabytes).toBeLessThan(200);
  }

  const { child, ended } = folder.begin("audit", "export");
  await once(child.stdout, "data");
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 0, err: "" });
});
