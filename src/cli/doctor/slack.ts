import type { WebClient } from "@slack/web-api";
import type { Configuration, SlackSettings } from "../../config/settings.js";
import { OPTIONAL_SCOPES, SCOPES } from "../../slack/manifest.js";
import { slackProblem } from "../../slack/unreachable.js";
import type { ToolSpec } from "../../tools/tool.js";
import { checkCards } from "./cards.js";
import { checkChannels } from "./channels.js";
import { checkCover } from "./cover.js";
import { type Finding, findingsFor, placeOf } from "./finding.js";
import { checkPeople } from "./people.js";
import { checkQuorums } from "./quorums.js";
import { slackClient } from "./slack-client.js";

const { ok, failed, skipped } = findingsFor("slack");

async function checkIntake(slack: SlackSettings): Promise<Finding> {
  if (slack.mode === "http") return skipped("Only a request from Slack can test SLACK_SIGNING_SECRET.");
  try {
    // This only asks for an address. Connecting to it would take events away from a running bot.
    const { url = "" } = await slackClient(slack.appToken, slack.apiUrl).apps.connections.open();
    return ok(
      `SLACK_APP_TOKEN gets a socket at ${placeOf(url)}. It was not opened; a firewall or proxy must allow it.`,
    );
  } catch (error) {
    return failed(slackProblem(error, "SLACK_APP_TOKEN", slack.apiUrl));
  }
}

function checkScopes(granted: string[] | undefined): Finding {
  const scopes = findingsFor("scopes");
  if (!granted) return scopes.warning("Slack did not list the token's scopes. Compare them with the manifest.");
  const missing = SCOPES.filter((scope) => !granted.includes(scope));
  const wanted = Object.entries(OPTIONAL_SCOPES).filter(([scope]) => !granted.includes(scope));
  if (missing.length === 0 && wanted.length > 0) {
    const lacks = wanted.map(([scope, use]) => `${scope}, for ${use}`).join("; ");
    return scopes.warning(
      `The bot lacks ${lacks}. Update the app from the manifest that init writes, and reinstall it.`,
    );
  }
  if (missing.length === 0) return scopes.ok(`The bot has all ${SCOPES.length} that it needs.`);
  return scopes.failed(
    `The bot lacks ${missing.join(", ")}. Add that under OAuth & Permissions, and reinstall the app.`,
  );
}

export async function checkSlack(
  slack: SlackSettings | null,
  configuration: Configuration | null,
  specs: Promise<ToolSpec[]>,
): Promise<Finding[]> {
  if (!slack) return [skipped("SLACK_BOT_TOKEN is not set, so `start` serves the playground. `init` sets up Slack.")];
  const client = slackClient(slack.botToken, slack.apiUrl);
  let bot: Awaited<ReturnType<WebClient["auth"]["test"]>>;
  try {
    bot = await client.auth.test();
  } catch (error) {
    return [
      failed(slackProblem(error, "SLACK_BOT_TOKEN", slack.apiUrl)),
      skipped("Scopes, cards, channels and people wait for that."),
    ];
  }
  const findings = [
    ok(`SLACK_BOT_TOKEN is @${bot.user} in ${bot.team}.`),
    await checkIntake(slack),
    checkScopes(bot.response_metadata?.scopes),
    ...(await checkCards(client, bot.user_id ?? "")),
  ];
  if (!configuration) return findings;

  const { policy } = configuration;
  const channels = await checkChannels(client, configuration, bot.user ?? "");
  const people = await checkPeople(client, policy, bot);
  const cover = await checkCover(policy, people.profiles);
  const quorums = people.isComplete
    ? checkQuorums(policy, await specs, people.profiles, cover.present)
    : [findingsFor("quorums").skipped("They wait until everyone can be looked up.")];
  return [...findings, ...channels, ...people.findings, ...cover.findings, ...quorums];
}
