import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ask, call, startTeam, step, textOf } from "../support/team.js";
import { PUBLIC, serve, worker } from "../tools/web/rig.js";

const fixture = (name: string) => resolve(import.meta.dirname, "../tools/fixtures", name);
const CODE = `const rows = inputs.csv.split("\\n").slice(1).map((line) => line.split(","));
const total = rows.reduce((sum, row) => sum + Number(row[1]), 0);
saveFile("total.csv", "total\\n" + total);
total < 100 && total > 0 ? total : "out of range"`;

function oddServer(tools: string[]) {
  const cwd = mkdtempSync(join(tmpdir(), "odd-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const listed = tools.map((name) => ({ name, description: "A sample.", inputSchema: { type: "object" } }));
  writeFileSync(join(cwd, "tools.json"), JSON.stringify(listed));
  return { command: process.execPath, args: [fixture("odd-server.js")], cwd };
}

test("each checkbox makes its kind wait and leaves the other alone, and code totals a CSV into a file", async () => {
  const site = await serve({
    "/": (response) => response.writeHead(200, { "content-type": "text/csv" }).end("item,total\nvase,12.5\nlamp,30"),
  });
  const team = await startTeam({ config: { web: { sites: [site.host] } } });
  team.shop.set("get_order", () => "item,total\nvase,12.5\nlamp,30");
  const steps = [
    step("Fetch", [call("web_fetch", { url: site.url })]),
    step("Total", [call("get_order", { order: "1" }), ({ results }) => total(results[0]!)], {
      tools: ["get_order", "run_code"],
    }),
  ];
  const total = (result: string) => call("run_code", { code: CODE, inputs: { csv: Number(/\d+/.exec(result)![0]) } });
  async function ticking(box: string) {
    const run = team.asks(team.ines, `Total it, minding ${box}`, steps);
    await team.ines.tick(await run.plan(), box);
    await run.approvePlan();
    await run.card("Approve");
    await team.idle();
    return run;
  }
  const waiting = () => team.sql("select tool from actions where status = 'pending'");

  const web = await ticking("each web action");
  expect(await waiting()).toEqual([{ tool: "web_fetch" }]);
  expect(site.requests).toEqual([]);
  expect(await web.result("Total", 1)).toContain("42.5");
  await team.ines.click(await web.card("Approve", site.url), "Approve");
  await web.finished();

  const code = await ticking("each coding step");
  expect(await waiting()).toEqual([{ tool: "run_code" }]);
  expect(await code.result("Fetch")).toContain("lamp,30");
  const card = await code.card("Approve");
  for (const line of CODE.split("\n")) expect(textOf(card)).toContain(line);
  await team.ines.click(card, "Approve");
  await code.finished();
  await team.idle();
  const files = code.cards().flatMap(({ files }) => files);
  expect(files.map(({ name }) => name)).toEqual(["total.csv"]);
  expect(team.playground.files.content(files[0]!.id).toString()).toBe("total\n42.5");
});

test("an unlisted host needs the requester, whatever the rules say, and hears nothing before", async () => {
  const site = await serve({ "/": "Sample news" });
  const web = await worker(["listed.test"], { dns: { "news.test": [PUBLIC] }, browser: false });
  const team = await startTeam({ config: { rules: [{ tool: "*", tier: "low" }] }, app: { sources: [web.source] } });
  const run = await team.runs("Read the news", [step("Read", [call("web_fetch", { url: site.as("news.test") })])]);
  const card = await run.card("Approve", "is not a listed site");
  await team.omar.click(card, "Approve");
  await team.idle();
  expect(web.lookups).toEqual([]);

  await team.ines.click(card, "Approve");
  expect(await run.result("Read")).toContain("Sample news");
});

test("an MCP server's screen feeds the planner, the executor and the replanner", async () => {
  const desktop = { command: process.execPath, args: [fixture("desktop-server.js")], screen: "screenshot" };
  const team = await startTeam({ config: { mcpServers: { desktop } } });
  const run = await team.runs("Close the dialog", {
    steps: [
      step("Press OK", [call("desktop_click", { x: 3, y: 4 })]),
      step("Press it again", [call("desktop_click", { x: 3, y: 5 })], { needs: ["Press OK"] }),
    ],
    review: () => ({ reached: ["Press it again"], answer: "The dialog is closed." }),
  });
  await team.ines.click(await run.card("Approve", "desktop_click"), "Approve");
  await run.finished("The dialog is closed.");

  const seen = run.script.requests.map(({ kind, images }) => [
    kind,
    ...images.map((url) => atob(url.split(",")[1]!).at(-1)),
  ]);
  // Each picture ends in the number of clicks so far.
  expect(seen).toEqual([
    ["plan", "0"],
    ["step", "0"],
    ["step", "0"],
    ["review", "0", "1"],
  ]);
});

test("with 300 tools the planner sees all, and a step gets only its own", async () => {
  const names = Array.from({ length: 300 }, (_, index) => `get_${index}`);
  const team = await startTeam({ config: { mcpServers: { odd: { ...oddServer(names), readOnly: ["*"] } } } });
  const run = await team.runs("Read one", [step("Read", [call("odd_get_99")])]);
  expect(await run.result("Read")).toContain("get_99");

  const [plan, turn] = run.script.requests;
  expect(names.filter((name) => !plan!.system.includes(`odd_${name}(`))).toEqual([]);
  expect(turn!.functions.filter((name) => name.startsWith("odd_"))).toEqual(["odd_get_99"]);
});

test("a dead server and an endless loop fail only their own actions", async () => {
  const mcpServers = { odd: { ...oddServer(["get"]), readOnly: ["*"] } };
  const team = await startTeam({ config: { mcpServers, code: { timeout: "1s" } } });
  const run = await team.runs("Try all three", [
    step("Die", [call("odd_get", { act: "die" }), ask({ question: "Go on?", options: ["Go on"] })]),
    step("Loop", [call("run_code", { code: "for (;;);" })]),
    step("Look", [call("get_order", { order: "1" })]),
  ]);
  expect(await run.result("Die")).toMatch(/^Failed: /);
  expect(await run.result("Loop")).toMatch(/^Failed: .*(ran out of time|stopped before|in time)/);
  expect(await run.result("Look")).toContain("Confirmed");
  await team.ines.click(await run.card("Go on"), "Go on");
  await run.finished();

  const next = await team.runs("Try the server again", [step("Ask", [call("odd_get")])]);
  expect(await next.result("Ask")).toMatch(/^Result 1:\nget/);
});

test("one MCP server is down at start and another works; its isError shows though the model says Done", async () => {
  const down = { command: process.execPath, args: ["-e", "process.exit(1)"] };
  const config = { mcpServers: { down, odd: oddServer(["pay"]) }, rules: [{ tool: "odd_pay", tier: "low" }] };
  const team = await startTeam({ config });
  const value = { isError: true, content: [{ type: "text", text: "Card declined" }] };
  const steps = [step("Pay", [call("get_order", { order: "1" }), call("odd_pay", { act: "answer", value })])];
  const run = await team.runs("Pay it", { steps, final: "Done!" });

  expect(textOf(await run.finished("Done!"))).toMatch(
    /1 call did not succeed[^]*✅ get_order[^]*❌ odd_pay.*failed: Card declined/,
  );
});

test("cancel ends a run's thread", async () => {
  const threads = new Set<object>();
  const watch = (thread) => threads.add(thread.once("exit", () => threads.delete(thread)));
  process.on("worker", watch);
  onTestFinished(() => void process.off("worker", watch));
  const team = await startTeam({ config: { code: { timeout: "10m" } } });
  const run = await team.runs("Count for ever", [step("Loop", [call("run_code", { code: "for (;;);" })])]);
  await expect.poll(() => threads.size).toBe(1);

  await team.ines.click(await run.card("Cancel Run"), "Cancel Run");
  await expect.poll(() => threads.size).toBe(0);
  await run.shows("Task cancelled by user. No changes were made.");
});
