// What the gateway adds to a low call, what waiting requests cost, and how soon `hook` and `exec` are under way.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startSite } from "../app/site.js";
import { check, median, range, timed } from "../measure.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
/** Together they stay under a client's 600 requests a minute. */
const [WARM_UP, SAMPLES] = [250, 300];
const WAITING = 1000;
const COUNTED_MS = 20_000;

async function startTarget({ onStop }) {
  const server = createServer((request, response) => request.resume().on("end", () => response.end("{}")));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onStop(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

async function untilFirstRequest({ server, url }, args) {
  const env = { COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: "sample" };
  const times = [];
  for (const _ of range(9)) {
    const began = performance.now();
    const child = spawn(process.execPath, [MAIN, ...args], { env, stdio: ["pipe", "ignore", "ignore"] });
    child.stdin.on("error", () => {}).end('{"tool_name": "Bash", "tool_input": {}}');
    const exited = once(child, "exit");
    await once(server, "request");
    times.push(performance.now() - began);
    await exited;
  }
  return median(times);
}

async function untilQuiet(app) {
  for (const _ of range(20)) {
    const before = await app.ask("usage");
    await delay(1000);
    if ((await app.ask("usage")).statements - before.statements < 10) return;
  }
}

async function usageOver(app) {
  const before = await app.ask("usage");
  await delay(COUNTED_MS);
  const { statements, rssMb } = await app.ask("usage", { collect: true });
  return { rssMb, perSecond: ((statements - before.statements) * 1000) / COUNTED_MS };
}

export async function gateway(bench) {
  const [site, target] = await Promise.all([startSite(bench, { config: "gateway.yaml" }), startTarget(bench)]);
  const token = randomBytes(32).toString("hex");
  const app = await site.startApp({ PING_URL: target.url, BENCH_TOKEN: token });
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const send = async (url, body) =>
    (await fetch(url, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) })).json();

  const [direct, through] = [[], []];
  const usage = async () => ({ ...(await app.ask("usage")), postgresMs: await bench.servers.cpuMs() });
  let warm;
  for (const number of range(WARM_UP + SAMPLES)) {
    if (number === WARM_UP) warm = await usage();
    direct.push(await timed(() => send(target.url, { number })));
    const call = async () => {
      const action = await send(`${app.url}/v1/actions?wait=55`, { tool: "ping", args: { number } });
      check(action.status === "succeeded", `A low call gave ${JSON.stringify(action)}.`);
    };
    through.push(await timed(call));
  }
  const spent = await usage();
  const perCall = (name) => (spent[name] - warm[name]) / SAMPLES;

  const calls = range(WAITING).map((number) => ({ tool: "deploy", args: { number } }));
  const { actions } = await send(`${app.url}/v1/batches`, { calls });
  await site.idle();
  const idle = await usageOver(app);
  let answered = 0;
  for (const [index, { id }] of actions.entries()) {
    const count = () => answered++;
    send(`${app.url}/v1/actions/${id}?wait=55`).then(count, count);
    if (index % 10 === 0) await delay(50);
  }
  // Each request reads its call when it arrives, and that is not polling.
  await untilQuiet(app);
  const waiting = await usageOver(app);
  check(answered === 0, `${answered} requests did not wait.`);

  return {
    directMs: median(direct.slice(WARM_UP)),
    gatewayMs: median(through.slice(WARM_UP)),
    statements: perCall("statements"),
    nodeMs: perCall("cpuMs"),
    postgresMs: perCall("postgresMs"),
    waiting: WAITING,
    addedMb: waiting.rssMb - idle.rssMb,
    idlePerSecond: idle.perSecond,
    waitingPerSecond: waiting.perSecond,
    hookMs: await untilFirstRequest(target, ["hook"]),
    execMs: await untilFirstRequest(target, ["exec", "--", "true"]),
  };
}
