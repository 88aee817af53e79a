import { loadOAuth } from "../../accounts/accounts.js";
import { oauthProblem, type OAuthServer, oauthServers } from "../../accounts/servers.js";
import type { Configuration, Environment } from "../../config/settings.js";
import { type Finding, findingsFor, placeOf } from "./finding.js";

const { ok, warning, failed } = findingsFor("accounts");

async function checkServer(server: OAuthServer): Promise<Finding> {
  try {
    const { issuer } = await (await loadOAuth()).discover(server);
    const client = server.client ? "as the client in oauthClient" : "which registers clients";
    return ok(`${server.name} signs in at ${placeOf(issuer.url)}, ${client}.`);
  } catch (error) {
    return failed(`Nobody can sign in to ${server.name}: ${oauthProblem(error, server)}`);
  }
}

/** Whether signing in could work. Whether anybody has signed in shows in the check of the tools. */
export async function checkAccounts({ tools }: Configuration, environment: Environment): Promise<Finding[]> {
  const servers = oauthServers(tools);
  const findings = await Promise.all(servers.map(checkServer));
  if (servers.length === 0 || !environment.slack) return findings;
  if (!environment.publicUrl && servers.some(({ account }) => account === "person")) {
    const fix = "Set it to the address at which people's browsers reach /oauth/.";
    findings.push(warning(`COUNTERSIGN_PUBLIC_URL is not set, so Connect links work only on the bot's host. ${fix}`));
  }
  if (!environment.encryptionKey) {
    const fix = "Set COUNTERSIGN_ENCRYPTION_KEY before people connect.";
    findings.push(warning(`Accounts are encrypted with the bot token, so a new token would sign them out. ${fix}`));
  }
  return findings;
}
