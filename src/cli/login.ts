import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import { type Accounts, loadOAuth } from "../accounts/accounts.js";
import { signInPages } from "../accounts/pages.js";
import { oauthProblem } from "../accounts/servers.js";
import { LINK_MINUTES, newLink, progressOf } from "../accounts/sign-in.js";
import { within } from "../base/time.js";
import { SHARED } from "../tools/settings.js";
import { requireShared, withAccounts } from "./accounts.js";
import { messageOf, UsageError } from "./failure.js";
import { print } from "./print.js";
import { type CommonOptions, joinNetwork, readConfiguration, readEnvironment } from "./settings.js";

/** It is fixed, because an app that is made by hand must list the address that the browser comes back to. */
const USUAL_PORT = 3001;
const POLL_MS = 250;
const CLOSE_MS = 1000;

async function servePages(accounts: Accounts, url: string, port: number): Promise<Server> {
  const pages = signInPages(accounts, url);
  const server = createServer((request, response) => void pages(request, response).catch(() => response.destroy()));
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: unknown) => {
    throw new UsageError(
      `Cannot wait for the browser on port ${port} (${messageOf(error)}). Give another with --port.`,
    );
  });
  return server;
}

async function signIn(accounts: Accounts, url: string, name: string): Promise<void> {
  const link = await newLink(accounts, url, name, SHARED);
  await print(`Open this link within ${LINK_MINUTES} minutes, and sign in with the account that everybody will use:`);
  await print(link.url);
  let progress = await progressOf(accounts, link);
  for (; progress === "open"; progress = await progressOf(accounts, link)) await delay(POLL_MS);
  if (progress === "failed")
    throw new Error("Nothing was connected: the link ran out, or signing in failed for the reason in the browser.");
  await print(`Signed in to ${name}. A bot that is running has its tools in a moment.`);
}

/** The running bot serves the pages if it has a public address. Otherwise this command does, on loopback. */
export async function run({ port, ...options }: CommonOptions & { port?: number }, name: string): Promise<void> {
  const configuration = readConfiguration(options);
  requireShared(configuration, name);
  const { publicUrl } = readEnvironment();
  await joinNetwork();
  await withAccounts(configuration, async (accounts) => {
    const server = accounts.serverFor(name, SHARED);
    if (!server) return;
    await (await loadOAuth()).discover(server).catch((error: unknown) => {
      throw new UsageError(`Cannot sign in to ${name}: ${oauthProblem(error, server)}`);
    });
    if (publicUrl && port === undefined) return signIn(accounts, publicUrl, name);
    const url = `http://127.0.0.1:${port ?? USUAL_PORT}`;
    const pages = await servePages(accounts, url, port ?? USUAL_PORT);
    // Closing waits for the last page, which is still on its way to the browser.
    await signIn(accounts, url, name).finally(() => within(CLOSE_MS, once(pages.close(), "close")));
  });
}
