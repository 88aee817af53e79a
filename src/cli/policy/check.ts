import type { Configuration } from "../../config/settings.js";
import { factsFor } from "../../policy/facts.js";
import { reach } from "../../policy/reach.js";
import type { ToolSpec } from "../../tools/tool.js";
import type { Toolbox } from "../../tools/toolbox.js";
import { counted, print, printJson, table } from "../print.js";
import { type CommonOptions, readConfiguration } from "../settings.js";
import { withTools } from "../tools.js";
import { describeProblem, reviewRules } from "./review.js";
import { describeDemand } from "../../policy/wording.js";

interface Checked {
  ok: boolean;
  file: string | null;
  tools: (Pick<ToolSpec, "name" | "source" | "readOnly" | "allow"> & {
    tiers: string[];
    facts: string[];
    outcomes: ReturnType<typeof reach>;
  })[];
  problems: string[];
  warnings: string[];
  suggestedReadOnly: ReturnType<Toolbox["hints"]>;
}

function check(configuration: Configuration, toolbox: Toolbox): Checked {
  const { file, policy } = configuration;
  const found = reviewRules(configuration, toolbox.specs());
  // Any other source with a problem may be hiding tools from the check. The web's are known without Chromium.
  const ofSources = (isWeb: boolean): string[] =>
    toolbox.problems().flatMap(({ source, message }) => ((source === "web") === isWeb ? `${source}: ${message}` : []));
  const problems = [
    ...ofSources(false),
    ...found.filter(({ fails }) => fails).map((problem) => describeProblem(file, problem)),
  ];
  const tools = toolbox.specs().map(({ name, source, readOnly, allow }) => {
    const outcomes = reach(policy, { name, readOnly });
    const facts = factsFor(policy, name).map((fact) => fact.name);
    return { name, source, readOnly, allow, tiers: outcomes.map(({ tier }) => tier), outcomes, facts };
  });
  const warnings = [
    ...(configuration.origin === "empty" ? [`${file} is empty, so there are no rules.`] : []),
    ...ofSources(true),
    ...found.filter(({ fails }) => !fails).map((problem) => describeProblem(file, problem)),
  ];
  return { ok: problems.length === 0, file, tools, problems, warnings, suggestedReadOnly: toolbox.hints() };
}

function describe({ ok, file, tools, problems, warnings, suggestedReadOnly }: Checked): string[] {
  const rows = tools.map(({ name, readOnly, allow, outcomes, facts }) => [
    name,
    readOnly ? "reads" : "writes",
    outcomes.map(describeDemand).join(", or ") +
      (allow ? `; only for ${allow.join(", ")}` : "") +
      (facts.length > 0 ? `; with the facts ${facts.join(", ")}` : ""),
  ]);
  const suggestions = suggestedReadOnly.flatMap(({ source, readOnly }) => [
    `${source} claims that these tools only read. Check each, then add those you trust under mcpServers.${source}:`,
    `  readOnly: [${readOnly.join(", ")}]`,
    "",
  ]);
  const subject = file ?? "The default policy";
  return [
    ...table([["TOOL", "IT", "TIERS IT CAN REACH"], ...rows]),
    "",
    ...suggestions,
    ...warnings.map((warning) => `Warning: ${warning}`),
    ...problems,
    ok ? `${subject} is valid for ${counted(tools.length, "tool")}.` : `${counted(problems.length, "problem")}.`,
  ];
}

export async function run(options: CommonOptions): Promise<void> {
  const configuration = readConfiguration(options);
  const checked = await withTools(
    configuration,
    (toolbox) => check(configuration, toolbox),
    () => {},
  );
  if (!checked.ok) process.exitCode = 1;
  await (options.json ? printJson(checked) : print(...describe(checked)));
}
