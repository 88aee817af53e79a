import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { parseConfiguration } from "../../config/load.js";
import { manifest } from "../../slack/manifest.js";
import { codeOf, messageOf, UsageError } from "../failure.js";
import { packaged } from "../package.js";
import { print } from "../print.js";
import type { CommonOptions } from "../settings.js";
import { type Answers, askOnTerminal, type Flags, gatherAnswers } from "./answers.js";
import { configurationFile, environmentFile, packageNear, TOOL_FILE, toolFile } from "./files.js";

const kept = (path: string): string => `Kept   ${relative(".", path)} (it was there already)`;

function create(path: string, text: string, mode?: number): string {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: "wx", mode });
    return `Wrote  ${relative(".", path)}`;
  } catch (error) {
    if (codeOf(error) === "EEXIST" && existsSync(path)) return kept(path);
    throw new UsageError(`Cannot write ${path}: ${messageOf(error)}`);
  }
}

/** Run from a global install or from a checkout elsewhere, the sample tool could not import "countersign". */
function linkPackage(folder: string): string[] {
  if (packageNear(folder)) return [];
  const link = join(folder, "node_modules", "countersign");
  try {
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(packaged("."), link);
    return [`Linked ${relative(".", link)} to this copy of the package, for the tools to import`];
  } catch (error) {
    throw new UsageError(`Cannot write ${link}: ${messageOf(error)}`);
  }
}

function createConfiguration(given: string | undefined, answers: Answers): string[] {
  const file = resolve(given ?? "countersign.yaml");
  const existing = [file, ...(given ? [] : ["countersign.yml"])].find((path) => existsSync(path));
  if (existing) return [kept(existing)];
  const folder = dirname(file);
  const text = configurationFile(answers, folder);
  // Nothing is written that `start` would refuse.
  parseConfiguration(text, { file, variables: {} });
  return [create(file, text), create(join(folder, TOOL_FILE), toolFile()), ...linkPackage(folder)];
}

/** One that was there already may let `git add .` take the tokens and the private database. */
function createGitignore(): string[] {
  const outcome = create(".gitignore", ".env\n.countersign/\nnode_modules/\n");
  const patterns = readFileSync(".gitignore", "utf8")
    .split("\n")
    .map((line) => line.trim().replace(/^(\*\*)?\/|[/*]+$/g, ""));
  const missing = [".env", ".countersign"].filter((name) => !patterns.includes(name));
  return missing.length > 0
    ? [outcome, `       Add ${missing.join(" and ")} to it, to keep secrets out of git.`]
    : [outcome];
}

function nextSteps({ name, channel, requestUrl }: Answers, link: string, flag: string): string[] {
  return [
    "1. Create the Slack app with this link, and install it to your workspace:",
    `   ${link}`,
    `2. Put its bot token, its ${requestUrl ? "signing secret" : "app-level token"} and a model's key in .env.`,
    `3. In ${channel}, type /invite @${name}`,
    `4. Run \`countersign doctor${flag}\`, then \`countersign start${flag}\`.`,
    `5. Write: @${name} add an important note that we ship on Friday`,
    "",
    "To try it without Slack, fill in only the model's key and start.",
  ];
}

export async function run(options: CommonOptions & Flags): Promise<void> {
  const isAsked = process.stdin.isTTY && process.stdout.isTTY && !options.yes;
  const answers = await (isAsked ? askOnTerminal(options) : gatherAnswers(options));
  const app = manifest({ name: answers.name, requestUrl: answers.requestUrl });
  const written = [
    ...createConfiguration(options.config, answers),
    create(".env", environmentFile(answers), 0o600),
    ...createGitignore(),
    create("slack-manifest.json", `${JSON.stringify(app, null, 2)}\n`),
  ];
  const link = `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(app))}`;
  await print(...written, "", ...nextSteps(answers, link, options.config ? ` --config ${options.config}` : ""));
}
