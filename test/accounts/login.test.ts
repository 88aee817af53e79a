// The built program: `countersign login`, and two processes that share one account.
import { expect, test } from "vitest";
import { freePort } from "../../src/db/local/port.js";
import { type TestSite, testSite } from "../faults/kit.js";
import { doctorOn } from "../services/kit.js";
import { call, FINAL, step } from "../support/model.js";
import { browser, startService } from "./service.js";

async function setUp() {
  const service = await startService();
  const tickets = { url: service.url, oauth: "shared", readOnly: ["whoami"] };
  const site = await testSite({ config: { mcpServers: { tickets, own: { url: service.url, oauth: "person" } } } });
  return { service, site };
}

async function login(site: TestSite, as: string, args: string[], env: Record<string, string> = {}) {
  const command = site.launch(["login", "tickets", ...args], env);
  await expect.poll(() => command.out.concat(command.logs).join()).toMatch(/oauth\/connect/);
  const page = await browser(as).signIn(command.out.at(-1)!);
  return { page: page.text, code: await command.ended };
}

test("login serves its own pages, and then two processes keep the one account alive", async () => {
  const { service, site } = await setUp();
  expect(await doctorOn(site, "tools")).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^failed: tickets: .*countersign login tickets/),
      expect.stringMatching(/^warning: own: .*nobody has connected/),
    ]),
  );
  const port = ["--port", String(await freePort())];
  expect(await login(site, "nobody", port)).toMatchObject({ code: 1 });
  expect(await login(site, "team", port)).toEqual({ code: 0, page: expect.stringContaining("is connected") });
  expect(await doctorOn(site, "tools")).toContain("ok: tickets offers 2 tools.");

  // Both start with a dead token, and the issuer holds its answer until the second has met that too.
  await service.expireAccessTokens();
  const refusedBefore = service.state.refused;
  service.hooks.beforeToken = async () => {
    await expect.poll(() => service.state.refused - refusedBefore).toBeGreaterThanOrEqual(2);
    return false;
  };
  const bots = await Promise.all([site.start(), site.start(["--role", "worker"])]);
  const script = site.model.script("Who are we", [step("Ask", [call("tickets_whoami")])]);
  const mention = site.slack.ines.mention("Who are we");
  await site.slack.ines.click(await site.slack.card(mention, "Approve & Run"), "Approve & Run");
  await site.slack.card(mention, FINAL);
  expect((await script.until(({ turn }) => turn === 1)).results.join()).toContain("team with [secret]");
  expect(service.seen).toMatchObject({ refreshes: 1, revoked: 0 });
  const said = JSON.stringify([bots.map(({ logs }) => logs), site.model.requests, site.slack.thread(mention)]);
  expect(service.seen.tokens.filter((token) => said.includes(token))).toEqual([]);

  expect(await site.command(["logout", "tickets"])).toMatchObject({ code: 0, out: "Signed out of tickets." });
  expect(service.seen.revoked).toBe(1);
});

test("with a public address the running bot serves the pages", async () => {
  const { site } = await setUp();
  const PORT = String(await freePort());
  const env = { PORT, COUNTERSIGN_PUBLIC_URL: `http://127.0.0.1:${PORT}/` };
  await site.start([], env);
  expect(await login(site, "team", [], env)).toMatchObject({ code: 0 });
  expect(await doctorOn(site, "accounts", env)).toEqual([
    expect.stringMatching(/^ok: tickets signs in at 127/),
    expect.stringMatching(/^ok: own signs in at 127/),
    expect.stringMatching(/^warning: .*COUNTERSIGN_ENCRYPTION_KEY/),
  ]);
  for (const [name, words] of Object.entries({ own: /Home tab/, ticket: /These have it: tickets/ }))
    expect(await site.command(["login", name])).toMatchObject({ code: 2, err: expect.stringMatching(words) });
});
