// The built program behind Squid. Only Squid knows the names under .test, and it maps them all to loopback, so whatever
// reaches a stand-in has gone through it.
import { once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import type { IncomingMessage, RequestListener } from "node:http";
import { createServer } from "node:https";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { buffer } from "node:stream/consumers";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { freePort } from "../../src/db/local/port.js";
import { testSite } from "../faults/kit.js";
import { call, FINAL, step } from "../support/model.js";
import { has } from "../support/programs.js";
import { serve } from "../tools/toolbox-kit.js";
import { certificates, doctorOn, runServer } from "./kit.js";

const NAMES = ["slack.test", "model.test", "crm.test", "api.test", "plain.test", "barred.test"];
const LOGIN = "bot:sample-proxy-password";

async function startSquid(plainPort: string) {
  const port = await freePort();
  const files = (folder: string) => ({
    hosts: `127.0.0.1 ${NAMES.join(" ")}\n`,
    "login.sh": `while read -r user password; do [ "$user:$password" = ${LOGIN} ] && echo OK || echo ERR; done\n`,
    "squid.conf": `
      http_port 127.0.0.1:${port}
      visible_hostname proxy.test
      hosts_file ${folder}/hosts
      dns_nameservers 127.0.0.1
      udp_incoming_address 127.0.0.1
      pid_filename ${folder}/pid
      cache_log ${folder}/cache.log
      access_log stdio:${folder}/access.log
      coredump_dir ${folder}
      pinger_enable off
      netdb_filename none
      shutdown_lifetime 0 seconds
      cache deny all
      auth_param basic program /bin/sh ${folder}/login.sh
      acl known proxy_auth REQUIRED
      acl allowed dstdomain -n ${NAMES.filter((name) => name !== "barred.test").join(" ")}
      acl plain port ${plainPort}
      http_access deny !known
      http_access deny CONNECT plain
      http_access allow allowed
      http_access deny all\n`,
  });
  await runServer("squid", files, ["-N", "-d1", "-n", `test${port}`, "-f", "squid.conf"], "Accepting HTTP");
  return `127.0.0.1:${port}`;
}

async function overTls(files: ReturnType<typeof certificates>, name: string, listener: RequestListener) {
  const server = createServer({ cert: readFileSync(files.cert), key: readFileSync(files.key) }, listener);
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, url: `https://${name}:${(server.address() as AddressInfo).port}` };
}

/** Hands a request to `answer`, and passes the text of its answer through `change`. */
function relay(origin: string, answer: (request: Request) => Promise<Response>, change = (text: string) => text) {
  const listener: RequestListener = async (request, response) => {
    const { method, url } = request;
    const { host: _, connection: _c, "content-length": _l, ...headers } = request.headers as Record<string, string>;
    const body = method === "POST" ? await buffer(request) : null;
    const given = await answer(new Request(origin + url, { method, headers, body }));
    const kept = [...given.headers].filter(([name]) => /^(content-type|x-oauth-scopes)$/.test(name));
    response.writeHead(given.status, Object.fromEntries(kept)).end(change(await given.text()));
  };
  return listener;
}

/** A stand-in under a name of its own, as are the addresses that it hands out for sockets and uploads. */
async function named(files: ReturnType<typeof certificates>, name: string, address: string) {
  const { origin, host, port, pathname } = new URL(address);
  const rename = (text: string) => text.replaceAll(origin, url).replaceAll(`ws://${host}`, url.replace("https", "wss"));
  const { server, url } = await overTls(files, name, relay(origin, fetch, rename));
  server.on("upgrade", (request: IncomingMessage, socket: Duplex) => {
    const inner = connect(Number(port), "127.0.0.1").on("error", () => socket.destroy());
    const headers = Object.entries({ ...request.headers, host }).map(([key, value]) => `${key}: ${value}\r\n`);
    inner.write(`GET ${request.url} HTTP/1.1\r\n${headers.join("")}\r\n`);
    socket
      .on("error", () => inner.destroy())
      .pipe(inner)
      .pipe(socket);
  });
  return url + pathname;
}

async function company() {
  const files = certificates(...NAMES);
  const mcp = createMcpHandler(() => {
    const server = new McpServer({ name: "crm", version: "1" });
    server.registerTool("find", {}, () => ({ content: [{ type: "text", text: "From MCP" }] }));
    return server;
  });
  const crm = await overTls(files, "crm.test", relay("http://crm.test", mcp.fetch));
  const api = await overTls(files, "api.test", (_, response) => response.end("Over TLS"));
  const plain = await serve(({ headers }, response) => response.end(headers.via ? "By proxy" : "Direct"));
  const proxy = await startSquid(new URL(plain.url).port);
  const tool = (url: string) => ({ description: "Reads.", url });
  const site = await testSite({
    config: {
      mcpServers: { crm: { url: crm.url, readOnly: ["find"] } },
      httpTools: {
        secure: tool(api.url),
        plain: tool(plain.url.replace("127.0.0.1", "plain.test")),
        local: tool(plain.url),
      },
    },
  });
  const settings = {
    SLACK_API_URL: await named(files, "slack.test", site.slack.env.SLACK_API_URL),
    OPENAI_BASE_URL: await named(files, "model.test", site.model.url),
  };
  return { site, settings, proxy, ca: files.ca };
}

describe.skipIf(!has("squid") || !has("openssl"))("behind Squid", () => {
  test("with a login and a private authority from .env, every service is reached, and loopback directly", async () => {
    const { site, settings, proxy, ca } = await company();
    const url = `http://${LOGIN}@${proxy}`;
    appendFileSync(join(site.folder, ".env"), `HTTPS_PROXY=${url}\nhttp_proxy=${url}\nNODE_EXTRA_CA_CERTS=${ca}\n`);
    const bot = await site.start([], settings);

    const save = call("run_code", { code: 'saveFile("report.txt", "Sample report")' });
    const calls = [call("crm_find"), call("secure"), call("plain"), call("local"), save];
    const script = site.model.script("Try them all", [step("Call each", [calls])]);
    const mention = site.slack.ines.mention("Try them all");
    await site.slack.ines.click(await site.slack.card(mention, "Approve & Run"), "Approve & Run");
    await site.slack.card(mention, FINAL);
    const { results } = await script.until(({ turn }) => turn === 1);
    expect(results.join()).toMatch(/From MCP.*Over TLS.*By proxy.*Direct/s);
    const shared = await site.slack.until(
      () => site.slack.thread(mention).find(({ files }) => files?.length),
      "a file",
    );
    expect(String(site.slack.playground.files.content(shared.files![0]!.id))).toBe("Sample report");
    expect(bot.logs.join()).not.toMatch(/"level":"(warn|error)"/);

    const { out } = await site.command(["doctor"], settings);
    expect(out).toMatch(/^ok +slack .*socket at slack.test/m);
    expect(out).toMatch(/^ok +tools +crm offers 1 tool/m);
    expect(out).toMatch(/^ok +network +Requests go through the proxy at 127/m);
    expect(out).not.toContain("sample-proxy-password");
  });

  test("each way of failing names the service, the cause and the fix", async () => {
    const { site, settings, proxy, ca } = await company();
    const sound = { ...settings, HTTPS_PROXY: `http://${LOGIN}@${proxy}`, NODE_EXTRA_CA_CERTS: ca };
    const cases: [Record<string, string>, RegExp][] = [
      [{ NODE_EXTRA_CA_CERTS: "" }, /authority that is not trusted.*Set NODE_EXTRA_CA_CERTS/],
      [{ HTTPS_PROXY: proxy }, /the proxy at 127\S+ wants a login.*password in HTTPS_PROXY/],
      [{ HTTPS_PROXY: `127.0.0.1:${await freePort()}` }, /proxy at 127\S+, the connection was refused.*HTTPS_PROXY/],
    ];
    for (const [change, words] of cases) {
      const lines = (await site.command(["doctor"], { ...sound, ...change })).out.split("\n");
      for (const start of [/^FAIL +slack +Slack cannot/, /^FAIL +model +The model's/, /^FAIL +tools +crm:/]) {
        expect(lines.find((line) => start.test(line))).toMatch(words);
      }
    }

    const barred = { ...sound, SLACK_API_URL: settings.SLACK_API_URL.replace("slack.test", "barred.test") };
    const [said] = await doctorOn(site, "slack", barred);
    expect(said).toMatch(/would not connect to barred.test:\d+ \(403\).*NO_PROXY/);
    const bot = site.launch(["start"], barred);
    await expect.poll(() => bot.logs.join()).toContain(said!.replace("failed: ", ""));
  });
});
