import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Configuration } from "../../config/settings.js";
import type { WebSettings } from "../../tools/settings.js";
import type { ToolSpec } from "../../tools/tool.js";
import type { Toolbox } from "../../tools/toolbox.js";
import { findChromium } from "../../tools/web/find-chromium.js";
import { messageOf } from "../failure.js";
import { describeProblem, reviewRules } from "../policy/review.js";
import { counted } from "../print.js";
import { withTools } from "../tools.js";
import { type Finding, findingsFor, PATIENCE_MS } from "./finding.js";

function checkSources(configuration: Configuration, toolbox: Toolbox): Finding[] {
  const { ok, warning, failed } = findingsFor("tools");
  const [specs, problems] = [toolbox.specs(), toolbox.problems()];
  const sources = new Set([...specs, ...problems].map(({ source }) => source));
  return [...new Set([...sources, ...Object.keys(configuration.tools.mcpServers)])].flatMap((name) => {
    const finding = toolbox.awaitingAccounts().includes(name) ? warning : failed;
    const own = problems.filter(({ source }) => source === name).map(({ message }) => finding(`${name}: ${message}`));
    const count = specs.filter(({ source }) => source === name).length;
    return own.length > 0 ? own : ok(`${name} offers ${counted(count, "tool")}.`);
  });
}

function checkRules(configuration: Configuration, specs: ToolSpec[]): Finding[] {
  const { ok, warning, failed } = findingsFor("rules");
  const findings = reviewRules(configuration, specs).map((problem) =>
    (problem.fails ? failed : warning)(describeProblem(configuration.file, problem)),
  );
  return findings.length > 0 ? findings : [ok("Every rule fits the tools that it names.")];
}

export async function checkTools(configuration: Configuration): Promise<{ findings: Finding[]; specs: ToolSpec[] }> {
  const inspect = (toolbox: Toolbox): { findings: Finding[]; specs: ToolSpec[] } => ({
    findings: [...checkSources(configuration, toolbox), ...checkRules(configuration, toolbox.specs())],
    specs: toolbox.specs(),
  });
  return withTools(configuration, inspect, () => {}).catch((error: unknown) => ({
    findings: [findingsFor("tools").failed(messageOf(error))],
    specs: [],
  }));
}

export async function checkChromium(web: WebSettings | null): Promise<Finding[]> {
  const { ok, failed, skipped } = findingsFor("chromium");
  if (!web?.browser) return [skipped("Not needed: no site is listed for the browser under web.sites.")];
  const found = findChromium(web.chromium);
  if (!found.ok) return [failed(found.problem)];
  try {
    const { stdout } = await promisify(execFile)(found.path, ["--version"], { timeout: PATIENCE_MS });
    return [ok(`${found.path} is ${stdout.trim()}.`)];
  } catch (error) {
    return [failed(`${found.path} does not run (${messageOf(error).trim()}). Reinstall it, or set web.chromium.`)];
  }
}
