#!/usr/bin/env node
import { Command, Option } from "commander";
import { TIERS } from "../policy/policy.js";
import { parseHash, parseMoment, parseCount, parseRunId, parseScheduleId, parseTimeout } from "./arguments.js";
import { report } from "./failure.js";
import { version } from "./package.js";
import { visibleLines } from "./print.js";

/** A command's file loads only when it runs, so that a short command does not wait for Bolt or BullMQ. */
function lazily<Options>(
  load: () => Promise<{ run: (options: Options, ...args: never[]) => Promise<void> }>,
): (this: Command) => Promise<void> {
  return async function () {
    await (await load()).run(this.optsWithGlobals() as Options, ...(this.processedArgs as never[]));
  };
}

const program = new Command("countersign")
  .description("A Slack agent that stops at every risky tool call until the right people have signed it.")
  .version(version())
  .option("-c, --config <file>", "the configuration (default: countersign.yaml)")
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: (text, write) => write(visibleLines(text)) })
  .exitOverride();

const json = new Option("--json", "print JSON");
const from = (text: string): Date => parseMoment(text, "start");
const to = (text: string): Date => parseMoment(text, "end");

const OUTCOMES =
  "pending approved running succeeded failed unknown released rejected expired withdrawn superseded forbidden";

function withFilters(command: Command): Command {
  return command
    .option("--from <date>", "from this UTC day or moment, or this long ago (90d)", from)
    .option("--to <date>", "up to and including this UTC day or moment", to)
    .option("--person <person>", "the id, email or name of someone who asked or voted")
    .option("--tool <tool>", "a name or a glob")
    .option("--client <client>", "the name of the client that asked")
    .addOption(new Option("--tier <tier>").choices(TIERS))
    .addOption(new Option("--outcome <outcome>", "the latest status").choices(OUTCOMES.split(" ")));
}

// prettier-ignore
function addCommands(): void {
  program.command("start", { isDefault: true })
    .description("migrate, then serve (the default)")
    .addOption(new Option("--role <role>", "what this process does").choices(["all", "slack", "worker"]).default("all"))
    .option("--paused", "pause all tool calls before taking any work, as after a restore")
    .option("--reset-policy", "start with no file, though the database's policy came from one")
    .allowExcessArguments()
    .hook("preAction", (_, { args }) => {
      if (args[0] !== undefined) program.error(`error: unknown command '${args[0]}'. See \`countersign --help\`.`);
    })
    .action(lazily(() => import("./start.js")));

  program.command("init").description("write countersign.yaml, .env and the Slack app manifest")
    .option("--name <name>", "the bot's name in Slack (default: Countersign)")
    .option("--approvers <people>", "emails, user ids or @user-groups, with commas between")
    .option("--admins <people>", "likewise")
    .option("--channel <channel>", "where approvals are asked (default: approvals)")
    .option("--request-url <url>", "receive events at this public address, in place of Socket Mode")
    .option("-y, --yes", "ask nothing, and take the defaults")
    .action(lazily(() => import("./init/init.js")));
  program.command("doctor").description("check the database, queue, Slack, people, model and tools")
    .addOption(json)
    .action(lazily(() => import("./doctor/doctor.js")));
  program.command("eval").description("score the configured model on sample tasks, with tools that touch nothing")
    .argument("[cases...]", "only the cases with these names")
    .option("--parallel <count>", "how many cases at once", parseCount, 3)
    .addOption(json)
    .action(lazily(() => import("./eval.js")));

  program.command("login").description("sign in to an MCP server that has oauth: shared")
    .argument("<server>", "its name under mcpServers")
    .option("--port <port>", "wait for the browser on this local port, not at COUNTERSIGN_PUBLIC_URL", parseCount)
    .action(lazily(() => import("./login.js")));
  program.command("logout").description("forget that sign-in, and revoke it")
    .argument("<server>", "its name under mcpServers")
    .action(lazily(() => import("./logout.js")));

  const policy = program.command("policy").description("check, try out and apply the policy");
  policy.command("check").description("validate the rules, and list each tool's tiers")
    .addOption(json)
    .action(lazily(() => import("./policy/check.js")));
  policy.command("explain").description("the facts, tier, seats and rule for one call")
    .argument("<tool>")
    .argument("[args-json]", "its arguments, as one JSON object")
    .option("--requester <id>", "who asks: a user id or an email")
    .option("--channel <channel>", "where they ask: a name or an id")
    .option("--now <time>", "what the clock says: a UTC day or moment, or a time ago", from)
    .addOption(json)
    .action(lazily(() => import("./policy/explain.js")));
  policy.command("replay").description("what this policy would have changed for past actions")
    .addOption(new Option("--since <when>", "a time ago, or a UTC day").argParser(from).default(from("30d"), "30d"))
    .addOption(json)
    .action(lazily(() => import("./policy/replay.js")));
  policy.command("apply").description("check the file, and make its policy the current one without a restart")
    .option("--dry-run", "only print what would happen")
    .addOption(json)
    .action(lazily(() => import("./policy/apply.js")));

  const runs = program.command("runs").description("see and cancel runs without Slack");
  runs.command("list").description("the newest runs")
    .option("--unfinished", "only those that have not ended")
    .option("--person <person>", "the requester's id, email or name")
    .option("--limit <count>", "how many", parseCount, 20)
    .addOption(json)
    .action(lazily(() => import("./runs/list.js")));
  runs.command("show").description("a run's plan, steps, actions and questions")
    .argument("<id>", "the run's id", parseRunId)
    .addOption(json)
    .action(lazily(() => import("./runs/show.js")));
  runs.command("cancel").description("cancel a run, and withdraw what has not started")
    .argument("<id>", "the run's id", parseRunId)
    .action(lazily(() => import("./runs/cancel.js")));

  const schedules = program.command("schedules").description("see, pause and delete schedules without Slack");
  schedules.command("list").description("every schedule that is not deleted, with its next time and last outcome")
    .option("--person <person>", "the owner's id, email or name")
    .option("--limit <count>", "how many", parseCount, 100)
    .addOption(json)
    .action(lazily(() => import("./schedules/list.js")));
  const changes = [["pause", "stop it from firing"], ["resume", "let it fire again"], ["delete", "end it for good"]] as const;
  for (const [change, description] of changes)
    schedules.command(change).description(description)
      .argument("<id>", "the schedule's id", parseScheduleId)
      .action(async (id: string) => (await import("./schedules/manage.js")).manage(change, id));
  const timeout = new Option("--timeout <duration>", "how long to wait for approval").argParser(parseTimeout).default(parseTimeout("9m"), "9m");
  program.command("exec").description("ask the gateway, and run a command once it is approved")
    .argument("<command...>", "the command and its arguments, after --")
    .option("--why <text>", "the reason, for the card")
    .option("--task <text>", "what it is part of, such as a release")
    .addOption(timeout)
    // 2 could be the command's own exit code.
    .exitOverride(({ exitCode }) => process.exit(exitCode && 125))
    .action(lazily(() => import("./exec.js")));
  program.command("hook").description("a pre-tool hook for Claude Code and Codex, which asks the gateway")
    .addOption(timeout)
    .action(lazily(() => import("./hook.js")));

  program.command("pause").description("stop every tool call from starting")
    .action(lazily(() => import("./pause.js")));
  program.command("resume").description("let tool calls start again")
    .action(lazily(() => import("./resume.js")));

  const audit = program.command("audit").description("read and check the audit trail");
  withFilters(audit.command("summary")).description("for each tool and rule: outcomes, sums and waits")
    .addOption(json)
    .action(lazily(() => import("./audit/summary.js")));
  withFilters(audit.command("report")).description("one row per action: who asked, the rule, who signed, the outcome")
    .addOption(new Option("--format <format>").choices(["table", "csv", "json"]).default("table").conflicts("json"))
    .addOption(json)
    .action(lazily(() => import("./audit/report.js")));
  audit.command("export").description("the raw trail as JSON Lines")
    .option("--run <id>", "only this run's events", parseRunId)
    .addOption(new Option("--json").hideHelp())
    .action(lazily(() => import("./audit/export.js")));
  audit.command("verify").description("check that no sealed event was edited, removed or moved")
    .option("--head <hash>", "a head saved earlier, to detect a cut or rewritten chain too", parseHash)
    .addOption(json)
    .action(lazily(() => import("./audit/verify.js")));
}

function exit(): void {
  // A tool's module may hold a timer or a socket for ever, and output to a pipe may still be on its way.
  process.stdout.write("", () => process.stderr.write("", () => process.exit()));
}

function fail(error: unknown): void {
  report(error);
  exit();
}

// `write` hears of its own failures. A closed pipe must not end a server.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
process.on("uncaughtException", fail);
addCommands();
program.parseAsync().then(exit, fail);
