import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { startGateway, TOKEN } from "./kit.js";

async function connect(url: string, isModern = false) {
  const client = new Client({ name: "sample", version: "1" }, isModern ? { versionNegotiation: { mode: "auto" } } : {});
  const requestInit = { headers: { authorization: `Bearer ${TOKEN}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
  onTestFinished(() => client.close());
  async function call(name: string, args: Record<string, unknown>) {
    const { content, isError } = await client.callTool({ name, arguments: args });
    return `${isError ? "Error: " : ""}${content.map((part: any) => part.text).join("\n")}`;
  }
  return { client, call };
}

test("the official client's repeated call joins the first, until it has collected the result", async () => {
  const team = await startGateway({ env: { COUNTERSIGN_MCP_HOLD_SECONDS: "0" } });
  const [old, modern] = [await connect(team.app().url), await connect(team.app().url, true)];
  const { tools } = await modern.client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(["add_note", "get_order", "refund", "send_email", "countersign_wait"]);
  expect(await old.call("deploy", { service: "billing" })).toMatch(/^Error: deploy is not among/);
  expect(await old.call("refund", { order: "1042" })).toMatch(/^Error: .*amount/);

  const refund = { order: "1042", amount: 900 };
  const answers = await Promise.all(
    [old, modern, old].map(({ call }) => call("refund", { ...refund, _why: "It came crushed" })),
  );
  expect(new Set(answers).size).toBe(1);
  const [, id] = /waiting for approval by .*"id": "(.+?)"/.exec(answers[0]!)!;
  await team.signs("It came crushed");
  await team.bot.get(id!, { wait: 50 });
  expect(await modern.call("refund", refund)).toBe("Confirmed: refund");
  expect(await old.call("countersign_wait", { id })).toContain("Confirmed: refund");
  expect(team.shop.changes()).toEqual([["refund", refund]]);

  expect(await old.call("refund", refund)).toMatch(/waiting for approval/);
  await team.wen.click(await team.teamCard("Reject", "asked for this very call before"), "Reject");
  await team.wen.submit("Reject", "Paid already");
  expect(await old.call("refund", refund)).toBe("Error: The call is rejected, so it did not run. Paid already");
});

test("a held call gets its result, and one whose client has hung up stays uncollected", async () => {
  const team = await startGateway();
  const { call } = await connect(team.app().url);
  expect(await call("get_order", { order: "1042" })).toBe("Confirmed: get_order");

  const refund = { order: "1042", amount: 900 };
  const impatient = await connect(team.app().url);
  const abandoned = impatient.call("refund", refund).catch(() => "gave up");
  await team.teamCard("Approve", "1042");
  await impatient.client.close();
  expect(await abandoned).toBe("gave up");
  await team.signs("1042");
  await team.card("#approvals", "Done");
  expect(await call("refund", refund)).toBe("Confirmed: refund");
  expect(team.shop.changes()).toHaveLength(1);
});
