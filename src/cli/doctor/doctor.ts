import type { NetworkSettings } from "../../base/network.js";
import { ConfigError } from "../../config/load.js";
import type { Configuration } from "../../config/settings.js";
import { withoutSecrets } from "../failure.js";
import { counted, print, printJson, table } from "../print.js";
import { type CommonOptions, joinNetwork, readConfiguration, readEnvironment, readStorage } from "../settings.js";
import { checkAccounts } from "./accounts.js";
import { checkStorage } from "./database.js";
import { checkDatabases } from "./databases.js";
import { type Finding, findingsFor, placeOf } from "./finding.js";
import { checkModel } from "./model.js";
import { checkNotices } from "./notices.js";
import { checkSlack } from "./slack.js";
import { checkChromium, checkTools } from "./tools.js";

const MARKS: Record<Finding["status"], string> = { ok: "ok", skipped: "--", warning: "WARN", failed: "FAIL" };

/** A mistake in one part of the settings leaves the others to be checked. */
function attempt<T>(read: () => T, mistakes: Set<string>): T | null {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    for (const line of error.message.split("\n")) mistakes.add(line);
    return null;
  }
}

function describeFile({ file, origin }: Configuration): Finding {
  const { ok, warning } = findingsFor("settings");
  if (file === null) return warning("There is no countersign.yaml here, so there are no rules. `init` writes one.");
  if (origin === "empty") return warning(`${file} is empty, so there are no rules.`);
  return ok(
    origin === "sample" ? "There is no countersign.yaml here, so the sample one is used." : `${file} is valid.`,
  );
}

/** The other checks go this way, so they are what tests it. */
function describeNetwork({ httpProxy, httpsProxy, authorities }: NetworkSettings): Finding[] {
  const { ok } = findingsFor("network");
  const proxies = [...new Set([httpsProxy, httpProxy].flatMap((url) => (url ? placeOf(url) : [])))].join(" or ");
  return [
    ...(proxies ? [ok(`Requests go through the proxy at ${proxies}, except to loopback and NO_PROXY.`)] : []),
    ...(authorities ? [ok(`The authorities in ${authorities.file} are trusted too.`)] : []),
  ];
}

async function examine(options: CommonOptions, mistakes: Set<string>): Promise<Finding[]> {
  const configuration = attempt(() => readConfiguration(options), mistakes);
  const environment = attempt(() => readEnvironment(configuration), mistakes);
  const storage = attempt(readStorage, mistakes);
  // A mistake in the network's settings is among the environment's.
  const isOnline = await joinNetwork().then(
    () => true,
    () => false,
  );
  const tools = configuration && isOnline ? checkTools(configuration) : Promise.resolve({ findings: [], specs: [] });
  const specs = tools.then((found) => found.specs);
  const checks = [
    ...(storage ? [checkStorage(storage)] : []),
    ...(environment ? [checkSlack(environment.slack, configuration, specs), checkModel(environment.model, specs)] : []),
    tools.then(({ findings }) => findings),
    ...(configuration && environment ? [checkAccounts(configuration, environment)] : []),
    ...(configuration ? [checkDatabases(configuration.tools.databases)] : []),
    ...(configuration ? [checkChromium(configuration.tools.web), checkNotices(configuration.notices)] : []),
  ];
  const { failed, skipped } = findingsFor("settings");
  return [
    ...(configuration ? [describeFile(configuration)] : []),
    ...[...mistakes].map(failed),
    ...(mistakes.size > 0 ? [skipped("The checks that need those settings were left out.")] : []),
    ...(environment ? describeNetwork(environment.network) : []),
    ...(await Promise.all(checks)).flat(),
  ];
}

export async function run(options: CommonOptions): Promise<void> {
  const mistakes = new Set<string>();
  const checks = (await examine(options, mistakes)).map((each) => ({ ...each, message: withoutSecrets(each.message) }));
  const count = (wanted: Finding["status"]): number => checks.filter(({ status }) => status === wanted).length;
  const ok = count("failed") === 0;
  if (!ok) process.exitCode = mistakes.size > 0 ? 2 : 1;
  if (options.json) return printJson({ ok, checks });
  const warnings = count("warning") > 0 ? `, with ${counted(count("warning"), "warning")}` : "";
  await print(
    ...table(checks.map(({ status, check, message }) => [MARKS[status], check, message])),
    "",
    `${ok ? "Ready to start" : `${counted(count("failed"), "check")} failed`}${warnings}.`,
  );
}
