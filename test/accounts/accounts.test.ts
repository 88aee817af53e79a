// Each "process" here has its own connections and toolbox, and shares only the database. login.test.ts has real ones.
import type { Configuration } from "oidc-provider";
import { expect, onTestFinished, test } from "vitest";
import { Accounts } from "../../src/accounts/accounts.js";
import { signInPages } from "../../src/accounts/pages.js";
import { mayVisit, oauthServers } from "../../src/accounts/servers.js";
import { newLink } from "../../src/accounts/sign-in.js";
import { storeKeyFrom } from "../../src/base/encryption.js";
import { Database } from "../../src/db/database.js";
import { type OAuthSettings, SHARED } from "../../src/tools/settings.js";
import { newMigratedDatabase } from "../support/postgres.js";
import { mcp, open, serve, until } from "../tools/toolbox-kit.js";
import { browser, startService } from "./service.js";

async function setUp(oauth: Partial<OAuthSettings> = {}, issuer: (callback: string) => Configuration = () => ({})) {
  const { url: publicUrl } = await serve((request, response) => pages(request, response));
  const [service, databaseUrl] = [
    await startService(issuer(`${publicUrl}/oauth/callback`)),
    await newMigratedDatabase(),
  ];
  const warnings: string[] = [];

  async function startProcess({
    url = service.url,
    key = "a sample key",
    previous = "",
    client = oauth.client ?? null,
  } = {}) {
    const settings = mcp({ url, headers: {} }, { oauth: { account: "person", scopes: null, ...oauth, client } });
    const mcpServers = { tickets: settings };
    const database = new Database({ url: databaseUrl });
    onTestFinished(() => database.close());
    const servers = oauthServers({ mcpServers });
    const keys = { storeKey: storeKeyFrom(key), previousKey: previous ? storeKeyFrom(previous) : undefined };
    const accounts = new Accounts({ database, ...keys, servers, warn: (it) => warnings.push(it) });
    await accounts.reencrypt();
    const tools = await open({ mcpServers }, { accounts });
    async function whoami(requester: string) {
      await until(() => tools.tool("tickets_whoami"));
      return tools.call("tickets_whoami", {}, { requester });
    }
    return { accounts, tools, whoami };
  }

  const first = await startProcess();
  const pages = signInPages(first.accounts, publicUrl);
  const link = async (person: string) => (await newLink(first.accounts, publicUrl, "tickets", person)).url;
  return {
    ...first,
    service,
    warnings,
    startProcess,
    link,
    sql: async (text: string) => (await first.accounts.database.pool.query(text)).rows,
    connect: async (person: string, login: string) =>
      expect(await browser(login).signIn(await link(person))).toMatchObject({ status: 200 }),
  };
}

const as = (login: string) => ({ outcome: "succeeded", text: `${login} with [secret]` });
const unsent = (words: RegExp) => ({ outcome: "failed", unsent: true, text: expect.stringMatching(words) });

test("each call runs under its requester's account, and under no other when they have none", async () => {
  const { tools, connect, whoami, service, sql } = await setUp();
  expect([tools.names(), tools.awaitingAccounts()]).toEqual([[], ["tickets"]]);
  await connect("U0INES", "ines");
  await connect("U0OMAR", "omar");
  expect(await Promise.all(["U0OMAR", "U0INES"].map(whoami))).toEqual([as("omar"), as("ines")]);
  expect(await whoami("U0WEN")).toEqual(unsent(/has not connected their account/));
  expect(tools.problems()).toEqual([]);

  const stored = JSON.stringify(
    await sql("select encode(sealed, 'escape') from accounts union all select data from events"),
  );
  expect(service.seen.tokens.filter((token) => stored.includes(token))).toEqual([]);
  await sql("update accounts set sealed = (select sealed from accounts where person = 'U0INES')");
  expect(await whoami("U0OMAR")).toEqual(unsent(/has not connected/));
});

test("a person whom the server bars does not take its tools from the others", async () => {
  const { connect, whoami, service, startProcess } = await setUp();
  await connect("U0INES", "ines");
  await connect("U0OMAR", "omar");
  service.state.barred.push("ines");
  const later = await startProcess();
  expect(await later.whoami("U0OMAR")).toEqual(as("omar"));
  await until(async () => expect(await whoami("U0INES")).toEqual(unsent(/403 \(No seat for \[secret\]\)/)));
});

test("many calls in two processes meet an expired token, and it is refreshed once", async () => {
  const { connect, whoami, service, startProcess } = await setUp({ account: "shared" });
  await connect(SHARED, "team");
  const other = await startProcess();
  for (const refreshes of [1, 2, 3]) {
    await whoami("U0INES");
    await service.expireAccessTokens();
    const results = await Promise.all([1, 2, 3, 4].flatMap(() => [whoami("U0INES"), other.whoami("U0OMAR")]));
    expect(results).toEqual(results.map(() => as("team")));
    expect(service.seen).toMatchObject({ refreshes, revoked: 0 });
  }
});

test("a token near its end is refreshed before use, also after the process that began that has died", async () => {
  const { connect, accounts, service, sql } = await setUp();
  await connect("U0INES", "ines");
  const old = await accounts.token("tickets", "U0INES");
  await sql("update accounts set stale_at = now(), lease = gen_random_uuid(), leased_until = now()");
  expect(await accounts.token("tickets", "U0INES")).not.toBe(old);
  expect(service.seen.refreshes).toBe(1);
});

test("an issuer that is away only delays, and a grant that it has ended asks for a new sign-in", async () => {
  const { connect, whoami, service, accounts, sql } = await setUp();
  await connect("U0INES", "ines");
  await whoami("U0INES");
  await service.expireAccessTokens();
  service.hooks.beforeToken = (_, response) => Boolean(response.writeHead(503).end(service.seen.tokens.join()));
  const { text, ...away } = await whoami("U0INES");
  expect([away, text]).toMatchObject([{ unsent: true }, expect.stringMatching(/could not be renewed: HTTP 503/)]);
  expect(service.seen.tokens.filter((token) => text.includes(token))).toEqual([]);
  service.hooks.beforeToken = () => false;
  expect(await whoami("U0INES")).toEqual(as("ines"));

  await service.endGrants();
  expect(await whoami("U0INES")).toEqual(unsent(/Connect/));
  expect(await accounts.isConnected("tickets", "U0INES")).toBe(false);
  expect(await sql("select kind from events order by id")).toEqual([
    { kind: "account.connected" },
    { kind: "account.expired" },
  ]);
});

test("disconnecting revokes the grant, spends unused links, and is not undone by a refresh under way", async () => {
  const { connect, accounts, service, link, sql } = await setUp();
  await connect("U0INES", "ines");
  const spare = await link("U0INES");
  expect(await accounts.disconnect("tickets", "U0INES", "U0INES")).toBe(true);
  expect(service.seen.revoked).toBe(1);
  expect(await browser("ines").visit(spare)).toMatchObject({ status: 410 });

  await connect("U0INES", "ines");
  service.hooks.beforeToken = () => sql("delete from accounts").then(() => false);
  const token = await accounts.token("tickets", "U0INES");
  expect(await accounts.token("tickets", "U0INES", token!)).toBeNull();
});

test("tokens are not sent to a new url, and a changed key is reported until the previous one is given", async () => {
  const { connect, startProcess, warnings } = await setUp({ account: "shared" });
  await connect(SHARED, "team");
  const heard: unknown[] = [];
  const elsewhere = await serve(({ headers }, response) => (heard.push(headers), response.writeHead(401).end()));
  for (const change of [{ url: elsewhere.url }, { key: "another key" }]) {
    const { tools } = await startProcess(change);
    expect(tools.problems()[0]?.message).toMatch(/not signed in. Run `countersign login tickets`/);
    expect(warnings.splice(0)).toEqual([expect.stringMatching(/encryption key or the server's url has changed/)]);
  }
  expect(heard).toEqual([]);

  await startProcess({ key: "another key", previous: "a sample key" });
  expect(await (await startProcess({ key: "another key" })).whoami("U0INES")).toEqual(as("team"));
});

test("a configured client is used, and a slip in its secret signs nobody out", async () => {
  const client = { id: "our-app", secret: "sample-client-secret" };
  const grant_types = ["authorization_code", "refresh_token"];
  const { connect, whoami, service, startProcess, accounts } = await setUp(
    { client, account: "shared" },
    (callback) => ({
      clients: [{ client_id: client.id, client_secret: client.secret, redirect_uris: [callback], grant_types }],
      features: { registration: { enabled: false } },
    }),
  );
  await connect(SHARED, "team");
  await whoami("U0INES");
  await service.expireAccessTokens();
  const mistaken = await startProcess({ client: { ...client, secret: "a-wrong-secret" } });
  expect(mistaken.tools.problems()[0]?.message).toMatch(
    /client authentication failed.*oauth keys under mcpServers.tickets/,
  );
  expect(await whoami("U0INES")).toEqual(as("team"));
  await accounts.disconnect("tickets", SHARED, null);
  expect(service.seen.revoked).toBe(1);
});

test("a link names its owner, survives being looked at, and works once and for ten minutes", async () => {
  const { link, sql } = await setUp();
  await sql(`insert into people (id, name, email, standing, user_groups)
    values ('U0INES', '<Ines>', 'ines@example.com', 'member', '{}')`);
  const first = await link("U0INES");
  expect(await sql("select ceil(extract(epoch from expires_at - now()) / 61)::int as n from sign_ins")).toEqual([
    { n: 10 },
  ]);
  expect((await browser("scanner").visit(first)).text).toContain("&lt;Ines&gt; (ines@example.com, U0INES)");
  const ines = browser("ines");
  const form = await ines.formOf(first);
  const { url: callback } = await ines.visit(form, "POST", "/oauth/callback");
  expect(await ines.visit(form, "POST")).toMatchObject({ status: 410 });
  expect(await ines.visit(callback)).toMatchObject({ status: 200 });
  for (const url of [first, callback]) expect(await ines.visit(url)).toMatchObject({ status: 410 });

  const late = await ines.formOf(await link("U0INES"));
  await sql("update sign_ins set expires_at = now()");
  expect(await ines.visit(late, "POST")).toMatchObject({ status: 410 });
});

test("a sign-in counts only in the browser that saw whose it is, and with its own state and issuer", async () => {
  const { link, sql } = await setUp();
  const [omar, ines] = [browser("omar"), browser("ines")];
  await ines.visit(await link("U0INES"));
  expect(await ines.visit(await omar.formOf(await link("U0OMAR")), "POST")).toMatchObject({ status: 410 });
  const passedOn = await omar.signIn(await link("U0OMAR"), "/auth?");
  expect(await ines.visit(passedOn.url)).toMatchObject({ status: 410 });

  const { url } = await omar.signIn(await link("U0OMAR"), "/oauth/callback");
  expect(await omar.visit(url.replace("state=", "state=x"))).toMatchObject({ status: 410 });
  expect(await omar.visit(url.replace("iss=", "iss=x"))).toMatchObject({ status: 502 });
  expect(await sql("select from accounts")).toEqual([]);
});

test("a sign-in that cannot work says why", async () => {
  const { link, service } = await setUp();
  const failure = async (login = "ines") => (await browser(login).signIn(await link("U0INES"))).text;
  expect(await failure("nobody")).toContain("it answered &quot;&lt;b&gt;No&quot;");
  service.state.advertised = { resource: `${service.url}-other` };
  expect(await failure()).toContain("it asks for tokens for another server");
  service.state.advertised = { authorization_servers: [new URL(service.url).origin] };
  expect(await failure()).toContain("does not publish its OAuth settings");

  const closed = await setUp({}, () => ({ features: { registration: { enabled: false } } }));
  expect((await browser("ines").signIn(await closed.link("U0INES"))).text).toContain("needs oauthClient");
});

test.each([
  ["https://mcp.example.com", "https://login.example.net", true],
  ["https://mcp.example.com", "http://login.example.net", false],
  ["https://mcp.example.com", "https://10.0.0.1", false],
  ["https://mcp.example.com", "https://[::ffff:127.0.0.1]", false],
  ["https://mcp.example.com", "https://localhost.", false],
  ["https://mcp.example.com", "javascript:void(0)", false],
  ["https://10.0.0.2", "https://10.0.0.1", true],
  ["http://127.0.0.1:1", "http://localhost:2", true],
])("may %s send us to %s: %s", (server, target, isAllowed) => {
  expect(mayVisit(new URL(target), new URL(server))).toBe(isAllowed);
});
