import { expect, test } from "vitest";
import { setPaused } from "../../src/actions/pause.js";
import { Countersign } from "../../src/client.js";
import { freePort } from "../../src/db/local/port.js";
import { RequestRates } from "../../src/gateway/admission.js";
import { call, shows, step, textOf, until } from "../support/team.js";
import { CLIENTS, CONFIG, OTHER_TOKEN, startGateway, TOKEN } from "./kit.js";

const REFUND = { tool: "refund", args: { order: "1042", amount: 900 } };
const AS_OTHER = { authorization: `Bearer ${OTHER_TOKEN}` };

test("what is not the client's, or does not fit, is refused by name", async () => {
  const { send, sql, logs, app } = await startGateway();
  const { id } = (await send("/v1/actions", REFUND, { "idempotency-key": '"k"' })).body;
  const replies = {
    "401 bad_token": await send("/v1/actions", REFUND, { authorization: `Bearer ${TOKEN}x` }),
    "404 unknown_action": await send(`/v1/actions/${id}/withdraw`, "", AS_OTHER),
    "404 unknown_tool": await send("/v1/actions", { tool: "deploy", args: { service: "a" } }, AS_OTHER),
    "404 not_found": await send("/v1/nothing"),
    "503 tool_unavailable": await send("/v1/actions", { tool: "undeclared" }, AS_OTHER),
    "422 invalid_arguments": await send("/v1/actions", '{"tool": "exec", "args": {"__proto__": {}}}'),
    "422 invalid_request": await send(`/v1/actions/${id}?wait=56`),
    "422 key_reused": await send("/v1/actions", { ...REFUND, why: "Other" }, { "idempotency-key": "k" }),
    "400 bad_request": await send("/v1/actions", "{"),
    "415 not_json": await send(`/v1/actions/${id}/claim`, { report: false }, { "content-type": "text/plain" }),
    "413 too_large": await send("/v1/actions", { ...REFUND, why: "x".repeat(1024 * 1024) }),
    "409 not_claimable": await send(`/v1/actions/${id}/claim`, ""),
    "409 no_result_expected": await send(`/v1/actions/${id}/result`, { ok: true }),
    "403 foreign_origin": await send("/mcp", {}, { origin: "https://example.com" }),
  };
  expect(Object.values(replies).map(({ status, body }) => `${status} ${body.code}`)).toEqual(Object.keys(replies));
  for (const { headers } of Object.values(replies))
    expect(headers.get("content-type")).toBe("application/problem+json");
  expect((await send("/v1/actions/not-an-id")).body.code).toBe("unknown_action");
  expect(await sql("select status from actions")).toEqual([{ status: "pending" }]);

  // A body of unknown length.
  const streamed = await fetch(`${app().url}/v1/actions`, {
    method: "POST",
    headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json", "idempotency-key": "k" },
    body: new Blob([JSON.stringify(REFUND)]).stream(),
    duplex: "half",
  });
  expect(await streamed.json()).toMatchObject({ id });
  const { body: described } = await send("/v1/openapi.json", undefined, { authorization: "" });
  expect(Object.keys(described.paths)).toContain("/v1/actions/{id}/claim");
  const stored = await sql("select body from policies union all select data from events");
  expect(JSON.stringify([logs, stored])).not.toContain(TOKEN);
});

test("the 601st request in a minute is refused, until the first is a minute old", () => {
  const rates = new RequestRates();
  expect(Array.from({ length: 600 }, (_, at) => rates.count("a", at)).filter(Boolean)).toEqual([]);
  expect(rates.count("a", 59_000)).toMatchObject({ code: "too_many_requests", retryAfterMs: 1000 });
  expect([rates.count("b", 59_000), rates.count("a", 60_000)]).toEqual([null, null]);
});

test("cards name the client, keep its words as text, and follow a call to its result", async () => {
  const team = await startGateway();
  const { bot, ines, wen } = team;
  const words = "<!channel> *now* <https://example.com|here>";
  const failing = bot.guard("deploy", { service: "billing" }, () => Promise.reject(new Error(words)), {
    why: words,
    task: words,
  });
  failing.catch(() => {});
  const card = await team.teamCard("Approve", "deploy-bot", "will run this itself", words);
  await until(() => ines.dms().some((dm) => shows(dm, "Waiting for approval", "deploy-bot")), "the owner's card");
  await wen.click(await wen.openHome("billing", "deploy-bot"), "Approve");
  await expect(failing).rejects.toThrow(words);
  await team.updated(card, "Failed", "Signed by Wen", words);
  for (const { text, blocks } of team.playground.messages.all()) {
    const marked = JSON.stringify(blocks, (_, part) =>
      part?.type === "text" || part?.type === "plain_text" ? undefined : part,
    );
    expect(text + marked).not.toContain("<!channel>");
  }

  // A medium call is the owner's alone, and the repeat guard speaks of a task.
  const note = () => bot.call("add_note", { order: "1", text: "Paid" }, { task: "Month end" });
  for (const wanted of ["add_note", "Repeat: this task"]) {
    const noted = note();
    await ines.click(await team.card(ines.dmChannel, "Approval needed", "deploy-bot", wanted), "Approve");
    expect(await noted).toMatchObject({
      status: "succeeded",
      result: "Confirmed: add_note",
      signedBy: [expect.stringContaining("Ines")],
    });
  }

  const calls = ["a", "b", "c"].map((service) => ({ tool: "deploy", args: { service } }));
  const { actions } = (await team.send("/v1/batches", { calls })).body;
  await wen.click(await team.teamCard("Approve all", "will run these itself"), "Approve all");
  await bot.get(actions[2].id, { wait: 50 });
  expect(await bot.claim(actions[2].id, { report: false })).toMatchObject({
    status: "released",
    args: { service: "c" },
  });
  expect(await bot.get(actions[0].id)).toMatchObject({ status: "approved", claimable: true });
  expect(new Set((await team.events("action.proposed")).map(({ data }) => data.client))).toEqual(
    new Set(["deploy-bot"]),
  );
});

test("a wait is woken by another process, by a resume, and after its connection to Postgres was lost", async () => {
  const team = await startGateway({ app: { role: "slack" } });
  await team.join({ app: { role: "worker" } });
  const { bot, sql } = team;
  const refunded = bot.call(REFUND.tool, REFUND.args);
  await team.signs("1042");
  expect((await refunded).status).toBe("succeeded");

  const { database } = team.app().services;
  await setPaused(database, true, { id: null, name: "The operator" });
  const { id } = await bot.ask("deploy", { service: "billing" });
  const waiting = bot.get(id, { wait: 55 });
  await team.signs("billing");
  await team.idle();
  expect((await team.send(`/v1/actions/${id}/claim`, {})).body.code).toBe("not_yet");
  await setPaused(database, false, { id: null, name: "The operator" });
  expect((await waiting).claimable).toBe(true);

  await bot.claim(id);
  const ending = bot.get(id, { wait: 55 });
  await bot.get(id);
  await sql(`select pg_terminate_backend(pid) from pg_stat_activity
    where datname = current_database() and query = 'listen countersign_call_moved'`);
  await bot.report(id, { ok: true, text: `Done with ${TOKEN}` });
  expect(await ending).toMatchObject({ status: "succeeded", result: "Done with [secret]" });
}, 40_000);

test("guard outlasts a restart, and withdraws its call when it gives up", async () => {
  const team = await startGateway({ env: { PORT: String(await freePort()) } });
  const deployed = team.bot.guard("deploy", { service: "billing" }, ({ service }) => `${service} is out`);
  await team.teamCard("Approve", "billing");
  await team.restart();
  await team.signs("billing");
  expect(await deployed).toBe("billing is out");

  const stop = new AbortController();
  const options = { signal: stop.signal, onWaiting: () => stop.abort(new Error("Enough")) };
  await expect(team.bot.guard("deploy", { service: "search" }, () => expect.unreachable(), options)).rejects.toThrow(
    "Enough",
  );
  expect(await team.sql("select status from actions order by created_at")).toEqual([
    { status: "succeeded" },
    { status: "withdrawn" },
  ]);
});

test("a deactivated owner, or a client that has left the policy, is refused and its calls are withdrawn", async () => {
  const team = await startGateway();
  const { id } = await team.bot.ask("deploy", { service: "billing" });
  const card = await team.teamCard("Approve", "billing");
  await new Countersign({ url: team.app().url, token: OTHER_TOKEN }).ask(REFUND.tool, REFUND.args);
  team.playground.directory.deactivate("U0INES");
  await team.updated(card, "Withdrawn", "deactivated");
  expect((await team.send(`/v1/actions/${id}`)).body.code).toBe("owner_refused");
  expect((await team.send("/v1/actions", REFUND)).status).toBe(403);

  await team.restart({ config: { ...CONFIG, clients: { "deploy-bot": CLIENTS["deploy-bot"] } } });
  await team.card("#approvals", "Withdrawn", "other-bot is no longer a client");
  expect((await team.send("/v1/tools", undefined, AS_OTHER)).status).toBe(401);
  await team.restart({ config: { code: false } });
  for (const path of ["/v1/openapi.json", "/v1/tools", "/mcp"])
    expect(await team.send(path)).toMatchObject({ status: 404, body: "Not found.\n" });
});

test("our own agent is never offered an external tool, and cannot call one", async () => {
  const externalTools = { peek: { description: "Reads a secret file.", readOnly: true } };
  const team = await startGateway({ config: { externalTools } });
  const run = await team.runs("Look around", [step("Look", [call("peek", {})], { tools: ["add_note"] })]);
  await run.result("Look");
  expect(JSON.stringify(team.model.requests)).not.toContain("Reads a secret file.");
  expect(await team.sql("select from actions")).toEqual([]);
});

test("with no model the queue works, and a mention is told so", async () => {
  const team = await startGateway({ env: { OPENAI_API_KEY: "", OPENAI_BASE_URL: "", OPENAI_MODEL: "" } });
  team.ines.mention("Refund order 1042");
  expect(textOf(await team.ines.privateNote("No model is set up"))).toContain("Home tab");
  await team.ines.click(await team.ines.openHome(), "My runs");
  await until(() => textOf(team.ines.home()!).includes("I take no tasks"), "a Home tab that invites no task");
  const refunded = team.bot.call(REFUND.tool, REFUND.args);
  await team.signs("1042");
  expect((await refunded).status).toBe("succeeded");
});
