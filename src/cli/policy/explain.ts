import { closest } from "fastest-levenshtein";
import { freeze } from "../../actions/action.js";
import { asCall, judgeCall, tighten } from "../../actions/requirement.js";
import { totalsOf } from "../../actions/totals.js";
import { cut } from "../../base/text.js";
import { within } from "../../base/time.js";
import { computeMembers } from "../../policy/computed-groups.js";
import { type GatheredFacts, gatherFacts, type LookUp, usesSame } from "../../policy/facts.js";
import { totalsUsed } from "../../policy/judge.js";
import { describeNeed } from "../../policy/need.js";
import type { Call, Policy, Requirement } from "../../policy/policy.js";
import type { JsonObject, Tool, ToolContext } from "../../tools/tool.js";
import type { Toolbox } from "../../tools/toolbox.js";
import { messageOf, UsageError } from "../failure.js";
import { print, printJson, table } from "../print.js";
import { type CommonOptions, readConfiguration } from "../settings.js";
import { withTools } from "../tools.js";
import { findRequester } from "./requester.js";
import { deputiesFor, signerRows, type Deputy } from "./signers.js";
import { describeDuration } from "../../policy/wording.js";

interface Options extends CommonOptions {
  requester?: string;
  channel?: string;
  now?: Date;
}

function parseArguments(text: string): JsonObject {
  const example = `They must be one JSON object in quotes, such as '{"amount": 900}'.`;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new UsageError(`The arguments are not JSON (${messageOf(error)}). ${example}`);
  }
  if (typeof value !== "object" || value === null || Array.isArray(value))
    throw new UsageError(`The arguments are not an object. ${example}`);
  return value as JsonObject;
}

function findTool(tools: Toolbox, name: string): Tool {
  const tool = tools.find(name);
  if (tool) return tool;
  const names = tools.specs().map((spec) => spec.name);
  const hint = names.length > 0 ? `Did you mean ${closest(name, names)}?` : "The configuration has no tools.";
  throw new UsageError(`There is no tool ${name}. ${hint}`);
}

/** There is no run, so a tool finds nothing stored, and keeps nothing. */
function contextFor(tool: Tool, requester: string): ToolContext {
  return {
    scope: crypto.randomUUID(),
    requester,
    signal: AbortSignal.timeout(tool.spec.timeoutMs),
    store: { get: () => Promise.resolve(null), set: () => Promise.resolve() },
    result: () => Promise.resolve(null),
  };
}

/** These are real calls, so a tool that may change something is never sent. */
function lookUpIn(tools: Toolbox, requester: string): LookUp {
  return async (name, args) => {
    const tool = tools.find(name);
    if (!tool) return { ok: false, problem: "There is no such tool." };
    if (!tool.spec.readOnly) return { ok: false, problem: "That tool is not read-only." };
    const context = contextFor(tool, requester);
    const prepared = await tool.prepare(args, context);
    if (!prepared.ok) return { ok: false, problem: prepared.problems.map(({ message }) => message).join(" ") };
    if (prepared.caution) return { ok: false, problem: prepared.caution };
    const running = tool.run(prepared.args, { ...context, idempotencyKey: crypto.randomUUID() });
    const result = await within(tool.spec.timeoutMs, running);
    if (result?.outcome === "succeeded") return { ok: true, text: result.text };
    return { ok: false, problem: result?.text ?? "It did not answer in time." };
  };
}

async function prepare(tool: Tool, args: JsonObject): Promise<{ args: JsonObject; caution?: string; note?: string }> {
  if (tool.spec.source === "web" && !tool.spec.editable)
    return { args, note: "This tool reads its arguments from a live page, so they were not checked." };
  const prepared = await tool.prepare(args, contextFor(tool, ""));
  if (prepared.ok) return prepared;
  const problems = prepared.problems.map(({ argument, message }) =>
    argument && !message.includes(argument) ? `  ${argument}: ${message}` : `  ${message}`,
  );
  throw new UsageError(
    [`${tool.spec.name} would refuse these arguments before any rule saw them:`, ...problems].join("\n"),
  );
}

function describeRule(policy: Policy, { rule, tier }: Requirement, readOnly: boolean): string {
  const decided = rule === null ? undefined : policy.rules[rule - 1];
  if (decided) return `rule ${rule} (${decided.tool.join(", ")}${decided.when ? ` when ${decided.when}` : ""})`;
  if (tier === "forbidden") return "the `allow` list of the tool's source";
  return `no rule: the default for a tool that ${readOnly ? "only reads" : "is not read-only"}`;
}

function describeFacts({ shown, read }: GatheredFacts): string[][] {
  const written = (value: unknown): string => (value === undefined ? "not set" : cut(JSON.stringify(value), 200));
  const unshown = Object.entries(read).filter(([path]) => !shown.some((field) => field.path === path));
  return [
    ...shown.map(({ label, value }) => ["Fact shown", `${label}: ${written(value)}`]),
    ...unshown.map(([path, value]) => ["Fact read", `${path}: ${written(value)}`]),
  ];
}

function describe(
  requirement: Requirement,
  call: string,
  rule: string,
  facts: GatheredFacts,
  deputies: Deputy[],
): string[] {
  const { tier, need, reason, channel, remindMs, escalate, expiresMs, preview, notes } = requirement;
  const nobody = tier === "forbidden" ? "nobody: it never runs" : "nobody: it runs at once";
  const rows = Object.entries({
    Call: call,
    Tier: tier,
    "Signed by": Object.keys(need).length > 0 ? describeNeed(need) : nobody,
    "Decided by": rule,
    Reason: reason,
    Channel: channel,
    Reminders: remindMs && `every ${describeDuration(remindMs)}`,
    Escalates: escalate && `to ${escalate.to} after ${describeDuration(escalate.afterMs)}`,
    Expires: expiresMs && `after ${describeDuration(expiresMs)}`,
    Preview: preview && `${preview.tool} ${"args" in preview ? JSON.stringify(preview.args) : preview.problem}`,
  });
  return table([
    ...rows.flatMap(([name, value]) => (value ? [[name, value]] : [])),
    ...signerRows(requirement, deputies),
    ...describeFacts(facts),
    ...notes.map((note) => ["Note", note]),
  ]);
}

function placeOf(channel = ""): Pick<Call, "channel" | "channelName"> {
  if (/^[CDG][A-Z0-9]+$/.test(channel)) return { channel, channelName: "" };
  return { channel: "", channelName: channel && `#${channel.replace(/^#/, "").toLowerCase()}` };
}

async function explain(policy: Policy, tools: Toolbox, tool: Tool, given: JsonObject, options: Options): Promise<void> {
  const { spec } = tool;
  const { args, caution, note } = await prepare(tool, given);
  const { requester, earlier, notes } = await findRequester(policy, spec, options.requester);
  const frozen = { args: freeze(args) };
  const used = totalsUsed(policy, spec.name);
  const totals = used.run || used.day ? totalsOf([frozen], [...earlier, frozen]) : null;
  const setting = { policy, scope: placeOf(options.channel), requester, now: options.now ?? new Date() };
  const facts = await gatherFacts(policy, asCall(setting, spec, args, { totals }), lookUpIn(tools, requester.id));
  if (!facts.ok) throw new Error(facts.problem);

  const usable = options.requester ? spec : { ...spec, allow: null };
  const judged = judgeCall(setting, usable, args, { totals, facts: facts.values });
  const requirement = tighten(policy, judged, { floors: [], forRequester: caution ? [caution] : [], forSomeone: [] });
  requirement.members = computeMembers(
    policy,
    asCall(setting, spec, args, { totals, facts: facts.values }),
    requirement,
  );
  const cover = await deputiesFor(policy, requirement, requester);
  const first = usesSame(policy, spec.name) ? ["This is taken to be the first such call, so calls.same is 0."] : [];
  requirement.notes = [...requirement.notes, ...notes, ...first, ...(note ? [note] : [])];

  if (options.json)
    return printJson({
      tool: spec.name,
      args,
      ...requirement,
      totals,
      facts: facts.values,
      shown: facts.shown,
      ...(policy.cover && { cover }),
    });
  await print(
    ...describe(requirement, `${spec.name} ${frozen.args}`, describeRule(policy, judged, spec.readOnly), facts, cover),
  );
}

export async function run(options: Options, name: string, text = "{}"): Promise<void> {
  const given = parseArguments(text);
  const settings = readConfiguration(options);
  await withTools(settings, (tools) => explain(settings.policy, tools, findTool(tools, name), given, options));
}
