import { dirname, resolve } from "node:path";
import canonicalize from "canonicalize";
import { sha256 } from "../base/text.js";
import { checkFacts } from "./facts.js";
import { findingsOf, plainWords } from "./findings.js";
import { policyShape } from "./policy-schema.js";
import { policyOf } from "./policy-settings.js";
import { ConfigError, describePath, type Finding } from "./problems.js";
import { checkQuorums } from "./quorums.js";
import { checkReferences } from "./references.js";
import { DEFAULT_LIMITS, fileSchema } from "./schema.js";
import { isDistinctive, secretsOf } from "./secrets.js";
import type { Configuration } from "./settings.js";
import { isMapping, substitute, type Substitution } from "./substitute.js";
import { cleanText, readText } from "./text-file.js";
import { toolsOf } from "./tool-settings.js";
import type { Variables } from "./variables.js";
import { readYaml } from "./yaml.js";

const FILE_NAME = "countersign.yaml";

/** With no `file`, it reads `countersign.yaml` in `cwd` if there is one, and otherwise gives the defaults. */
export function loadConfiguration(options: { file: string | null; variables: Variables; cwd: string }): Configuration {
  const { variables, cwd } = options;
  // Passing over a policy saved as .yml would start the bot with no rules.
  const candidates = options.file === null ? [FILE_NAME, "countersign.yml"] : [options.file];
  const [found, second] = candidates.flatMap((name) => {
    const file = resolve(cwd, name);
    const text = readText(file);
    return text === null ? [] : [{ file, text }];
  });

  if (second) {
    throw new ConfigError([{ file: second.file, line: null, cause: `There is also a ${FILE_NAME}. Keep only one.` }]);
  }
  if (found) return parseConfiguration(found.text, { file: found.file, variables });
  if (options.file === null) return parseConfiguration("", { file: null, variables });
  throw new ConfigError([{ file: resolve(cwd, options.file), line: null, cause: "There is no such file." }]);
}

/** `file` names the text in errors, and relative paths start from it. */
export function parseConfiguration(
  text: string,
  options: { file: string | null; variables: Variables },
): Configuration {
  const file = options.file ?? FILE_NAME;
  const source = readYaml(cleanText(text, file), file);
  const { value, substitutions, findings: unfilled } = substitute(source.value, options.variables);
  const parsed = fileSchema.safeParse(value, { error: plainWords });
  const policy = parsed.data && policyOf(parsed.data);

  // What follows from an unset variable, an unquoted "#name" or an unknown group would only repeat it.
  const [places, lines] = [new Set(unfilled.map(placeOf)), new Set(source.problems.map(({ line }) => line))];
  const isNews = (each: Finding): boolean => !places.has(placeOf(each)) && !lines.has(source.lineOf(each.path));
  const references = checkReferences(value);
  const ofPolicy = policy && references.length === 0 ? [...checkQuorums(policy), ...checkFacts(policy)] : [];
  const findings = [
    ...unfilled,
    ...[...findingsOf(parsed.error?.issues ?? []), ...references, ...ofPolicy].filter(isNews),
  ];

  if (!parsed.success || !policy || findings.length > 0 || source.problems.length > 0) {
    const located = findings.map(({ path, cause }) => ({
      file,
      line: source.lineOf(path),
      cause: withoutValues(cause, substitutions),
    }));
    throw new ConfigError([...source.problems, ...located]);
  }

  const written = parsed.data;
  const isEmpty = Object.keys(written).every((key) => key === "$schema");
  const tools = toolsOf(written, dirname(resolve(file)));
  const tokens = Object.values(written.clients ?? {}).map(({ token }) => token);
  const notices = { email: written.notices?.email ?? null, webhook: written.notices?.webhook ?? null };
  return {
    file: options.file,
    origin: isEmpty ? (options.file === null ? "none" : "empty") : "file",
    startupHashes: startupHashesOf(source.value),
    policy,
    ruleLines: policy.rules.map((_, index) => source.lineOf(["rules", index])),
    factLines: (policy.facts ?? []).map(({ name }) => source.lineOf(["facts", name])),
    tools: { ...tools, secrets: [...tokens, ...secretsOf(tools, notices, substitutions)] },
    plans: { approve: written.plans?.approve ?? "always" },
    instructions: written.instructions || null,
    limits: { ...DEFAULT_LIMITS, ...written.limits, ...(written.limits?.actions && { proposedActions: null }) },
    notices,
    audit: { channel: written.audit?.channel ?? null },
    retentionMs: written.retention ?? null,
  };
}

function startupHashesOf(document: unknown): Record<string, string> {
  const sections = Object.entries(isMapping(document) ? document : {}).filter(
    ([key, value]) => key !== "$schema" && !Object.hasOwn(policyShape, key) && value !== null,
  );
  return Object.fromEntries(sections.map(([key, value]) => [key, sha256(canonicalize(value) ?? "")]));
}

function placeOf(finding: Finding): string {
  return describePath(finding.path);
}

function withoutValues(cause: string, substitutions: Substitution[]): string {
  const hidden = substitutions.filter(({ value }) => isDistinctive(value));
  return hidden.reduce((text, { name, value }) => text.split(value).join(`\${${name}}`), cause);
}
