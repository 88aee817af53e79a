import { WebAPIHTTPError, WebAPIPlatformError } from "@slack/web-api";
import { causeAndFix } from "../base/unreachable.js";

const NEW_TOKEN = {
  SLACK_BOT_TOKEN: "Install the app, and copy the Bot User OAuth Token from OAuth & Permissions.",
  SLACK_APP_TOKEN: "Make one with the scope connections:write under Basic Information, App-Level Tokens.",
};

export const SOCKET_FIX =
  "Socket Mode needs WebSockets to Slack's wss hosts, such as wss-primary.slack.com. Allow them in the firewall and the proxy, or use HTTP mode.";

/** Why the first request with a token failed, and the fix. `doctor` and `start` both say it. */
export function slackProblem(error: unknown, token: keyof typeof NEW_TOKEN, apiUrl: string | null): string {
  const code = error instanceof WebAPIPlatformError ? error.data.error : null;
  if (code && /auth|token|inactive|scope/.test(code)) return `Slack refuses ${token} (${code}). ${NEW_TOKEN[token]}`;
  if (code) return `Slack answered with an error (${code}). Check Slack's status page, and try again.`;
  const place = `Slack cannot be reached at ${apiUrl ? new URL(apiUrl).host : "slack.com"}`;
  const fix = apiUrl ? "Check SLACK_API_URL." : "Check the network. If it has a proxy, set HTTPS_PROXY.";
  if (error instanceof WebAPIHTTPError) return `${place}: the answer was HTTP ${error.statusCode}. ${fix}`;
  return `${place}: ${causeAndFix(error, fix)}`;
}
