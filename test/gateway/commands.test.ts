// `exec`, `hook` and the audit commands, each as a process of its own.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { folderWith } from "../cli/cli.js";
import { CONFIG, startGateway, TOKEN } from "./kit.js";

const at = (url: string) => folderWith({}, { COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: TOKEN });

async function hook(url: string, input: object | string, ...options: string[]) {
  const { child, ended } = at(url).begin("hook", ...options);
  child.stdin.end(typeof input === "string" ? input : JSON.stringify(input));
  const { code, out } = await ended;
  expect(code).toBe(0);
  return out ? JSON.parse(out).hookSpecificOutput : null;
}
const bash = (command: string) => ({ tool_name: "Bash", tool_input: { command } });
const denied = (words: string) => ({
  permissionDecision: "deny",
  permissionDecisionReason: expect.stringContaining(words),
});

test("exec says whom it waits for, withdraws at Ctrl-C, and is on the record under its client", async () => {
  const team = await startGateway();
  const machine = at(team.app().url);
  const interrupted = machine.begin("exec", "--", "echo", "never");
  await expect.poll(() => interrupted.output.err).toMatch(/Waiting for .*Wen/);
  interrupted.child.kill("SIGINT");
  expect(await interrupted.ended).toMatchObject({ code: 125, out: "" });

  const [ran, missing] = [
    machine.run("exec", "--", "echo", "-c", "$HOME"),
    machine.run("exec", "--", "no-such-program"),
  ];
  await team.signs("$HOME");
  await team.signs("no-such-program");
  expect(await ran).toMatchObject({ code: 0, out: "-c $HOME\n" });
  expect(await missing).toMatchObject({ code: 125, err: expect.stringContaining("did not run") });
  expect((await machine.run("exec", "--timeout", "soon", "--", "true")).code).toBe(125);

  const office = folderWith({}, { DATABASE_URL: team.databaseUrl });
  const rows = await office.json("audit", "report", "--client", "deploy-bot");
  expect(rows.map((row: any) => row.outcome).sort()).toEqual(["failed", "succeeded", "withdrawn"]);
  expect(await office.json("audit", "report", "--client", "other-bot")).toEqual([]);
});

test("the hook allows what was signed, as edited, and has no opinion on a tool that we would run", async () => {
  const team = await startGateway();
  const { url } = team.app();
  const answer = hook(url, bash("rm -rf /srv"));
  await team.wen.click(await team.teamCard("Edit", "rm -rf"), "Edit");
  await team.wen.submit("Save", { command: "rm -rf /srv/cache" });
  await team.ines.click(await team.card(team.ines.dmChannel, "Approval needed", "/srv/cache"), "Approve");
  expect(await answer).toMatchObject({ permissionDecision: "allow", updatedInput: { command: "rm -rf /srv/cache" } });

  expect(await hook(url, { tool_name: "get_order", tool_input: { order: "1" } })).toBeNull();
  expect(team.shop.ledger).toEqual([]);
  expect(await hook(url, bash("x".repeat(70_000)))).toMatchObject(denied("64 KB"));
  expect(await hook(url, bash("slow"), "--timeout", "1s")).toMatchObject(denied("in time"));
  expect(await team.sql("select from actions where status in ('pending', 'approved')")).toEqual([]);
});

test("policy apply adds a client and revokes its token, with no restart", async () => {
  const team = await startGateway({ config: { clients: {} } });
  const office = folderWith({}, { DATABASE_URL: team.databaseUrl });
  async function statusWith(token: string) {
    const clients = { bot: { token, owner: "sam@example.com", tools: ["deploy"] } };
    office.write({ "countersign.yaml": JSON.stringify({ externalTools: CONFIG.externalTools, code: false, clients }) });
    expect(await office.run("policy", "apply")).toMatchObject({ code: 0 });
    return (await team.send("/v1/tools")).status;
  }
  expect((await team.send("/v1/tools")).status).toBe(404);
  expect([await statusWith(TOKEN), await statusWith(`${TOKEN}-rotated`)]).toEqual([200, 401]);
});

test("the hook denies on a bare 404, and on input that it cannot read", async () => {
  const server = createServer((_, response) => response.writeHead(404).end('{"code": "unknown_tool"}'));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  expect(await hook(url, bash("ls"))).toMatchObject(denied("404"));
  expect(await hook(url, "not JSON")).toMatchObject(denied("JSON"));
  expect(await hook("", bash("ls"))).toMatchObject(denied("COUNTERSIGN_URL"));
});
